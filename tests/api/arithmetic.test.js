import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  FLOAT_DTYPES,
  INTEGER_DTYPES,
} from '../support/assertions.js';
import {
  broadcastOperands,
  checkExactly,
  isFloat,
  valuesOf,
  WRAP,
  wrapped,
} from '../support/elementwise.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';

const NUMBERS = [...INTEGER_DTYPES, ...FLOAT_DTYPES];
const of = (dtype, ...values) => nd.array(values, { dtype });
const isBig = (x) => typeof x === 'bigint';
const isNegative = (x) => x < 0 || Object.is(x, -0);
const copysign = (a, b) => (isNegative(b) ? -Math.abs(a) : Math.abs(a));
const whole = (round) => (x) => (isBig(x) ? x : round(x));

const fmod = (a, b) => (b === 0n ? 0n : a % b);
function remainder(a, b) {
  const rest = fmod(a, b);
  if (rest === 0) return copysign(0, b);
  return rest !== 0n && rest < 0 !== b < 0 ? rest + b : rest;
}

function rint(x) {
  const isTie = Math.abs(x % 1) === 0.5;
  return copysign(isTie ? 2 * Math.round(x / 2) : Math.round(x), x);
}

const REFERENCES = {
  add: [2, ALL_DTYPES, (a, b) => a + b],
  subtract: [2, NUMBERS, (a, b) => a - b],
  multiply: [2, ALL_DTYPES, (a, b) => a * b],
  divide: [2, ALL_DTYPES, (a, b) => Number(a) / Number(b), (d) => (isFloat(d) ? d : 'float64')],
  floorDivide: [2, INTEGER_DTYPES, (a, b) => (b === 0n ? 0n : (a - remainder(a, b)) / b)],
  truncateDivide: [2, INTEGER_DTYPES, (a, b) => (b === 0n ? 0n : a / b)],
  remainder: [2, NUMBERS, remainder],
  fmod: [2, NUMBERS, fmod],
  negative: [1, NUMBERS, (x) => -x],
  abs: [1, ALL_DTYPES, (x) => (isNegative(x) ? -x : x)],
  sign: [1, NUMBERS, (x) => Math.sign(Number(x)) + 0],
  copysign: [2, FLOAT_DTYPES, copysign],
  square: [1, NUMBERS, (x) => x * x],
  reciprocal: [1, NUMBERS, (x) => (isBig(x) ? x && 1n / x : 1 / x)],
  floor: [1, ALL_DTYPES, whole(Math.floor)],
  ceil: [1, ALL_DTYPES, whole(Math.ceil)],
  trunc: [1, ALL_DTYPES, whole(Math.trunc)],
  rint: [1, FLOAT_DTYPES, rint],
  round: [1, ALL_DTYPES, whole(rint)],
};

describe('agrees with a naive reference', () => {
  for (const [name, [arity, dtypes, reference, gives]] of Object.entries(REFERENCES)) {
    test(name, () => checkExactly(name, { arity, dtypes, reference, gives }));
  }
});

test('mixed dtypes compute as their promoted dtype does', () => {
  forSeeds(200, (chance) => {
    const [a, b] = broadcastOperands(chance, [chance.pick(NUMBERS), chance.pick(ALL_DTYPES)]);
    const op = chance.pick([nd.add, nd.subtract, nd.multiply, nd.floorDivide, nd.maximum]);
    const options = op === nd.maximum ? {} : WRAP;
    const y = op(a, b, options);
    assert.deepEqual(valuesOf(y), valuesOf(op(a.astype(y.dtype), b.astype(y.dtype), options)));
  });
});

test('plain numbers adapt to the array beside them', () => {
  assertArray(nd.subtract(1, of('uint8', 2), WRAP), [255], 'uint8');
  assertArray(of('int8', 1).add(0.5), [1.5], 'float64');
  assertArray(of('int8', 100).divide(1000), [0.1], 'float64');
  assertArray(of('float32', 1).divide(4), [0.25], 'float32');
  assertArray(of('int64', 2n ** 53n).add(1), [2n ** 53n + 1n]);
  assertFails(() => of('uint8', 1).subtract(-1), 'dtype', /^subtract: .*uint8 can hold, got -1/);
});

test('bool has no subtraction, and divides as int8', () => {
  const flags = nd.array([true, false]);
  assertFails(() => flags.subtract(flags), 'dtype', /expected numbers, got bool/);
  assertFails(() => flags.negative(), 'dtype', /expected numbers, got bool/);
  for (const y of [
    flags.floorDivide(true),
    flags.square(),
    nd.reciprocal(flags, WRAP),
    flags.pow(true),
  ]) {
    assertArray(y, [1, 0], 'int8');
  }
});

