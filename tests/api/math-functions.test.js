import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { broadcastOperands } from '../support/elementwise.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

// Recorded by scripts/accuracy. A point is its arguments, the exact result rounded to the dtype,
// the size of an ulp there as a power of 2, and what the rounding took away in ulps.
const RECORDED = readFileSync(new URL('../fixtures/accuracy.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

describe("against mpmath's values", () => {
  for (const { name, dtype, bound, points } of RECORDED) {
    test(`${name} of ${dtype} is within ${bound} ulps`, () => {
      const rows = points.map((point) => point.split(' ').map(Number));
      const column = (i) =>
        nd.array(
          rows.map((row) => row[i]),
          { dtype },
        );
      const arity = rows[0].length - 3;
      const results = nd[name](...Array.from({ length: arity }, (_, i) => column(i))).data();
      column(arity)
        .data()
        .forEach((rounded, i) => {
          const [exponent, rest] = rows[i].slice(-2);
          const error = Math.abs((results[i] - rounded) / 2 ** exponent - rest);
          assert.ok(
            Object.is(results[i], rounded) || error <= bound,
            `${points[i]}: ${results[i]}`,
          );
        });
    });
  }
});

describe("has C's special values", () => {
  const VALUES = [0, -0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, Infinity, -Infinity, NaN];
  const names =
    'exp expm1 log log1p log2 log10 sqrt cbrt sin cos tan asin acos atan sinh cosh tanh';
  const unary = `${names} asinh acosh atanh`.split(' ').map((name) => [name, Math[name]]);
  const references = {
    ...Object.fromEntries(unary),
    atan2: Math.atan2,
    hypot: Math.hypot,
    // Here alone JavaScript differs from C.
    pow: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
    exp2: (x) => 2 ** x,
    rsqrt: (x) => 1 / Math.sqrt(x),
    sigmoid: (x) => 1 / (1 + Math.exp(-x)),
    softplus: (x) => Math.log1p(Math.exp(x)),
    logaddexp: (x, y) => Math.log(Math.exp(x) + Math.exp(y)),
  };
  const pairs = VALUES.flatMap((x) => VALUES.map((y) => [x, y]));
  for (const [name, reference] of Object.entries(references)) {
    test(name, () => {
      const expected = pairs.map((pair) => reference(...pair));
      for (const dtype of ['float32', 'float64']) {
        const [x, y] = [0, 1].map((i) =>
          nd.array(
            pairs.map((pair) => pair[i]),
            { dtype },
          ),
        );
        const results = numbersOf(reference.length === 1 ? nd[name](x) : nd[name](x, y));
        assertClose(results, expected, { rtol: 1e-6 });
        const zerosOf = (values) => values.filter((value) => value === 0);
        assert.deepEqual(zerosOf(results), zerosOf(expected));
      }
    });
  }
});

test('exp is finite up to the overflow edge, and reaches the subnormals', () => {
  assertClose(nd.exp([100, 709.7, -745]), [100, 709.7, -745].map(Math.exp), { rtol: 1e-15 });
  assertClose(nd.exp(new Float32Array([88.7, 88.8])), [3.325977e38, Infinity], { rtol: 1e-6 });
});

test('special functions at their poles and limits', () => {
  const edges = [0, -1, Infinity, NaN];
  assertArray(nd.erf([-0, Infinity, -Infinity, NaN]), [-0, 1, -1, NaN]);
  assertArray(nd.erfc([0, Infinity, -Infinity, NaN]), [1, 0, 2, NaN]);
  assertArray(nd.erfinv(edges), [0, -Infinity, NaN, NaN]);
  assertArray(nd.lgamma(edges), [Infinity, Infinity, Infinity, NaN]);
  assertArray(nd.digamma(edges), [-Infinity, NaN, Infinity, NaN]);
  assertArray(nd.polygamma([1.5, -1], 1), [NaN, NaN]);
  assertArray(nd.zeta([1, 0.5], 1), [Infinity, NaN]);
  assertArray(nd.gammainc(2, edges), [0, NaN, 1, NaN]);
  assertArray(nd.gammaincc(2, edges), [1, NaN, 0, NaN]);
  assertArray(nd.betainc(2, 3, [0, 1, 2, NaN]), [0, 1, NaN, NaN]);
});

test('views and other dtypes give what contiguous floats give', () => {
  const arities = new Map(
    RECORDED.map(({ name, points }) => [name, points[0].split(' ').length - 3]),
  );
  forSeeds(300, (chance) => {
    const [name, arity] = chance.pick([...arities].filter(([name]) => name !== 'pow'));
    const operands = broadcastOperands(chance, Array(arity).fill(chance.pick(ALL_DTYPES)));
    const y = nd[name](...operands);
    const computed = y.dtype === 'float64' ? 'float64' : 'float32';
    const packed = operands.map((x) => nd.broadcastTo(x, y.shape).astype(computed).copy());
    assert.deepEqual(numbersOf(y), numbersOf(nd[name](...packed).astype(y.dtype)));
  });
});

test("integers give NumPy's float dtypes, and float64 in special functions", () => {
  const floats = { bool: 'float16', uint8: 'float16', int16: 'float32', int32: 'float64' };
  for (const [dtype, float] of Object.entries(floats)) {
    assertType(nd.sin(nd.zeros([2], dtype)), float, [2]);
    assertType(nd.erf(nd.zeros([2], dtype)), 'float64', [2]);
  }
});

test('angles convert both ways', () => {
  assertArray(nd.deg2rad([180, -90]), [Math.PI, -Math.PI / 2]);
  assertArray(nd.rad2deg(Math.PI), 180);
  assertArray(nd.radians(nd.array([180], { dtype: 'uint8' })), [3.140625], 'float16');
});

test('second spellings give the same values', () => {
  const x = nd.array([0.25, 1.5]);
  for (const name of ['sin', 'cos', 'tan', 'sinh', 'cosh', 'tanh']) {
    assertSameArray(nd[`a${name}`](x), nd[`arc${name}`](x));
  }
  assertSameArray(nd.atan2(x, 2), nd.arctan2(x, 2));
  assertSameArray(nd.igamma(x, 2), nd.gammainc(x, 2));
  assertSameArray(nd.igammac(x, 2), nd.gammaincc(x, 2));
  assertSameArray(nd.gammaln(x), nd.lgamma(x));
});
