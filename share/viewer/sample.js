// sample.js: which cells the pixels of a plot stand for. Drawing and pointing both go by it, so
// that the reader gets the value of what is seen. A cell is known by its offset among the values.
'use strict';

const SPOT = 7; // the side, in pixels, of the mark for a NaN or Inf in a smaller cell
const SQUARE = 13; // the same for one that a finer level hides

// In 1D: 1 for each cell of a frame that lies under the next level.
const coveredCellsOf = remembering((number) => {
  const patches = patchesOf(number);
  const { levels } = about.frames[number];
  const covered = new Uint8Array(patches.at(-1)?.end ?? 0);
  const byLevel = levels.map((_, level) =>
    patches.filter((patch) => patch.level === level).sort((a, b) => a.lo[0] - b.lo[0]));
  for (const fine of patches.filter((patch) => patch.level > 0)) {
    const [under, own] = [levels[fine.level - 1], levels[fine.level]];
    const ratio = (own.hi[0] - own.lo[0] + 1) / (under.hi[0] - under.lo[0] + 1);
    const [lo, hi] = [fine.lo[0], fine.hi[0]].map((at) => under.lo[0] + Math.floor((at - own.lo[0]) / ratio));
    const coarse = byLevel[fine.level - 1];
    for (let i = firstAtLeast(coarse, lo, (patch) => patch.hi[0]); coarse[i]?.lo[0] <= hi; i++) {
      const { start, end, lo: [first] } = coarse[i];
      covered.fill(1, Math.max(start + lo - first, start), Math.min(start + hi - first + 1, end));
    }
  }
  return covered;
});

class Samples {
  constructor(slice, view, marking) {
    Object.assign(this, { slice, view, spots: [] });
    this.sizes = [view.size[0], about.dim === 1 ? 1 : view.size[1]];
    this.sampleMiddles();
    if (about.dim === 1) this.findSpans();
    if (marking && slice.hasBad) this.findSpots();
  }

  // For each pixel, from the bottom row up: the finest cell under its middle or -1, and its level.
  sampleMiddles() {
    const { slice, view, sizes } = this;
    const offsets = this.offsets = new Int32Array(sizes[0] * sizes[1]).fill(-1);
    this.levels = new Uint8Array(offsets.length);
    const under = slice.frame.levels.map((_, level) => sizes.map((size, side) =>
      Int32Array.from({ length: size }, (__, pixel) =>
        slice.index(level, slice.axes[side], view.coordinate(side, pixel + 0.5)))));
    for (const patch of slice.patches) {
      const [columns, rows] = under[patch.level];
      const [[left, right], [bottom, top]] = slice.axes.map((axis, side) =>
        [patch.lo[axis], patch.hi[axis] + 1].map((end) => firstAtLeast(under[patch.level][side], end)));
      const stride = patch.strides[slice.axes[0]];
      for (let y = bottom; y < top; y++) {
        const start = slice.offset(patch, 0, rows[y]);
        for (let x = left; x < right; x++) offsets[y * sizes[0] + x] = start + columns[x] * stride;
        this.levels.fill(patch.level, y * sizes[0] + left, y * sizes[0] + right);
      }
    }
  }

  // The first and last cell of a patch that are in view along one side, and a function that gives
  // the pixel in the middle of a cell, or the nearest pixel of the plot.
  stretch(patch, side) {
    const { slice, view } = this;
    const axis = slice.axes[side];
    if (axis >= about.dim) return [0, 0, () => 0];
    const step = view.cellSize(slice, patch.level)[side];
    const [lo, last] = [patch.lo[axis], this.sizes[side] - 1];
    const start = view.pixel(side, slice.position(patch.level, axis, lo));
    return [Math.max(lo, lo + Math.ceil(-start / step - 0.499)),
      Math.min(patch.hi[axis], lo + Math.floor((last + 1 - start) / step + 0.499)),
      (index) => Math.min(Math.max(Math.floor(start + (index - lo) * step), 0), last)];
  }

  // In 1D, the least and the greatest finite value in each column, so that no spike is lost.
  findSpans() {
    const { values, patches, number } = this.slice;
    const covered = coveredCellsOf(number);
    const lows = this.lows = this.offsets.map((offset) => Number.isFinite(values[offset]) ? offset : -1);
    const highs = this.highs = lows.slice();
    for (const patch of patches) {
      const [first, last, columnOf] = this.stretch(patch, 0);
      for (let i = first, offset = patch.start + first - patch.lo[0]; i <= last; i++, offset++) {
        const value = values[offset];
        if (covered[offset] || !Number.isFinite(value)) continue;
        const x = columnOf(i);
        if (lows[x] < 0 || value < values[lows[x]]) lows[x] = offset;
        if (highs[x] < 0 || value > values[highs[x]]) highs[x] = offset;
      }
    }
  }

