// show.js: what the reader has chosen, and making the whole page show it. Controls keep no state of
// their own, so the panel and the plot cannot disagree.
'use strict';

const canvas = element('plot');
const state = {
  frame: 0,
  variable: 0,
  normal: about.start.normal,
  positions: [0, 0, 0], // of the slice across each axis
  map: about.start.map,
  span: 'all',
  log: about.start.log,
  boxes: about.start.boxes,
  marks: true,
  zoom: 1,
  centre: [0.5, 0.5],
  cursor: null, // the chosen cell: a point across and up, and the finest level to read it from
};
let pointer = null; // where a mouse hovers on the canvas
let shown; // the scene on the canvas

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Returns the scale, and a sentence on how it differs from what the values span.
function chooseScale(samples) {
  const { variable, log } = state;
  let [min, max] = [Infinity, -Infinity];
  const admit = (value) => {
    if (!Number.isFinite(value) || (log && value <= 0)) return;
    if (value < min) min = value;
    if (value > max) max = value;
  };
  const toView = state.span === 'view';
  for (const offsets of toView ? [samples.offsets, samples.lows, samples.highs] : []) {
    offsets?.forEach((offset) => admit(samples.slice.values[offset]));
  }
  if (!toView) about.frames.forEach((frame) => frame.ranges[variable].map(figure).forEach(admit));

  // The ends given on the command line are meant for the first variable.
  let [low, high] = [about.start.min, about.start.max].map(figure)
    .map((end) => !toView && variable === 0 && end > (log ? 0 : -Infinity) ? end : null);
  const where = toView ? 'in view' : 'in this page';
  const values = `the values ${where}, which go from ${exact(min)} to ${exact(max)}`;
  let note = min === max ? `Every ${log ? 'positive' : 'finite'} value ${where} is ${exact(min)}.` : '';
  if (min > max) {
    note = `No value ${where} is ${log ? 'positive and ' : ''}finite.`;
  } else if ((high === null && low !== null && low > max) || (low === null && high !== null && high < min)) {
    note = `${high === null ? `--min ${low} is above` : `--max ${high} is below`} all ${values}, so it is not used.`;
    low = high = null;
  } else if ((low ?? min) > min || (high ?? max) < max) {
    note = `The scale does not cover all ${values}.`;
  }
  if (state.map === 'coolwarm' && min < 0 && max > 0) {
    max = Math.max(max, -min);
    min = -max;
  }
  return [new Scale(low ?? min, high ?? max, log), note];
}

function showLegend(marks) {
  const { map, slice } = shown;
  const names = { nan: 'NaN', inf: 'Inf', notPositive: 'not positive',
    'hidden-nan': 'NaN under a finer level', 'hidden-inf': 'Inf under a finer level' };
  const item = (textContent, colour, className) => make('li', { textContent, className, style: `--swatch: ${colour}` });
  const levels = state.boxes ? [...new Set(slice.patches.map((patch) => patch.level))] : [];
  element('legend').replaceChildren(
    ...Object.keys(names).filter((mark) => marks.has(mark)).map((mark) =>
      item(names[mark], cssColour(map[mark.split('-').at(-1)]), mark.includes('-') ? 'hollow' : '')),
    ...levels.map((level) => item(`level ${level}`, outlineColour(map, level), 'line')));
}

function showHeading(slice) {
  const { name, step, time, levels, whole } = slice.frame;
  const variable = about.variables[state.variable];
  const levelCount = levels.length < whole.levels ? `${levels.length} of ${whole.levels}` : levels.length;
  element('title').textContent = about.start.title ?? variable;
  element('subtitle').textContent = [about.start.title && variable, name, step !== null && `step ${step}`,
    about.dim === 3 && slice.place(slice.finest, slice.normal, slice.plane),
    whole.levels > 1 && `${levelCount} levels`].filter(Boolean).join(' · ');
  element('time').textContent = time === null ? '' : `t = ${exact(figure(time))}`;
  element('left-out').textContent = leftOut(slice);
}

// The buttons stay while the frame does, so that one of them can keep the focus.
function showBadCells(slice) {
  const { bad, badOutside } = slice.frame;
  if (slice.number === shown?.slice.number) return;
  element('bad-variables').replaceChildren(...bad.map((found, value) =>
    make('button', { textContent: badText(found), title: `Go to the first: ${badPlace(slice, found)}`, value })));
  element('next-bad').hidden = !bad.length;
  element('bad-note').textContent = badOutside ? `What this page leaves out has ${badOutside}.`
    : bad.length ? '' : 'This frame has none.';
  // It never shrinks, or the player would jump up and down from frame to frame.
  element('bad').style.minHeight = `${element('bad').offsetHeight}px`;
}

