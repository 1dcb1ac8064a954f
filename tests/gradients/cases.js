// A call of each differentiable op. A case is [functions, inputs, call]: paths under `nd` apart by
// spaces, each input as a shape (filled from 0.2 to 0.8) or as { values }, and how to call the op.
import * as nd from '../support/nd.js';

const M = [2, 3];
const SQUARE = [2, 3, 3];
const SIGNED = {
  values: [
    [-2.2, -0.7, 0.3],
    [0.9, 2.4, 6.5],
  ],
};
const WITH_ZEROS = {
  values: [
    [0.5, 0, 2],
    [0, 3, 0],
    [1.5, -1, 2],
  ],
};

/** In place of the call: a second derivative must be refused. */
export const FIRST_ORDER_ONLY = (op, ...inputs) => op(...inputs);

export const asPairs = (x) => (x.dtype.startsWith('complex') ? nd.viewAsReal(x) : x);

const withArguments =
  (...rest) =>
  (op, ...inputs) =>
    op(...inputs, ...rest);
const listed = (op, ...inputs) => op(inputs);
const dominant = (a) => a.add(nd.eye(3).multiply(3));
const positiveDefinite = (a) => dominant(a.matmul(nd.matrixTranspose(a)));
const drawn = () => ({ dtype: 'float64', rng: new nd.Generator(1) });
const stateless = { dtype: 'float64', seed: [1, 2] };

const ELEMENTWISE = [
  [
    `exp exp2 expm1 log log1p log2 log10 sqrt rsqrt cbrt reciprocal erfinv lgamma gammaln digamma
     arcsin asin arccos acos arctanh atanh`,
    [M],
  ],
  [
    `negative abs absolute sign square floor ceil trunc nanToNum sigmoid softplus erf erfc sin cos
     tan arctan atan sinh cosh tanh arcsinh asinh deg2rad radians rad2deg degrees`,
    [SIGNED],
  ],
  ['rint round', [{ values: [0.2, -1.7] }]],
  ['arccosh acosh', [{ values: [1.5, 4] }]],
  [
    `add subtract multiply divide floorDivide truncateDivide remainder mod fmod copysign maximum
     minimum fmax fmin logaddexp hypot arctan2 atan2`,
    [SIGNED, [3]],
  ],
  ['pow power', [[3], SIGNED]],
  ['clip', [SIGNED, { values: -1 }, [3]]],
  ['where', [M, [3]], (op, a, b) => op([true, false, true], a, b)],
  ['polygamma', [M], (op, x) => op(2, x)],
  ['zeta', [M], (op, q) => op(2.5, q)],
  ['gammainc igamma gammaincc igammac', [M], (op, x) => op(1.5, x)],
  ['betainc', [M], (op, x) => op(1.5, 0.7, x)],
  ['gammainc igamma gammaincc igammac', [[3], M], FIRST_ORDER_ONLY],
  ['betainc', [[3], [2, 1], M], FIRST_ORDER_ONLY],
];

const SHAPES = [
  [
    `copy identity ravel flatten transpose matrixTranspose squeeze expandDims flip diag diagonal
     tril triu unstack zerosLike onesLike`,
    [M],
  ],
  ['astype', [M], withArguments('float64')],
  ['full', [[3]], (op, value) => op(M, value)],
  ['fullLike', [M, []]],
  ['arange', [{ values: 0.1 }, { values: 1 }, { values: 0.25 }]],
  ['linspace', [[2], []], withArguments(4)],
  ['reshape', [M], withArguments([3, 2])],
  ['broadcastTo', [[2, 1]], withArguments([2, 2, 3])],
  ['swapaxes moveaxis', [[2, 3, 2]], withArguments(0, 2)],
  ['slice', [M], withArguments('::-1', null, '1:')],
  ['concat concatenate stack vstack hstack', [M, M], listed],
  ['meshgrid', [[2], [3]], listed],
  ['split arraySplit', [[4, 2]], withArguments(2)],
  ['tile', [M], withArguments([2, 2])],
  ['repeat', [M], withArguments([2, 0, 1], 1)],
  ['roll', [M], withArguments(2, 1)],
  ['pad', [M], withArguments(4, 'reflect')],
  ['pad', [M, []], (op, x, constantValues) => op(x, 1, { constantValues })],
];

