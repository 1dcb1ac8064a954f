import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  INTEGER_DTYPES,
} from '../support/assertions.js';
import { broadcastOperands, checkExactly, naiveMap, valuesOf } from '../support/elementwise.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const of = (dtype, ...values) => nd.array(values, { dtype });
const isNaN = Number.isNaN;
const larger = (a, b) => (typeof a === 'number' ? Math.max(a, b) : a > b ? a : b);
const smaller = (a, b) => (typeof a === 'number' ? Math.min(a, b) : a < b ? a : b);
const BITS = ['bool', ...INTEGER_DTYPES];

const COMPARISONS = {
  equal: (a, b) => a === b,
  notEqual: (a, b) => a !== b,
  less: (a, b) => a < b,
  lessEqual: (a, b) => a <= b,
  greater: (a, b) => a > b,
  greaterEqual: (a, b) => a >= b,
};

const isTrue = (x) => Number(x) !== 0;
const PREDICATES = {
  ...COMPARISONS,
  isnan: (x) => isNaN(x),
  isinf: (x) => Math.abs(Number(x)) === Infinity,
  isfinite: (x) => Number.isFinite(Number(x)),
  signbit: (x) => x < 0 || Object.is(x, -0),
  logicalAnd: (a, b) => isTrue(a) && isTrue(b),
  logicalOr: (a, b) => isTrue(a) || isTrue(b),
  logicalXor: (a, b) => isTrue(a) !== isTrue(b),
  logicalNot: (x) => !isTrue(x),
};

const shiftCount = (count) => (count < 0n || count > 64n ? 64n : count);
const OTHERS = {
  maximum: [2, ALL_DTYPES, larger],
  minimum: [2, ALL_DTYPES, smaller],
  fmax: [2, ALL_DTYPES, (a, b) => (isNaN(a) || a < b ? b : a)],
  fmin: [2, ALL_DTYPES, (a, b) => (isNaN(a) || a > b ? b : a)],
  clip: [3, ALL_DTYPES, (x, min, max) => smaller(larger(x, min), max)],
  where: [3, ALL_DTYPES, (condition, a, b) => (isTrue(condition) ? a : b)],
  bitwiseAnd: [2, BITS, (a, b) => a & b],
  bitwiseOr: [2, BITS, (a, b) => a | b],
  bitwiseXor: [2, BITS, (a, b) => a ^ b],
  bitwiseNot: [1, BITS, (x, dtype) => (dtype === 'bool' ? !x : ~x)],
  leftShift: [2, INTEGER_DTYPES, (x, count) => x << shiftCount(count)],
  rightShift: [2, INTEGER_DTYPES, (x, count) => x >> shiftCount(count)],
};

describe('agrees with a naive reference', () => {
  for (const [name, reference] of Object.entries(PREDICATES)) {
    const arity = reference.length;
    test(name, () =>
      checkExactly(name, { arity, dtypes: ALL_DTYPES, reference, gives: () => 'bool' }),
    );
  }
  for (const [name, [arity, dtypes, reference]] of Object.entries(OTHERS)) {
    test(name, () => checkExactly(name, { arity, dtypes, reference }));
  }
});

test('integers of any two dtypes compare exactly', () => {
  forSeeds(200, (chance) => {
    const dtypes = [chance.pick(BITS), chance.pick(['uint64', 'int64', 'uint32'])];
    const operands = broadcastOperands(chance, chance.next() < 0.5 ? dtypes : dtypes.toReversed());
    const [name, reference] = chance.pick(Object.entries(COMPARISONS));
    assert.deepEqual(valuesOf(nd[name](...operands)), naiveMap(reference, operands).map(BigInt));
  });
  assertArray(of('int64', 2n ** 63n - 1n).less(of('uint64', 2n ** 63n)), [true]);
});

