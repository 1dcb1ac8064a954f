// Products, rows of a network's layers, quantised weights and resampling.
import { isFloat } from '../host.js';
import {
  add,
  concat,
  dim,
  dims,
  div,
  equal,
  flip,
  full,
  gather,
  int64,
  matmul,
  moveAxis,
  mul,
  neg,
  reduce,
  reshape,
  scalar,
  slice,
  sqrt,
  squeeze,
  sub,
  transpose,
  unsqueeze,
  where,
} from '../onnx/arrays.js';
import { cast, node, op } from '../onnx/builder.js';
import { constant, iota, numbersOf, rankOf, unsupported, type Value } from '../onnx/values.js';
import { type PrimitiveRow, refuseToFreeze, steady, type Step } from '../tracing/step.js';

const rowSums = (x: Value) => reduce('Sum', x, [-1]);
const rowMeans = (x: Value) => reduce('Mean', x, [-1]);

/** The numbers that the bytes along the last axis hold. A byte's lowest bits come first. */
function unpacked(bytes: Value, bits: number): Value {
  if (bits === 8) return cast(bytes, 'float32');
  const shifts = iota(8 / bits).map((i) => i * bits);
  const shifted = op('BitShift', [unsqueeze(bytes, [-1]), constant(shifts, 'uint8')], {
    direction: 'RIGHT',
  });
  const fields = op('BitwiseAnd', [shifted, 2 ** bits - 1]);
  return cast(reshape(fields, [dims(bytes, 0, -1), mul(dim(bytes, -1), 8 / bits)]), 'float32');
}

/** Rows of that length, from levels [..., blocks, bytes]. */
function dequantized(step: Step, [levels, scales, zeros]: Value[], length: Value): Value {
  const bits = step.settings[0]!;
  const first = (x: Value, end: Value) => slice(x, [{ axis: -1, start: 0, end }]);
  const points =
    zeros && (isFloat(zeros.dtype) ? zeros : first(unpacked(zeros, bits), dim(scales!, -1)));
  const steps = sub(unpacked(levels!, bits), points ? unsqueeze(points, [-1]) : 2 ** (bits - 1));
  const width = mul(mul(dim(levels!, -2), dim(levels!, -1)), 8 / bits);
  return first(
    reshape(mul(steps, unsqueeze(scales!, [-1])), [dims(levels!, 0, -2), width]),
    length,
  );
}

const quantizeDynamically = (x: Value) =>
  node('DynamicQuantizeLinear', [x], {}, ['uint8', 'float32', 'uint8']) as [Value, Value, Value];

/** Each output is a weighted sum of a few inputs along the axis. */
function resampled(step: Step, x: Value, ...table: Value[]): Value {
  const [axis, isTransposed] = step.settings as [number, number];
  if (isTransposed) unsupported('ONNX has no op for the gradient of a resize');
  const [starts, indices, weights] = table.map((part) => numbersOf(part) ?? refuseToFreeze());
  const rows = iota(starts!.length - 1).map((i) => iota(starts![i + 1]! - starts![i]!, starts![i]));
  const taps = rows.reduce((most, row) => Math.max(most, row.length), 1);
  const padded = (of: (row: number[], k: number) => number | undefined) =>
    rows.flatMap((row) => iota(taps).map((k) => of(row, k) ?? 0));
  const shape = [rows.length, taps];
  const places = padded((row, k) => indices![row[k] ?? row[0]!]);
  const factors = constant(
    padded((row, k) => weights![row[k]!]),
    x.dtype,
    shape,
  );
  const terms = gather(x, constant(places, 'int32', shape), axis);
  return reduce(
    'Sum',
    mul(terms, unsqueeze(factors, iota(rankOf(x) - 1 - axis, 2))),
    [axis + 1],
    0,
  );
}

function fourier(step: Step, x: Value): Value {
  const [transform, halfPowers] = [0, 2].map((i) => steady(step.attributes[i]!));
  const [INVERSE, FROM_REAL, TO_REAL] = [1, 2, 3];
  const n = step.size(step.attributes[1]!);
  let signal = transform === FROM_REAL ? unsqueeze(x, [-1]) : x;
  if (transform === TO_REAL) {
    const mirrored = flip(slice(x, [{ axis: -2, start: 1, end: div(add(n, 1), 2) }]), -2);
    signal = concat([x, mul(mirrored, constant([1, -1], x.dtype))], -2);
  }
  const inverse = Number(transform === INVERSE || transform === TO_REAL);
  const rows = reshape(signal, [-1, n, transform === FROM_REAL ? 1 : 2]);
  let y = op('DFT', [rows], { inverse, onesided: Number(transform === FROM_REAL) });
  if (transform === TO_REAL) y = gather(y, constant(0), 2);
  // ONNX divides the inverse by n.
  const power = inverse - halfPowers! / 2;
  if (power !== 0) y = mul(y, op('Pow', [cast(scalar(n), x.dtype), power]));
  return reshape(y, step.shape);
}

