import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertType, numbersOf } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';

describe('matmul', () => {
  it('is exact on small values, for any sizes and strides', () => {
    forSeeds(120, (chance) => {
      const [m, k, n] = chance.shape({ axes: [3, 3], sizes: [0, 1, 2, 3, 4, 5, 9, 17, 40, 130] });
      const dtype = chance.pick(['float32', 'float64']);
      const [a, b] = [chance.array([2, m, k], dtype), chance.array([k, n], dtype)];
      const [left, right] = [a.data(), b.data()];
      const expected = Array.from({ length: 2 * m * n }, (_, i) => {
        let sum = 0;
        for (let j = 0; j < k; j++) sum += left[Math.floor(i / n) * k + j] * right[j * n + (i % n)];
        return sum;
      });
      const product = chance.view(a).matmul(chance.view(b));
      assertType(product, dtype, [2, m, n]);
      assert.deepEqual(numbersOf(product.add(0)), expected);
    });
  });

  it('takes vectors on either side', () => {
    assertArray(nd.matmul([1, 2], [3, 4]), 11);
    assertArray(nd.matmul([[1, 2]], [3, 4]), [11]);
    assertFails(() => nd.matmul([1, 2], [[1, 2]]), 'shape', /\[2\] and \[1, 2\]/);
  });

  it('has gradients through broadcast batches', () => {
    const chance = new Chance(1);
    checkGradients(nd.matmul, [chance.array([2, 1, 2, 3]), chance.array([2, 3, 2])]);
  });
});
