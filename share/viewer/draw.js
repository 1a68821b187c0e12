// draw.js: a slice on the canvas, with its axes and colour bar.
'use strict';

const MARGIN = { left: 92, right: 136, top: 20, bottom: 58 };
const MOST_OBLONG = 8;

// Where the plot is on the canvas, and which coordinates it shows. It grows with the zoom until it
// fills the canvas. The centre is a share of the data's extent along each side.
class Viewport {
  constructor(slice, canvas, zoom, centre) {
    const room = [canvas.clientWidth - MARGIN.left - MARGIN.right,
      canvas.clientHeight - MARGIN.top - MARGIN.bottom].map((size) => Math.max(size, 50));
    const extents = [slice.extent(0), slice.extent(1)];
    const [width, height] = extents.map(([lo, hi]) => hi - lo);
    const shape = Math.min(Math.max(height / width, 1 / MOST_OBLONG), MOST_OBLONG);
    const fitted = Math.min(room[0], room[1] / shape);
    this.whole = about.dim === 1 ? [room[0] * zoom, room[1]] : [fitted * zoom, fitted * shape * zoom];
    this.size = room.map((size, side) => Math.max(1, Math.round(Math.min(size, this.whole[side]))));
    this.left = Math.round(MARGIN.left + (room[0] - this.size[0]) / 2);
    this.top = Math.round(MARGIN.top + (room[1] - this.size[1]) / 2);

    const halves = room.map((size, side) => Math.min(size / this.whole[side], 1) / 2);
    this.centre = halves.map((half, side) => Math.min(Math.max(centre[side], half), 1 - half));
    this.window = extents.map(([lo, hi], side) =>
      [-1, 1].map((sign) => lo + (this.centre[side] + sign * halves[side]) * (hi - lo)));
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

  // The coordinates in the middle of the canvas's pixel, or null outside the plot.
  pointAt(x, y) {
    const pixels = [Math.floor(x) - this.left, this.top + this.size[1] - 1 - Math.floor(y)];
    if (pixels.some((pixel, side) => pixel < 0 || pixel >= this.size[side])) return null;
    return pixels.map((pixel, side) => this.coordinate(side, pixel + 0.5));
  }

  // A box's [x, y, width, height] on the canvas.
  outline(slice, patch) {
    const { nodal } = slice.frame.levels[patch.level];
    const [[left, right], [bottom, top]] = slice.axes.map((axis, side) =>
      axis >= about.dim ? [-1, this.size[side] + 1]
        : [patch.lo[axis], patch.hi[axis] + 1 - nodal[axis]].map((index) =>
          Math.round(this.pixel(side, slice.face(patch.level, axis, index)))));
    return [this.left + left + 0.5, this.top + this.size[1] - top + 0.5, right - left, top - bottom];
  }
}

function firstAtLeast(sorted, value) {
  let [lo, hi] = [0, sorted.length];
  while (lo < hi) {
    const middle = (lo + hi) >> 1;
    if (sorted[middle] < value) lo = middle + 1; else hi = middle;
  }
  return lo;
}

// For each pixel, from the bottom row up: where its value is, or -1.
function sample(slice, view) {
  const sizes = [view.size[0], about.dim === 1 ? 1 : view.size[1]];
  const offsets = new Int32Array(sizes[0] * sizes[1]).fill(-1);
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
    }
  }
  return offsets;
}

// Returns the marks, such as 'nan', that were drawn.
function drawField(pen, slice, view, offsets, scale, map) {
  const [width, height] = view.size;
  const image = new ImageData(width, height);
  const pixels = new DataView(image.data.buffer);
  const marks = new Set();
  for (let x = 0, y = 0, last = -1, rgba = 0, drop = 0; y < height; x = (x + 1) % width, y += !x) {
    const offset = offsets[about.dim === 1 ? x : y * width + x];
    if (offset < 0) continue;
    if (offset !== last) {
      const value = slice.values[last = offset];
      const mark = scale.mark(value);
      if (mark) marks.add(mark);
      rgba = (mark ? map[mark] : shadeOf(map, scale.share(value))) << 8 | 0xff;
      // In 1D the value is the height of a bar.
      drop = about.dim === 1 && !mark ? Math.min(1 - scale.share(value), 1) * (height - 2) : 0;
    }
    if (height - 1 - y >= drop) pixels.setInt32(4 * ((height - 1 - y) * width + x), rgba);
  }
  const layer = Object.assign(document.createElement('canvas'), { width, height });
  layer.getContext('2d').putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(layer, view.left, view.top);
  return marks;
}

