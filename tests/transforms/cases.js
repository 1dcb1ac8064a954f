// Calls of the ops that tests/gradients/cases.js lacks, in its form.
import * as nd from '../support/nd.js';

const M = [2, 3];
const integers = (values) => ({ values, dtype: 'int32' });
const INTEGERS = integers([
  [1, 0, 2],
  [3, 1, 0],
]);
const CLASSES = integers([0, 2, 1, 2]);
const SEED = integers([3, 4]);
const BOXES = {
  values: [
    [0, 0, 1, 1],
    [0, 0.1, 1, 1],
    [2, 2, 3, 3],
  ],
};

const withArguments =
  (...rest) =>
  (op, ...inputs) =>
    op(...inputs, ...rest);
const drawn = () => ({ rng: new nd.Generator(1) });

export const OTHER_CASES = [
  ['nn.quantize', [M, [3]]],
  ['linalg.schur', [[2, 3, 3]]],
  ['bitwiseInvert', [INTEGERS]],
  ['bitwiseLeftShift bitwiseRightShift isin', [INTEGERS, integers([1, 2, 3])]],
  ['convolve correlate polyval', [CLASSES, integers([1, 2, 3])]],
  ['nanargmin nanargmax', [M], (op, x) => op(x.add([0, NaN, 0]), 1)],
  ['digitize', [M, [4]], (op, x, bins) => op(x, nd.sort(bins, { descending: true }))],
  ['unravelIndex', [CLASSES], withArguments([2, 2])],
  ['insert', [[4], CLASSES, [4]]],
  ['delete', [[4], integers(2)]],
  ['take', [[4, 3], INTEGERS], (op, x, indices) => op(x, indices.astype('float32'), 0)],
  ['empty', [], withArguments(M)],
  ['trilIndices triuIndices', [], withArguments(3)],
  ['all any argmax argmin argsort countNonzero isfinite isinf isnan logicalNot signbit', [M]],
  ['rank shape size stopGradient linalg.matrixRank', [M]],
  ['argmax argmin countNonzero', [M], withArguments(0)],
  [
    `allclose arrayEqual equal greater greaterEqual isclose less lessEqual notEqual logicalAnd
     logicalOr logicalXor`,
    [M, [3]],
  ],
  ['bitwiseNot invert abs negative square sum prod cumsum diff sort', [INTEGERS]],
  [
    'bitwiseAnd bitwiseOr bitwiseXor leftShift rightShift add subtract multiply power',
    [INTEGERS, integers([1, 2, 3])],
  ],
  ['floorDivide remainder matmul', [INTEGERS, integers([1, 2, 3])]],
  ['searchsorted', [[4], M], (op, x, values) => op(nd.sort(x), values)],
  ['take', [[4, 3], INTEGERS], withArguments(0)],
  ['take', [[2, 4], INTEGERS], withArguments(1)],
  ['takeAlongAxis', [[2, 4], INTEGERS], withArguments(1)],
  [
    'gatherNd',
    [
      [4, 4, 2],
      integers([
        [0, 3],
        [2, 1],
      ]),
    ],
  ],
  ['oneHot', [CLASSES], withArguments(3)],
  ['loss.sparseSoftmaxCrossEntropy metrics.accuracy', [[4, 3], CLASSES]],
  ['metrics.precision metrics.recall metrics.f1 metrics.rocAuc', [[4, 3], CLASSES]],
  ['metrics.precision metrics.recall metrics.f1', [CLASSES, CLASSES]],
  ['metrics.confusionMatrix', [CLASSES, CLASSES], withArguments({ numClasses: 3 })],
  ['eye fft.fftfreq fft.rfftfreq', [], withArguments(4)],
  ['zeros ones', [], withArguments(M)],
  ['fft.window', [], withArguments('hann', 5)],
  [
    'initializers.heNormal initializers.heUniform initializers.xavierNormal initializers.xavierUniform',
    [],
    (op) => op(M, drawn()),
  ],
  ['random.beta', [[3], [3]], (op, a, b) => op([2], a, b, drawn())],
  ['random.integers', [CLASSES], (op, low) => op([2], low, 9, drawn())],
  ['random.statelessBits', [SEED], (op, seed) => op(M, { seed })],
  ['random.statelessIntegers', [SEED], (op, seed) => op(M, 0, 9, { seed })],
  ['random.statelessKeyCounter', [SEED]],
];

/** The shape of the result depends on the elements. */
export const UNTRACEABLE = [
  ['argwhere nonzero unique uniqueAll uniqueCounts uniqueInverse uniqueValues', [M]],
  ['arange', [{ values: 0.1 }, { values: 1 }, { values: 0.25 }]],
  ['linalg.lstsq', [[3, 2], [3]]],
  ['roots', [[4]]],
  ['metrics.rocCurve', [[4], integers([0, 1, 1, 0])]],
  ['image.nonMaxSuppression image.softNonMaxSuppression', [BOXES, [3]], withArguments(2)],
];
