import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const { quantize, dequantize } = nd.nn;
const X = Array.of([1, 2, 4, 8, 16], [-1, -2, -4, -8, -16]);

describe('quantize', () => {
  it('rounds ties to even, and saturates', () => {
    const x = [0.25, 0.75, -1.25, 100, -100, Infinity, NaN];
    assertArray(quantize(x, 0.5), [0, 2, -2, 127, -128, 127, 0], 'int8');
    assertArray(quantize(x, 0.5, 3, { dtype: 'uint8' }), [3, 5, 1, 203, 0, 255, 0], 'uint8');
    assertArray(quantize([1e3, 1e6], 0.5, -1, { dtype: 'int16' }), [1999, 32767], 'int16');
  });

  it('divides 16-bit floats in float32', () => {
    const x = nd.array([1000], { dtype: 'float16' });
    assertArray(quantize(x, 1 / 3, null, { dtype: 'int16' }), [3000]);
  });

  it('takes a scale and a zero point for each slice or block', () => {
    assertArray(quantize(X, [1, 2, 4, 8, 16]), [Array(5).fill(1), Array(5).fill(-1)]);
    assertArray(quantize(X, [1, 0.5], [0, 10], { axis: 0 }), [X[0], [8, 6, 2, -6, -22]]);
    const scales = Array.of([1, 4, 16], [0.5, 2, 8]);
    assertArray(
      quantize(X, scales, null, { blockSize: 2 }),
      Array.of([1, 2, 1, 2, 1], [-2, -4, -2, -4, -2]),
    );
  });

  it('refuses what it cannot hold or match', () => {
    assertFails(() => quantize(X, 1, 128), 'argument', /zeroPoint within the range of int8/);
    assertFails(() => quantize(X, 1, 0.5), 'dtype', /integers for zeroPoint/);
    assertFails(() => quantize(X, 1, 0, { dtype: 'int32' }), 'dtype', /8 or 16 bits/);
    assertFails(() => quantize(X, [1, 2]), 'shape', /a scale of shape \[5\]/);
    assertFails(() => quantize(X, [1, 2], null, { blockSize: 2 }), 'shape', /shape \[2, 3\]/);
    assertFails(() => quantize(X, 1, null, { blockSize: -1 }), 'argument', /block size/);
  });

  it('refuses a constant zero point as the node is added', () => {
    const x = new nd.SameDiff().placeholder('x', { shape: [null] });
    assert.throws(() => quantize(x, 1, 128), { code: 'argument', message: /zeroPoint within/ });
  });

  it('refuses a gradient, which would be lost', () => {
    const f = (x) => dequantize(quantize(x, 0.5), 0.5).sum();
    assertFails(() => nd.grad(f)(nd.array([1, 2])), 'gradient', /lost at the quantiser/);
  });
});

describe('dequantize', () => {
  it('gives float32, or the dtype asked for, and does not wrap', () => {
    const levels = Uint8Array.of(0, 128, 255);
    assertArray(dequantize(levels, 0.5, 128), [-64, 0, 63.5], 'float32');
    assertArray(dequantize(levels, 0.1, null, { dtype: 'float64' }), [0, 12.8, 25.5], 'float64');
    assertArray(dequantize([1, -2], 0.5, null, { dtype: 'float16' }), [0.5, -1], 'float16');
  });

  it('undoes quantize to within half a step, in a graph too', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 5] });
    const [scale, zero, options] = [[0.3, 0.2], [5, -7], { axis: 0 }];
    const y = dequantize(quantize(x, scale, zero, options), scale, zero, options);
    assert.deepEqual([y.dtype, y.shape], ['float32', [null, 5]]);
    assertClose(y.value({ x: X }), X, { atol: 0.15 });
  });

  it('refuses floats as levels, and integers as results', () => {
    assertFails(() => dequantize(nd.array([1.5]), 1), 'dtype', /integers for levels/);
    assertFails(() => dequantize([1], 1, 0, { dtype: 'int8' }), 'dtype', /a float dtype/);
    assertFails(() => dequantize(Uint8Array.of(1), 1, -1), 'argument', /range of uint8/);
  });
});
