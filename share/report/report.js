// The page is whole without this. It adds the list of sections, sorting, folding of long tables, and
// the choice of a stretch of time.
const FOLDED_ROWS = 10; // as .folded in report.css
const STRETCH_ROWS = 8;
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

// A period's title has a line such as "12.5% relax" for each of its hottest functions.
function showStretch(periods, first, last) {
  const chosen = periods.slice(first, last + 1), shares = new Map();
  for (const period of periods) period.classList.toggle('unchosen', !chosen.includes(period));
  for (const period of chosen)
    for (const [, percent, name] of period.firstChild.textContent.matchAll(/^([\d.]+)% (.*)$/gm))
      shares.set(name, (shares.get(name) ?? 0) + percent / chosen.length);
  const heading = document.createElement('h3'), table = document.createElement('table');
  heading.textContent = `Hottest functions from ${chosen[0].dataset.from} to ${chosen.at(-1).dataset.until}`;
  table.innerHTML = '<thead><tr><th class=t>Function<th>Share<tbody>';
  for (const [name, percent] of [...shares].sort((a, b) => b[1] - a[1]).slice(0, STRETCH_ROWS)) {
    const row = table.tBodies[0].insertRow();
    row.innerHTML = `<td class='t code'><td class=share>${percent.toFixed(1)}%<span>` +
      `<i class=${name.startsWith('MPI_') ? 'mpi' : 'compute'} style='width:${percent}%'></i></span>`;
    row.cells[0].textContent = name;
  }
  document.querySelector('#stretch').replaceChildren(heading, table);
}

const periods = [...document.querySelectorAll('.period')];
let anchor = 0;
for (const [index, period] of periods.entries()) {
  period.onpointerdown = () => showStretch(periods, anchor = index, index);
  period.onpointerenter = event =>
    event.buttons && showStretch(periods, Math.min(anchor, index), Math.max(anchor, index));
  period.ondblclick = () => showStretch(periods, 0, periods.length - 1);
}

const sections = document.querySelectorAll('section');
for (const section of sections.length > 3 ? sections : []) {
  const link = document.createElement('a');
  link.href = '#' + section.id;
  link.textContent = section.querySelector('h2').textContent;
  document.querySelector('nav').append(link);
}

for (const log of document.querySelectorAll('.log')) log.scrollTop = log.scrollHeight;
