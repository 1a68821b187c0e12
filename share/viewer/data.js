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

const patchesOf = remembering((frame) => {
  const words = decode(`patches-${frame}`, Int32Array);
  const patches = [];
  for (let at = 0, start = 0; at + 8 <= words.length; at += 8) {
    const lo = [...words.subarray(at + 2, at + 5)];
    const hi = [...words.subarray(at + 5, at + 8)];
    const [nx, ny, nz] = lo.map((low, axis) => hi[axis] - low + 1);
    const strides = [1, nx, nx * ny];
    patches.push({ level: words[at], normal: words[at + 1], lo, hi, start, strides });
    start += nx * ny * nz;
  }
  return patches;
});

// One variable of one frame, in the plane nearest to a position along the normal.
class Slice {
  constructor(number, variable, normal, position) {
    this.frame = about.frames[number];
    this.finest = this.frame.levels.length - 1;
    this.normal = normal;
    this.axes = [normal === 0 ? 1 : 0, normal === 2 ? 1 : 2];
    this.values = valuesOf(`${number}-${variable}`);

    const { lo, hi, planes } = this.frame;
    this.planeCount = hi[normal] - lo[normal] + 1;
    this.planes = planes?.[normal] ??
      Array.from({ length: this.planeCount }, (_, i) => lo[normal] + i);
    const wanted = this.index(this.finest, normal, position);
    this.plane = this.planes.reduce((a, b) => Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a);

    const finest = this.frame.levels[this.finest];
    const length = (level) => level.hi[normal] - level.lo[normal] + 1;
    this.cuts = this.frame.levels.map((level) => level.lo[normal] +
      Math.floor((this.plane - finest.lo[normal]) * length(level) / length(finest)));
    this.patches = patchesOf(number)
      .filter((patch) => (patch.normal < 0 || patch.normal === normal) &&
        patch.lo[normal] <= this.cuts[patch.level] && this.cuts[patch.level] <= patch.hi[normal])
      .sort((a, b) => a.level - b.level);
  }

  face(level, axis, index) {
    const { lo, dx } = this.frame.levels[level];
    return this.frame.origin[axis] + (index - lo[axis]) * dx[axis];
  }

  position(level, axis, index) {
    return this.face(level, axis, index + (this.frame.levels[level].nodal[axis] ? 0 : 0.5));
  }

  index(level, axis, position) {
    if (axis >= about.dim) return 0;
    const { lo, dx, nodal } = this.frame.levels[level];
    return lo[axis] + Math.floor((position - this.frame.origin[axis]) / dx[axis] + nodal[axis] / 2);
  }

  // The coordinates that the data span across the plot (side 0) or up it (side 1).
  extent(side) {
    const axis = this.axes[side];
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

  // The finest cell at a point of the plane, or null.
  cellAt(point) {
    for (let i = this.patches.length - 1; i >= 0; i--) {
      const patch = this.patches[i];
      const index = Array(3).fill(this.cuts[patch.level]);
      this.axes.forEach((axis, side) => { index[axis] = this.index(patch.level, axis, point[side]); });
      if (index.every((value, axis) => patch.lo[axis] <= value && value <= patch.hi[axis])) {
        const offset = this.offset(patch, index[this.axes[0]], index[this.axes[1]]);
        return { level: patch.level, index, value: this.values[offset] };
      }
    }
    return null;
  }
}
