// item and setItem, whole floats as indices, and null as NaN.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { ALL_DTYPES, assertArray, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

describe('item and setItem', () => {
  it('reach the elements of every dtype, through any view', () => {
    for (const dtype of ALL_DTYPES) {
      const x = nd.arange(24).reshape([2, 3, 4]).astype(dtype);
      for (const view of [x, x.T, x.slice('::-1', '1:', '::-2')]) {
        const nested = view.toArray();
        assert.equal(view.item(1, 0, -1), nested[1][0].at(-1));
        assert.equal(view.item([-1, 1, 0]), nested.at(-1)[1][0]);
        nested.flat(2).forEach((value, i) => assert.equal(view.item(i), value));
        view.setItem(1, 0, -1, nested[1][1][0]);
        nested[1][0].splice(-1, 1, nested[1][1][0]);
        assertArray(view, nested);
      }
    }
  });

  it('take arrays and bigints too, and keep all 64 bits', () => {
    const x = nd.zeros([2, 2], 'uint64');
    x.setItem(nd.array(1), 0n, 2n ** 64n - 1n);
    x.setItem(-1, 1, nd.array(2n ** 53n + 1n));
    x.setItem([0, 1], true);
    assert.deepEqual(
      [0, 1, 2, 3].map((i) => x.item(i)),
      [0n, 1n, 2n ** 64n - 1n, 2n ** 53n + 1n],
    );
    const scalar = nd.array(1, { dtype: 'float16' });
    scalar.setItem(0.1);
    assert.equal(scalar.item(), nd.array(0.1, { dtype: 'float16' }).item());
  });

  it('refuse what names no element', () => {
    const x = nd.zeros([2, 3]);
    assertFails(
      () => x.item(2, 0),
      'argument',
      /^item: index 2 is out of range for axis 0 of size 2/,
    );
    assertFails(() => x.item(-7), 'argument', /index -7 is out of range for 6 elements/);
    assertFails(() => x.item(0, 0, 0), 'shape', /expected 1 or 2 indices/);
    assertFails(() => x.item(), 'shape', /^item: expected one element/);
    assertFails(() => nd.zeros([0]).item(0), 'argument', /out of range/);
    for (const index of [0.5, NaN, '1', null, undefined, true]) {
      assertFails(() => x.setItem(0, index, 1), 'argument', /^setItem: expected a whole index/);
    }
    assertFails(() => x.setItem(), 'argument', /the value is missing/);
    assertFails(() => x.setItem(0, 1), 'shape', /^setItem: expected 2 indices/);
    assertFails(() => x.setItem(0, 0, [1, 2]), 'shape', /cannot broadcast/);
    assertFails(() => x.setItem(0, 0, '1'), 'argument', /expected a number/);
    x.dispose();
    assertFails(() => x.item(0, 0), 'disposed', /^item: /);
  });

  it('refuse a value that the dtype cannot hold, and a read-only view', () => {
    const misfits = { uint8: [256, -1, 0.5, NaN], bool: [2], int64: [2 ** 63], int32: [2n ** 31n] };
    for (const [dtype, values] of Object.entries(misfits)) {
      const x = nd.zeros([1], dtype);
      for (const value of values) assertFails(() => x.setItem(0, value), 'dtype', /can hold/);
      assert.ok(!x.any());
    }
    assertFails(() => nd.broadcastTo([1], [3]).setItem(0, 2), 'argument', /read-only/);
  });

  it('count as a write for gradients', () => {
    const factor = nd.array([2, 3]);
    const overwriting = (x) => {
      const y = x.multiply(factor).sum();
      factor.setItem(0, 5);
      return y;
    };
    assertFails(() => nd.grad(overwriting)([1, 1]), 'gradient', /overwritten/);
    assertFails(() => nd.grad((x) => (x.setItem(0, 1), x.sum()))([1]), 'gradient', /^.*setItem: /);
    assertFails(() => nd.grad((x) => nd.array(x.item(1)))([1, 2]), 'gradient', /read/);
  });

  it('are seen by compiled functions, and recorded in them', () => {
    const captured = nd.array([1, 2]);
    const scale = nd.jit((x) => x.multiply(captured.item(1)));
    const mark = nd.jit((x) => (x.setItem(1, 9), x.sum()));
    assertArray(scale(nd.ones([1])), [2]);
    captured.setItem(1, 4);
    assertArray(scale(nd.ones([1])), [4]);
    for (const x of [nd.zeros([2]), nd.zeros([2])]) {
      assertArray(mark(x), 9);
      assertArray(x, [0, 9]);
    }
    assertFails(() => nd.jit((x) => x.item(0))(captured), 'trace', /no elements to read/);
    assertFails(() => nd.vmap((x) => x.item(0))(nd.eye(2)), 'trace', /no elements to read/);
  });

  it('agree with the view of withData, and renew the check of searchsorted', () => {
    const x = nd.array([1, 2, 3]);
    nd.searchsorted(x, 2);
    x.withData((view) => {
      view[0] = 7;
      x.setItem(1, x.item(0) + 1);
      assert.equal(view[1], 8);
    });
    assertArray(x, [7, 8, 3]);
    assertFails(() => nd.searchsorted(x, 2), 'argument', /ascending/);
  });
});

describe('floats as indices', () => {
  const x = nd.array([10, 20, 30, 40]);

  it('serve where they are whole', () => {
    assertArray(nd.take(x, nd.arange(3)), [10, 20, 30]);
    assertArray(nd.scatter(x, Float32Array.of(-1), 0), [10, 20, 30, 0]);
    assertArray(nd.bincount(nd.array([2, 0, 2])), [1, 0, 2]);
    assertArray(nd.repeat([5, 6], nd.array([2, 1])), [5, 5, 6]);
    assertArray(nd.grad((v) => v.take(v).sum())([1, 1]), [0, 2]);
  });

  it('are refused otherwise, in each run of a compiled function too', () => {
    const pick = nd.jit((indices) => x.take(indices));
    assertArray(pick(nd.array([3])), [40]);
    for (const index of [0.5, NaN, Infinity]) {
      assertFails(() => x.take(nd.array([index])), 'dtype', /expected integers for indices, got/);
      assert.throws(() => pick(nd.array([index])), { code: 'dtype' });
    }
    const rounded = nd.array([2049], { dtype: 'float16' });
    assertFails(() => nd.zeros([3000]).take(rounded), 'dtype', /float16 may have rounded/);
  });
});

describe('null in a list', () => {
  it('is NaN if that is asked for', () => {
    const parsed = JSON.parse(JSON.stringify(nd.array([[1, NaN]])));
    assertArray(nd.array(parsed, { nullAsNaN: true }), [[1, NaN]], 'float64');
    assertArray(nd.array(null, { nullAsNaN: true, dtype: 'float32' }), NaN, 'float32');
  });

  it('is refused otherwise, and where NaN has no place', () => {
    assertFails(() => nd.array([1, null]), 'argument', /at \[1\], got null: .*nullAsNaN/);
    assertFails(() => nd.array([undefined], { nullAsNaN: true }), 'argument', /got undefined/);
    assertFails(() => nd.array([[1], null], { nullAsNaN: true }), 'shape', /a list of 1/);
    for (const dtype of ['int32', 'bool']) {
      assertFails(() => nd.array([null], { nullAsNaN: true, dtype }), 'dtype', /NaN/);
    }
  });
});
