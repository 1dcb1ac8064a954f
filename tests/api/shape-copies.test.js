import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertArray, assertFails, assertType } from '../support/assertions.js';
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

const matrix = nd.arange(6).reshape([2, 3]);
const listsOf = (arrays) => arrays.map((x) => x.toArray());

/** Where index i of an axis of size n, extended both ways, finds its element. */
const PAD_SOURCES = {
  edge: (i, n) => Math.min(Math.max(i, 0), n - 1),
  wrap: modulo,
  reflect: (i, n) => (n === 1 ? 0 : Math.min(modulo(i, 2 * n - 2), modulo(-i, 2 * n - 2))),
  symmetric: (i, n) => Math.min(modulo(i, 2 * n), modulo(-1 - i, 2 * n)),
};

test('concat and stack match a naive reference', () => {
  forSeeds(120, (chance) => {
    const { x, axis, named, size } = arrayAndAxis(chance);
    const other = randomBits(chance, x.shape.with(axis, chance.integer(0, 20)), x.dtype);
    const [first, second] = [x, other].map(readerOf);
    const shape = x.shape.with(axis, size + other.shape[axis]);
    assertElements(nd.concat([x, other], named), x.dtype, shape, (index) =>
      index[axis] < size ? first(index) : second(index.with(axis, index[axis] - size)),
    );
    const layers = [x, randomBits(chance, x.shape, x.dtype), x];
    const [readers, place] = [layers.map(readerOf), chance.integer(0, x.ndim)];
    assertElements(nd.stack(layers, place), x.dtype, x.shape.toSpliced(place, 0, 3), (index) =>
      readers[index[place]](index.toSpliced(place, 1)),
    );
  });
});

test('a large concat side by side is right across its bands of rows', () => {
  const x = nd.arange(301 * 400, { dtype: 'int32' }).reshape([301, 400]);
  assert.deepEqual(nd.concat(nd.split(x, [1, 1, 150], 1), 1).data(), x.data());
});

test('joins promote, and add axes as NumPy does', () => {
  assertArray(nd.concatenate([Int8Array.of(-1), Uint8Array.of(255)]), [-1, 255], 'int16');
  assertArray(nd.stack([1, 2]), [1, 2]);
  assertArray(nd.hstack([1, [2, 3]]), [1, 2, 3]);
  assertArray(nd.hstack([[[1]], [[2, 3]]]), [[1, 2, 3]]);
  assertArray(nd.vstack([1, [2], [[3]]]), [[1], [2], [3]]);
  assertFails(() => nd.concat([]), 'argument', /at least one array/);
  assertFails(() => nd.concat([1, 2]), 'shape', /a scalar has no axis/);
  assertFails(() => nd.concat([matrix, matrix.T]), 'shape', /axis 0, got \[2, 3\] and \[3, 2\]/);
  assertFails(() => nd.concat([matrix, [1]]), 'shape', /differ only along/);
  assertFails(() => nd.stack([[1], [1, 2]]), 'shape', /one shape, got \[1\] and \[2\]/);
});

test('split and unstack match slices', () => {
  forSeeds(100, (chance) => {
    const { x, axis, named, size } = arrayAndAxis(chance);
    const cuts = Array.from({ length: chance.integer(0, 3) }, () => chance.integer(-6, 10));
    const pieces = nd.split(x, cuts, named);
    assert.equal(pieces.length, cuts.length + 1);
    pieces.forEach((piece, i) => {
      const kept = [...Array(size).keys()].slice(cuts[i - 1], cuts[i]);
      const shape = x.shape.with(axis, kept.length);
      assertMoved(piece, x, shape, (index) => index.with(axis, kept[index[axis]]));
    });
    const slices = nd.unstack(x, named);
    assert.equal(slices.length, size);
    slices.forEach((slice, i) =>
      assertMoved(slice, x, x.shape.toSpliced(axis, 1), (index) => index.toSpliced(axis, 0, i)),
    );
  });
});

