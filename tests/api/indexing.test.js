import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  INTEGER_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { WRAP } from '../support/elementwise.js';
import { checkGradients } from '../support/gradient-check.js';
import {
  arrayAndAxis,
  assertElements,
  assertMoved,
  indicesOf,
  inferredShape,
  modulo,
  offsetOf,
  randomBits,
  readerOf,
} from '../support/moved-elements.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const SIZES = [1, 2, 3, 4, 5, 9];
const matrix = nd.arange(6).reshape([2, 3]);

/** Indices of any integer dtype and layout, each within `sizeAt(its own index)`. */
function randomIndices(chance, shape, sizeAt) {
  const dtype = chance.pick(INTEGER_DTYPES);
  const sizes = indicesOf(shape).map(sizeAt);
  const values = sizes.map((size) => chance.integer(dtype.startsWith('u') ? 0 : -size, size - 1));
  const at = (index) => modulo(values[offsetOf(index, shape)], sizeAt(index));
  return { indices: chance.view(nd.array(values, { dtype, shape })), at };
}

/** Each way of indexing x: how to read and write, the shape read, and where each element lies. */
const SELECTIONS = {
  'take and scatter'(chance, x, axis) {
    const own = chance.shape({ axes: [0, 2], sizes: [0, ...SIZES] });
    const { indices, at } = randomIndices(chance, own, () => x.shape[axis]);
    return {
      read: () => x.take(indices, axis - x.ndim),
      write: (updates, reduce) => nd.scatter(x, indices, updates, { axis, reduce, ...WRAP }),
      shape: x.shape.toSpliced(axis, 1, ...own),
      sourceOf: (index) =>
        index.toSpliced(axis, own.length, at(index.slice(axis, axis + own.length))),
    };
  },
  'takeAlongAxis and putAlongAxis'(chance, x, axis) {
    const shape = x.shape.map((size, a) =>
      a === axis || size === 1 ? chance.pick([0, ...SIZES]) : size,
    );
    const own = shape.map((size, a) =>
      a !== axis && x.shape[a] > 1 ? chance.pick([1, size, size]) : size,
    );
    const { indices, at } = randomIndices(chance, own, () => x.shape[axis]);
    const within = (index, sizes) => index.map((i, a) => i % sizes[a]);
    return {
      read: () => nd.takeAlongAxis(x, indices, axis),
      write: (updates, reduce) => nd.putAlongAxis(x, indices, updates, axis, { reduce, ...WRAP }),
      shape,
      sourceOf: (index) => within(index, x.shape).with(axis, at(within(index, own))),
    };
  },
  'gatherNd and scatterNd'(chance, x, batchDims) {
    const depth = chance.integer(0, x.ndim - batchDims);
    const own = [
      ...x.shape.slice(0, batchDims),
      ...chance.shape({ axes: [0, 2], sizes: [0, 1, 2, 3, 5] }),
    ];
    const { indices, at } = randomIndices(
      chance,
      [...own, depth],
      (index) => x.shape[batchDims + index.at(-1)],
    );
    return {
      read: () => nd.gatherNd(x, indices, { batchDims }),
      write: (updates, reduce) => nd.scatterNd(x, indices, updates, { batchDims, reduce, ...WRAP }),
      shape: [...own, ...x.shape.slice(batchDims + depth)],
      sourceOf: (index) => [
        ...index.slice(0, batchDims),
        ...Array.from({ length: depth }, (_, i) => at([...index.slice(0, own.length), i])),
        ...index.slice(own.length),
      ],
    };
  },
};

const COMBINATIONS = {
  add: (a, b) => a + b,
  multiply: (a, b) => a * b,
  min: (a, b) => (b < a ? b : a),
  max: (a, b) => (b > a ? b : a),
};

/** The elements as values in which JavaScript's arithmetic is exact, or rounds as the op's does. */
const exactValuesOf = (x) =>
  x.dtype.includes('float') ? numbersOf(x) : Array.from(x.data(), BigInt);
const rounded = (value, dtype) => {
  if (typeof value === 'bigint')
    return dtype === 'bool' ? BigInt(value > 0n) : BigInt.asIntN(64, value);
  return dtype === 'float64' ? value : Math.fround(value);
};