export const LAYERS: Record<string, PrimitiveRow> = {
  matmul: (_, a, b) => matmul(a, b),
  integer_matmul: (_, a, b) => matmul(cast(a, 'int32'), cast(b, 'int32')),
  quantize_dynamically: (_, x) => quantizeDynamically(x),
  dynamic_quantized_matmul: (_, x, b, bScale, bZero) => {
    const [levels, scale, zero] = quantizeDynamically(x);
    const sums = node('MatMulInteger', [levels, b, zero, bZero], {}, ['int32'])[0]!;
    return mul(cast(sums, 'float32'), mul(scale, bScale));
  },
  dequantize_blocks: (step, ...blocks) =>
    dequantized(step, blocks, step.size(step.outputSizes().at(-1)!)),
  block_matmul: (step, x, ...blocks) =>
    matmul(x, transpose(dequantized(step, blocks, dim(x, -1)), [1, 0])),

  softmax: (step, x) => {
    const kind = ['plain', 'masked', 'log'][step.settings[0]!];
    const y = op(kind === 'log' ? 'LogSoftmax' : 'Softmax', [x]);
    return kind === 'masked' ? where(equal(reduce('Max', x, [-1]), -Infinity), 0, y) : y;
  },
  softmax_gradient: (_, gradient, y) => mul(y, sub(gradient, rowSums(mul(gradient, y)))),
  softmax_cross_entropy: (_, logits, targets) => {
    const logs = op('LogSoftmax', [logits]);
    const chosen = isFloat(targets.dtype)
      ? cast(targets, logs.dtype)
      : op('GatherElements', [logs, unsqueeze(int64(targets), [-1])], { axis: -1 });
    const terms = isFloat(targets.dtype) ? where(equal(chosen, 0), 0, mul(logs, chosen)) : chosen;
    return neg(squeeze(rowSums(terms), [-1]));
  },
  standardize: (step, x) => {
    const [isCentred, epsilon] = [steady(step.attributes[0]!), step.real(1)];
    const centred = isCentred ? sub(x, rowMeans(x)) : x;
    const factors = op('Reciprocal', [sqrt(add(rowMeans(mul(centred, centred)), epsilon))]);
    if (!isCentred || x.dtype !== 'float32') return [mul(centred, factors), factors];
    const ones = full(dim(x, -1), 1, x.dtype);
    return [op('LayerNormalization', [x, ones], { epsilon: { float: epsilon } }), factors];
  },
  standardize_gradient: (step, gradient, y, factors) => {
    const centred = step.settings[0] ? sub(gradient, rowMeans(gradient)) : gradient;
    return mul(sub(centred, mul(y, rowMeans(mul(gradient, y)))), factors);
  },

  resample: resampled,
  fourier,
  interpolate: (step, images, points) => {
    const [method, boundary, isDerivative, ...sources] = step.settings;
    if (isDerivative) unsupported('ONNX has no op for the gradient of an interpolation');
    const rank = rankOf(images);
    const chosen = sources.length > 0 ? gather(images, constant(sources)) : images;
    // Without aligned corners, a grid can stand for any point of an axis, even one of size 1.
    const alignsCorners = boundary === 3;
    const sizes = cast(dims(images, 1, -1), images.dtype);
    const doubled = mul(cast(points, images.dtype), 2);
    const grid = sub(alignsCorners ? div(doubled, sub(sizes, 1)) : div(add(doubled, 1), sizes), 1);
    const rows = reshape(flip(grid, -1), [dim(points, 0), -1, ...iota(rank - 3).fill(1), rank - 2]);
    const y = op('GridSample', [moveAxis(chosen, -1, 1, rank), rows], {
      mode: ['nearest', 'linear', 'cubic'][method!],
      padding_mode: ['zeros', 'border', 'reflection', 'reflection'][boundary!],
      align_corners: Number(alignsCorners),
    });
    return reshape(moveAxis(y, 1, -1, rank), step.shape);
  },
};