test('sections are equal, or longer first', () => {
  assert.deepEqual(listsOf(nd.split([1, 2, 3, 4], 2)), [
    [1, 2],
    [3, 4],
  ]);
  assert.deepEqual(listsOf(nd.arraySplit([1, 2, 3, 4], 3)), [[1, 2], [3], [4]]);
  assert.deepEqual(listsOf(nd.arraySplit([1], 2)), [[1], []]);
  assertFails(() => nd.split([1, 2, 3], 2), 'shape', /into 2 equal sections/);
  assertFails(() => nd.split([1], 0), 'argument', /1 or more sections, got 0/);
  assertFails(() => nd.split([1], 1.5), 'dtype', /integers for indicesOrSections, got 1.5/);
  assertFails(() => nd.arraySplit([1], 1e9), 'limit', /pieces/);
});

test('tile, repeat and roll match a naive reference', () => {
  forSeeds(120, (chance) => {
    const { x, axis, named, size } = arrayAndAxis(chance, [0, 1, 1, 2, 2, 3, 3, 5]);
    const reps = chance.shape({ sizes: [0, 1, 1, 1, 2, 2, 3] });
    const ndim = Math.max(x.ndim, reps.length);
    const tiled = Array.from(
      { length: ndim },
      (_, i) => (x.shape.at(i - ndim) ?? 1) * (reps.at(i - ndim) ?? 1),
    );
    assertMoved(x.tile(reps), x, tiled, (index) =>
      index.slice(-x.ndim).map((i, a) => i % x.shape[a]),
    );

    const count = chance.integer(0, 5);
    const counts = Array.from({ length: size }, () => chance.integer(0, 6));
    for (const repeats of [count, [count], counts]) {
      const from = counts.flatMap((own, i) => Array(repeats === counts ? own : count).fill(i));
      const shape = x.shape.with(axis, from.length);
      assertMoved(x.repeat(repeats, named), x, shape, (index) =>
        index.with(axis, from[index[axis]]),
      );
    }
    const all = indicesOf(x.shape);
    assertMoved(x.repeat(2), x, [2 * x.size], ([i]) => all[i >> 1]);

    const shift = chance.integer(-12, 12);
    assertMoved(nd.roll(x, [shift, 1], [named, axis]), x, x.shape, (index) =>
      index.with(axis, modulo(index[axis] - shift - 1, size)),
    );
    assertMoved(nd.roll(x, shift, [...x.shape.keys()]), x, x.shape, (index) =>
      index.map((i, a) => modulo(i - shift, x.shape[a])),
    );
    assertMoved(
      nd.roll(x, shift),
      x,
      x.shape,
      (index) => all[modulo(offsetOf(index, x.shape) - shift, x.size)],
    );
  });
});

test('tile, repeat and roll handle extremes, and refuse bad counts', () => {
  assertType(nd.tile(nd.ones(Array(32).fill(1)), 2), 'float64', [...Array(31).fill(1), 2]);
  assertArray(nd.tile(7, []), 7);
  assertArray(nd.repeat(7, 2), [7, 7]);
  assertArray(nd.roll([1, 2, 3], 2n ** 63n - 1n), [3, 1, 2]);
  assertArray(nd.roll([1, 2], [], []), [1, 2]);
  assertFails(() => nd.tile([1], -1), 'argument', /0 or more for reps/);
  assertFails(() => nd.tile([1, 2], 2 ** 40), 'limit', /too large/);
  assertFails(() => nd.repeat([1, 2], [1, -1]), 'argument', /0 or more for repeats, got -1/);
  assertFails(() => nd.repeat([1, 2], [1, 2, 3]), 'shape', /each of the 2 slices/);
  assertFails(() => nd.repeat([1, 2], [2n ** 40n, 1n]), 'limit', /too large/);
  assertFails(() => nd.roll(matrix, [1, 2, 3], [0, 1]), 'argument', /a shift for each/);
});

test('pad matches a naive reference, however wide', () => {
  forSeeds(200, (chance) => {
    const { x } = arrayAndAxis(chance, [1, 2, 3, 4]);
    const widest = [0, 60, 12, 4][x.ndim];
    const widths = x.shape.map(() =>
      [0, 1].map(() => chance.pick([0, 1, chance.integer(0, widest)])),
    );
    const shape = x.shape.map((size, axis) => size + widths[axis][0] + widths[axis][1]);
    const shifted = (index) => index.map((i, axis) => i - widths[axis][0]);
    const mode = chance.pick(Object.keys(PAD_SOURCES));
    assertMoved(nd.pad(x, widths, mode), x, shape, (index) =>
      shifted(index).map((i, axis) => PAD_SOURCES[mode](i, x.shape[axis])),
    );

    const constantValues = randomBits(chance, [x.ndim, 2], x.dtype);
    const [inside, outside] = [x, constantValues].map(readerOf);
    assertElements(nd.pad(x, widths, { constantValues }), x.dtype, shape, (index) => {
      const source = shifted(index);
      const axis = source.findLastIndex((i, a) => i < 0 || i >= x.shape[a]);
      return axis < 0 ? inside(source) : outside([axis, source[axis] < 0 ? 0 : 1]);
    });
  });
});

