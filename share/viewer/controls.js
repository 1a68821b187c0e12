// controls.js: the panel, the mouse, fingers and keys, each tied to its actions.
'use strict';

const TAP_TRAVEL = 8; // in pixels; a pointer that moves further is dragging
const presses = new Map(); // where each finger or mouse button that is down now is
let tapStart = null;
let follow = null; // moves the view to where the presses now are
let clicked = null; // the control that was last given the focus by a pointer

// The browser draws the canvas at a whole pixel, wherever the layout puts it.
function placeOfEvent(event) {
  const { x, y } = canvas.getBoundingClientRect();
  return [event.clientX - Math.round(x), event.clientY - Math.round(y)];
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// The middle of the fingers, and how far apart they are.
function grip() {
  const [a, b = a] = presses.values();
  return [[(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], distance(a, b)];
}

function takeHold() {
  const [start, apart] = grip();
  const bring = grab(start);
  follow = (place, now) => bring(place, apart && now ? now / apart : 1);
}

function pressPointer(event) {
  if (event.button) return;
  canvas.setPointerCapture(event.pointerId);
  presses.set(event.pointerId, placeOfEvent(event));
  tapStart = presses.size === 1 ? placeOfEvent(event) : null;
  takeHold();
}

function movePointer(event) {
  const place = placeOfEvent(event);
  pointer = event.pointerType === 'touch' ? null : place;
  if (tapStart && distance(place, tapStart) > TAP_TRAVEL) tapStart = null;
  if (!presses.has(event.pointerId) || tapStart) return showTip();
  presses.set(event.pointerId, place);
  follow(...grip());
}

function releasePointer(event) {
  presses.delete(event.pointerId);
  if (presses.size) takeHold();
  if (tapStart && event.type === 'pointerup') chooseAt(tapStart, event.pointerType === 'touch' ? 14 : 2);
  tapStart = null;
}

function connectPointer() {
  canvas.onpointerdown = pressPointer;
  canvas.onpointermove = movePointer;
  canvas.onpointerup = canvas.onpointercancel = releasePointer;
  canvas.onpointerleave = () => { pointer = null; showTip(); };
  // Two taps in a row are two readings, so only a mouse resets the view this way.
  canvas.ondblclick = () => { if (pointer) choose({ cursor: null, zoom: 1 }); };
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    zoomAt(placeOfEvent(event), 2 ** (-event.deltaY * (event.deltaMode ? 32 : 1) / 300));
  }, { passive: false });
  // One finger may scroll the page past a plot that is not zoomed, but two never do.
  canvas.addEventListener('touchmove', (event) => {
    if (event.touches.length > 1 && event.cancelable) event.preventDefault();
  }, { passive: false });
}

const KEYS = {
  ...about.frames.length > 1 && {
    ' ': () => setPlaying(!player),
    arrowleft: () => stepFrame(-1),
    arrowright: () => stepFrame(1),
  },
  ...about.dim === 3 && { arrowdown: () => stepPlane(-1), arrowup: () => stepPlane(1) },
  ...firstBadFrame >= 0 && { n: goToNextBad },
  'shift arrowleft': () => stepCursor(0, -1),
  'shift arrowright': () => stepCursor(0, 1),
  'shift arrowdown': () => stepCursor(1, -1),
  'shift arrowup': () => stepCursor(1, 1),
  enter: () => choose({ cursor: { point: middleOfView() } }),
  escape: () => choose({ cursor: null }),
  a: () => panBy(-1, 0),
  d: () => panBy(1, 0),
  s: () => panBy(0, -1),
  w: () => panBy(0, 1),
  '+': () => zoomBy(2),
  '=': () => zoomBy(2),
  '-': () => zoomBy(0.5),
  0: resetView,
};

// A control that was reached with Tab keeps the keys that work it. One that was clicked does not,
// so that a click never changes what a key means.
function controlKeeps(control, key) {
  if (control === clicked) return false;
  if (control.matches('select')) return !key.startsWith('shift') && key !== 'escape';
  if (control.matches('[type=range]')) return key.startsWith('arrow');
  return control.matches('button, input, summary') && [' ', 'enter'].includes(key);
}

