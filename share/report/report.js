// The page is whole without this. It adds the list of sections, tables that sort, fold and fit, and
// pictures that can be read by pointer, finger or keyboard. Lines of comment are left out of the page.
const FOLDED_ROWS = 10; // as .folded in report.css
const STRETCH_ROWS = 8;
// A4 less its margins, in pixels of the screen's larger type.
const PAPER_WIDTH = 830;
const narrow = matchMedia('screen and (max-width: 760px)');
const collator = new Intl.Collator('en', {numeric: true});
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
document.documentElement.className = 'scripted';

function sortKey(cell) {
  const text = cell.dataset.v ?? cell.textContent.trim();
  return text === '' || isNaN(text) ? text : Number(text);
}

function compare(a, b) {
  return typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(a, b);
}

// Figures start with the largest, and names with A.
function sortBy(table, heading) {
  const was = heading.ariaSort;
  const rising = was ? was === 'descending' : heading.classList.contains('t');
  for (const other of all('th', table)) other.ariaSort = null;
  heading.ariaSort = rising ? 'ascending' : 'descending';
  const body = table.tBodies[0];
  const rows = [...body.rows].map(row => ({row, key: sortKey(row.cells[heading.cellIndex])}));
  rows.sort((a, b) => (rising ? 1 : -1) * compare(a.key, b.key));
  body.append(...rows.map(({row}) => row));
}

function fold(table, rows) {
  const button = make('button', {onclick() {
    const folded = table.classList.toggle('folded');
    button.textContent = folded ? `Show all ${rows}` : `Show the first ${FOLDED_ROWS}`;
  }});
  button.onclick();
  table.parentElement.after(button);
}

// Each is measured once, with all its rows, at the least width that breaks no figure.
const tables = all('table');
for (const table of tables) table.style.width = 0;
const leastWidths = tables.map(table => table.offsetWidth);
for (const table of tables) {
  const rows = table.tBodies[0]?.rows.length ?? 0;
  table.style.width = '';
  if (rows > FOLDED_ROWS + 2 && !table.closest('#cases, #source, #steps')) fold(table, rows);
  for (const heading of rows > 1 ? all('th', table) : []) {
    heading.replaceChildren(make('button', {textContent: heading.textContent}));
    heading.onclick = () => sortBy(table, heading);
  }
}

// A wide screen scrolls instead, which keeps the columns that make rows easy to compare.
let isPrinting = false;
function fitTables() {
  const room = table => isPrinting ? PAPER_WIDTH : narrow.matches ? table.parentElement.clientWidth : Infinity;
  const tooWide = tables.map((table, i) => leastWidths[i] > room(table));
  tables.forEach((table, i) => {
    if (!table.classList.toggle('stacked', tooWide[i])) return;
    const headings = all('th', table).map(heading => heading.textContent + ' ');
    for (const cell of all('td:not(.code:first-child, [data-heading])', table))
      if (cell.textContent.trim()) cell.dataset.heading = headings[cell.cellIndex];
  });
}
fitTables();
onresize = fitTables;

let closedPanels = [];
onbeforeprint = onafterprint = event => {
  isPrinting = event.type === 'beforeprint';
  if (isPrinting) closedPanels = all('details:not([open])');
  for (const panel of closedPanels) panel.open = isPrinting;
  fitTables();
};

// Gives the line below PICTURE, which tells how to work it. ON_KEY is true of the keys that it takes.
function takeKeys(picture, hint, onKey) {
  const readout = make('p', {className: 'readout', textContent: hint, ariaLive: 'polite'});
  picture.closest('figure').append(readout);
  picture.setAttribute('tabindex', 0);
  picture.onkeydown = event => {
    if (!event.ctrlKey && !event.altKey && !event.metaKey && onKey(event)) event.preventDefault();
  };
  return readout;
}

function nearest(items, {clientX: x, clientY: y}) {
  const distances = items.map(item => {
    const {left, right, top, bottom} = (item.querySelector('rect') ?? item).getBoundingClientRect();
    return 3 * Math.max(left - x, x - right, 0) + Math.max(top - y, y - bottom, 0);
  });
  return distances.indexOf(Math.min(...distances));
}