test("pad takes NumPy's forms of widths", () => {
  assertType(nd.pad(matrix, 1), 'float64', [4, 5]);
  assertType(nd.pad(matrix, [1]), 'float64', [4, 5]);
  assertType(nd.pad(matrix, [1, 2]), 'float64', [5, 6]);
  assertType(nd.pad(matrix, [[1], [2]]), 'float64', [4, 7]);
  assertArray(nd.pad([], 1), [0, 0]);
  assertArray(nd.pad(5, 1), 5);
  assertArray(nd.pad(Int8Array.of(1), 1, { constantValues: [8, 9] }), [8, 1, 9], 'int8');
  assertFails(() => nd.pad(matrix, -1), 'argument', /0 or more for padWidth/);
  assertFails(() => nd.pad(matrix, [1, 2, 3]), 'shape', /2 pairs for padWidth/);
  assertFails(() => nd.pad(matrix, 1, { constantValues: [1, 2, 3] }), 'shape', /constantValues/);
  assertFails(() => nd.pad(matrix, 1, 'edge', { constantValues: 1 }), 'argument', /only with/);
  assertFails(() => nd.pad([], 1, 'wrap'), 'shape', /empty axis 0/);
});

test('copies have gradients', () => {
  checkGradients((a, b) => nd.concat([a, b, a], 1), [matrix, [[7], [8]]]);
  checkGradients((a) => nd.stack(nd.unstack(a, 1).slice(1), -1), [matrix]);
  checkGradients((a) => nd.hstack(nd.split(a, [2, 1], 1)), [matrix]);
  checkGradients((a) => a.tile([2, 1, 2]), [matrix]);
  checkGradients((a) => a.repeat([2, 0, 1], 1).repeat(2), [matrix]);
  checkGradients((a) => nd.roll(a, [1, -1], [0, 1]), [matrix]);
  const widths = [
    [1, 0],
    [7, 2],
  ];
  for (const mode of Object.keys(PAD_SOURCES))
    checkGradients((a) => nd.pad(a, widths, mode), [matrix]);
  for (const values of [9, [8, 9], widths]) {
    checkGradients((a, constantValues) => nd.pad(a, widths, { constantValues }), [matrix, values]);
  }
});

test('copies infer what they can', () => {
  const [open, pair] = [[null, 4], { dtype: 'int32', shape: [2] }];
  assert.deepEqual(
    inferredShape((a, b) => nd.concat([a, b], 1), open, [3, 1]),
    [3, 5],
  );
  assert.deepEqual(
    inferredShape((a, b) => nd.concat([a, b]), open, [3, null]),
    open,
  );
  assert.deepEqual(
    inferredShape((x) => nd.split(x, 2), open),
    [open, open],
  );
  assert.deepEqual(
    inferredShape((x) => nd.split(x, [1], 1), open),
    [
      [null, 1],
      [null, 3],
    ],
  );
  assert.deepEqual(
    inferredShape((x) => x.tile(2), open),
    [null, 8],
  );
  assert.deepEqual(
    inferredShape((x) => x.repeat([1, 2, 3, 4], 1), open),
    [null, 10],
  );
  assert.deepEqual(
    inferredShape((x, counts) => x.repeat(counts, 0), [2, 4], pair),
    open,
  );
  assert.deepEqual(
    inferredShape((x) => nd.pad(x, 1, 'reflect'), open),
    [null, 6],
  );
  assert.deepEqual(inferredShape(nd.pad, [2, 4], pair), [null, null]);
  assert.deepEqual(
    inferredShape((x) => nd.roll(x, 1), open),
    open,
  );
  assertFails(() => inferredShape(nd.unstack, open), 'shape', /cannot tell how many results/);
});
