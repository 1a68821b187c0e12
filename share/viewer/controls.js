// controls.js: what the reader chooses, and keeping the page true to it.
'use strict';

const canvas = element('plot');
const state = {
  normal: about.start.normal,
  positions: [0, 0, 0], // of the slice across each axis
  zoom: 1,
  centre: [0.5, 0.5],
  pointer: null,
  timer: null,
};
let shown; // the slice and the viewport on the canvas

const brief = (value) => String(Number(value.toPrecision(6)));
const exact = (value) => Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'Inf');

function chooseScale(slice, offsets) {
  const variable = element('variable').selectedIndex;
  const log = element('log').checked;
  let [min, max] = [Infinity, -Infinity];
  const admit = (value) => {
    if (!Number.isFinite(value) || (log && value <= 0)) return;
    if (value < min) min = value;
    if (value > max) max = value;
  };
  const toView = element('span').value === 'view';
  if (toView) offsets.forEach((offset) => admit(slice.values[offset]));
  else about.frames.forEach((frame) => frame.ranges[variable].map(figure).forEach(admit));

  if (element('map').value === 'coolwarm' && min < 0 && max > 0) {
    max = Math.max(max, -min);
    min = -max;
  }
  // The ends given on the command line are meant for the first variable.
  const given = (text, found) => !toView && variable === 0 && figure(text) > (log ? 0 : -Infinity)
    ? figure(text) : found;
  return new Scale(given(about.start.min, min), given(about.start.max, max), log);
}

function showLegend(marks, map) {
  const names = { nan: 'NaN', inf: 'Inf', notPositive: 'not positive' };
  element('legend').replaceChildren(...[...marks].sort().map((mark) => {
    const item = Object.assign(document.createElement('li'), { textContent: names[mark] });
    item.style.setProperty('--swatch', cssColour(map[mark]));
    return item;
  }));
}

function showLabels(slice) {
  const { name, step, time, levels } = slice.frame;
  const variable = about.variables[element('variable').selectedIndex];
  const place = `${about.axes[slice.normal]} = ` +
    brief(slice.position(slice.finest, slice.normal, slice.plane));
  element('title').textContent = about.start.title ?? variable;
  element('subtitle').textContent = [about.start.title && variable, name,
    step !== null && `step ${step}`, about.dim === 3 && place,
    levels.length > 1 && `${levels.length} levels`].filter(Boolean).join(' · ');
  element('time').textContent = time === null ? '' : `t = ${brief(figure(time))}`;
  element('frame-label').value = `${element('frame').valueAsNumber + 1} of ${about.frames.length}`;
  element('zoom-label').value = `${Number(state.zoom.toPrecision(3))}×`;
  element('plane-label').value = place;
  element('plane').max = slice.planes.length - 1;
  element('plane').value = slice.planes.indexOf(slice.plane);
  element('thinned').hidden = slice.planes.length === slice.planeCount;
  element('thinned').textContent =
    `This page holds ${slice.planes.length} of the ${slice.planeCount} slices.`;
  [...element('normals').children].forEach((button, axis) =>
    button.setAttribute('aria-pressed', axis === slice.normal));
}

function showTip() {
  const { slice, view } = shown;
  const point = state.pointer && view.pointAt(...state.pointer);
  const cell = point && slice.cellAt(point);
  const tip = element('tip');
  tip.hidden = !cell;
  if (!cell) return;
  const { shift } = slice.frame.levels[cell.level];
  const index = cell.index.slice(0, about.dim);
  element('tip-value').textContent = exact(cell.value);
  element('tip-cell').textContent =
    `level ${cell.level}, cell (${index.map((value, axis) => value + shift[axis]).join(', ')})`;
  element('tip-position').textContent = index.map((value, axis) =>
    `${about.axes[axis]} = ${brief(slice.position(cell.level, axis, value))}`).join(', ');
  const [x, y] = state.pointer;
  const beside = (at, size, room) => `${at + 16 + size < room ? at + 16 : at - 16 - size}px`;
  tip.style.left = beside(x, tip.offsetWidth, canvas.clientWidth);
  tip.style.top = beside(y, tip.offsetHeight, canvas.clientHeight);
}

function refresh() {
  const slice = new Slice(element('frame').valueAsNumber, element('variable').selectedIndex,
    state.normal, state.positions[state.normal]);
  showLabels(slice);
  const view = new Viewport(slice, canvas, state.zoom, state.centre);
  const offsets = sample(slice, view);
  const map = about.maps[element('map').value];
  const scale = chooseScale(slice, offsets);
  showLegend(draw(canvas, slice, view, offsets, scale, map, element('boxes').checked), map);
  shown = { slice, view };
  state.centre = view.centre;
  showTip();
}

