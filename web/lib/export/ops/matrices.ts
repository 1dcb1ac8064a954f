// TensorFlow's ops on matrices and on tuples of indices, where a trace cannot follow them.
import { Call, type OpRow } from '../call.js';
import { dim, equal, expand, min, range, unsqueeze, vector, dims, where } from '../onnx/arrays.js';
import { op } from '../onnx/builder.js';
import { countOf, type Value } from '../onnx/values.js';
import { translateSteps } from '../tracing/translate.js';

const isOpen = (call: Call) => call.inputs.some((x) => countOf(x) === Infinity);

const onMainDiagonal =
  (row: (x: Value, call: Call) => Value | undefined): OpRow =>
  (call) =>
    isOpen(call) && call.numbers('k')!.every((k) => k === 0)
      ? row(call.value('input'), call)
      : undefined;

export const MATRICES: Record<string, OpRow> = {
  // ONNX's loop gives NaN where the matrix is not positive definite, as TensorFlow does.
  'tf.Cholesky': (call) =>
    translateSteps(Call.of('cholesky', { a: call.value('input'), upper: { bool: false } })),
  'tf.GatherNd': (call) =>
    isOpen(call) && call.text('bad_indices_policy') !== 'IGNORE'
      ? op('GatherND', [call.value('params'), call.value('indices', 'int64')])
      : undefined,
  'tf.MatrixDiagV3': onMainDiagonal((x, call) => {
    if (call.number('num_rows') >= 0 || call.number('num_cols') >= 0) return undefined;
    const n = dim(x, -1);
    const padding = call.optional('padding_value', x.dtype) ?? 0;
    return where(equal(range(n, 1), range(n)), unsqueeze(x, [-1]), padding);
  }),
  'tf.MatrixDiagPartV3': onMainDiagonal((x) => {
    const n = min(dim(x, -2), dim(x, -1));
    const places = expand(range(n, 1), vector([dims(x, 0, -2), n, 1]));
    return op('Squeeze', [op('GatherElements', [x, places], { axis: -1 }), [-1]]);
  }),
};
