import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import { assertMoved, inferredShape, randomBits } from '../support/moved-elements.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const ODD = 2n ** 53n + 1n;
const countTo = (length) => Array.from({ length }, (_, i) => i);

test('constant arrays have every dtype and any shape', () => {
  for (const dtype of ALL_DTYPES) {
    for (const shape of [[], [0, 3], [2, 150]]) {
      const like = nd.zeros(shape, dtype);
      const zeros = [like, nd.zerosLike(like), nd.full(shape, 0, dtype)];
      const ones = [nd.ones(shape, dtype), nd.onesLike(like), nd.fullLike(like, 1)];
      [zeros, ones].forEach((arrays, value) => {
        for (const x of arrays) {
          assertType(x, dtype, shape);
          assert.deepEqual(numbersOf(x), Array(like.size).fill(value));
        }
      });
    }
  }
});

test('full takes its dtype from the value, and refuses to lose any of it', () => {
  assertArray(nd.full(2, 7), [7, 7], 'float64');
  assertArray(nd.full([1], true), [true], 'bool');
  assertArray(nd.full([2], ODD), [ODD, ODD], 'int64');
  assertArray(nd.full([40], -0, 'float32'), Array(40).fill(-0), 'float32');
  assertArray(nd.full([1, 2], [1, 2], 'int8'), [[1, 2]], 'int8');
  assertArray(nd.onesLike([5], { dtype: 'uint8' }), [1], 'uint8');
  assertFails(() => nd.full([2], 1.5, 'int32'), 'dtype', /int32 can hold, got 1.5/);
  assertFails(() => nd.full([2], [1, 300], 'uint8'), 'dtype', /uint8 can hold, got 300/);
  assertFails(() => nd.full([2], [1, 2, 3]), 'shape', /broadcast/);
  assertFails(() => nd.full([-1], 0), 'shape', /not negative/);
});

test('arange follows NumPy', () => {
  assertArray(nd.arange(3), [0, 1, 2], 'float64');
  assertArray(nd.arange({ stop: 2 }), [0, 1]);
  assertArray(nd.arange(2, 5), [2, 3, 4]);
  assertArray(nd.arange(5, 0, -2), [5, 3, 1]);
  assertArray(nd.arange(-3), []);
  assertArray(nd.arange(1, 1.25, 0.1), [1, 1.1, 1.2000000000000002]);
  assertArray(nd.arange(0, 1e-300, 1e300), [0]);
  assertArray(nd.arange(0, 2.5, { dtype: 'int8' }), [0, 1, 2], 'int8');
  assertArray(nd.arange(0, -2.5, -1, 'int8'), [0, -1, -2], 'int8');
  for (const dtype of ALL_DTYPES.filter((name) => !/bool|8|bfloat/.test(name))) {
    assert.deepEqual(numbersOf(nd.arange(1301, { dtype })), countTo(1301));
  }
});

test('arange is exact for 64-bit integers, up to their ends', () => {
  assertArray(nd.arange(ODD, ODD + 5n, 2n, 'int64'), [ODD, ODD + 2n, ODD + 4n]);
  const [lowest, top] = [-(2n ** 63n), 2n ** 64n - 1n];
  assertArray(nd.arange(lowest, 2n ** 63n, 2n ** 63n, 'int64'), [lowest, 0n]);
  assertArray(nd.arange(top, top - 2n, -1, 'uint64'), [top, top - 1n]);
  assertArray(nd.arange(255, -1, -255, 'uint8'), [255, 0]);
});

test('arange refuses what it cannot count or hold', () => {
  assertFails(() => nd.arange(), 'argument', /stop is missing/);
  assertFails(() => nd.arange(0, 5, 0), 'argument', /step cannot be 0/);
  assertFails(() => nd.arange(NaN), 'argument', /finite/);
  assertFails(() => nd.arange([1, 2]), 'shape', /scalars/);
  assertFails(() => nd.arange(1e300), 'limit', /too long/);
  assertFails(() => nd.arange(1e300, { dtype: 'int64' }), 'limit', /too long/);
  assertFails(() => nd.arange(300, { dtype: 'uint8' }), 'dtype', /uint8 can hold, got 299/);
  assertFails(() => nd.arange(0, 2, 0.5, 'int32'), 'dtype', /whole/);
  assertFails(() => nd.arange(2, { dtype: 'bool' }), 'dtype', /got bool/);
});

test('linspace ends exactly at stop', () => {
  assertArray(nd.linspace(0, 1, 5), [0, 0.25, 0.5, 0.75, 1], 'float64');
  assertArray(nd.linspace(0, 1, 4, { endpoint: false }), [0, 0.25, 0.5, 0.75]);
  assert.equal(nd.linspace(0, 1).toArray()[49], 1);
  assertArray(nd.linspace(3, 9, 1), [3]);
  assertArray(nd.linspace(3, 9, 0), []);
  assertArray(nd.linspace(-1, 1, 5, { dtype: 'int32' }), [-1, -1, 0, 0, 1], 'int32');
  assertArray(nd.linspace([0, 2], 4, 3).T.ravel(), [0, 2, 4, 2, 3, 4]);
  assertFails(() => nd.linspace(0, 300, 3, { dtype: 'uint8' }), 'dtype', /can hold, got 300/);
  assertFails(() => nd.linspace(0, 1, -1), 'argument', /0 or more for num, got -1/);
});

