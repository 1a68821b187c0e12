// draw.js: a slice on a canvas, with its axes and colour bar.
'use strict';

const LABEL_FONT = '13px system-ui, sans-serif';
const NAME_FONT = 'italic 15px system-ui, sans-serif';
const CURVE_ROOM = 0.05; // of the plot's height, above and below a curve

const outlineColour = (map, level) => cssColour(map.outlines[level % map.outlines.length]);
const curveShare = (share) => CURVE_ROOM + share * (1 - 2 * CURVE_ROOM);

// In pixels above the bottom of the plot. What a logarithmic scale cannot show is at the bottom.
const curveHeight = (view, scale, value) => clamp(curveShare(scale.share(value)) || 0, 0, 1) * view.size[1];

// The ticks up the left of the plot, and those of the colour bar.
function uprightTicks(view, scale) {
  const wanted = Math.max(2, Math.floor(view.size[1] / 80));
  if (about.dim > 1) return [new Scale(...view.window[1]).ticks(wanted), scale.ticks(wanted)];
  return [scale.ticks(wanted).map(({ share, label }) => ({ share: curveShare(share), label })), []];
}

function labelWidths(canvas, view, scale) {
  const pen = Object.assign(canvas.getContext('2d'), { font: LABEL_FONT });
  return uprightTicks(view, scale).map((ticks) =>
    Math.max(0, ...ticks.map(({ label }) => pen.measureText(label).width)));
}

// A scene is { slice, view, samples, scale, map, boxes, cursor }, and CURSOR is a cell or null.
class Painter {
  constructor(canvas, scene, density, ink) {
    Object.assign(this, scene, { ink, marks: new Set() });
    canvas.width = Math.round(this.view.sheet.width * density);
    canvas.height = Math.round(this.view.sheet.height * density);
    this.pen = canvas.getContext('2d');
    this.pen.scale(density, density);
  }

  // Returns the names of the marks that were drawn, such as 'nan'.
  draw() {
    const { pen, view } = this;
    pen.save();
    pen.rect(view.left, view.top, ...view.size);
    pen.clip();
    this.drawField();
    if (this.boxes) this.drawBoxes();
    if (about.dim === 1) this.drawCurve();
    this.drawSpots();
    if (this.cursor) this.drawCursor();
    pen.restore();

    Object.assign(pen, { fillStyle: this.ink, strokeStyle: this.ink, font: LABEL_FONT, textBaseline: 'middle' });
    if (about.dim > 1 && view.sheet.narrow) this.drawBarBelow();
    else if (about.dim > 1) this.drawBarBeside();
    this.drawAxes();
    return this.marks;
  }

