// Convolutions and poolings. The primitives have their channels last, and ONNX has them first.
import {
  add,
  dim,
  dims,
  div,
  full,
  type Int,
  max,
  min,
  moveAxis,
  mul,
  pad,
  sub,
  transpose,
  vector,
} from '../onnx/arrays.js';
import { op } from '../onnx/builder.js';
import { type Attributes, iota, isFixed, rankOf, unsupported, type Value } from '../onnx/values.js';
import { areEqual, isSteady, type Series } from '../tracing/formulas.js';
import { type PrimitiveRow, steady, type Step } from '../tracing/step.js';

/** How a window moves along one axis. */
interface Axis {
  readonly size: number;
  readonly stride: number;
  readonly dilation: number;
  readonly span: number;
  readonly before: Series;
  readonly after: Series;
  readonly input: Series;
  readonly output: Series;
}

function axesOf(step: Step, isTransposed = false): Axis[] {
  const sides = [step.inputSizes(), step.outputSizes()].map((sizes) => sizes.slice(1, -1));
  const [inputs, outputs] = (isTransposed ? sides.reverse() : sides) as [Series[], Series[]];
  const { attributes } = step;
  return inputs.map((input, i) => {
    const field = (k: number) => attributes[k * inputs.length + i]!;
    const [size, stride, dilation] = iota(3).map((k) => steady(field(k))) as [
      number,
      number,
      number,
    ];
    const span = (size - 1) * dilation + 1;
    const [before, after] = [field(3), field(4)];
    return { size, stride, dilation, span, before, after, input, output: outputs[i]! };
  });
}

/** How far the last window reaches beyond the input. */
const overhangOf = ({ input, output, before, stride, span }: Axis): Series =>
  input.map((n, i) => (output[i]! - 1) * stride + span - n - before[i]!);

/** The padding that gives `count` windows, if it is shared out evenly. */
export const evenPadding = (input: Int, count: Int, stride: number, span: number): Value =>
  max(sub(add(mul(vector([count]), stride), span - stride), vector([input])), 0);

/** For 'same' padding, 1 if its odd element comes before the input, and 0 if after. */
function sameKind({ input, output, before, stride, span }: Axis): number | undefined {
  const counts = input.map((n) => Math.ceil(n / stride));
  const totals = input.map((n, i) => Math.max((counts[i]! - 1) * stride + span - n, 0));
  const halves = (odd: number) => totals.map((n) => (n + odd) >> 1);
  return areEqual(counts, output) ? [0, 1].find((odd) => areEqual(halves(odd), before)) : undefined;
}

/** The padding before and after an axis of size n, with which the windows are just the op's. */
function paddingOf(step: Step, axis: Axis, n: Value): [Int, Int] {
  const { before, after, stride, span } = axis;
  const overhang = overhangOf(axis);
  const suits = (width: number) =>
    overhang.every((least) => width >= least && width < least + stride);
  const fixed = [after[0]!, 0, Math.max(...overhang)].find(suits);
  if (isSteady(before) && fixed !== undefined) return [before[0]!, fixed];
  const odd = sameKind(axis);
  const count = odd === undefined ? step.size(axis.output) : div(add(n, stride - 1), stride);
  const first =
    odd === undefined ? step.size(before) : div(add(evenPadding(n, count, stride, span), odd), 2);
  return [first, sub(add(mul(count, stride), span - stride), add(n, first))];
}

const movesOf = (axes: readonly Axis[]): Attributes => ({
  kernel_shape: axes.map(({ size }) => size),
  strides: axes.map(({ stride }) => stride),
  dilations: axes.some(({ dilation }) => dilation > 1) ? axes.map((a) => a.dilation) : undefined,
});

const channelsFirst = (x: Value) => moveAxis(x, -1, 1);
const channelsLast = (y: Value, like: Value) => moveAxis(y, 1, -1, rankOf(like));
const filterOf = (w: Value) => transpose(w, [rankOf(w) - 1, rankOf(w) - 2, ...iota(rankOf(w) - 2)]);

function paddings(step: Step, axes: readonly Axis[], x: Value): [Int[], Int[]] {
  const both = axes.map((axis, i) => paddingOf(step, axis, dim(x, i + 1)));
  return [both.map(([before]) => before), both.map(([, after]) => after)];
}

/** The padding as an attribute, if runtimes take it so. A pooling's must be less than its window. */
function asAttribute(axes: readonly Axis[], widths: Int[], isPooling: boolean): Attributes | null {
  const limit = (side: number) => (isPooling ? axes[side % axes.length]!.size : Infinity);
  if (widths.every((n, side) => isFixed(n) && n >= 0 && n < limit(side))) {
    return { pads: widths as number[] };
  }
  const isPlain = ({ dilation, size, stride }: Axis) => dilation === 1 && size >= stride;
  const isSame = axes.every((axis) => isPlain(axis) && sameKind(axis) === 0);
  return isSame ? { auto_pad: 'SAME_UPPER' } : null;
}

