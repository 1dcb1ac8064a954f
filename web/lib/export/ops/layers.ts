// Layers that are one node in ONNX, and whose primitives depend on the sizes of their inputs.
import type { Call, OpRow } from '../call.js';
import { isFloat } from '../host.js';
import {
  add,
  concat,
  dim,
  dims,
  div,
  equal,
  flat,
  floor,
  full,
  gather,
  int64,
  item,
  max,
  min,
  moveAxis,
  mul,
  range,
  reshape,
  scalar,
  slice,
  squeeze,
  sub,
  transpose,
  unsqueeze,
  vector,
  where,
} from '../onnx/arrays.js';
import { cast, node, op } from '../onnx/builder.js';
import {
  type Attributes,
  constant,
  iota,
  isFixed,
  rankOf,
  shapeOf,
  unsupported,
  type Value,
} from '../onnx/values.js';
import { evenPadding, transposedConvolution } from '../primitives/windows.js';

/** ONNX's LSTM or GRU. `order` lists our gates in its order. */
function recurrent(call: Call, type: string, order: number[], attributes: Attributes): Value[] {
  const { dtype } = call;
  const units = shapeOf(call.value('recurrentWeights'))[0];
  if (!isFixed(units)) unsupported('the size of its state is open');
  const reordered = (x: Value) =>
    concat(
      order.map((gate) => slice(x, [{ axis: -1, start: gate * units, end: (gate + 1) * units }])),
      -1,
    );
  const [w, r] = ['inputWeights', 'recurrentWeights'].map((name) =>
    unsqueeze(transpose(reordered(call.value(name, dtype)), [1, 0]), [0]),
  );
  const biases = ['bias', 'recurrentBias'].map((name) =>
    call.given(name)
      ? reordered(call.value(name, dtype))
      : full(constant([order.length * units]), 0, dtype),
  );
  const timeFirst = (x: Value) => (call.number('timeMajor') ? x : transpose(x, [1, 0, 2]));
  const lengths = call.optional('lengths', 'int32');
  const initial = ['hidden', 'cell']
    .slice(0, order.length - 2)
    .map((name) => call.optional(name, dtype));
  const [y, ...states] = node(
    type,
    [
      timeFirst(call.value('x', dtype)),
      w,
      r,
      unsqueeze(concat(biases, 0), [0]),
      lengths,
      ...initial.map((state) => state && unsqueeze(state, [0])),
    ],
    {
      ...attributes,
      hidden_size: units,
      direction: call.number('reverse') ? 'reverse' : 'forward',
    },
    [null, ...initial.map(() => null)],
  );
  const last = states.map((state, i) => {
    const final = squeeze(state, [0]);
    // Of a sequence with no steps, ONNX gives zeros.
    return lengths && initial[i]
      ? where(equal(unsqueeze(lengths, [1]), 0), initial[i], final)
      : final;
  });
  return [timeFirst(squeeze(y!, [1])), ...last];
}

/** Resize takes the two axes last. */
function bilinear(x: Value, first: number, size: Value, mode: string): Value {
  const rank = rankOf(x);
  const isLast = first === rank - 2;
  const planes = isLast ? x : moveAxis(x, -1, first);
  const images = rank === 4 ? planes : reshape(planes, [-1, 1, dims(planes, -2)]);
  const y = op('Resize', [images, undefined, undefined, vector([dims(images, 0, 2), size])], {
    mode: 'linear',
    coordinate_transformation_mode: mode,
  });
  const shaped = rank === 4 ? y : reshape(y, [dims(planes, 0, -2), size]);
  return isLast ? shaped : moveAxis(shaped, first, -1, rank);
}

/** `place` gives where each output lies, from its index and the two sizes, in that dtype. */
function nearest(
  x: Value,
  first: number,
  size: Value,
  dtype: 'float32' | 'float64',
  place: (index: Value, inputs: Value, outputs: Value) => Value,
): Value {
  return [0, 1].reduce((y, i) => {
    const [inputs, outputs] = [scalar(dim(x, first + i)), item(size, i)];
    const [index, n, m] = [range(outputs), inputs, outputs].map((each) => cast(each, dtype));
    return gather(y, min(max(int64(floor(place(index!, n!, m!))), 0), sub(inputs, 1)), first + i);
  }, x);
}

