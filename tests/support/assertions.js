import assert from 'node:assert/strict';
import * as nd from './nd.js';

export const FLOAT_DTYPES = ['float16', 'bfloat16', 'float32', 'float64'];
export const INTEGER_DTYPES = [8, 16, 32, 64].flatMap((bits) => [`int${bits}`, `uint${bits}`]);
export const ALL_DTYPES = ['bool', ...INTEGER_DTYPES, ...FLOAT_DTYPES];

/** The elements in C order as plain numbers, whatever the dtype. */
export const numbersOf = (array) => Array.from(array.data(), Number);

/** Compares nested values exactly, NaN and -0 included, and the dtype if one is given. */
export function assertArray(actual, values, dtype) {
  assert.ok(actual instanceof nd.NDArray, 'expected an NDArray');
  if (dtype) assert.equal(actual.dtype, dtype);
  assert.deepEqual(actual.toArray(), values);
}

export function assertType(actual, dtype, shape) {
  assert.deepEqual({ dtype: actual.dtype, shape: actual.shape }, { dtype, shape });
}

export function assertSameArray(actual, expected) {
  assertType(actual, expected.dtype, expected.shape);
  assert.deepEqual(actual.data(), expected.data());
}

/** |got - want| <= atol + rtol·|want|, NaN for NaN, and equal infinities. */
export function assertClose(actual, expected, { rtol = 0, atol = 0 }) {
  const flat = (x) => (x instanceof nd.NDArray ? numbersOf(x) : [x].flat(Infinity));
  const [got, want] = [flat(actual), flat(expected)];
  assert.equal(got.length, want.length, 'the number of elements');
  want.forEach((value, i) => {
    const near =
      Number.isFinite(value) && Math.abs(got[i] - value) <= atol + rtol * Math.abs(value);
    if (!near && !Object.is(got[i], value)) {
      assert.fail(`element ${i}: expected ${value}, got ${got[i]}`);
    }
  });
}

const isFailure = (code, message) => (error) => {
  assert.ok(error instanceof nd.NdError, `expected an NdError, got ${error?.stack}`);
  assert.equal(error.code, code, error.message);
  assert.match(error.message, message);
  return true;
};

/** Also checks that the failure left no memory behind, beyond the arrays that `body` made. */
export function assertFails(body, code, message) {
  const { arrays, bytes } = nd.memory();
  nd.scope(() => assert.throws(body, isFailure(code, message)));
  assert.ok(nd.memory().arrays <= arrays && nd.memory().bytes <= bytes, 'the failure leaked');
}

export const assertRejects = (promise, code, message) =>
  assert.rejects(promise, isFailure(code, message));