  drawField() {
    const { pen, view, scale, map, slice: { values }, samples: { offsets } } = this;
    const [width, height] = view.size;
    const curve = about.dim === 1;
    const image = new ImageData(width, height);
    const pixels = new DataView(image.data.buffer);
    for (let y = 0, last = -1, rgba = 0, top = height; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const offset = offsets[curve ? x : y * width + x];
        if (offset < 0) continue;
        if (offset !== last) {
          const value = values[last = offset];
          const mark = scale.mark(value);
          if (mark) this.marks.add(mark);
          rgba = (mark ? map[mark] : shadeOf(map, scale.share(value))) << 8 | 0xff;
          // In 1D the value is the height of a bar.
          if (curve) top = mark ? height : curveHeight(view, scale, value);
        }
        if (y < top) pixels.setInt32(4 * ((height - 1 - y) * width + x), rgba);
      }
    }
    const layer = Object.assign(document.createElement('canvas'), { width, height });
    layer.getContext('2d').putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(layer, view.left, view.top);
  }

  drawCurve() {
    const { pen, view, scale, slice: { values }, samples: { lows, highs } } = this;
    const level = (offset) => view.top + view.size[1] - curveHeight(view, scale, values[offset]);
    const plain = (x) => highs[x] >= 0 && !scale.mark(values[highs[x]]);
    pen.beginPath();
    for (let x = 0, last = 0; x < lows.length; x++) {
      if (!plain(x)) continue;
      const ends = [lows[x], highs[x]].map(level).sort((a, b) => Math.abs(a - last) - Math.abs(b - last));
      if (!plain(x - 1)) pen.moveTo(view.left + x, ends[0]);
      for (const y of ends) pen.lineTo(view.left + x + 0.5, last = y);
    }
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 2, lineJoin: 'round' }).stroke();
  }

  // The path in one colour, on a wider line in another, so that it shows on any background.
  strokeCased(colour, width, casing) {
    Object.assign(this.pen, { strokeStyle: casing, lineWidth: width + 2 }).stroke();
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width }).stroke();
  }

  drawSpots() {
    const { pen, view, map } = this;
    for (const { offset, hidden, x, y } of this.samples.spots) {
      const mark = this.scale.mark(this.slice.values[offset]);
      const side = hidden ? SQUARE - 1 : SPOT;
      const [left, top] = [view.left + x, view.top + view.size[1] - 1 - y].map((at) => at - (side >> 1));
      this.marks.add(mark);
      pen.fillStyle = cssColour(map[mark]);
      if (hidden) {
        this.marks.add(`hidden-${mark}`);
        pen.beginPath();
        pen.rect(left, top, side, side);
        this.strokeCased(pen.fillStyle, 2, '#0008');
      } else if (about.dim === 1) {
        pen.fillRect(left, view.top, side, view.size[1]);
      } else {
        pen.fillRect(left, top, side, side);
      }
    }
  }

  drawBoxes() {
    const { pen, view, slice } = this;
    slice.frame.levels.forEach((_, level) => {
      pen.beginPath();
      for (const patch of slice.patches) if (patch.level === level) pen.rect(...view.outline(slice, patch));
      const colour = outlineColour(this.map, level);
      // A curve has blank paper above it, on which a pale line alone would be lost.
      if (about.dim === 1) this.strokeCased(colour, 1, '#8888');
      else Object.assign(pen, { strokeStyle: colour, lineWidth: 1 }).stroke();
    });
  }

  drawCursor() {
    const { pen, view, slice, cursor } = this;
    const [x, y] = view.placeOf(slice.middle(cursor));
    const [width, height] = view.cellSize(slice, cursor.level).map((size) => Math.max(size, SQUARE + 6));
    pen.beginPath();
    pen.rect(x - width / 2, y - height / 2, width, height);
    this.strokeCased('#ffffff', 2, '#000000');
  }

  // SIDE is -1 for labels on the left of X, and 1 for the right.
  drawUprightTicks(ticks, x, side) {
    const { pen, view } = this;
    pen.textAlign = side < 0 ? 'right' : 'left';
    for (const { share, label } of ticks) {
      const y = Math.round(view.top + (1 - share) * (view.size[1] - 1));
      pen.fillRect(x, y, 5 * side, 1);
      pen.fillText(label, x + 9 * side, y + 1, (side < 0 ? x : view.sheet.width - x) - 11);
    }
  }

  // A label that would touch the one before is left out, and none is cut by the canvas's edge.
  drawLevelTicks(scale, left, width, y) {
    const { pen } = this;
    let free = 0;
    pen.textAlign = 'center';
    for (const { share, label } of scale.ticks(Math.max(2, Math.floor(width / 75)))) {
      const x = Math.round(left + share * (width - 1));
      const half = pen.measureText(label).width / 2;
      const middle = clamp(x, half + 1, this.view.sheet.width - half - 1);
      pen.fillRect(x, y, 1, 5);
      if (middle - half < free) continue;
      pen.fillText(label, middle, y + 15);
      free = middle + half + 10;
    }
  }

  drawAxes() {
    const { pen, view, slice } = this;
    const { left, top, sheet, size: [width, height] } = view;
    pen.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
    this.drawUprightTicks(uprightTicks(view, this.scale)[0], left, -1);
    this.drawLevelTicks(new Scale(...view.window[0]), left, width, top + height);
    pen.font = NAME_FONT;
    const [across, up] = slice.axes.map((axis) => about.axes[axis]);
    pen.fillText(across, left + width / 2, top + height + (sheet.narrow ? 32 : 40));
    if (about.dim > 1 && sheet.narrow) pen.fillText(up, left, top - 14);
    else if (about.dim > 1) pen.fillText(up, left - sheet.left + 24, top + height / 2);
  }

  // From the low end of the scale at FROM to the high end at TO.
  fillBar(bar, from, to) {
    const { pen, map: { shades } } = this;
    const gradient = pen.createLinearGradient(...from, ...to);
    shades.forEach((shade, i) => gradient.addColorStop((i + 0.5) / shades.length, cssColour(shade)));
    Object.assign(pen, { fillStyle: gradient }).fillRect(...bar);
    pen.strokeRect(bar[0] - 0.5, bar[1] - 0.5, bar[2] + 1, bar[3] + 1);
    pen.fillStyle = this.ink;
  }

  drawBarBeside() {
    const { left, top, size: [width, height] } = this.view;
    const x = left + width + 20;
    this.fillBar([x, top, 18, height], [x, top + height], [x, top]);
    this.drawUprightTicks(uprightTicks(this.view, this.scale)[1], x + 18, 1);
  }

  drawBarBelow() {
    const { top, size, sheet: { left, room: [width] } } = this.view;
    const y = top + size[1] + 47;
    this.fillBar([left, y, width, 12], [left, y], [left + width, y]);
    this.drawLevelTicks(this.scale, left, width, y + 12);
  }
}
