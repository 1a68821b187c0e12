// The page is whole without this. It adds the list of sections, sorting, and folding of long tables.
const FOLDED_ROWS = 10; // as .folded in report.css
const collator = new Intl.Collator('en', {numeric: true});

function sortKey(cell) {
  const text = cell.dataset.v ?? cell.textContent.trim();
  return text === '' || isNaN(text) ? text : Number(text);
}

function compare(a, b) {
  return typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(a, b);
}

// Figures start with the largest, and names with A.
function sortBy(table, heading) {
  const was = heading.getAttribute('aria-sort');
  const rising = was ? was === 'descending' : heading.classList.contains('t');
  for (const other of table.tHead.rows[0].cells) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', rising ? 'ascending' : 'descending');
  const body = table.tBodies[0];
  const rows = [...body.rows].map(row => ({row, key: sortKey(row.cells[heading.cellIndex])}));
  rows.sort((a, b) => (rising ? 1 : -1) * compare(a.key, b.key));
  body.append(...rows.map(({row}) => row));
}

function fold(table, rows) {
  const button = document.createElement('button');
  button.onclick = () => {
    const folded = table.classList.toggle('folded');
    button.textContent = folded ? `Show all ${rows}` : `Show the first ${FOLDED_ROWS}`;
  };
  button.onclick();
  table.parentElement.after(button);
}

for (const table of document.querySelectorAll('table')) {
  const rows = table.tBodies[0]?.rows.length ?? 0;
  if (rows > FOLDED_ROWS + 2 && !table.closest('#cases, #source')) fold(table, rows);
  for (const heading of rows > 1 ? table.tHead.rows[0].cells : []) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(table, heading);
    heading.onkeydown = event => event.key === 'Enter' && sortBy(table, heading);
  }
}

const sections = document.querySelectorAll('section');
for (const section of sections.length > 3 ? sections : []) {
  const link = document.createElement('a');
  link.href = '#' + section.id;
  link.textContent = section.querySelector('h2').textContent;
  document.querySelector('nav').append(link);
}

for (const log of document.querySelectorAll('.log')) log.scrollTop = log.scrollHeight;
