import { describe, test } from 'node:test';
import { assertArray, assertClose, assertFails } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';

const ANY = [-2.3, -0.4, 0.3, 1.7];
const POSITIVE = [0.2, 0.9, 2.6, 7.1];
const FRACTIONS = [0.05, 0.3, 0.6, 0.9];
const ABOVE_ONE = [1.2, 2, 3.5, 9];
const COLUMN = [[0.7], [1.9], [3.2]];

const INPUTS = [
  ['negative abs sign square reciprocal floor ceil trunc rint round nanToNum', ANY],
  ['exp exp2 expm1 sigmoid softplus cbrt erf erfc lgamma digamma deg2rad rad2deg', ANY],
  ['sin cos tan arctan sinh cosh tanh arcsinh', ANY],
  ['log log1p log2 log10 sqrt rsqrt', POSITIVE],
  ['arcsin arccos arctanh erfinv', FRACTIONS],
  ['arccosh', ABOVE_ONE],
  ['add subtract multiply divide floorDivide truncateDivide remainder fmod', COLUMN, [-2.3, 0.45]],
  ['maximum minimum fmax fmin hypot arctan2 logaddexp copysign', ANY, [[-1], [0.5]]],
  ['pow gammainc gammaincc', COLUMN, POSITIVE],
  ['betainc', COLUMN, POSITIVE, FRACTIONS],
  ['clip', ANY, [[-1], [2]], [0.1, 0.2, 1, 1.5]],
];

describe('matches central differences', () => {
  for (const [names, ...inputs] of INPUTS) {
    for (const name of names.split(' ')) test(name, () => checkGradients(nd[name], inputs));
  }
  test('where', () => checkGradients((a, b) => nd.where(a.less(0), a, b), [ANY, COLUMN]));
  test('polygamma', () => checkGradients((x) => nd.polygamma([[0], [2]], x), [ABOVE_ONE]));
  test('zeta', () => checkGradients((q) => nd.zeta(2.5, q), [POSITIVE]));
  test('common powers', () => {
    checkGradients((x) => x.pow(0.5), [POSITIVE]);
    for (const n of [-1, 0, 1, 2, 3, 4]) checkGradients((x) => x.pow(n), [ANY]);
  });
});

/** The gradients of the sum of `f(...inputs)`. */
function gradientsOf(f, inputs, dtype = 'float64') {
  const sd = new nd.SameDiff();
  try {
    const names = inputs.map((_, i) => `x${i}`);
    const y = f(...inputs.map((input, i) => sd.variable(names[i], nd.array(input, { dtype }))));
    return Object.values(sd.gradients({}, y, names));
  } finally {
    sd.dispose();
  }
}

const EDGES = [
  ['abs', [[0]], [[0]]],
  ['sqrt', [[0]], [[Infinity]]],
  ['hypot', [[0], [0]], [[0], [0]]],
  [
    'maximum',
    [
      [1, Infinity],
      [1, Infinity],
    ],
    [
      [0.5, 0.5],
      [0.5, 0.5],
    ],
  ],
  ['minimum', [[1], [1]], [[0.5], [0.5]]],
  [
    'fmax',
    [
      [NaN, 1],
      [1, NaN],
    ],
    [
      [0, 1],
      [1, 0],
    ],
  ],
  ['clip', [[0, 1, 2], 0, 1], [[1, 1, 0], 0, 1]],
  [
    'pow',
    [
      [0, 0, 0],
      [0, 1, 2],
    ],
    [
      [0, 1, 0],
      [0, 0, 0],
    ],
  ],
  [
    'logaddexp',
    [
      [-Infinity, Infinity],
      [-Infinity, 0],
    ],
    [
      [0.5, 1],
      [0.5, 0],
    ],
  ],
  ['softplus', [[-1000, 0, 1000]], [[0, 0.5, 1]]],
  ['sigmoid', [[-1000, 0, 1000]], [[0, 0.25, 0]]],
  ['remainder', [[1], [0.1]], [[1], [-9]]],
  [
    'gammainc',
    [
      [1, 2],
      [0, 0],
    ],
    [
      [0, 0],
      [1, 0],
    ],
  ],
  ['nanToNum', [[NaN, Infinity, 1]], [[0, 0, 1]]],
];

describe('at ties and edges', () => {
  for (const [name, inputs, expected] of EDGES) {
    test(name, () => {
      // Adding 0 turns -0 into 0.
      gradientsOf(nd[name], inputs).forEach((got, i) => assertArray(got.add(0), expected[i]));
    });
  }
});

test('a gradient keeps the dtype of its input, and its digits', () => {
  const [byA, byX] = gradientsOf(nd.gammainc, [1e6, 1e6], 'float32');
  assertClose([byA.item(), byX.item()], [-3.989423e-4, 3.989422e-4], { rtol: 1e-6 });
  const bytes = nd.array([0, 200], { dtype: 'uint8' });
  assertArray(gradientsOf((x) => x.pow(bytes), [[5, 1]], 'float16')[0], [0, 200], 'float16');
});

test('zeta has no gradient for x', () => {
  assertFails(() => gradientsOf(nd.zeta, [2, 1]), 'unsupported', /none for x/);
});