test('shapes that do not broadcast are refused', () => {
  assertFails(() => nd.divide([1, 2], [1, 2, 3]), 'shape', /^divide: .*\[2\].*\[3\]/);
});

test('integer division never traps', () => {
  for (const [dtype, lowest] of [
    ['int32', -(2 ** 31)],
    ['int64', -(2n ** 63n)],
  ]) {
    const [a, b] = [of(dtype, lowest, lowest, 7), of(dtype, -1, 0, 0)];
    for (const op of [nd.floorDivide, nd.truncateDivide]) {
      assertSameArray(op(a, b, WRAP), of(dtype, lowest, 0, 0));
    }
    for (const op of [nd.remainder, nd.fmod]) assertSameArray(op(a, b, WRAP), of(dtype, 0, 0, 0));
  }
});

test("float division rounds as NumPy's does", () => {
  const [a, b] = [
    [1, -7, 7, 1, -1, 0, Infinity, -0, 1, 0],
    [0.1, 2, -2, 0, Infinity, 0, 2, 3, Infinity, -3],
  ];
  assertArray(nd.floorDivide(a, b), [9, -4, -4, Infinity, -1, NaN, NaN, -0, 0, -0]);
  assertArray(nd.truncateDivide(a, b), [10, -3, -3, Infinity, -0, NaN, Infinity, -0, 0, -0]);
});

test('fmod is exact beside multiples of the divisor, at every scale', () => {
  const chance = new Chance(3);
  const b = Array.from(
    { length: 2e4 },
    () => (1 + chance.next()) * 2 ** chance.integer(-1074, 999),
  );
  const nudge = () => 1 + chance.integer(-2, 2) * Number.EPSILON;
  const a = b.map((divisor) => divisor * Math.floor(2 ** (chance.next() * 27)) * nudge());
  assertArray(
    nd.fmod(a, b),
    a.map((dividend, i) => dividend % b[i]),
  );
});

test('integer powers can wrap, and refuse negative exponents', () => {
  for (const dtype of INTEGER_DTYPES) {
    const bases = [0n, 1n, 3n, 7n, -1n, -5n].map((base) => wrapped(base, dtype));
    for (const exponent of [0n, 1n, 2n, 39n, 127n]) {
      const powers = bases.map((base) => wrapped(base ** exponent, dtype));
      assertSameArray(of(dtype, ...bases).pow(exponent, WRAP), of(dtype, ...powers));
    }
  }
  assertFails(() => of('int32', 2).pow(-1), 'argument', /no negative exponent .* got -1/);
  assertArray(of('int32', 4).pow(-0.5), [0.5], 'float64');
});

test('common powers of floats keep special values and broadcast', () => {
  const bases = [-0, 0, -3, 1.5, NaN, -Infinity];
  for (const n of [0, 0.5, 1, 2, 3, 4, -1]) {
    assertArray(nd.pow(bases, [[n]]), [bases.map((base) => base ** n)]);
  }
  const edges = [...bases, Infinity, 4, 7e-206, 3e205, 1e210, 1e-300];
  for (const n of [1.5, -1.5]) {
    assertClose(
      nd.pow(edges, n),
      edges.map((base) => base ** n),
      { rtol: 3 * 2 ** -52, atol: 1e-323 },
    );
    assertArray(nd.pow([-0, -Infinity], n), n > 0 ? [0, Infinity] : [Infinity, 0]);
  }
});

test('round takes decimals', () => {
  assertArray(nd.round([0.125, 0.375, -2.567, 1e308, NaN], 2), [0.12, 0.38, -2.57, 1e308, NaN]);
  assertArray(nd.round([150, 250, -49, Infinity], { decimals: -2 }), [200, 200, -0, Infinity]);
  assertArray(nd.round([0, 1.5], 400), [0, 1.5]);
  assertArray(nd.round([-1.5, Infinity], -400), [-0, Infinity]);
  assertSameArray(of('float16', 1000.5, 0.123).round(2), of('float16', 1000.5, 0.12));
  assertArray(of('int8', 15, 25, -15, -26).round(-1), [20, 20, -20, -30], 'int8');
  assertArray(of('int64', 2n ** 62n + 1n).round(-1), [4611686018427387900n]);
  assertArray(of('uint64', 2n ** 63n).round(-19), [10n ** 19n]);
  assertArray(of('int32', 77).round(-20), [0]);
});

test("other spellings and ND4J's names reach the same ops", () => {
  const inputs = [nd.array([-7, 7]), nd.array([2, 3])];
  assertArray(nd.mod(...inputs), [1, 1]);
  assertArray(nd.power(...inputs), [49, 343]);
  const first = (name) => nd.exec(name, { inputs })[0].toArray()[0];
  assert.deepEqual(['sub', 'mul', 'floormod'].map(first), [-9, -14, 1]);
});