function resize(call: Call): Value | undefined {
  const [x, size] = [call.value('images'), flat(call.value('size', 'int64'))];
  const first = rankOf(x) - (call.text('layout') === 'channelsLast' ? 3 : 2);
  const isAligned = call.number('alignCorners');
  if (call.text('method') === 'nearest') {
    return nearest(x, first, size, 'float64', (index, n, m) =>
      isAligned
        ? add(div(mul(index, sub(n, 1)), max(sub(m, 1), 1)), 0.5)
        : div(mul(add(index, 0.5), n), m),
    );
  }
  if (call.text('method') !== 'bilinear' || call.number('antialias') || !isFloat(x.dtype)) {
    return undefined;
  }
  return bilinear(x, first, size, isAligned ? 'align_corners' : 'half_pixel');
}

/** TensorFlow's transposed convolution, whose result has sizes that are data. */
function inputGradient(call: Call): Value | undefined {
  const sizes = flat(call.value('input_sizes', 'int64'));
  const [filter, given] = [call.value('filter'), call.value('out_backprop')];
  const window = shapeOf(filter);
  if (sizes.origin.bytes || !window.every(isFixed)) return undefined;
  const rank = window.length;
  const isLast = call.text('data_format')!.endsWith('C');
  const axes = iota(rank - 2, isLast ? 1 : 2);
  const isWhole = sizes.shape?.[0] === rank;
  const channels = isWhole ? sizes.elements?.[isLast ? rank - 1 : 1] : window.at(-2);
  if (!isFixed(channels)) return undefined;
  const spatial = (name: string) => axes.map((axis) => call.numbers(name)?.[axis] ?? 1);
  const [strides, dilations] = [spatial('strides'), spatial('dilations')];
  const wanted = axes.map((axis, i) => flat(item(sizes, isWhole ? axis : i)));
  const before = axes.map((axis, i) => {
    if (call.text('padding') !== 'SAME')
      return constant([call.numbers('explicit_paddings')![2 * axis] ?? 0]);
    const span = (window[i]! - 1) * dilations[i]! + 1;
    return div(evenPadding(wanted[i]!, dim(given, axis), strides[i]!, span), 2);
  });
  const x = transposedConvolution(
    isLast ? moveAxis(given, -1, 1, rank) : given,
    transpose(filter, [rank - 1, rank - 2, ...iota(rank - 2)]),
    { strides, dilations, group: channels / window.at(-2)! },
    before,
    wanted,
  );
  return isLast ? moveAxis(x, 1, -1, rank) : x;
}

export const LAYERS: Record<string, OpRow> = {
  lstm: (call) => recurrent(call, 'LSTM', [0, 3, 1, 2], {}),
  gru: (call) =>
    recurrent(call, 'GRU', [0, 1, 2], { linear_before_reset: call.number('resetAfter') }),
  resize,
  'tf.ResizeBilinear': (call) => {
    const centres = call.number('half_pixel_centers') ? 'half_pixel' : 'asymmetric';
    const mode = call.number('align_corners') ? 'align_corners' : centres;
    return bilinear(call.value('images', 'float32'), 1, call.value('size', 'int64'), mode);
  },
  'tf.ResizeNearestNeighbor': (call) =>
    nearest(call.value('images'), 1, call.value('size', 'int64'), 'float32', (index, n, m) => {
      if (call.number('align_corners'))
        return add(mul(index, div(sub(n, 1), max(sub(m, 1), 1))), 0.5);
      return mul(add(index, call.number('half_pixel_centers') / 2), div(n, m));
    }),
  'tf.Conv2DBackpropInput': inputGradient,
  'tf.Conv3DBackpropInputV2': inputGradient,
};
