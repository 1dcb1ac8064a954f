import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { forSeeds, sizeOf } from '../support/random-arrays.js';

describe('oneHot', () => {
  it('matches its definition for any indices, axis and dtype', () => {
    forSeeds(300, (chance) => {
      const indices = chance.array(chance.shape({ axes: [0, 3] }), chance.pick(ALL_DTYPES));
      const [depth, dtype] = [chance.integer(0, 9), chance.pick(ALL_DTYPES)];
      const axis = chance.integer(-indices.ndim - 1, indices.ndim);
      const hot = nd.oneHot(chance.view(indices), depth, { axis, dtype });

      const place = axis < 0 ? axis + indices.ndim + 1 : axis;
      const inner = sizeOf(indices.shape.slice(place));
      const labels = numbersOf(indices).map(Math.trunc);
      const expected = Array.from({ length: hot.size }, (_, i) => {
        const label = labels[Math.floor(i / inner / depth) * inner + (i % inner)];
        return Number(label === Math.floor(i / inner) % depth);
      });
      assertType(hot, dtype, indices.shape.toSpliced(place, 0, depth));
      assert.deepEqual(numbersOf(hot), expected);
    });
  });

  it('gives float32 along the last axis by default', () => {
    assertArray(nd.oneHot([1], 3), [[0, 1, 0]], 'float32');
    assertArray(nd.oneHot(2, nd.array(3n)), [0, 0, 1]);
  });

  it('gives all off for an index out of range, compared at full width', () => {
    for (const index of [-1, 3, NaN, Infinity, 2n ** 32n + 1n, 2n ** 64n - 1n]) {
      assertArray(nd.oneHot(index, 3), [0, 0, 0]);
    }
    assert.deepEqual(numbersOf(nd.oneHot([-1, -3], 2, { wrapNegative: true })), [0, 1, 0, 0]);
  });

  it('copies on and off exactly', () => {
    const on = 2n ** 53n + 1n;
    assertArray(nd.oneHot(0, 2, { on, off: -on, dtype: 'int64' }), [on, -on]);
    assertArray(nd.oneHot(0, 2, { on: false, off: true }), [false, true], 'bool');
    assertArray(nd.oneHot(0, 2, { on: NaN, off: -0 }), [NaN, -0], 'float32');
    assertArray(nd.oneHot(0, 2, { on: nd.array(0.1) }), [0.1, 0], 'float64');
  });

  it('fills out, even a view of it or its own indices', () => {
    const out = nd.ones([2, 2], 'int32');
    assert.equal(nd.oneHot(out.slice(0), 2, { dtype: 'int32', out }), out);
    assert.deepEqual(numbersOf(out), [0, 1, 0, 1]);
    nd.oneHot([0, 0], 2, { dtype: 'int32', out: out.T });
    assert.deepEqual(numbersOf(out), [1, 1, 0, 0]);
    assertFails(() => nd.oneHot([0, 0], 2, { out }), 'dtype', /expected out to be float32/);
    assertFails(() => nd.oneHot([0], 2, { out }), 'shape', /expected out to be/);
  });

  it('names what is wrong with its arguments', () => {
    assertFails(() => nd.oneHot([0], -1), 'argument', /^onehot: .*depth.*-1/);
    assertFails(() => nd.oneHot([0], 2.5), 'argument', /whole number for depth/);
    assertFails(() => nd.oneHot([0]), 'argument', /depth is missing/);
    assertFails(() => nd.oneHot([0], 2, { axis: -3 }), 'argument', /axis/);
    assertFails(() => nd.oneHot([0], 2, { axes: 0 }), 'argument', /did you mean 'axis'/);
    assertFails(() => nd.oneHot([0], 2, 0), 'argument', /options after indices, depth, got 0/);
    assertFails(() => nd.oneHot([0], 2, { on: [1, 2] }), 'shape', /scalar for on/);
    assertFails(() => nd.oneHot([0], 2, { on: 0.5, dtype: 'int8' }), 'dtype', /0\.5/);
    assertFails(() => nd.oneHot([0], 2 ** 31), 'out_of_memory', /^onehot: /);
  });

  it('has true gradients for on and off', () => {
    checkGradients((on, off) => nd.oneHot([[2, 0, 7]], 3, { on, off, axis: 1 }), [2, -1]);
  });
});

describe('rank', () => {
  it('counts axes as an int32 scalar, for any dtype', () => {
    for (const dtype of ALL_DTYPES) {
      for (const shape of [[], [0, 5], Array(32).fill(1)]) {
        assertArray(nd.rank(nd.zeros(shape, dtype)), shape.length, 'int32');
      }
    }
    assertArray(nd.rank(nd.array(1).broadcastTo([1e5, 1e4])), 2);
  });
});
