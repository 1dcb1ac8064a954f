import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertArray, assertFails, numbersOf } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import {
  arrayAndAxis,
  assertElements,
  assertMoved,
  indicesOf,
  inferredShape,
  randomBits,
  readerOf,
} from '../support/moved-elements.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

function assertPermuted(actual, x, order) {
  const shape = order.map((axis) => x.shape[axis]);
  assertMoved(actual, x, shape, (index) => order.map((_, axis) => index[order.indexOf(axis)]));
}

test('views match a naive reference', () => {
  forSeeds(150, (chance) => {
    const { x, axis, named, size } = arrayAndAxis(chance);
    const axes = [...x.shape.keys()];
    const other = chance.pick(axes);
    const order = chance.permutation(x.ndim);
    assertPermuted(x.transpose(order), x, order);
    assertPermuted(nd.moveaxis(x, order, axes), x, order);
    assertPermuted(x.swapaxes(named, other), x, axes.with(axis, other).with(other, axis));
    assertPermuted(
      nd.moveaxis(x, named, other),
      x,
      axes.toSpliced(axis, 1).toSpliced(other, 0, axis),
    );

    assertMoved(x.flip(named), x, x.shape, (index) => index.with(axis, size - 1 - index[axis]));
    assertMoved(x.flip(), x, x.shape, (index) => index.map((i, a) => x.shape[a] - 1 - i));
    assertMoved(x.expandDims(axis), x, x.shape.toSpliced(axis, 0, 1), (i) => i.toSpliced(axis, 1));
    assertMoved(x.expandDims([0, -1]).squeeze([-1, 0]), x, x.shape, (index) => index);
    assertMoved(x.broadcastTo([2, ...x.shape]), x, [2, ...x.shape], (index) => index.slice(1));

    const all = indicesOf(x.shape);
    for (const flat of [x.ravel(), x.flatten(), x.reshape([x.size])]) {
      assertMoved(flat, x, [x.size], ([i]) => all[i]);
    }
    assert.deepEqual(
      x.squeeze().shape,
      x.shape.filter((length) => length !== 1),
    );
  });
});

test('copies of long transposed, reversed and repeated rows are right at every width', () => {
  forSeeds(32, (chance) => {
    const shape = [chance.pick([1, 3, 17, 131]), chance.pick([2, 16, 33, 70])];
    const x = randomBits(chance, shape).copy();
    assertPermuted(nd.matrixTranspose(x).copy(), x, [1, 0]);
    assertMoved(x.flip(1).copy(), x, shape, ([i, j]) => [i, shape[1] - 1 - j]);
    const count = chance.pick([2, 3, 5, 17]);
    assertMoved(x.slice(0).tile(20).repeat(count), x, [20 * shape[1] * count], ([i]) => [
      0,
      Math.floor(i / count) % shape[1],
    ]);
    const repeated = [300, shape[1]];
    assertMoved(x.slice(0).broadcastTo(repeated).copy(), x, repeated, ([, j]) => [0, j]);
  });
});

test('only documented views share memory', () => {
  const x = nd.ones([2, 2]);
  const views = [
    ...[nd.ravel, nd.matrixTranspose, nd.squeeze, nd.expandDims, nd.flip, nd.diagonal].map((op) =>
      op(x),
    ),
    ...[
      x.swapaxes(0, 1),
      nd.moveaxis(x, 0, 1),
      ...nd.unstack(x),
      ...nd.split(x, 2),
      ...nd.arraySplit(x, [1]),
    ],
  ];
  const copies = [
    ...[x.flatten(), nd.diag(x), nd.concat([x]), nd.stack([x]), x.tile(1), x.repeat(1, 0)],
    ...[nd.pad(x, 0), nd.roll(x, 0), nd.tril(x, 5), nd.booleanMask(x, true), x.astype('float64')],
    ...[nd.scatter(x, [], 0), ...nd.meshgrid([x], { sparse: true })],
  ];
  x.assign(2);
  for (const view of views) assert.ok(numbersOf(view).every((value) => value === 2));
  for (const copy of copies) assert.ok(numbersOf(copy).every((value) => value === 1));
});

