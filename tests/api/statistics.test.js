import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import {
  chooseReduction,
  distinctValues,
  gradientAt,
  groupsAlong,
  inferred,
  totalOf,
  withSpecialValues,
} from '../support/reductions.js';

const EPSILON = { float16: 2 ** -10, bfloat16: 2 ** -7, float32: 2 ** -23, float64: 2 ** -52 };

const floatOf = (dtype) => (dtype in EPSILON ? dtype : 'float64');
const total = (values) => values.reduce((a, b) => a + b, 0);
const mean = (values) => total(values) / values.length;
const present = (values) => values.filter((value) => !Number.isNaN(value));

function variance(values) {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2));
}

function median(values) {
  if (values.some(Number.isNaN)) return NaN;
  const sorted = Array.from(Float64Array.from(values).sort());
  return mean(sorted.slice(Math.floor((values.length - 1) / 2), Math.floor(values.length / 2) + 1));
}

const extremeOf = (pick) => (values) =>
  present(values).length > 0 ? pick(...present(values)) : NaN;

const REFERENCES = {
  mean: { of: mean },
  variance: { of: variance },
  std: { of: (values) => Math.sqrt(variance(values)) },
  logsumexp: { of: (values) => Math.log(total(values.map(Math.exp))) },
  median: { of: median },
  nansum: { of: (values) => total(present(values)), dtype: totalOf },
  nanmean: { of: (values) => mean(present(values)) },
  nanmin: { of: extremeOf(Math.min), dtype: (same) => same, least: 1 },
  nanmax: { of: extremeOf(Math.max), dtype: (same) => same, least: 1 },
};

for (const [name, { of, dtype = floatOf, least = 0 }] of Object.entries(REFERENCES)) {
  test(`${name} matches a naive reference on any dtype, view and axes`, () => {
    forSeeds(120, (chance) => {
      const input = chance.shape({ sizes: [least, 1, 2, 3, 4, 5] });
      const x = chance.view(
        withSpecialValues(chance, chance.array(input, chance.pick(ALL_DTYPES))),
      );
      const { axes, options, shape } = chooseReduction(chance, input);
      const result = nd[name](x, options);
      assertType(result, dtype(x.dtype), shape);
      // The reference adds in order, so in float64 its own error is the larger.
      const rtol =
        { float64: 1e-13, float32: 4 * EPSILON.float32 }[floatOf(x.dtype)] ?? EPSILON[x.dtype];
      assertClose(result, groupsAlong(x, axes).map(of), { rtol, atol: rtol });
    });
  });
}

test('variance is accurate far from zero, and takes ddof', () => {
  assertArray(nd.variance([1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16], { ddof: 1 }), 30);
  assertArray(nd.std(new Float32Array([1e6 - 1, 1e6 + 1])), 1, 'float32');
  assertArray(nd.variance([1, 2], { ddof: 3 }), Infinity);
  assertArray(nd.exec('var', { inputs: [[1, 3]] })[0], 1);
});

test('statistics of float16 do not overflow on the way', () => {
  const x = nd.array([60_000, 60_000, 20_000, 20_000], { dtype: 'float16' });
  assertArray(x.mean(), 40_000, 'float16');
  assertArray(x.std(), 20_000, 'float16');
});

test('logsumexp is right at the extremes', () => {
  const rows = [
    [1000, 1000],
    [-1000, -Infinity],
    [-Infinity, -Infinity],
    [Infinity, 1e300],
    [Infinity, NaN],
  ];
  assertClose(nd.logsumexp(rows, 1), [1000 + Math.LN2, -1000, -Infinity, Infinity, NaN], {
    rtol: 1e-15,
  });
  assertArray(nd.logsumexp([]), -Infinity);
  assertArray(gradientAt(nd.logsumexp, [1000, -Infinity, 1000]), [0.5, 0, 0.5]);
});

test('histograms and quantiles match recordings of NumPy', () => {
  const lines = readFileSync(new URL('../fixtures/statistics.jsonl', import.meta.url), 'utf8');
  for (const { op, x, options, results } of lines.trim().split('\n').map(JSON.parse)) {
    const input = nd.array(x.values, { dtype: x.dtype, shape: x.shape });
    const [first, edges] = [nd[op](input, options)].flat();
    assert.deepEqual(first.shape, results[0].shape);
    const rtol = EPSILON[floatOf(first.dtype)];
    assertClose(first, results[0].values, { rtol });
    if (edges) assertArray(edges, results[1].values, results[1].dtype);
  }
});

test('quantile puts q first, and agrees with min, median and max over any axes', () => {
  forSeeds(100, (chance) => {
    const input = chance.shape({ sizes: [1, 2, 3, 4] });
    const x = chance.view(
      withSpecialValues(chance, chance.array(input, chance.pick(['float32', 'int8']))),
    );
    const { options, shape } = chooseReduction(chance, input);
    const result = nd.quantile(x, [0, 0.5, 1], options);
    assertType(result, floatOf(x.dtype), [3, ...shape]);
    assertClose(
      result,
      [nd.min, nd.median, nd.max].map((f) => numbersOf(f(x, options))),
      {},
    );
    assertSameArray(nd.percentile(x, 50, options), result.slice(1));
  });
});