function slide(type: string, step: Step, x: Value, others: Value[], more: Attributes): Value {
  const axes = axesOf(step);
  const [before, after] = paddings(step, axes, x);
  const padding = asAttribute(axes, [...before, ...after], type !== 'Conv');
  const border = type === 'Conv' ? 0 : -Infinity;
  const images = padding ? channelsFirst(x) : pad(channelsFirst(x), before, after, border, 2);
  return channelsLast(op(type, [images, ...others], { ...movesOf(axes), ...padding, ...more }), x);
}

function averaged(step: Step, x: Value): Value {
  const [countsPadding, isTransposed] = step.attributes.slice(-2).map(steady);
  if (isTransposed) unsupported('ONNX has no op for the gradient of an average pooling');
  const axes = axesOf(step);
  const [before, after] = paddings(step, axes, x);
  const pool = (y: Value, more?: Attributes) =>
    op('AveragePool', [y], { ...movesOf(axes), ...more });
  const overhangs = axes.some((axis) => overhangOf(axis).some((n, i) => n > axis.after[i]!));
  const padding = asAttribute(axes, [...before, ...after], true);
  if (padding && !(countsPadding && overhangs)) {
    return channelsLast(
      pool(channelsFirst(x), { ...padding, count_include_pad: countsPadding }),
      x,
    );
  }
  const sums = pool(pad(channelsFirst(x), before, after, 0, 2));
  if (countsPadding && !overhangs) return channelsLast(sums, x);
  // The share of each window that counts.
  const [first, last] = (['before', 'after'] as const).map((side) =>
    axes.map((axis) => (countsPadding ? step.size(axis[side]) : vector([0]))),
  ) as [Value[], Value[]];
  const counted = pad(full(vector([1, 1, dims(x, 1, -1)]), 1, x.dtype), first, last, 1, 2);
  const rest = (all: Int[], own: Value[]) => all.map((n, i) => sub(vector([n]), own[i]!));
  return channelsLast(
    div(sums, pool(pad(counted, rest(before, first), rest(after, last), 0, 2))),
    x,
  );
}

/** ConvTranspose, of which only `sizes` from `before` on are kept. All has its channels first. */
export function transposedConvolution(
  y: Value,
  filter: Value,
  attributes: Attributes,
  before: readonly Value[],
  sizes: readonly Value[],
): Value {
  const whole = op('ConvTranspose', [y, filter], attributes);
  const after = sizes.map((n, i) => sub(add(n, before[i]!), dim(whole, i + 2)));
  // Zeros are added first, since a crop may reach into them.
  const widths = (pick: typeof max) =>
    [before.map((n) => pick(sub(0, n), 0)), after.map((n) => pick(n, 0))] as const;
  return pad(pad(whole, ...widths(max), 0, 2), ...widths(min), 0, 2);
}

function convolvedBack(step: Step, y: Value, weights: Value): Value {
  const axes = axesOf(step, true);
  const group = steady(step.outputSizes().at(-1)!) / steady(step.inputSizes(1).at(-2)!);
  const attributes = { ...movesOf(axes), group };
  const [images, filter] = [channelsFirst(y), filterOf(weights)];
  const isPlain = (axis: Axis) =>
    isSteady(axis.before) &&
    axis.before[0]! >= 0 &&
    isSteady(overhangOf(axis)) &&
    -overhangOf(axis)[0]! < axis.stride;
  if (!axes.every(isPlain)) {
    const sizes = axes.map(({ input }) => step.size(input));
    const before = axes.map((axis, i) => vector([paddingOf(step, axis, sizes[i]!)[0]]));
    return channelsLast(transposedConvolution(images, filter, attributes, before, sizes), y);
  }
  const ends = axes.map((axis) => overhangOf(axis)[0]!);
  const x = op('ConvTranspose', [images, filter], {
    ...attributes,
    pads: [...axes.map(({ before }) => before[0]!), ...ends.map((n) => Math.max(n, 0))],
    output_padding: ends.map((n) => Math.max(-n, 0)),
  });
  return channelsLast(x, y);
}

export const WINDOWS: Record<string, PrimitiveRow> = {
  convolve: (step, x, weights, ...bias) => {
    const [channels, each] = [step.inputSizes().at(-1)!, step.inputSizes(1).at(-2)!];
    const group = steady(channels.map((n, i) => n / each[i]!));
    return slide('Conv', step, x, [filterOf(weights), ...bias], { group });
  },
  convolve_transposed: convolvedBack,
  max_pool: (step, x) => slide('MaxPool', step, x, [], {}),
  average_pool: averaged,
};