test('assign and out are right when source and destination overlap', () => {
  const pairs = [
    (x) => [x.slice('1:'), x.slice(':-1')],
    (x) => [x.slice(':', ':-1'), x.slice(':', '1:')],
    (x) => [x, x.T],
    (x) => [x, x.flip()],
    (x) => [x.flip(1), x],
    (x) => [x.slice(':', ':-1:2'), x.slice(':', '1::2')],
    (x) => [x, x.slice(':', 1).broadcastTo(x.shape)],
    (x) => [x, x],
  ];
  const writers = [
    (target, source) => target.assign(source),
    (out, source) => nd.copy(source, { out }),
    (out, source) => nd.identity(source, { out }),
    (out, source) => nd.concat(nd.split(source, [1]), { out }),
    (out, source) => nd.stack(nd.unstack(source, 1), 1, { out }),
    (out, source) => nd.take(source, [...Array(source.shape[0]).keys()], 0, { out }),
    (out, source) => nd.scatter(out, [...Array(source.shape[0]).keys()], source, { out }),
  ];
  forSeeds(5, (chance) => {
    const side = chance.pick([3, 8, 21]);
    const original = randomBits(chance, [side, side]);
    for (const pair of pairs) {
      for (const write of writers) {
        const [target, source] = pair(original.copy());
        const before = readerOf(source);
        write(target, source);
        assertElements(target, source.dtype, source.shape, before);
      }
    }
  });
});

test('an op that permutes an array may write over it', () => {
  const [x, order] = [nd.arange(4, { dtype: 'int32' }), [1, 2, 3, 0]];
  assertArray(nd.take(x, order, { out: x }), [1, 2, 3, 0]);
  assertArray(nd.scatter(x, order, x, { out: x }), [0, 1, 2, 3]);
  assertArray(nd.roll(x, 1, { out: x }), [3, 0, 1, 2]);
  assertArray(nd.take([5, 6, 7, 8].map(BigInt), x), [8n, 5n, 6n, 7n]);
  assertArray(nd.take(x, x, { out: x }), [2, 3, 0, 1]);
});

test('shape and size are int32 arrays', () => {
  const x = nd.zeros([2, 0, 3]);
  assertArray(nd.shape(x), [2, 0, 3], 'int32');
  assertArray(nd.shape(5), [], 'int32');
  assertArray(nd.size(x), 0, 'int32');
  assertArray(nd.size(x, -1), 3, 'int32');
  assertFails(() => nd.size(nd.broadcastTo(0, [2 ** 31])), 'limit', /fits int32, got 2147483648/);
});

test('views infer what they can', () => {
  assert.deepEqual(
    inferredShape((x) => nd.zeros(nd.shape(x)), [100, 3]),
    [100, 3],
  );
  assert.deepEqual(
    inferredShape((x) => nd.zeros(nd.shape(x)), [null, 3]),
    [null, 3],
  );
  assert.deepEqual(inferredShape(nd.shape, null), [null]);
  assert.deepEqual(inferredShape(nd.size, null), []);
  assert.deepEqual(inferredShape(nd.ravel, [null, 3]), [null]);
  assert.deepEqual(inferredShape(nd.flip, [null, 3]), [null, 3]);
  assert.deepEqual(
    inferredShape((x) => x.squeeze(0), [null, 3]),
    [3],
  );
  assert.equal(inferredShape(nd.squeeze, [null, 3]), null);
});

test('views have gradients', () => {
  const x = nd.arange(6).reshape([2, 1, 3]);
  for (const f of [nd.flatten, nd.squeeze, nd.flip, nd.matrixTranspose]) checkGradients(f, [x]);
  checkGradients((a) => nd.moveaxis(a, 0, -1).expandDims(1).slice('::-2'), [x]);
});

test('bad axes are refused', () => {
  const x = nd.zeros([2, 3]);
  assertFails(() => x.squeeze(0), 'shape', /axis 0 to have size 1/);
  assertFails(() => x.flip([0, -2]), 'argument', /at most once/);
  assertFails(() => x.swapaxes(0, 2), 'argument', /axis in \[-2, 1\], got 2/);
  assertFails(() => x.expandDims([...Array(40).keys()]), 'limit', /at most 32 axes/);
  assertFails(() => nd.moveaxis(x, [0, 1], 0), 'argument', /a destination for each/);
  assertFails(() => nd.matrixTranspose([1]), 'shape', /matrices/);
});