// A NaN in a cell that is smaller than a pixel would otherwise come and go with the zoom.
function drawFlaws(pen, slice, view, map, marks) {
  const [across, up] = slice.axes;
  const drawn = new Set();
  for (const patch of slice.patches) {
    const [, , width] = view.outline(slice, patch);
    if (about.dim === 1 || width > 4 * (patch.hi[across] - patch.lo[across] + 1)) continue;
    for (let j = patch.lo[up]; j <= patch.hi[up]; j++) {
      const start = slice.offset(patch, 0, j);
      for (let i = patch.lo[across]; i <= patch.hi[across]; i++) {
        const value = slice.values[start + i * patch.strides[across]];
        if (Number.isFinite(value)) continue;
        const point = [slice.position(patch.level, across, i), slice.position(patch.level, up, j)];
        const [x, y] = point.map((coordinate, side) => Math.round(view.pixel(side, coordinate) / 4));
        if (x < 0 || y < 0 || 4 * x > view.size[0] || 4 * y > view.size[1] || drawn.has(x << 16 | y)) continue;
        drawn.add(x << 16 | y);
        if (patch.level < slice.finest && slice.cellAt(point).level > patch.level) continue;
        const mark = Number.isNaN(value) ? 'nan' : 'inf';
        marks.add(mark);
        pen.fillStyle = cssColour(map[mark]);
        pen.fillRect(view.left + 4 * x - 3, view.top + view.size[1] - 4 * y - 3, 6, 6);
      }
    }
  }
}

function drawBoxes(pen, slice, view, map) {
  pen.strokeStyle = cssColour(map.outline);
  pen.globalAlpha = 0.75;
  pen.beginPath();
  for (const patch of slice.patches) pen.rect(...view.outline(slice, patch));
  pen.stroke();
}

// SIDE is -1 for labels on the left of X, and 1 for the right.
function drawUprightTicks(pen, view, scale, x, side) {
  pen.textAlign = side < 0 ? 'right' : 'left';
  for (const { share, label } of scale.ticks(Math.max(2, Math.floor(view.size[1] / 80)))) {
    const y = Math.round(view.top + (1 - share) * (view.size[1] - 1));
    pen.fillRect(x, y, 5 * side, 1);
    pen.fillText(label, x + 9 * side, y + 1, side < 0 ? MARGIN.left - 32 : MARGIN.right - 52);
  }
}

function drawAxes(pen, slice, view, scale) {
  const [width, height] = view.size;
  const bottom = view.top + height;
  pen.strokeRect(view.left - 0.5, view.top - 0.5, width + 1, height + 1);
  drawUprightTicks(pen, view, about.dim === 1 ? scale : new Scale(...view.window[1]), view.left, -1);
  pen.textAlign = 'center';
  const across = new Scale(...view.window[0]);
  for (const { share, label } of across.ticks(Math.max(2, Math.floor(width / 110)))) {
    const x = Math.round(view.left + share * (width - 1));
    pen.fillRect(x, bottom, 1, 5);
    pen.fillText(label, x, bottom + 17);
  }
  pen.font = 'italic 15px system-ui, sans-serif';
  pen.fillText(about.axes[slice.axes[0]], view.left + width / 2, bottom + 40);
  if (about.dim > 1) pen.fillText(about.axes[slice.axes[1]], view.left - 70, view.top + height / 2);
}

function drawBar(pen, view, scale, map) {
  const x = view.left + view.size[0] + 20;
  const height = view.size[1];
  drawUprightTicks(pen, view, scale, x + 18, 1);
  pen.save();
  for (let y = 0; y < height; y++) {
    pen.fillStyle = cssColour(shadeOf(map, 1 - (y + 0.5) / height));
    pen.fillRect(x, view.top + y, 18, Math.min(2, height - y));
  }
  pen.restore();
  pen.strokeRect(x - 0.5, view.top - 0.5, 19, height + 1);
}

// Returns the marks that were drawn.
function draw(canvas, slice, view, offsets, scale, map, boxes) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);

  pen.save();
  pen.rect(view.left, view.top, ...view.size);
  pen.clip();
  const marks = drawField(pen, slice, view, offsets, scale, map);
  drawFlaws(pen, slice, view, map, marks);
  if (boxes) drawBoxes(pen, slice, view, map);
  pen.restore();

  pen.fillStyle = pen.strokeStyle = getComputedStyle(canvas).color;
  pen.font = '13px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  if (about.dim > 1) drawBar(pen, view, scale, map);
  drawAxes(pen, slice, view, scale);
  return marks;
}