// Boxes and cells lie in rows, and have an x and a y. Columns and dots have neither, and are one row.
function neighbour(items, item, key) {
  const get = (node, name) => parseFloat(node.getAttribute(name) ?? 1);
  const shown = items.filter(other => other === item || get(other, 'width') > 1e-3);
  const rowAt = y => shown.filter(other => get(other, 'y') === y), y = get(item, 'y');
  const row = rowAt(y), at = row.indexOf(item), step = get(item, 'height');
  const over = other => get(other, 'x') < get(item, 'x') + 1e-3;
  const under = other => over(other) && get(other, 'x') + get(other, 'width') > get(item, 'x') + 1e-3;
  return {ArrowLeft: row[at - 1], ArrowRight: row[at + 1], Home: row[0], End: row.at(-1),
    ArrowUp: rowAt(y - step).findLast(over), ArrowDown: rowAt(y + step).findLast(under)}[key];
}

// A title shows only under a mouse, so that of the chosen part is repeated below the picture.
function makeReadable(picture, items) {
  const zooms = picture.matches('.flame');
  let chosen;
  function choose(item) {
    chosen?.classList.remove('chosen');
    chosen = item;
    for (const node of [item, readout]) node.classList.add('chosen');
    readout.textContent = item.firstChild.textContent;
    return true;
  }
  const hint = zooms ? 'Click a box to zoom, and "all" to go back. Keys: arrows, Enter, Escape.' :
    'Click, or use the arrow keys, to read a value.';
  const readout = takeKeys(picture, hint, ({key}) => {
    const zoomed = zooms && {Enter: chosen, Escape: items[0]}[key];
    if (zoomed) return zoomed.onclick(), choose(zoomed);
    const next = /^(Arrow|Home|End)/.test(key) && (chosen ? neighbour(items, chosen, key) : items[0]);
    if (next && zooms) next.querySelector('rect').scrollIntoView({block: 'nearest'});
    return next && choose(next);
  });
  picture.onclick = event =>
    choose(items.find(item => item.contains(event.target)) ?? items[nearest(items, event)]);
}

// A period's title has a line such as "12.5% relax" for each of its hottest functions.
function showStretch(periods, one, other) {
  const chosen = periods.slice(Math.min(one, other), Math.max(one, other) + 1), shares = new Map();
  for (const period of periods) period.classList.toggle('unchosen', !chosen.includes(period));
  for (const period of chosen)
    for (const [, percent, name] of period.firstChild.textContent.matchAll(/^([\d.]+)% (.*)$/gm))
      shares.set(name, (shares.get(name) ?? 0) + percent / chosen.length);
  const table = make('table', {innerHTML: '<thead><tr><th class=t>Function<th>Share<tbody>'});
  for (const [name, percent] of [...shares].sort((a, b) => b[1] - a[1]).slice(0, STRETCH_ROWS)) {
    const row = table.tBodies[0].insertRow();
    row.innerHTML = `<td class='t code'><td class=share>${percent.toFixed(1)}%<span>` +
      `<i class=${name.startsWith('MPI_') ? 'mpi' : 'compute'} style='width:${percent}%'></i></span>`;
    row.cells[0].textContent = name;
  }
  const start = periods[Math.min(one, other) - 1]?.dataset.end ?? 'the start';
  const textContent = `Hottest functions from ${start} to ${chosen.at(-1).dataset.end}`;
  document.querySelector('#stretch').replaceChildren(make('h3', {textContent}), table);
}

function makeStretchable(picture, periods) {
  const last = periods.length - 1;
  let anchor = 0, end = -1;
  const choose = (to, extend) => showStretch(periods, anchor = extend ? anchor : to, end = to);
  picture.onpointerdown = event => choose(nearest(periods, event));
  picture.onpointermove = event => event.buttons && choose(nearest(periods, event), true);
  picture.ondblclick = () => showStretch(periods, 0, last);
  takeKeys(picture, 'Keys: left and right to move, with Shift to widen, Escape for the whole run.', event => {
    const to = {ArrowLeft: end - 1, ArrowRight: end + 1, Home: 0, End: last}[event.key];
    if (event.key === 'Escape') picture.ondblclick();
    if (to !== undefined) choose(Math.max(0, Math.min(to, last)), event.shiftKey);
    return to !== undefined;
  });
}

for (const picture of all('.chart, .flame')) {
  const items = all('title', picture).map(title => title.parentNode);
  if (items.length) (picture.closest('#time') ? makeStretchable : makeReadable)(picture, items);
}

const sections = all('section');
for (const {id, firstChild: {textContent}} of sections.length > 3 ? sections : [])
  document.querySelector('nav').append(make('a', {href: '#' + id, textContent}));
