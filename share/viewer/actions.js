// actions.js: what the reader can do, whether by mouse, finger or key.
'use strict';

let player = null; // the timer, while the series plays

function choose(changes) {
  Object.assign(state, changes);
  refresh();
}

function stepFrame(by) {
  choose({ frame: (state.frame + by + about.frames.length) % about.frames.length });
}

function setPlaying(playing) {
  clearInterval(player);
  player = playing ? setInterval(() => stepFrame(1), 1000 / about.start.fps) : null;
  element('play').textContent = playing ? 'Pause' : 'Play';
}

function choosePlane(number) {
  const { slice } = shown;
  if (!(number in slice.planes)) return;
  state.positions[state.normal] = slice.position(slice.finest, state.normal, slice.planes[number]);
  refresh();
}

const stepPlane = (by) => choosePlane(shown.slice.planes.indexOf(shown.slice.plane) + by);
const resetView = () => choose({ zoom: 1, centre: [0.5, 0.5] });
const chooseNormal = (normal) => choose({ normal, zoom: 1, centre: [0.5, 0.5], cursor: null });

// Along the longer side of the plot, on the finest level.
const mostCells = ({ axes, frame }) => Math.max(...axes.map((axis) => frame.hi[axis] - frame.lo[axis] + 1));

function sharesOf(slice, point) {
  return point.map((coordinate, side) => {
    const [lo, hi] = slice.extent(slice.axes[side]);
    return (coordinate - lo) / (hi - lo);
  });
}

// Take hold of what is at a place of the canvas. The result brings that to any other place, at a
// multiple of the present zoom.
function grab([x, y]) {
  const { slice, view } = shown;
  const point = [view.coordinate(0, x - view.left), view.coordinate(1, view.top + view.size[1] - y)];
  const [centre, zoom] = [sharesOf(slice, point), state.zoom];
  return (place, factor) => {
    Object.assign(state, { centre, zoom: clamp(zoom * factor, 1, Math.max(mostCells(slice), 4)) });
    refresh(place);
  };
}

const zoomAt = (place, factor) => grab(place)(place, factor);

// About the chosen cell if it is in view, and otherwise about the middle.
function zoomBy(factor) {
  const { slice, view, cursor } = shown;
  const place = cursor && view.placeOf(slice.middle(cursor));
  const inView = place && view.contains(view.pixelsAt(place));
  if (inView) zoomAt(place, factor);
  else grab(view.placeOf(middleOfView()))(null, factor);
}

const middleOfView = () => shown.view.window.map(([lo, hi]) => lo / 2 + hi / 2);

// By a quarter of the view. A chosen cell moves with it, which is the quick way to a far one.
function panBy(across, up) {
  const before = middleOfView();
  const [x, y] = shown.view.placeOf(before);
  grab([x + across * shown.view.size[0] / 4, y - up * shown.view.size[1] / 4])(null, 1);
  const moved = middleOfView().map((coordinate, side) => coordinate - before[side]);
  if (state.cursor) choose({ cursor: { point: state.cursor.point.map((at, side) => at + moved[side]) } });
}

// A cell that a finer level hides is read from its own level.
function cursorOn(slice, cell) {
  const point = slice.middle(cell);
  return slice.cellAt(point)?.level > cell.level ? { point, level: cell.level } : { point };
}

function chooseAt(place, reach) {
  const cell = pick(place, reach);
  choose({ cursor: cell && cursorOn(shown.slice, cell) });
}

// To the next cell, or at first to the one in the middle of the view. The view follows.
function stepCursor(side, by) {
  const { slice, view, cursor } = shown;
  if (!state.cursor) return choose({ cursor: { point: middleOfView() } });
  const axis = slice.axes[side];
  if (axis >= about.dim) return;
  const [own, finest] = [cursor?.level ?? 0, slice.finest].map((level) => slice.frame.levels[level].dx[axis]);
  const [lo, hi] = slice.extent(axis);
  const point = [...state.cursor.point];
  const from = cursor ? slice.middle(cursor)[side] : point[side];
  point[side] = clamp(from + by * (cursor ? own / 2 + finest / 4 : own), lo + finest / 4, hi - finest / 4);
  const inView = view.contains(view.pixelsAt(view.placeOf(point)));
  choose({ cursor: { point }, centre: inView ? state.centre : sharesOf(slice, point) });
}

// Show a cell of this frame from close by, and read it. False if the page does not hold it.
function goTo(variable, cell) {
  const patches = patchesOf(state.frame).filter((patch) => patch.level === cell.level && holds(patch, cell.index));
  if (!patches.length) return false;
  if (!patches.some(({ normal }) => normal < 0 || normal === state.normal)) state.normal = patches[0].normal;
  state.variable = variable;
  const start = sliceNow();
  const plane = start.planes.find((held) => start.cut(cell.level, held) === cell.index[state.normal]);
  state.positions = cell.index.map((at, axis) => axis === state.normal
    ? start.position(start.finest, axis, plane) : start.position(cell.level, axis, at));
  const slice = sliceNow();
  const cellsOnLevel = mostCells(slice) * slice.frame.levels[slice.finest].dx[0] / slice.frame.levels[cell.level].dx[0];
  pointer = null;
  setPlaying(false);
  choose({ cursor: cursorOn(slice, cell), centre: sharesOf(slice, slice.middle(cell)),
    zoom: Math.max(cellsOnLevel / 48, 1) });
  element('figure').scrollIntoView({ block: 'nearest' });
  return true;
}

function goToFirstBad(bad) {
  if (goTo(bad.variable, bad)) return;
  const place = shown.slice.place(bad.level, state.normal, bad.index[state.normal]);
  element('bad-note').textContent = `The first in ${about.variables[bad.variable]} is on ` +
    `${badPlace(shown.slice, bad)}. This page does not hold that slice; ` +
    `render-plotfile --slice ${place.replaceAll(' ', '')} shows it.`;
}

function goToFirstBadFrame() {
  setPlaying(false);
  choose({ frame: firstBadFrame });
  const { bad } = shown.slice.frame;
  if (bad.length) goToFirstBad(bad.find(({ variable }) => variable === state.variable) ?? bad[0]);
}

// Through the bad cells of this variable, then through those of the next, and round again.
function goToNextBad() {
  const { cursor, slice: { frame: { bad } } } = shown;
  if (!bad.length) return goToFirstBadFrame();
  const after = cursor && !Number.isFinite(cursor.value) ? cursor : null;
  const next = nextBadCell(state.frame, state.variable, after);
  if (next) goTo(state.variable, next);
  else goToFirstBad(bad.find(({ variable }) => variable > state.variable) ?? bad[0]);
}

// END is 0 for the least value of this frame and variable, and 1 for the greatest.
function goToExtreme(end) {
  const { values, frame } = shown.slice;
  const offset = values.lastIndexOf(frame.ranges[state.variable][end]);
  if (offset >= 0) goTo(state.variable, cellOf(state.frame, offset));
}