test('integers compare exactly with plain numbers beyond their range', () => {
  const numbers = [-1, 256, 2 ** 63, 2 ** 64, -1e300, 2n ** 63n, 2n ** 64n - 1n, -(2n ** 63n)];
  const arrays = [of('uint8', 0, 255), of('int64', 2n ** 63n - 1n), of('uint64', 2n ** 64n - 1n)];
  for (const [name, reference] of Object.entries(COMPARISONS)) {
    for (const [x, n] of arrays.flatMap((x) => numbers.map((n) => [x, n]))) {
      assertArray(
        nd[name](x, n),
        valuesOf(x).map((value) => reference(value, BigInt(n))),
      );
      assertArray(
        nd[name](n, x),
        valuesOf(x).map((value) => reference(BigInt(n), value)),
      );
    }
  }
  assertArray(nd.less(2n ** 63n - 1n, 2n ** 63n), true);
});

test('a plain number is rounded to the float dtype beside it', () => {
  assertArray(of('float32', 0.1).equal(0.1), [true]);
  assertArray(of('float16', 0.1).equal(0.1), [true]);
});

test('where promotes its choices, but not with its condition', () => {
  assertArray(nd.where([0.5, 0], of('int8', 1), of('uint8', 200)), [1, 200], 'int16');
  assertArray(nd.where([true, false], of('float32', 1), 0), [1, 0], 'float32');
  assertFails(() => nd.where(true, of('uint8', 1), -1), 'dtype', /uint8 can hold, got -1/);
});

test('clip takes one bound, or bounds beyond the dtype', () => {
  const x = of('uint8', 0, 100, 255);
  assertArray(x.clip(50), [50, 100, 255], 'uint8');
  assertArray(x.clip({ max: 50 }), [0, 50, 50], 'uint8');
  assertArray(x.clip(null, 50), [0, 50, 50], 'uint8');
  assertArray(x.clip(-1, 300), [0, 100, 255], 'uint8');
  assertArray(x.clip(0.5), [0.5, 100, 255], 'float64');
  assertArray(nd.clip([true, false]), [true, false]);
  assertArray(of('int64', 2n ** 63n - 1n).clip(0), [2n ** 63n - 1n]);
  assertFails(() => x.clip(300), 'dtype', /uint8 can hold, got 300/);
});

test('bitwise ops refuse floats', () => {
  assertFails(() => nd.bitwiseAnd([1], 1), 'dtype', /expected integers or bool, .* float64/);
  assertFails(() => nd.leftShift(of('int64', 1), of('uint64', 1)), 'dtype', /promote to float64/);
  assertArray(nd.invert(of('uint8', 1)), [254]);
});

test('isclose scales its tolerance by b', () => {
  assertArray(nd.isclose([1, 1, 1e-9, 1e-7], [1 + 1e-6, 1.001, 0, 0]), [true, false, true, false]);
  assertArray(nd.isclose([1, 2], [2, 1], 0.5, 0), [true, false]);
  const [a, b] = [
    [Infinity, -Infinity, 1, NaN],
    [Infinity, Infinity, Infinity, NaN],
  ];
  assertArray(nd.isclose(a, b), [true, false, false, false]);
  assertArray(nd.isclose(a, b, { equalNan: true }), [true, false, false, true]);
  assertArray(nd.isclose(of('uint8', 0, 2), -1, { atol: 1 }), [true, false]);
  const big = of('int64', 2n ** 53n, 2n ** 53n + 1n, -(2n ** 63n));
  assertArray(nd.isclose(big, 2n ** 53n, { rtol: 0 }), [true, false, false]);
});

test('nanToNum replaces what is not finite', () => {
  const x = of('float16', NaN, Infinity, -Infinity, -0, 2);
  assertArray(nd.nanToNum(x), [0, 65504, -65504, -0, 2], 'float16');
  assertArray(nd.nanToNum(x, { nan: Infinity, posinf: 7, neginf: 8 }), [Infinity, 7, 8, -0, 2]);
  assertSameArray(nd.nanToNum(of('int64', 2n ** 53n + 1n)), of('int64', 2n ** 53n + 1n));
});
