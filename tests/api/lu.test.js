import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';

const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 };
const chance = new Chance(1);

const square = (...values) => nd.array(values, { shape: [Math.sqrt(values.length), -1] });

function randomMatrices(shape, dtype) {
  const values = Float64Array.from({ length: sizeOf(shape) }, () => chance.next() - 0.5);
  return nd.array(values, { shape, dtype });
}

/** max |P·A - L·U| / max |A|, in plain JavaScript. */
function backwardError(a, factors, permutation) {
  const n = permutation.length;
  let [error, largest] = [0, 0];
  for (let i = 0; i < n; i++) {
    const row = new Float64Array(n);
    for (let k = 0; k <= i; k++) {
      const lower = k === i ? 1 : factors[i * n + k];
      assert.ok(Math.abs(lower) <= 1, 'a pivot was not the largest of its column');
      for (let j = k; j < n; j++) row[j] += lower * factors[k * n + j];
    }
    row.forEach((value, j) => {
      error = Math.max(error, Math.abs(value - a[permutation[i] * n + j]));
      largest = Math.max(largest, Math.abs(a[i * n + j]));
    });
  }
  return error / largest;
}

function assertFactors(a) {
  const n = a.shape.at(-1);
  const [factors, p] = nd.linalg.lu(a);
  assertType(factors, a.dtype, a.shape);
  assertType(p, 'int32', a.shape.slice(0, -1));
  const [inputs, outputs, rows] = [a.data(), factors.data(), p.data()];
  for (let i = 0; i < rows.length; i += n) {
    const matrix = (values) => values.subarray(i * n, (i + n) * n);
    const permutation = rows.subarray(i, i + n);
    assert.deepEqual([...permutation.toSorted()], [...Array(n).keys()]);
    const error = backwardError(matrix(inputs), matrix(outputs), permutation);
    assert.ok(error <= 2 * n * EPSILON[a.dtype], `n = ${n}: the backward error is ${error}`);
  }
}

for (const dtype of ['float32', 'float64']) {
  describe(`lu in ${dtype}`, () => {
    it('has a backward error within 2·n·eps, up to n = 1024', () => {
      for (const n of [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 33, 64, 100, 129, 257, 515, 1024]) {
        nd.scope(() => assertFactors(randomMatrices([n, n], dtype)));
      }
    });

    it('gives the same bits for views and batches', () => {
      for (const shape of [
        [37, 2, 2],
        [3, 7, 3, 3],
        [41, 4, 4],
        [9, 8, 8],
        [3, 40, 40],
        [1024, 1024],
      ]) {
        nd.scope(() => {
          const a = randomMatrices(shape, dtype);
          const view = chance.view(a);
          assertFactors(view);
          nd.linalg.lu(view).forEach((x, i) => assertSameArray(x, nd.linalg.lu(a)[i]));
        });
      }
    });

    it('propagates NaN and infinity, with a valid permutation', () => {
      for (const n of [2, 4, 50]) {
        for (const special of [NaN, Infinity]) {
          const a = randomMatrices([n, n], dtype);
          a.slice(n - 1, 0).assign(special);
          const [factors, p] = nd.linalg.lu(a);
          assert.ok(!numbersOf(factors).every(Number.isFinite));
          assert.deepEqual([...p.data().sort()], [...Array(n).keys()]);
        }
      }
    });
  });
}

describe('lu', () => {
  it('pivots on the largest magnitude, and the first of equals', () => {
    const [factors, p] = nd.linalg.lu(square(1, 2, 4, 2), { indexDtype: 'int64' });
    assertSameArray(factors, square(4, 2, 0.25, 1.5));
    assertArray(p, [1n, 0n]);
    assertArray(nd.linalg.lu(square(1, 0, 0, -2, 1, 0, 2, 0, 1))[1], [1, 2, 0]);
  });

  it('refuses a zero pivot, the last too, unless allowSingular', () => {
    assertFails(() => nd.linalg.lu(square(1, 2, 3, 6)), 'singular', /^lu: .*pivot 1/);
    const batch = [square(1, 0, 0, 1).toArray(), square(0, 1, 0, 2).toArray()];
    assertFails(() => nd.linalg.lu(batch), 'singular', /matrix \[1\] of the batch.*pivot 0/);
    const [factors] = nd.linalg.lu(square(0, 1, 0, 2), { allowSingular: true });
    assertSameArray(factors, square(0, 1, 0, 2));
  });

  it('factors subnormals', () => {
    const a = nd.array([[1e-40]], { dtype: 'float32' });
    assertSameArray(nd.linalg.lu(a)[0], a);
  });

  it('gives empty outputs for an empty batch or matrix', () => {
    for (const shape of [
      [0, 0],
      [0, 3, 3],
      [2, 0, 0],
    ]) {
      const [factors, p] = nd.linalg.lu(nd.zeros(shape));
      assertType(factors, 'float64', shape);
      assertType(p, 'int32', shape.slice(0, -1));
    }
  });

  it('can factor in place, and leaves out alone if it fails', () => {
    const out = [square(1, 2, 4, 2), nd.zeros([2], 'int32')];
    assertFails(() => nd.linalg.lu(square(0, 0, 0, 0), { out }), 'singular', /pivot 0/);
    assert.equal(nd.linalg.lu(out[0], { out })[0], out[0]);
    assert.deepEqual(out.flatMap(numbersOf), [4, 2, 0.25, 1.5, 1, 0]);
  });

  it('names what is wrong with its arguments', () => {
    const message = /^lu: expected square matrices \[\.\.\., n, n\], got \[3, 4\]$/;
    assertFails(() => nd.linalg.lu(nd.zeros([3, 4])), 'shape', message);
    assertFails(() => nd.linalg.lu([1]), 'shape', /square/);
    assertFails(() => nd.linalg.lu(nd.ones([1, 1], 'int32')), 'dtype', /got int32/);
    assertFails(() => nd.linalg.lu([[1]], { indexDtype: 'int8' }), 'dtype', /int32 or int64/);
  });
});