const INDEXING = [
  ['take nn.embedding', [[3, 2]], withArguments([2, 0, 2])],
  [
    'takeAlongAxis gatherNd',
    [M],
    withArguments([
      [1, 1],
      [0, 2],
    ]),
  ],
  ['booleanMask', [M], withArguments([false, true])],
  ['compress', [M], (op, x) => op([true, false, true], x, 1)],
  ...['update', 'add', 'multiply', 'min', 'max'].flatMap((reduce) => [
    ['scatter', [M, M], (op, x, updates) => op(x, [1, 1], updates, { reduce })],
    [
      'scatterNd',
      [M, [2]],
      (op, x, updates) =>
        op(
          x,
          [
            [0, 1],
            [1, 2],
          ],
          updates,
          { reduce },
        ),
    ],
  ]),
  ['putAlongAxis', [M, [2, 1]], (op, x, values) => op(x, [[2], [0]], values)],
  ['segmentSum segmentProd segmentMean segmentMin segmentMax', [[3, 2]], withArguments([1, 0, 1])],
  ['oneHot', [[], []], (op, on, off) => op([1, 5], 3, { on, off })],
];

const REDUCTIONS = [
  [
    `sum prod min max mean variance std logsumexp median nansum nanmean nanmin nanmax cumsum cumprod
     sort diff nn.moments`,
    [[2, 4]],
    withArguments(1),
  ],
  ['prod cumprod', [WITH_ZEROS], withArguments(1)],
  ['quantile percentile', [[5]], withArguments([0.3, 0.9])],
  ['topK', [M], withArguments(2)],
  ['unique uniqueCounts uniqueInverse uniqueAll', [M]],
  ['bincount', [[3]], (op, weights) => op([2, 0, 2], weights)],
  ['histogram', [[3]], (op, weights) => op([1, 2, 9], 2, { weights })],
];

const LINEAR_ALGEBRA = [
  ['matmul dot kron nn.linear', [M, [3, 2]]],
  ['vecdot cross linalg.cross outer', [M, [3]]],
  [
    'tensordot',
    [
      [2, 2, 3],
      [2, 3, 2],
    ],
  ],
  ['einsum', [SQUARE, M, [3]], (op, ...operands) => op('bii,bj,j->bi', ...operands)],
  ['trace linalg.trace linalg.lu linalg.det linalg.expm', [SQUARE]],
  ['linalg.inv linalg.slogdet linalg.cond', [SQUARE], (op, a) => op(dominant(a))],
  ['linalg.matrixPower', [SQUARE], (op, a) => [op(a, 3), op(dominant(a), -2)]],
  ['linalg.luUnpack', [[3, 3]], withArguments([2, 0, 1])],
  [
    'linalg.luSolve',
    [
      [3, 3],
      [3, 2],
    ],
    (op, lu, b) => op(dominant(lu), [2, 0, 1], b),
  ],
  ['linalg.solve', [SQUARE, [3, 2]], (op, a, b) => op(dominant(a), b)],
  [
    'linalg.triangularSolve linalg.choleskySolve',
    [SQUARE, [3, 2]],
    (op, a, b) => op(nd.tril(dominant(a)), b),
  ],
  ['linalg.cholesky linalg.eigh linalg.eigvalsh', [SQUARE], (op, a) => op(positiveDefinite(a))],
  ...[
    [3, 3],
    [4, 2],
    [2, 4],
  ].flatMap((shape) => [
    ['linalg.qr linalg.svdvals linalg.pinv', [shape]],
    ['linalg.svd', [shape], withArguments(false)],
    ['linalg.lstsq', [shape, [shape[0], 2]]],
  ]),
  ['linalg.norm linalg.vectorNorm linalg.matrixNorm', [M]],
  ['linalg.norm', [M], (op, x) => [1, 2, Infinity, 'nuc'].map((ord) => op(x, ord))],
];