test('quantiles that pick an element keep int64 exact, and those between do not overflow', () => {
  const big = 2n ** 53n + 1n;
  assertArray(nd.quantile([big, 0n], 0.5, { method: 'higher' }), big, 'int64');
  assertArray(nd.quantile([-(2 ** 1023), 2 ** 1023], 0.75), 2 ** 1022);
  assertArray(nd.quantile([1, Infinity], [0, 0.5, 1]), [1, Infinity, Infinity]);
});

test('bad quantiles are refused', () => {
  assertFails(() => nd.quantile([1], 1.5), 'argument', /q from 0 to 1, got 1.5/);
  assertFails(() => nd.percentile([1], [5, NaN]), 'argument', /q from 0 to 100, got nan/i);
  assertFails(() => nd.quantile([1], [[0]]), 'shape', /scalar or vector/);
  assertFails(() => nd.quantile([], 0.5), 'shape', /at least one element/);
});

test('bincount matches a naive reference', () => {
  forSeeds(60, (chance) => {
    const dtype = chance.pick(['bool', 'uint8', 'uint32', 'uint64']);
    const x = chance.view(chance.array([chance.integer(0, 30)], dtype));
    const weights = chance.view(chance.array(x.shape, chance.pick(['float32', 'int8'])));
    const minlength = chance.integer(0, 12);
    const [bins, amounts] = [numbersOf(x), numbersOf(weights)];
    const members = Array.from({ length: Math.max(minlength, Math.max(...bins) + 1) }, (_, bin) =>
      amounts.filter((_, i) => bins[i] === bin),
    );
    assertArray(
      nd.bincount(x, { minlength }),
      members.map((list) => list.length),
      'int32',
    );
    assertArray(nd.bincount(x, weights, { minlength }), members.map(total), floatOf(weights.dtype));
  });
});

test('histogram weighs, skips what is outside its bins, and compares int64 exactly', () => {
  const x = [0, 1, 2, 3, NaN, -Infinity];
  assertArray(nd.histogram(x, 2, [0, 2], { weights: [1, 2, 4, 8, 16, NaN] })[0], [1, 6]);
  const big = 2n ** 53n;
  assertArray(nd.histogram([big, big + 1n], [big, big + 1n, big + 2n])[0], [1, 1], 'int32');
});

test('bad bins are refused', () => {
  assertFails(() => nd.bincount([1, -2]), 'argument', /no negative element, got -2/);
  assertFails(() => nd.bincount(nd.array([0.5])), 'dtype', /expected integers/);
  assertFails(() => nd.bincount([2n ** 62n]), 'limit', /elements below/);
  assertFails(() => nd.bincount([1], { minlength: -1 }), 'argument', /minlength/);
  assertFails(() => nd.bincount([1, 2], [1]), 'shape', /weights of shape \[2\], got \[1\]/);
  assertFails(() => nd.histogram([1], 0), 'argument', /bins, got 0/);
  assertFails(() => nd.histogram([1], 2.5), 'dtype', /number of bins, got 2.5/);
  assertFails(() => nd.histogram([1], [2, 1]), 'argument', /never decrease/);
  assertFails(() => nd.histogram([1, NaN]), 'argument', /finite, ascending range/);
  assertFails(() => nd.histogram([1], 2, [3, 1]), 'argument', /range, got 3 to 1/);
  assertFails(() => nd.histogram([1], 2, [3]), 'shape', /range \[low, high\]/);
  assertFails(() => nd.histogram([1, 1 + 2 ** -52]), 'argument', /cannot divide/);
});

test('inference gives what can be known', () => {
  const infer = (f, shape = [null, 3]) => inferred(f, 'int16', shape);
  for (const f of [nd.mean, nd.std, nd.median, nd.logsumexp]) {
    assert.deepEqual(
      infer((x) => f(x, 0)),
      ['float64', [3]],
    );
  }
  assert.deepEqual(
    infer((x) => nd.quantile(x, [0, 1], 1)),
    ['float64', [2, null]],
  );
  assert.equal(infer((x) => nd.quantile(x, 0, { method: 'lower' }), null)[0], 'int16');
  assert.deepEqual(infer(nd.bincount, [4]), ['int32', [null]]);
  assert.deepEqual(infer(nd.histogram), [
    ['int32', [10]],
    ['float64', [11]],
  ]);
  assert.deepEqual(infer((x) => nd.histogram(x, 2, { density: true }), null)[0], ['float64', [2]]);
});

test('gradients match finite differences', () => {
  const x = distinctValues(new Chance(4), [3, 4]);
  for (const name of Object.keys(REFERENCES)) {
    for (const axis of [undefined, 0]) checkGradients((a) => nd[name](a, { axis }), [x]);
  }
  checkGradients((a, q) => nd.quantile(a, q, 1), [x, [0.2, 0.6]]);
  checkGradients((w) => nd.bincount([2, 0, 2], w), [[1, 2, 3]]);
  checkGradients(
    (weights) => nd.histogram([1, 2, 9], 2, { weights, density: true })[0],
    [[1, 2, 3]],
  );
  assertArray(gradientAt(nd.nanmean, [1, NaN, 3]), [0.5, 0, 0.5]);
});