  // The NaN and Inf that would otherwise not be seen. There is at most one in each square of a
  // grid, which is wide for the hidden ones, so that the finer level still shows between them.
  findSpots() {
    const { slice, view, sizes, offsets, levels } = this;
    const { values, axes: [across, up] } = slice;
    const taken = new Uint8Array(offsets.length);
    for (const patch of slice.patches) {
      const small = Math.min(...view.cellSize(slice, patch.level)) < SPOT;
      if (!small && patch.level === slice.finest) continue;
      const [[left, right, columnOf], [bottom, top, rowOf]] = [0, 1].map((side) => this.stretch(patch, side));
      const stride = patch.strides[across];
      for (let j = bottom; j <= top; j++) {
        const start = slice.offset(patch, 0, j);
        const y = rowOf(j);
        for (let i = left; i <= right; i++) {
          const offset = start + i * stride;
          if (Number.isFinite(values[offset])) continue;
          const x = columnOf(i);
          const hidden = levels[y * sizes[0] + x] > patch.level;
          if (hidden ? !Number.isFinite(values[offsets[y * sizes[0] + x]]) : !small) continue;
          const [grid, bit] = hidden ? [32, 1] : [4, 2];
          const square = (y - y % grid) * sizes[0] + x - x % grid;
          if (taken[square] & bit) continue;
          taken[square] |= bit;
          this.spots.push({ offset, hidden, x, y: up < about.dim ? y : view.size[1] >> 1 });
        }
      }
    }
  }

  spotNear([x, y], reach) {
    let [nearest, least] = [null, Infinity];
    for (const spot of this.spots) {
      const up = about.dim === 1 && !spot.hidden ? 0 : Math.abs(spot.y - y);
      const distance = Math.max(Math.abs(spot.x - x), up);
      if (distance < least && distance <= Math.max(reach, (spot.hidden ? SQUARE + 4 : SPOT) / 2)) {
        [nearest, least] = [spot.offset, distance];
      }
    }
    return nearest;
  }

  // In 1D, the tip of a spike that passes within REACH of the pixel. HEIGHT_OF gives a value's.
  spikeNear([x, y], reach, heightOf) {
    const { lows, highs, offsets, levels, slice, view } = this;
    const height = (offset) => heightOf(slice.values[offset]);
    let [nearest, least] = [null, Infinity];
    for (let column = Math.max(x - reach, 0); column <= x + reach && column < lows.length; column++) {
      if (lows[column] < 0 || Math.abs(column - x) >= least) continue;
      const fine = view.cellSize(slice, levels[column])[0] < 2 * reach || lows[column] !== highs[column];
      const sides = [column - 1, column + 1].filter((side) => lows[side] >= 0);
      if (!fine || !sides.length) continue;
      // A cell that is a few pixels wide has itself as a neighbour, so look past it.
      const beside = sides.map((side) => {
        while (offsets[side] === offsets[column] && lows[side + Math.sign(side - column)] >= 0) {
          side += Math.sign(side - column);
        }
        return side;
      });
      const floor = Math.min(...beside.map((side) => height(lows[side])));
      const ceiling = Math.max(...beside.map((side) => height(highs[side])));
      const [above, below] = [height(highs[column]) - ceiling, floor - height(lows[column])];
      const onLine = above >= below ? y > ceiling + reach : y < floor - reach;
      if (Math.max(above, below) > 3 && (column === x || onLine)) {
        [nearest, least] = [above >= below ? highs[column] : lows[column], Math.abs(column - x)];
      }
    }
    return nearest;
  }

  // The cell that the reader means by a place on the canvas, give or take REACH pixels; or null.
  pick(place, reach, heightOf) {
    const { slice, view } = this;
    const pixels = view.pixelsAt(place);
    if (!view.contains(pixels)) return null;
    const under = slice.cellAt(view.pointOf(pixels));
    if (under && !Number.isFinite(under.value)) return under;
    const offset = this.spotNear(pixels, reach) ??
      (about.dim === 1 ? this.spikeNear(pixels, reach, heightOf) : null);
    return offset === null ? under : slice.cellOf(offset);
  }
}