function pressKey(event) {
  if (event.key === 'Tab') clicked = null;
  const key = (event.shiftKey && event.key.startsWith('Arrow') ? 'shift ' : '') + event.key.toLowerCase();
  if (!KEYS[key] || event.altKey || event.ctrlKey || event.metaKey || controlKeeps(event.target, key)) return;
  event.preventDefault();
  if (event.target === clicked) canvas.focus({ preventScroll: true });
  clicked = pointer = null;
  KEYS[key]();
  showTip();
}

function connectKeys() {
  document.onkeydown = pressKey;
  document.onpointerdown = ({ target }) => {
    clicked = target.closest('label')?.control ?? target.closest('select, button, input, summary');
  };
}

function fillPanel() {
  element('variable').append(...about.variables.map((name) => new Option(name)));
  element('map').append(...Object.keys(about.maps).map((name) => new Option(name)));
  element('frame').max = about.frames.length - 1;
  const absent = { series: about.frames.length < 2, slices: about.dim < 3, bad: firstBadFrame < 0 };
  for (const part of document.querySelectorAll('[data-needs]')) {
    part.hidden = part.dataset.needs.split(' ').some((need) => absent[need]);
  }
  if (!absent.bad && !absent.series) {
    const text = `NaN or Inf first appears in frame ${firstBadFrame + 1}, ${about.frames[firstBadFrame].name}`;
    element('first-bad').textContent = element('bad-mark').title = element('bad-mark').ariaLabel = text;
    element('bad-mark').style.setProperty('--share', firstBadFrame / (about.frames.length - 1));
  }

  const first = sliceNow();
  const { lo, hi, start } = first.frame;
  about.axes.forEach((textContent, axis) => {
    const plane = axis === state.normal ? start : Math.ceil((lo[axis] + hi[axis]) / 2);
    state.positions[axis] = first.position(first.finest, axis, plane);
    element('normals').append(make('button', { textContent, onclick: () => chooseNormal(axis) }));
  });
}

function connectPanel() {
  element('variable').onchange = ({ target }) => choose({ variable: target.selectedIndex });
  for (const id of ['map', 'span']) element(id).onchange = ({ target }) => choose({ [id]: target.value });
  for (const id of ['log', 'boxes', 'marks']) element(id).onchange = ({ target }) => choose({ [id]: target.checked });
  element('frame').oninput = ({ target }) => choose({ frame: target.valueAsNumber });
  element('plane').oninput = ({ target }) => choosePlane(target.valueAsNumber);
  element('play').onclick = () => setPlaying(!player);
  element('zoom-in').onclick = () => zoomBy(2);
  element('zoom-out').onclick = () => zoomBy(0.5);
  element('reset').onclick = resetView;
  element('least').onclick = () => goToExtreme(0);
  element('greatest').onclick = () => goToExtreme(1);
  element('first-bad').onclick = element('bad-mark').onclick = goToFirstBadFrame;
  element('next-bad').onclick = goToNextBad;
  element('bad-variables').onclick = ({ target }) => {
    if (target.matches('button')) goToFirstBad(shown.slice.frame.bad[target.value]);
  };
}

// Back returns to the view that was left, unless the page has been written again since.
function rememberState() {
  const key = `${location.pathname} ${document.lastModified} ${about.frames.length} ${about.variables}`;
  try {
    const returned = performance.getEntriesByType('navigation')[0]?.type === 'back_forward';
    if (returned) Object.assign(state, JSON.parse(sessionStorage.getItem(key)));
    const storage = sessionStorage;
    addEventListener('pagehide', () => storage.setItem(key, JSON.stringify(state)));
  } catch {
    // A mail program's preview has no storage, and starts from the first view each time.
  }
}

fillPanel();
rememberState();
connectPanel();
connectPointer();
connectKeys();
const redraw = () => refresh();
new ResizeObserver(redraw).observe(canvas);
matchMedia('(prefers-color-scheme: dark)').onchange = window.onpageshow = redraw;
matchMedia('print').onchange = window.onbeforeprint = preparePaper;
refresh();
