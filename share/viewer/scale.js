// scale.js: from values to colours, and round numbers for the axes.
'use strict';

class Scale {
  // Data with one value, or with none, span nothing. Made-up ends then keep the sums finite, and
  // get no labels.
  constructor(min, max, log = false) {
    if (!(min <= max)) [min, max, this.only] = [1, 1, NaN];
    const margin = max - min > 1e-15 * Math.abs(max) + 1e-300 ? 0 : Math.abs(max) / 10 || 1;
    if (margin) this.only ??= max;
    Object.assign(this, { min: min - margin, max: Math.min(max + margin, Number.MAX_VALUE), log });
    // Halved, so that a run that has blown up to 1e308 does not overflow.
    this.measure = log ? Math.log : (value) => value / 2;
    this.low = this.measure(this.min);
    this.width = this.measure(this.max) - this.low;
  }

  share(value) {
    return (this.measure(value) - this.low) / this.width;
  }

  // The name of the mark that a value gets in place of a shade, if any.
  mark(value) {
    if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : 'inf';
    return this.log && value <= 0 ? 'notPositive' : null;
  }

  ticks(wanted) {
    const decades = this.log && this.max >= 10 * this.min;
    const ticks = 'only' in this ? [[this.only, exact(this.only)]]
      : decades ? this.decadeTicks(wanted) : this.evenTicks(wanted);
    return ticks
      .map(([value, label]) => ({ share: this.share(value), label: label.replace(/^-/, '−') }))
      .filter(({ share }) => share >= -1e-9 && share <= 1 + 1e-9);
  }

  decadeTicks(wanted) {
    const [low, high] = [this.min, this.max].map(Math.log10);
    const stride = Math.ceil((high - low) / (wanted + 2));
    const ticks = [];
    for (let power = Math.floor(low / stride) * stride; power <= high + 1; power += stride) {
      for (const lead of high - low < 2.5 ? [1, 2, 5] : [1]) {
        const value = Number(`${lead}e${power}`);
        ticks.push([value, low >= -3 && high < 5 ? String(value) : `${lead}e${power}`]);
      }
    }
    return ticks;
  }

  evenTicks(wanted) {
    const rough = this.max / wanted - this.min / wanted;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find((lead) => rough <= 1.5 * lead * unit);
    const power = Math.floor(Math.log10(step) + 1e-9);
    const largest = Math.max(Math.abs(this.min), Math.abs(this.max));
    const digits = Math.min(Math.max(Math.floor(Math.log10(largest)) - power, 0), 16);
    return Array.from({ length: 2 * wanted + 3 }, (_, i) => {
      const value = (Math.floor(this.min / step) + i) * step;
      const plain = largest >= 1e-3 && (largest < 1e6 || power <= 0);
      return [value, plain ? value.toFixed(Math.min(Math.max(-power, 0), 20))
        : value ? value.toExponential(digits) : '0'];
    });
  }
}

const cssColour = (rgb) => `#${rgb.toString(16).padStart(6, '0')}`;

function shadeOf(map, share) {
  const count = map.shades.length;
  return map.shades[Math.min(Math.max(Math.floor(share * count), 0), count - 1)];
}