for (const [name, select] of Object.entries(SELECTIONS)) {
  test(`${name} move the bits that a naive reference moves`, () => {
    forSeeds(120, (chance) => {
      const { x, axis } = arrayAndAxis(chance, SIZES);
      const { read, write, shape, sourceOf } = select(chance, x, axis);
      assertMoved(read(), x, shape, sourceOf);
      const updates = randomBits(chance, shape, x.dtype);
      const [old, update] = [x, updates].map(readerOf);
      const written = new Map(
        indicesOf(shape).map((index) => [`${sourceOf(index)}`, update(index)]),
      );
      assertElements(
        write(updates),
        x.dtype,
        x.shape,
        (index) => written.get(`${index}`) ?? old(index),
      );
    });
  });

  test(`${name} combine repeated indices in order`, () => {
    forSeeds(200, (chance) => {
      const dtype = chance.pick(ALL_DTYPES);
      const x = chance.view(chance.array(chance.shape({ axes: [1, 3], sizes: SIZES }), dtype));
      const { write, shape, sourceOf } = select(chance, x, chance.integer(0, x.ndim - 1));
      const reduce = chance.pick(Object.keys(COMBINATIONS));
      const updates = chance.view(chance.array(shape.slice(chance.pick([0, 0, 1])), dtype));
      const [values, terms] = [x, updates.broadcastTo(shape)].map(exactValuesOf);
      indicesOf(shape).forEach((index, i) => {
        const place = offsetOf(sourceOf(index), x.shape);
        values[place] = rounded(COMBINATIONS[reduce](values[place], terms[i]), dtype);
      });
      assertSameArray(write(updates, reduce), nd.array(values).reshape(x.shape).astype(dtype));
    });
  });
}

test('long rows, many indices and few slices of a large view are right', () => {
  forSeeds(24, (chance) => {
    const [rows, columns, count] = chance.pick([
      [3, 1100, 4],
      [9, 1, 5000],
      [40, 7, 600],
      [100, 60, 3],
    ]);
    const x = randomBits(chance, [rows, columns]);
    const { indices, at } = randomIndices(chance, [count], () => rows);
    const taken = x.take(indices, 0);
    assertMoved(taken, x, [count, columns], ([i, j]) => [at([i]), j]);
    assertMoved(nd.scatter(x, indices, taken), x, x.shape, (index) => index);
  });
  const huge = nd.arange(3).broadcastTo([1e9, 3]);
  assertArray(huge.take([-1, 3e9 - 2]), [2, 1]);
  assertArray(huge.take([-1], 0), [[0, 1, 2]]);
});

test('take reads in C order without an axis, and can wrap or clip', () => {
  assertArray(matrix.T.take([[1, -1]]), [[3, 5]]);
  assertArray(nd.take(7, 0), 7);
  assertArray(nd.take([], []), []);
  assertArray(matrix.take([-7, -1, 6, 13], { mode: 'wrap' }), [5, 5, 0, 1]);
  assertArray(matrix.take([-7, -1, 2, 13], { mode: 'clip' }), [0, 0, 2, 5]);
  assertArray(matrix.take(2n ** 64n - 1n, { mode: 'wrap' }), 3);
});

test('an index out of range is an error that names it', () => {
  assertFails(
    () => matrix.take([0, 3], 1),
    'argument',
    /take: index 3 is out of range for axis 1 of size 3/,
  );
  assertFails(() => matrix.take(-3, 0), 'argument', /index -3 /);
  assertFails(() => matrix.take([2n ** 32n]), 'argument', /index 4294967296 /);
  assertFails(() => matrix.take(2n ** 64n - 1n), 'argument', /index 18446744073709551615 /);
  assertFails(() => nd.take([], [0], { mode: 'wrap' }), 'argument', /index 0 .* size 0/);
  assertFails(() => nd.takeAlongAxis(matrix, [[0, 5]]), 'argument', /index 5 .* axis 1/);
  assertFails(() => nd.gatherNd(matrix, [[0, 3]]), 'argument', /index 3 .* axis 1/);
  const x = nd.zeros([2]);
  assertFails(() => nd.scatter(x, [0, 2], 1, { out: x }), 'argument', /index 2 /);
  assertArray(x, [0, 0]);
});

test('indices and updates of the wrong kind are refused', () => {
  assertFails(() => matrix.take(nd.array([0.5])), 'dtype', /indices.*0\.5/);
  assertFails(() => matrix.take([true]), 'dtype', /integers for indices, got bool/);
  assertFails(() => nd.takeAlongAxis(matrix, [0]), 'shape', /as many axes/);
  assertFails(() => nd.takeAlongAxis(matrix, [[0, 1]], 0), 'shape', /that broadcast/);
  assertFails(() => nd.gatherNd(matrix, [0, 0, 0]), 'shape', /at most 2 indices/);
  assertFails(() => nd.gatherNd(matrix, 0), 'shape', /got a scalar/);
  assertFails(() => nd.gatherNd(matrix, [[0]], { batchDims: 1 }), 'shape', /begins with \[2\]/);
  assertFails(() => nd.gatherNd(matrix, [0], { batchDims: 1 }), 'argument', /batchDims/);
  assertFails(() => nd.scatter(matrix, [0], [1, 2]), 'shape', /broadcast to \[1, 3\], got \[2\]/);
  assertFails(() => nd.scatter(Int8Array.of(0), [0], [0.5]), 'dtype', /int8 can hold, got 0.5/);
});