test('eye, diag, diagonal, tril and triu match a naive reference', () => {
  forSeeds(150, (chance) => {
    const x = randomBits(chance, chance.shape({ axes: [2, 3] }));
    const k = chance.integer(-6, 6);
    const above = (index) => index.at(-1) - index.at(-2);
    assertMoved(nd.tril(x, k), x, x.shape, (index) => (above(index) <= k ? index : null));
    assertMoved(nd.triu(x, k), x, x.shape, (index) => (above(index) >= k ? index : null));

    const [first, second, ...others] = chance.permutation(x.ndim);
    const [row, column] = [Math.max(-k, 0), Math.max(k, 0)];
    const length = Math.max(Math.min(x.shape[first] - row, x.shape[second] - column), 0);
    const shape = [...others.map((axis) => x.shape[axis]), length];
    assertMoved(x.diagonal(k, first, second), x, shape, (index) =>
      x.shape.map((_, axis) => {
        if (axis === first) return index.at(-1) + row;
        return axis === second ? index.at(-1) + column : index[0];
      }),
    );

    const vector = randomBits(chance, [length]);
    const side = length + Math.abs(k);
    const matrix = nd.diag(vector, k);
    assertMoved(matrix, vector, [side, side], ([i, j]) => (j - i === k ? [i - row] : null));
    assertMoved(nd.diag(matrix, k), vector, [length], (index) => index);

    const eye = nd.eye(length, 4, k, x.dtype);
    assertMoved(eye, nd.ones([], x.dtype), [length, 4], ([i, j]) => (j - i === k ? [] : null));
  });
});

test('diagonals take any offset, and refuse other ranks', () => {
  assertArray(nd.eye(2).ravel(), [1, 0, 0, 1], 'float64');
  assertArray(nd.tril([1, 2]).ravel(), [1, 0, 1, 2]);
  assertArray(nd.tril([[1, 2]], 2n ** 63n - 1n), [[1, 2]]);
  assertArray(nd.diagonal([[1, 2]], -(2n ** 63n)), []);
  assertFails(() => nd.diag([1], 2 ** 40), 'limit', /too large/);
  assertFails(() => nd.diag(1), 'shape', /a vector or a matrix/);
  assertFails(() => nd.triu(1), 'shape', /matrices/);
  assertFails(() => nd.diagonal([1]), 'shape', /matrices/);
  assertFails(() => nd.diagonal([[1]], 0, 1, 1), 'argument', /at most once/);
  assertFails(() => nd.eye(-1), 'shape', /not negative/);
});

test('meshgrid repeats each vector, in its own dtype', () => {
  forSeeds(40, (chance) => {
    const sizes = chance.shape({ axes: [1, 3] });
    const vectors = sizes.map((size) => randomBits(chance, [size]));
    const indexing = chance.pick(['xy', 'ij']);
    const axisOf = (i) => (indexing === 'xy' && sizes.length > 1 && i < 2 ? 1 - i : i);
    const shape = sizes.map((_, axis) => sizes[axisOf(axis)]);
    const grids = nd.meshgrid(vectors, { indexing });
    vectors.forEach((x, i) => assertMoved(grids[i], x, shape, (index) => [index[axisOf(i)]]));
  });
  const [across, down] = nd.meshgrid([[1, 2], [3]], { sparse: true });
  assertArray(across, [[1, 2]]);
  assertArray(down, [[3]]);
  assert.deepEqual(nd.meshgrid([]), []);
});

test('creation has gradients', () => {
  const matrix = nd.arange(6).reshape([2, 3]);
  checkGradients((value) => nd.full([2, 2], value), [[1, 2]]);
  checkGradients((start, step) => nd.arange(start, 3, step), [0.1, 0.7]);
  checkGradients((start, stop) => nd.linspace(start, stop, 4), [[0, 1], 5]);
  checkGradients((x) => nd.diag(x, -1), [[1, 2]]);
  checkGradients((x) => nd.diagonal(x, 1), [matrix]);
  checkGradients((x) => nd.tril(x).add(nd.triu(x, 2)), [matrix]);
  checkGradients(
    (x, y) => nd.multiply(...nd.meshgrid([x, y])),
    [
      [1, 2, 3],
      [4, 5],
    ],
  );
});

test('creation infers what it can', () => {
  const count = { dtype: 'int32', shape: [] };
  assert.deepEqual(inferredShape(nd.arange, count), [null]);
  assert.deepEqual(
    inferredShape((n) => nd.linspace(0, [1, 2], n), count),
    [null, 2],
  );
  assert.deepEqual(
    inferredShape((n) => nd.eye(n, 3), count),
    [null, 3],
  );
  assert.deepEqual(inferredShape(nd.zerosLike, [null, 2]), [null, 2]);
  assert.deepEqual(inferredShape(nd.diag, [null]), [null, null]);
  assert.deepEqual(inferredShape(nd.diagonal, [null, 3, 4]), [4, null]);
  assert.deepEqual(
    inferredShape((x, y) => nd.meshgrid([x, y])[0], [null], [2]),
    [2, null],
  );
});