const SAMPLERS = [
  ['random.bernoulli random.poisson random.exponential', [[3]], (op, p) => op([2], p, drawn())],
  [
    'random.uniform random.normal random.truncatedNormal random.logNormal',
    [[3], { values: 1.5 }],
    (op, a, b) => op([2], a, b, drawn()),
  ],
  [
    'random.statelessUniform random.statelessNormal random.statelessTruncatedNormal',
    [[3], { values: 1.5 }],
    (op, a, b) => op([2], a, b, stateless),
  ],
  ['random.statelessPoisson', [[3]], (op, rate) => op([2], rate, stateless)],
  ['random.gamma', [[3]], (op, scale) => op([2], 2, scale, drawn())],
  ['random.statelessGamma', [[3]], (op, scale) => op([2], 2, scale, stateless)],
  ['random.binomial', [[3]], (op, p) => op([2], 5, p, drawn())],
  [
    'random.categorical',
    [M],
    (op, logits) => op([2], logits, { rng: drawn().rng }).astype('float64'),
  ],
  ['random.statelessCategorical', [M], (op, x) => op([2], x, { seed: [1, 2] }).astype('float64')],
  ['random.shuffle random.permutation', [[4, 2]], (op, x) => op(x, { rng: drawn().rng })],
  ['random.statelessShuffle', [[4, 2]], withArguments({ seed: [1, 2] })],
  ['random.choice', [[4]], (op, a) => op([5], a, { rng: drawn().rng })],
];

const spatial = (count, size) => Array(count).fill(size);
const GATES = { lstm: 4, gru: 3 };

const NETWORKS = [
  [
    'metrics.r2',
    [
      [5, 2],
      [5, 2],
    ],
  ],
  [
    `nn.relu nn.relu6 nn.leakyRelu nn.elu nn.selu nn.celu nn.gelu nn.silu nn.swish nn.mish
     nn.sigmoid nn.tanh nn.softplus nn.logSigmoid nn.softsign nn.hardSigmoid nn.hardSwish
     nn.hardTanh nn.softmax nn.logSoftmax`,
    [SIGNED],
  ],
  ['nn.prelu nn.rmsNorm', [SIGNED, [3]]],
  ['nn.layerNorm nn.batchNorm', [[3, 3], [3], [3]]],
  ['nn.batchNorm', [M, [3], [3], [3], [3]]],
  ['nn.groupNorm', [[2, 2, 4], [4], [4]], (op, x, scale, offset) => op(x, 2, scale, offset)],
  ['nn.localResponseNorm', [[2, 5]], withArguments(4, { alpha: 2 })],
  ['nn.rotaryEmbedding', [[2, 3, 5], [3, 2], [2]]],
  [
    'nn.dequantize',
    [[3]],
    (op, scale) => op(Array.of([1, -2, 3], [4, 0, 7]), scale, [1, 0, 2], { dtype: 'float64' }),
  ],
  ['nn.dropout', [M], (op, x) => op(x, 0.4, { rng: drawn().rng })],
  [
    'nn.scaledDotProductAttention',
    [
      [2, 3, 2],
      [2, 3, 2],
      [2, 3, 1],
    ],
    withArguments({ causal: true }),
  ],
  ...Object.entries(GATES).flatMap(([name, gates]) => {
    const weights = [[1, 2 * gates], [2, 2 * gates], [2 * gates]];
    const states = spatial(gates - 2, [2, 2]);
    return [
      [`nn.${name}`, [[2, 3, 1], ...weights]],
      [`nn.${name}Cell`, [[2, 1], ...states, ...weights]],
    ];
  }),
  ...[1, 2, 3].flatMap((n) => {
    const image = [1, ...spatial(n, 3), 2];
    return [
      [
        `nn.conv${n}d nn.depthwiseConv${n}d nn.convTranspose${n}d`,
        [image, [...spatial(n, 2), 2, 2]],
        withArguments({ stride: 2, padding: 'same' }),
      ],
      [`nn.maxPool${n}d nn.avgPool${n}d`, [image], withArguments(2, { stride: 1 })],
    ];
  }),
  ['nn.globalAvgPool nn.globalMaxPool', [[2, 3, 2]]],
  [
    `loss.meanSquaredError loss.meanAbsoluteError loss.huber loss.softmaxCrossEntropy
     loss.sigmoidCrossEntropy loss.poisson`,
    [SIGNED, M],
  ],
  ['loss.sigmoidCrossEntropy', [{ values: [0, 0] }, [2]]],
  ['loss.sparseSoftmaxCrossEntropy', [SIGNED], withArguments([2, 0])],
];

const IMAGE = [2, 3, 2, 3];
const BOXES = { values: [[0.13, 0.21, 0.87, 0.73]] };