function showControls(slice) {
  element('variable').selectedIndex = state.variable;
  for (const id of ['map', 'span', 'frame']) element(id).value = state[id];
  for (const id of ['log', 'boxes', 'marks']) element(id).checked = state[id];
  element('frame-label').value = `${state.frame + 1} of ${about.frames.length}`;
  element('frame-label').classList.toggle('bad', isBad(slice.frame));
  element('zoom-label').value = `${Number(state.zoom.toPrecision(3))}×`;
  const place = about.dim === 3 ? slice.place(slice.finest, slice.normal, slice.plane) : '';
  element('plane-label').value = element('plane').ariaValueText = place;
  element('plane').max = slice.planes.length - 1;
  element('plane').value = slice.planes.indexOf(slice.plane);
  element('thinned').textContent = slice.planes.length === slice.planeCount ? ''
    : `This page holds ${slice.planes.length} of the ${slice.planeCount} slices. All were searched for NaN and Inf.`;
  [...element('normals').children].forEach((button, axis) =>
    button.setAttribute('aria-pressed', axis === slice.normal));
}

// REACH is how far, in pixels, the reader may have missed a small mark.
function pick(place, reach) {
  const { samples, view, scale } = shown;
  return samples.pick(place, reach, (value) => curveHeight(view, scale, value));
}

// Of the cell under the mouse, or else of the chosen one.
function showTip() {
  const { slice, view, cursor } = shown;
  const hovered = pointer && pick(pointer, 2);
  const cell = hovered ?? cursor;
  const tip = element('tip');
  tip.hidden = !cell;
  if (!cell) return;
  const finest = slice.cellAt(slice.middle(cell))?.level;
  element('tip-value').textContent = exact(cell.value);
  element('tip-cell').textContent = slice.cellName(cell);
  element('tip-hidden').textContent = finest > cell.level ? `hidden under level ${finest}` : '';
  element('tip-position').replaceChildren(...cell.index.slice(0, about.dim).flatMap((at, axis) =>
    [axis ? ', ' : '', make('span', { textContent: slice.place(cell.level, axis, at) })]));
  const [x, y] = hovered ? pointer : view.placeOf(slice.middle(cell));
  const beside = (at, size, room) => `${clamp(at + 20 + size < room ? at + 20 : at - 20 - size, 0, room - size)}px`;
  tip.style.left = beside(x, tip.offsetWidth, canvas.clientWidth);
  tip.style.top = beside(y, tip.offsetHeight, canvas.clientHeight);
}

const sliceNow = () => new Slice(state.frame, state.variable, state.normal, state.positions[state.normal]);

// The labels decide the margins, so the plot is laid out again if they are wider than usual.
function compose(slice, width, height, viewOn) {
  const layOut = (sheet) => {
    const view = viewOn(sheet);
    const samples = new Samples(slice, view, state.marks);
    const [scale, note] = chooseScale(samples);
    return { view, samples, scale, note };
  };
  let layout = layOut(new Sheet(width, height));
  const roomy = new Sheet(width, height, labelWidths(canvas, layout.view, layout.scale));
  if (roomy.room[0] !== layout.view.sheet.room[0]) layout = layOut(roomy);
  const cursor = state.cursor && slice.cellAt(state.cursor.point, state.cursor.level ?? slice.finest);
  return { ...layout, slice, cursor, map: about.maps[state.map], boxes: state.boxes };
}

// PLACE, if given, is where on the canvas state.centre is wanted for once.
function refresh(place) {
  if (!canvas.clientWidth) return;
  const slice = sliceNow();
  showHeading(slice);
  showBadCells(slice);
  showControls(slice);
  document.body.style.setProperty('--shape', about.dim === 1 ? 0.8 : Math.max(shapeOf(slice), 0.5));
  shown = compose(slice, canvas.clientWidth, canvas.clientHeight,
    (sheet) => Viewport.zoomed(sheet, slice, state.zoom, state.centre, place));
  state.centre = shown.view.centre;
  canvas.classList.toggle('zoomed', state.zoom > 1);
  element('scale-note').textContent = shown.note;
  showLegend(new Painter(canvas, shown, devicePixelRatio, getComputedStyle(canvas).color).draw());
  showTip();
}

// Paper gets a canvas of its own, in dark ink and with the page's width, whatever the screen has.
function preparePaper() {
  const { slice, view } = shown;
  const width = 700;
  const height = Math.round(clamp(500 * view.size[1] / view.size[0] + 80, 240, 700));
  const scene = compose(slice, width, height, (sheet) => view.movedTo(sheet));
  new Painter(element('paper'), scene, 3, '#000000').draw();
}
