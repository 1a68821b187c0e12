// notices.js: the sentences that say where NaN and Inf are, and what the page does not hold.
'use strict';

const isBad = (frame) => frame.bad.length > 0 || frame.badOutside !== null;
const firstBadFrame = about.frames.findIndex(isBad);

// "3 NaN and 1 Inf in T"
function badText({ variable, nan, inf }) {
  const counts = [[nan, 'NaN'], [inf, 'Inf']].filter(([count]) => count)
    .map(([count, name]) => `${count.toLocaleString('en')} ${name}`);
  return `${counts.join(' and ')} in ${about.variables[variable]}`;
}

function badPlace(slice, bad) {
  const place = bad.index.slice(0, about.dim).map((at, axis) => slice.place(bad.level, axis, at));
  return `${slice.cellName(bad)}, at ${place.join(', ')}`;
}

// What --max-level, --region and --variables took from a frame, a sentence for each.
function leftOut(slice) {
  const { whole, levels, badOutside, searchedOutside } = slice.frame;
  const sentences = [];
  const { mostLevels } = about.start;
  const kept = Math.min(mostLevels || Infinity, whole.levels);
  const named = (first, last) => first === last ? `level ${first}` : `levels ${first} to ${last}`;
  if (kept < whole.levels) sentences.push(`--max-level ${kept - 1} left out ${named(kept, whole.levels - 1)}.`);
  const spans = whole.spans.flatMap((span, axis) => {
    const text = (ends) => ends.map((end) => slice.coordinateText(axis, end)).join(' to ');
    return span ? [`${about.axes[axis]} from ${text(slice.extent(axis))} (of ${text(span)})`] : [];
  });
  if (spans.length) sentences.push(`--region left out all but ${spans.join(' and ')}.`);
  if (levels.length < kept) sentences.push(`The region holds nothing of ${named(levels.length, kept - 1)}.`);
  if (about.variables.length < whole.variables) {
    sentences.push(`This page holds ${about.variables.length} of the ${whole.variables} variables.`);
  }
  if (sentences.length && !badOutside && !searchedOutside) {
    sentences.push('What was left out was not searched for NaN and Inf.');
  }
  return sentences.join(' ');
}