const IMAGES_AND_SIGNALS = [
  ...['bilinear', 'lanczos3', 'nearest', 'area'].map((method) => [
    'image.resize',
    [[3, 2, 2]],
    withArguments([2, 5], { method }),
  ]),
  ['image.cropAndResize', [IMAGE, BOXES], withArguments([1], [2, 3])],
  ['image.extractPatches', [IMAGE], withArguments(2, { stride: 1, padding: 'same' })],
  ['image.rgbToHsv image.hsvToRgb image.rgbToYuv image.yuvToRgb image.rgbToGrayscale', [[6, 3]]],
  ['image.adjustHue image.adjustSaturation image.adjustContrast', [IMAGE, []]],
  ...[4, 5].flatMap((n) => [
    ['fft.fft fft.ifft fft.rfft fft.ihfft', [[4, 2]], withArguments(n, 0, { norm: 'ortho' })],
    ['fft.fft2 fft.rfft2', [M], withArguments([3, n])],
  ]),
  ['fft.fftn fft.rfftn', [M]],
  ['fft.fftshift fft.ifftshift', [M], withArguments(1)],
  ['fft.stft', [[2, 7], [3]], withArguments(2)],
  ['lfilter', [[3], { values: [1.5, 0.3] }, [2, 5]]],
  [
    'lfilter',
    [[2], { values: [1.5, 0.3, 0.1] }, [4], [2]],
    (op, b, a, x, zi) => op(b, a, x, { zi }),
  ],
  ['sosfilt', [[2, 6], [5]], (op, sos, x) => op(nd.where([0, 0, 0, 1, 0, 0], 1, sos), x)],
  ...['reflect', 'constant', 'wrap'].map((mode) => [
    'gaussianFilter',
    [[3, 4]],
    withArguments(0.8, { mode }),
  ]),
];

const SCIENCE = [
  ['ndtr ndtri', [M]],
  ...[
    'euclidean',
    'sqeuclidean',
    'cityblock',
    'chebyshev',
    'cosine',
    'correlation',
    'canberra',
  ].map((metric) => ['cdist', [M, [3, 3]], withArguments(metric)]),
  ['linalg.eig linalg.eigvals', [SQUARE]],
  ['linalg.sqrtm linalg.logm', [SQUARE], (op, a) => op(dominant(a))],
  ['roots', [[4]]],
  ['complex', [M, [3]]],
  ['viewAsComplex', [[3, 2]]],
];

/** As the cases above, but each input is complex, and so its shape gains an axis for the parts. */
const COMPLEX = [
  [
    `real imag conj angle viewAsReal abs negative positive sign square sqrt reciprocal exp expm1 log
     log1p log2 log10 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh copy
     transpose flip sum prod mean variance std cumsum cumprod diff trace tril linalg.norm`,
    [M],
  ],
  ['add subtract multiply divide pow vecdot outer matmul dot kron', [M, [3]]],
  ['concat stack', [M, M], listed],
  ['take', [[3, 2]], withArguments([2, 0, 2])],
  ['where', [M, [3]], (op, a, b) => op([true, false, true], a, b)],
  ['scatter', [M, M], (op, x, updates) => op(x, [1, 1], updates, { reduce: 'add' })],
  ['einsum', [M, [3]], (op, ...operands) => op('bj,j->b', ...operands)],
  ['linalg.lu linalg.det linalg.eig linalg.eigvals linalg.expm', [[3, 3]]],
  ['linalg.inv linalg.slogdet linalg.sqrtm linalg.logm', [[3, 3]], (op, a) => op(dominant(a))],
  [
    'linalg.solve',
    [
      [3, 3],
      [3, 2],
    ],
    (op, a, b) => op(dominant(a), b),
  ],
  [
    'linalg.triangularSolve',
    [
      [3, 3],
      [3, 2],
    ],
    (op, a, b) => op(nd.tril(dominant(a)), b),
  ],
  ['linalg.cholesky linalg.eigvalsh', [[3, 3]], (op, a) => op(dominant(a.matmul(a.conj().T)))],
  ['linalg.eigh', [[3, 3]], (op, a) => op(a.add(a.conj().T)).map((y) => nd.abs(y))],
  ...[4, 5].flatMap((n) => [
    ['fft.fft fft.ifft fft.irfft fft.hfft', [[4, 2]], withArguments(n, 0, { norm: 'ortho' })],
    ['fft.fft2 fft.ifft2 fft.irfft2', [M], withArguments([3, n])],
  ]),
  ['fft.fftn fft.ifftn fft.irfftn', [M]],
  ['fft.istft', [[3, 3]], (op, z) => op(z, [0.5, 1, 0.7, 0.2], 2)],
].map(([paths, shapes, call = (op, ...inputs) => op(...inputs)]) => [
  paths,
  shapes.map((shape) => [...shape, 2]),
  (op, ...pairs) => call(op, ...pairs.map((x) => nd.viewAsComplex(x))),
]);

