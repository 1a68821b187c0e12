// viewport.js: where the plot is on a canvas, and which coordinates it shows.
'use strict';

const MOST_OBLONG = 8;
const NARROW = 560; // a canvas below this width has its colour bar under the plot

// The plot's height for a width of 1.
function shapeOf(slice) {
  const [width, height] = slice.axes.map((axis) => slice.extent(axis)).map(([lo, hi]) => hi - lo);
  return clamp(height / width, 1 / MOST_OBLONG, MOST_OBLONG);
}

// The size of a canvas, and its margins. LABELS has the widths of the labels left and right.
class Sheet {
  constructor(width, height, labels = [0, 0]) {
    const narrow = width < NARROW;
    const bar = about.dim > 1;
    const room = (least, label) => Math.min(Math.max(least, Math.ceil(label / 16) * 16), width / 3);
    Object.assign(this, { width, height, narrow, top: narrow ? 26 : 20 });
    this.left = narrow ? room(32, labels[0]) + 12 : room(48, labels[0]) + 44;
    this.right = narrow ? 10 : bar ? room(64, labels[1]) + 56 : 28;
    this.bottom = narrow && bar ? 86 : narrow ? 46 : 58;
    this.room = [width - this.left - this.right, height - this.top - this.bottom]
      .map((size) => Math.max(size, 50));
  }
}

class Viewport {
  constructor(sheet, size, window) {
    this.sheet = sheet;
    this.window = window;
    this.size = size.map((pixels) => Math.max(1, Math.round(pixels)));
    this.left = Math.round(sheet.left + (sheet.room[0] - this.size[0]) / 2);
    this.top = Math.round(sheet.top + (sheet.room[1] - this.size[1]) / 2);
  }

  // The plot grows with the zoom until it fills the sheet. SHARES of the data's extent along each
  // side come to lie at PLACE on the canvas, or else in the middle, as far as the data reach.
  static zoomed(sheet, slice, zoom, shares, place) {
    const { room } = sheet;
    const shape = shapeOf(slice);
    const width = zoom * Math.min(room[0], room[1] / shape);
    const whole = about.dim === 1 ? [room[0] * zoom, room[1]] : [width, width * shape];
    const halves = room.map((size, side) => Math.min(size / whole[side], 1) / 2);
    const shifts = place ? [sheet.left + room[0] / 2 - place[0], place[1] - sheet.top - room[1] / 2] : [0, 0];
    const middle = halves.map((half, side) => clamp(shares[side] + shifts[side] / whole[side], half, 1 - half));
    const window = slice.axes.map((axis) => slice.extent(axis)).map(([lo, hi], side) =>
      [-1, 1].map((sign) => lo + (middle[side] + sign * halves[side]) * (hi - lo)));
    const size = room.map((pixels, side) => Math.min(pixels, whole[side]));
    return Object.assign(new Viewport(sheet, size, window), { whole, centre: middle });
  }

  // The same coordinates, as large as they fit on another sheet.
  movedTo(sheet) {
    const factor = Math.min(...sheet.room.map((pixels, side) => pixels / this.size[side]));
    return new Viewport(sheet, this.size.map((pixels) => pixels * factor), this.window);
  }

  // Pixels count from the left of the plot on side 0, and from its bottom on side 1.
  coordinate(side, pixel) {
    const [lo, hi] = this.window[side];
    return lo + pixel / this.size[side] * (hi - lo);
  }

  pixel(side, coordinate) {
    const [lo, hi] = this.window[side];
    return (coordinate - lo) / (hi - lo) * this.size[side];
  }

  // From a place on the canvas to the plot's pixel there, which may lie outside the plot.
  pixelsAt([x, y]) {
    return [Math.floor(x) - this.left, this.top + this.size[1] - 1 - Math.floor(y)];
  }

  contains(pixels) {
    return pixels.every((pixel, side) => pixel >= 0 && pixel < this.size[side]);
  }

  pointOf(pixels) {
    return pixels.map((pixel, side) => this.coordinate(side, pixel + 0.5));
  }

  // From coordinates to a place on the canvas.
  placeOf(point) {
    return [this.left + this.pixel(0, point[0]), this.top + this.size[1] - this.pixel(1, point[1])];
  }

  // In pixels, across and up.
  cellSize(slice, level) {
    return slice.axes.map((axis, side) => axis >= about.dim ? this.size[side]
      : slice.frame.levels[level].dx[axis] / (this.window[side][1] - this.window[side][0]) * this.size[side]);
  }

  // A box's [x, y, width, height] on the canvas.
  outline(slice, patch) {
    const { nodal } = slice.frame.levels[patch.level];
    const [[left, right], [bottom, top]] = slice.axes.map((axis, side) =>
      axis >= about.dim ? [-2, this.size[side] + 2]
        : [patch.lo[axis], patch.hi[axis] + 1 - nodal[axis]].map((index) =>
          Math.round(this.pixel(side, slice.face(patch.level, axis, index)))));
    return [this.left + left + 0.5, this.top + this.size[1] - top + 0.5, right - left, top - bottom];
  }
}
