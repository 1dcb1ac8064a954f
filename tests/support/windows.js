// Random window geometry, and convolution and pooling by their definitions.
import { numbersOf } from './assertions.js';
import * as nd from './nd.js';
import { sizeOf } from './random-arrays.js';

/** Every index of a shape, in C order. */
function indicesOf(shape) {
  return shape.reduce(
    (list, size) => list.flatMap((index) => Array.from({ length: size }, (_, i) => [...index, i])),
    [[]],
  );
}

export const spanOf = ({ size, dilation }) => (size - 1) * dilation + 1;

/**
 * `axes` holds { input, output, size, stride, dilation, before, after } for each spatial axis, and
 * `options` asks an op for the same.
 */
export function randomWindow(chance, { rank, extent, ceilMode = false, sizes }) {
  const mode = chance.pick(['valid', 'same', 'sameLower', 'number', 'numbers', 'pairs']);
  const common = chance.integer(0, 2);
  const axes = Array.from({ length: rank }, () => {
    const size = chance.pick(sizes ?? [1, 2, 3, 3, rank < 3 ? 5 : 2]);
    const [stride, dilation] = [chance.pick([1, 1, 2, 2, 3, 4]), chance.pick([1, 1, 1, 2, 3])];
    const span = spanOf({ size, dilation });
    if (mode.startsWith('same')) {
      const input = chance.integer(1, extent);
      const output = Math.ceil(input / stride);
      const total = Math.max((output - 1) * stride + span - input, 0);
      const before = (mode === 'same' ? Math.floor : Math.ceil)(total / 2);
      return { input, output, size, stride, dilation, before, after: total - before };
    }
    const before = { valid: 0, number: common }[mode] ?? chance.integer(0, 2);
    const after = mode === 'pairs' ? chance.integer(0, 2) : before;
    const input = Math.max(span - before - after, 1) + chance.integer(0, extent - 1);
    let output = (ceilMode ? Math.ceil : Math.floor)((before + input + after - span) / stride) + 1;
    if (ceilMode && (output - 1) * stride >= before + input) output--;
    return { input, output, size, stride, dilation, before, after };
  });
  const padding = {
    number: common,
    numbers: axes.map(({ before }) => before),
    pairs: axes.map(({ before, after }) => [before, after]),
  }[mode];
  const list = (field) => axes.map((axis) => axis[field]);
  const options = { stride: list('stride'), dilation: list('dilation'), padding: padding ?? mode };
  return { axes, list, options };
}

/** For each output pixel, each tap's input pixel, or 'padding', or 'beyond' the padding. */
export function windowsOf(axes) {
  const taps = indicesOf(axes.map(({ size }) => size));
  return indicesOf(axes.map(({ output }) => output)).map((position) =>
    taps.map((tap) => {
      const at = axes.map(
        (axis, a) => position[a] * axis.stride + tap[a] * axis.dilation - axis.before,
      );
      if (axes.some(({ input, after }, a) => at[a] >= input + after)) return 'beyond';
      if (axes.some(({ input }, a) => at[a] < 0 || at[a] >= input)) return 'padding';
      return axes.reduce((pixel, { input }, a) => pixel * input + at[a], 0);
    }),
  );
}

/** The result, and the gradients given `dy`, as flat lists. All arrays have channels last. */
export function naiveConvolution(axes, groups, arrays) {
  const [x, w, dy] = arrays.map(numbersOf);
  const [inputs, outputs] = arrays[1].shape.slice(-2);
  const pixels = sizeOf(axes.map(({ input }) => input));
  const [dx, dw, y] = [x, w, dy].map((values) => values.map(() => 0));
  const windows = windowsOf(axes);
  for (let n = 0; n < arrays[0].shape[0]; n++) {
    windows.forEach((taps, position) =>
      taps.forEach((pixel, tap) => {
        if (typeof pixel !== 'number') return;
        for (let o = 0; o < outputs; o++) {
          const group = Math.floor(o / (outputs / groups));
          const k = (n * windows.length + position) * outputs + o;
          for (let c = 0; c < inputs; c++) {
            const i = ((n * pixels + pixel) * groups + group) * inputs + c;
            const j = (tap * inputs + c) * outputs + o;
            y[k] += x[i] * w[j];
            dx[i] += dy[k] * w[j];
            dw[j] += dy[k] * x[i];
          }
        }
      }),
    );
  }
  return { y, dx, dw };
}

export const channelsFirst = (x) =>
  x.transpose([0, x.shape.length - 1, ...[...x.shape.keys()].slice(1, -1)]);
export const channelsLast = (x) => x.transpose([0, ...[...x.shape.keys()].slice(2), 1]);

/** The gradients of `f(...inputs)` as a graph, given that of its result. */
export function gradientsOf(f, inputs, dy) {
  const sd = new nd.SameDiff();
  const feeds = Object.fromEntries(inputs.map((x, i) => [`x${i}`, x]));
  const names = Object.keys(feeds);
  const y = f(...inputs.map(({ dtype, shape }, i) => sd.placeholder(names[i], { dtype, shape })));
  const gradients = sd.gradients(feeds, y.multiply(dy), names);
  sd.dispose();
  return names.map((name) => gradients[name]);
}