function stepFrame(by) {
  const count = about.frames.length;
  element('frame').value = (element('frame').valueAsNumber + by + count) % count;
  refresh();
}

function togglePlay() {
  clearInterval(state.timer);
  state.timer = state.timer ? null : setInterval(() => stepFrame(1), 1000 / about.start.fps);
  element('play').textContent = state.timer ? 'Pause' : 'Play';
}

function choosePlane(number) {
  const { slice } = shown;
  if (about.dim < 3 || !(number in slice.planes)) return;
  state.positions[state.normal] = slice.position(slice.finest, state.normal, slice.planes[number]);
  refresh();
}

// What is under the pointer stays there.
function zoomBy(factor, pointer) {
  const { slice, view } = shown;
  const mostCells = Math.max(...slice.axes.map((axis) => slice.frame.hi[axis] - slice.frame.lo[axis]));
  const zoom = Math.min(Math.max(state.zoom * factor, 1), Math.max(mostCells, 4));
  const point = pointer && view.pointAt(...pointer);
  if (point) {
    state.centre = point.map((coordinate, side) => {
      const [lo, hi] = slice.extent(side);
      const share = (coordinate - lo) / (hi - lo);
      return share + (state.centre[side] - share) * state.zoom / zoom;
    });
  }
  state.zoom = zoom;
  refresh();
}

function resetView() {
  Object.assign(state, { zoom: 1, centre: [0.5, 0.5] });
  refresh();
}

function movePointer(event) {
  const last = state.pointer;
  state.pointer = [event.offsetX, event.offsetY];
  if (!(event.buttons & 1) || !last || state.zoom === 1) return showTip();
  state.centre[0] -= (event.offsetX - last[0]) / shown.view.whole[0];
  state.centre[1] += (event.offsetY - last[1]) / shown.view.whole[1];
  refresh();
}

function pressKey(event) {
  const action = {
    ' ': togglePlay,
    ArrowLeft: () => stepFrame(-1),
    ArrowRight: () => stepFrame(1),
    ArrowDown: () => choosePlane(element('plane').valueAsNumber - 1),
    ArrowUp: () => choosePlane(element('plane').valueAsNumber + 1),
  }[event.key];
  // A control that has the focus keeps the keys that work it.
  const owners = event.key === ' ' ? 'select, button, [type=checkbox]' : 'select, [type=range]';
  if (!action || event.altKey || event.target.matches(owners)) return;
  event.preventDefault();
  action();
}

function fillControls() {
  element('variable').append(...about.variables.map((name) => new Option(name)));
  element('map').append(...Object.keys(about.maps).map((name) => new Option(name)));
  element('map').value = about.start.map;
  element('log').checked = about.start.log;
  element('boxes').checked = about.start.boxes;
  element('frame').max = about.frames.length - 1;
  element('player').hidden = about.frames.length < 2;
  element('slicing').hidden = about.dim < 3;

  const first = new Slice(0, 0, state.normal, 0);
  const { lo, hi, start } = first.frame;
  about.axes.forEach((name, axis) => {
    const plane = axis === state.normal ? start : Math.ceil((lo[axis] + hi[axis]) / 2);
    state.positions[axis] = first.position(first.finest, axis, plane);
    const button = Object.assign(document.createElement('button'), { textContent: name });
    button.onclick = () => { state.normal = axis; resetView(); };
    element('normals').append(button);
  });
}

function connectControls() {
  for (const id of ['variable', 'map', 'span', 'log', 'boxes']) element(id).onchange = refresh;
  element('frame').oninput = refresh;
  element('plane').oninput = (event) => choosePlane(event.target.valueAsNumber);
  element('play').onclick = togglePlay;
  element('zoom-in').onclick = () => zoomBy(2);
  element('zoom-out').onclick = () => zoomBy(0.5);
  element('reset').onclick = canvas.ondblclick = resetView;
  canvas.onpointermove = movePointer;
  canvas.onpointerleave = () => { state.pointer = null; showTip(); };
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 32 : 1);
    zoomBy(2 ** (-pixels / 300), [event.offsetX, event.offsetY]);
  }, { passive: false });
  document.onkeydown = pressKey;
  new ResizeObserver(refresh).observe(canvas);
  matchMedia('(prefers-color-scheme: dark)').onchange = refresh;
}

fillControls();
connectControls();
refresh();