const KNOTS = { values: [0.1, 0.35, 0.6, 0.7] };
const withGaps = (x) => x.add([0, NaN, 0, 0]);

const EVERYDAY = [
  [
    `positive permuteDims atleast1d atleast2d atleast3d emptyLike linalg.matrixTranspose
     linalg.diagonal uniqueValues gradient trapezoid average cov corrcoef`,
    [M],
  ],
  ['nextafter broadcastArrays append polyval linalg.matmul linalg.vecdot', [M, [3]]],
  ['linalg.outer', [[2], [3]]],
  ['linalg.tensordot', [M, M]],
  ['columnStack', [M, [2]], listed],
  ['cumulativeSum cumulativeProd', [M], withArguments(1, { includeInitial: true })],
  ['diff', [M, [], [2, 1]], (op, x, prepend, append) => op(x, { prepend, append })],
  ['logspace', [[2], [], []], (op, start, stop, base) => op(start, stop, 3, { base })],
  ['insert', [M, [2]], (op, x, values) => op(x, [3, 1], values, 1)],
  ['delete', [M], (op, x) => nd.concat([op(x, [2, 0], 1), op(x, -1, 1)], 1)],
  ['nanprod nanvar nanstd nanmedian nancumsum nancumprod', [[2, 4]], (op, x) => op(withGaps(x), 1)],
  ['nanquantile nanpercentile', [[2, 4]], (op, x) => op(withGaps(x), [0.3, 0.9], 1)],
  ...['full', 'same', 'valid'].flatMap((mode) => [
    ['convolve correlate', [[5], [2]], withArguments(mode)],
    ['convolve correlate', [[2], [5]], withArguments(mode)],
  ]),
  ['interp', [{ values: [0, 0.2, 0.5, 0.65, 0.9] }, KNOTS, [4], [], []]],
  ['interp', [M, KNOTS, [4]], withArguments({ period: 0.55 })],
  ['gradient', [[3, 4], [], KNOTS], withArguments({ edgeOrder: 2 })],
  ['trapezoid', [[2, 4], KNOTS]],
  ['average', [M, [3]], (op, x, weights) => op(x, 1, weights, { returned: true })],
  ['cov', [[2, 4], [4], [4]], (op, m, y, aweights) => op(m, y, { aweights })],
  ['polyfit', [KNOTS, [4], [4]], (op, x, y, w) => op(x, y, 1, { w, cov: true })],
  ['histogram2d', [[3]], (op, weights) => op([1, 2, 9], [4, 0, 1], 2, { weights })[0]],
  [
    'random.multivariateNormal',
    [[3], [3, 3]],
    (op, mean, a) => op([2], mean, positiveDefinite(a), drawn()),
  ],
];

export const CASES = [
  ...EVERYDAY,
  ...ELEMENTWISE,
  ...SHAPES,
  ...INDEXING,
  ...REDUCTIONS,
  ...LINEAR_ALGEBRA,
  ...SAMPLERS,
  ...NETWORKS,
  ...IMAGES_AND_SIGNALS,
  ...SCIENCE,
  ...COMPLEX,
];

/** Ops that take arrays and have a float rule, yet have no slope to compare. */
export const WITHOUT_SLOPE = {
  'bitwiseAnd bitwiseOr bitwiseXor bitwiseNot invert leftShift rightShift': 'they take integers',
  'bitwiseInvert bitwiseLeftShift bitwiseRightShift': 'they take integers',
  'random.integers random.statelessIntegers random.statelessBits': 'they give integers',
  'metrics.accuracy metrics.precision metrics.recall metrics.f1': 'they count',
  'metrics.rocAuc metrics.rocCurve': 'they follow the order of the scores',
  'linalg.schur': 'its gradient is refused',
  stopGradient: 'it is defined not to match its slope',
};