test('scatter keeps NaN in min and max, and all bits of wide integers', () => {
  for (const reduce of ['min', 'max']) {
    assertArray(nd.scatter([NaN, 1], [0, 1, 1], [1, NaN, 2], { reduce }), [NaN, NaN]);
  }
  assertArray(nd.scatter([2n ** 53n], [0], 1, { reduce: 'add' }), [2n ** 53n + 1n]);
  assertArray(nd.scatter(Uint32Array.of(1), [0], 2 ** 32 - 1, { reduce: 'max' }), [2 ** 32 - 1]);
  assertArray(nd.scatter(BigUint64Array.of(1n), [0], 2n ** 63n, { reduce: 'max' }), [2n ** 63n]);
  assertArray(nd.scatter(Int32Array.of(0, 0), [1], [7]), [0, 7], 'int32');
});

test('masks, nonzero and argwhere match a naive reference', () => {
  forSeeds(120, (chance) => {
    const { x, axis, named, size } = arrayAndAxis(chance);
    const covered = x.shape.slice(axis, chance.integer(axis, x.ndim));
    const values = chance.view(
      chance.array(covered, chance.pick(['bool', chance.pick(ALL_DTYPES)])),
    );
    const flags = numbersOf(values);
    const found = indicesOf(covered).filter((_, i) => flags[i] !== 0);
    const shape = x.shape.toSpliced(axis, covered.length, found.length);
    assertMoved(nd.booleanMask(x, values.astype('bool'), { axis: named }), x, shape, (index) =>
      index.toSpliced(axis, 1, ...found[index[axis]]),
    );
    assertArray(nd.argwhere(values), found, 'int32');
    if (covered.length > 0) {
      const columns = values.nonzero().map((column) => column.toArray());
      assert.deepEqual(
        columns,
        covered.map((_, a) => found.map((index) => index[a])),
      );
    }
    const condition = Array.from({ length: chance.integer(0, size) }, () => chance.next() < 0.5);
    const kept = [...condition.keys()].filter((i) => condition[i]);
    assertMoved(nd.compress(condition, x, named), x, x.shape.with(axis, kept.length), (index) =>
      index.with(axis, kept[index[axis]]),
    );
  });
});

test('NaN is not zero, -0 is, and a mask must match', () => {
  assertArray(nd.nonzero([-0, NaN, 1e-320])[0], [1, 2], 'int32');
  assertType(nd.argwhere(0), 'int32', [0, 0]);
  assertArray(nd.compress([0, 1, 0, 1], matrix), [1, 3]);
  assertFails(() => nd.nonzero(1), 'shape', /at least one axis/);
  assertFails(() => nd.booleanMask(matrix, [1, 0]), 'dtype', /bool mask, got float64/);
  assertFails(() => nd.booleanMask(matrix, [true]), 'shape', /matches \[2, 3\] from axis 0/);
  assertFails(() => nd.compress([0, 0, 1], matrix, 0), 'argument', /index 2 /);
});

test('indexing has gradients', () => {
  checkGradients(
    (x) =>
      x.take(
        [
          [2, 0],
          [2, -1],
        ],
        1,
      ),
    [matrix],
  );
  checkGradients((x) => x.T.take([4, 4, 1]), [matrix]);
  checkGradients((x) => nd.takeAlongAxis(x, [[1, 1, 0, 1]]), [matrix]);
  checkGradients(
    (x) =>
      nd.gatherNd(
        x,
        [
          [[2], [2]],
          [[0], [1]],
        ],
        { batchDims: 1 },
      ),
    [matrix],
  );
  checkGradients((x) => nd.booleanMask(x, [true, false, true], { axis: 1 }), [matrix]);
  const full = [
    [0, 2.5, 0, -3],
    [0, 7, 1.5, 3.5],
  ];
  for (const reduce of ['update', ...Object.keys(COMBINATIONS)]) {
    const shift = reduce === 'multiply' ? 0 : [0.1, 0.2, 0.3, 0.4];
    const scatter = (x, updates) =>
      nd.scatter(x, [2, 1, 2, 1], updates.add(shift), { axis: 1, reduce });
    for (const updates of [full, [0, 0, 3, 2], 1.5]) checkGradients(scatter, [matrix, updates]);
  }
});

test('indexing infers what it can', () => {
  const [open, indices] = [[null, 4], { dtype: 'int32', shape: [null, 1] }];
  assert.deepEqual(
    inferredShape((x) => x.take([0, 1, 2], 0), open),
    [3, 4],
  );
  assert.deepEqual(inferredShape(nd.takeAlongAxis, [5, 4], indices), [5, 1]);
  assert.deepEqual(inferredShape(nd.gatherNd, [5, 4], indices), open);
  assert.deepEqual(
    inferredShape((x, i) => nd.gatherNd(x, i, { batchDims: 1 }), [5, 4], indices),
    [5],
  );
  assert.equal(inferredShape(nd.gatherNd, [5, 4], { dtype: 'int32', shape: [null] }), null);
  assert.deepEqual(inferredShape(nd.scatterNd, [5, 4], indices, open), [5, 4]);
  assert.deepEqual(inferredShape(nd.booleanMask, [5, 4], { dtype: 'bool', shape: [5] }), open);
  assert.deepEqual(inferredShape(nd.argwhere, [5, 4]), [null, 2]);
  assert.deepEqual(inferredShape(nd.nonzero, [5, 4]), [[null], [null]]);
});
