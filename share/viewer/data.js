// data.js: the frames and their cells. lib/plotfile/render/viewer.c describes how the page holds them.
'use strict';

const element = (id) => document.getElementById(id);
const about = JSON.parse(element('about').textContent);

// JSON has "nan", "inf" and "-inf" as strings.
const figure = (value) => ({ nan: NaN, inf: Infinity, '-inf': -Infinity })[value] ?? value;

function decode(id, Type) {
  const text = atob(element(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Type(bytes.buffer);
}

const clamp = (value, lo, hi) => Math.min(Math.max(value, lo), hi);
const exact = (value) => Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'Inf');

// A coordinate that was computed from ORIGIN, with all its digits but those of rounding errors.
function tidy(value, origin, dx) {
  const slack = Math.min(4e-16 * Math.max(Math.abs(origin), Math.abs(value)), dx / 1000);
  let short = 0;
  for (let digits = 1; digits <= 17 && Math.abs(short - value) > slack; digits++) {
    short = Number(value.toPrecision(digits));
  }
  return String(short);
}

function firstAtLeast(sorted, value, key = (item) => item) {
  let [lo, hi] = [0, sorted.length];
  while (lo < hi) {
    const middle = (lo + hi) >> 1;
    if (key(sorted[middle]) < value) lo = middle + 1; else hi = middle;
  }
  return lo;
}

// Keeps the last few results, so that a long series is never in memory twice.
function remembering(make) {
  const kept = new Map();
  return (key) => {
    if (!kept.has(key)) kept.set(key, make(key));
    if (kept.size > 32) kept.delete(kept.keys().next().value);
    return kept.get(key);
  };
}

const valuesOf = remembering((key) => decode(`values-${key}`, Float64Array));

// From the coarsest level to the finest.
const patchesOf = remembering((frame) => {
  const words = decode(`patches-${frame}`, Int32Array);
  const patches = [];
  for (let at = 0, start = 0; at + 8 <= words.length; at += 8) {
    const lo = [...words.subarray(at + 2, at + 5)];
    const hi = [...words.subarray(at + 5, at + 8)];
    const [nx, ny, nz] = lo.map((low, axis) => hi[axis] - low + 1);
    const strides = [1, nx, nx * ny];
    patches.push({ level: words[at], normal: words[at + 1], lo, hi, start, strides,
      end: start + nx * ny * nz });
    start += nx * ny * nz;
  }
  return patches;
});

const holds = (patch, index) => index.every((at, axis) => patch.lo[axis] <= at && at <= patch.hi[axis]);

// The cell whose value is at OFFSET among a frame's values.
function cellOf(number, offset) {
  const patches = patchesOf(number);
  const { level, lo, hi, start, strides } = patches[firstAtLeast(patches, offset + 1, ({ end }) => end)];
  return { level, index: lo.map((low, axis) =>
    low + Math.floor((offset - start) / strides[axis]) % (hi[axis] - low + 1)) };
}

// The first NaN or Inf that the page holds after the cell AFTER, or after none: by level, z, y and x.
function nextBadCell(number, variable, after) {
  const values = valuesOf(`${number}-${variable}`);
  const order = (a, b) => a.level - b.level ||
    a.index[2] - b.index[2] || a.index[1] - b.index[1] || a.index[0] - b.index[0];
  let next = null;
  for (const { level, lo, hi, start } of patchesOf(number)) {
    const cell = { level, index: [...lo] };
    const { index } = cell;
    for (let offset = start; index[2] <= hi[2]; offset++) {
      if (!Number.isFinite(values[offset]) && (!after || order(cell, after) > 0)) {
        if (!next || order(cell, next) < 0) next = cell;
        break;
      }
      for (let axis = 0; ++index[axis] > hi[axis] && axis < 2; axis++) index[axis] = lo[axis];
    }
  }
  return next;
}

// One variable of one frame, in the plane nearest to a position along the normal.
class Slice {
  constructor(number, variable, normal, position) {
    this.number = number;
    this.frame = about.frames[number];
    this.finest = this.frame.levels.length - 1;
    this.normal = normal;
    this.axes = [normal === 0 ? 1 : 0, normal === 2 ? 1 : 2];
    this.values = valuesOf(`${number}-${variable}`);
    this.hasBad = this.frame.bad.some((bad) => bad.variable === variable);

    const { lo, lastPlanes, planes } = this.frame;
    this.planeCount = lastPlanes[normal] - lo[normal] + 1;
    this.planes = planes?.[normal] ??
      Array.from({ length: this.planeCount }, (_, i) => lo[normal] + i);
    const wanted = this.index(this.finest, normal, position);
    this.plane = this.planes.reduce((a, b) => Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a);

    this.cuts = this.frame.levels.map((_, level) => this.cut(level, this.plane));
    this.patches = patchesOf(number).filter((patch) => (patch.normal < 0 || patch.normal === normal) &&
      patch.lo[normal] <= this.cuts[patch.level] && this.cuts[patch.level] <= patch.hi[normal]);
  }

  // The index on LEVEL, along the normal, of a plane of the finest level.
  cut(level, plane) {
    const [own, finest] = [level, this.finest].map((number) => this.frame.levels[number]);
    const length = ({ lo, hi }) => hi[this.normal] - lo[this.normal] + 1;
    return own.lo[this.normal] +
      Math.floor((plane - finest.lo[this.normal]) * length(own) / length(finest));
  }

  face(level, axis, index) {
    const { lo, dx } = this.frame.levels[level];
    return this.frame.origin[axis] + (index - lo[axis]) * dx[axis];
  }

  position(level, axis, index) {
    return this.face(level, axis, index + (this.frame.levels[level].nodal[axis] ? 0 : 0.5));
  }

  // "x = 0.25"
  place(level, axis, index) {
    return `${about.axes[axis]} = ${this.coordinateText(axis, this.position(level, axis, index))}`;
  }

  coordinateText(axis, value) {
    return tidy(value, this.frame.origin[axis], this.frame.levels[this.finest].dx[axis]);
  }

  // "level 1, cell (3, 4)", with the indices that the plotfile itself has.
  cellName({ level, index }) {
    const { shift } = this.frame.levels[level];
    return `level ${level}, cell (${index.slice(0, about.dim).map((at, axis) => at + shift[axis]).join(', ')})`;
  }

  index(level, axis, position) {
    if (axis >= about.dim) return 0;
    const { lo, dx, nodal } = this.frame.levels[level];
    return lo[axis] + Math.floor((position - this.frame.origin[axis]) / dx[axis] + nodal[axis] / 2);
  }

  // The coordinates that the data span along an axis.
  extent(axis) {
    if (axis >= about.dim) return [0, 1];
    const ends = [this.frame.lo[axis], this.frame.hi[axis] + 1];
    return ends.map((index) => this.face(this.finest, axis, index));
  }

  // Where among the values a patch has the cell with these indices across and up.
  offset(patch, across, up) {
    const along = (axis, index) => (index - patch.lo[axis]) * patch.strides[axis];
    return patch.start + along(this.axes[0], across) + along(this.axes[1], up) +
      along(this.normal, this.cuts[patch.level]);
  }

  // The coordinates of a cell across and up the plot.
  middle({ level, index }) {
    return this.axes.map((axis) => axis < about.dim ? this.position(level, axis, index[axis]) : 0.5);
  }

  cellOf(offset) {
    return { ...cellOf(this.number, offset), value: this.values[offset] };
  }

  // The finest cell at a point of the plane, on no level above MOST_LEVEL; or null.
  cellAt(point, mostLevel = this.finest) {
    const indices = this.frame.levels.map((_, level) => {
      const index = Array(3).fill(this.cuts[level]);
      this.axes.forEach((axis, side) => { index[axis] = this.index(level, axis, point[side]); });
      return index;
    });
    const patch = this.patches.findLast((patch) =>
      patch.level <= mostLevel && holds(patch, indices[patch.level]));
    if (!patch) return null;
    const index = indices[patch.level];
    const offset = this.offset(patch, index[this.axes[0]], index[this.axes[1]]);
    return { level: patch.level, index, value: this.values[offset] };
  }
}
