// Floats run to 1 and integers to 255, through every op of nd.image and into toPixels.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const { image } = nd;
const bytes = nd.random.integers([9, 8, 3], 256, { dtype: 'uint8', rng: new nd.Generator(1) });
const shown = (x) => [...image.toPixels(x).data];
const crop = (x, options) =>
  image.cropAndResize(x.expandDims(0), [[0.1, 0.2, 0.9, 0.7]], [0], [5, 6], options).squeeze(0);

const METHODS = ['bilinear', 'bicubic', 'lanczos3', 'lanczos5', 'gaussian', 'mitchell', 'area'];
const keepers = [
  ...METHODS.map((method) => (x, options) => image.resize(x, [13, 5], { method, ...options })),
  crop,
  (x, options) => crop(x, { method: 'nearest', ...options }),
  image.rgbToGrayscale,
  (x, options) => image.adjustHue(x, 0.2, options),
  (x, options) => image.adjustSaturation(x, 1.7, options),
  (x, options) => image.adjustContrast(x, 2.5, options),
].map((op) => (x, options) => op(x, options ?? {}));
const conversions = [image.rgbToHsv, image.hsvToRgb, image.rgbToYuv, image.yuvToRgb];

describe('integer images', () => {
  it('keep their dtype, and show as the same image in floats does', () => {
    for (const op of keepers) {
      const expected = shown(op(bytes.divide(255)));
      for (const dtype of ['uint8', 'int16', 'uint16', 'int32', 'int64']) {
        const y = op(bytes.astype(dtype));
        assert.equal(y.dtype, dtype);
        assertClose(shown(y), expected, { atol: 1 });
      }
    }
  });

  it('are rounded to the nearest level, and clamped where a filter overshoots', () => {
    const edge = nd.array([[[0], [0], [255], [255]]], { dtype: 'uint8' });
    const resized = (method) => image.resize(edge, [1, 8], { method }).ravel();
    assertArray(resized('bilinear'), [0, 0, 0, 64, 191, 255, 255, 255]);
    assertArray(resized('bicubic'), [0, 0, 0, 52, 203, 255, 255, 255]);
  });

  it('change colour space on the scale of floats, and come back', () => {
    for (const op of conversions) assertClose(op(bytes), op(bytes.divide(255)), { atol: 1e-12 });
    assert.deepEqual(shown(image.hsvToRgb(image.rgbToHsv(bytes))), shown(bytes));
    assert.deepEqual(shown(image.yuvToRgb(image.rgbToYuv(bytes))), shown(bytes));
  });

  it('are plain numbers on request', () => {
    for (const op of [...keepers, ...conversions]) {
      assertSameArray(op(bytes, { integers: 'numbers' }), op(bytes.astype('float64')));
    }
  });

  it('have the same dtype in a graph, whether or not the rank is known', () => {
    const sd = new nd.SameDiff();
    for (const [name, shape] of [
      ['known', bytes.shape],
      ['unknown', null],
    ]) {
      const x = sd.placeholder(name, { dtype: 'uint8', shape });
      for (const op of keepers) assert.equal(op(x).dtype, 'uint8');
    }
    sd.dispose();
  });

  it('refuse a fill that they cannot hold, and a gradient that rounding would lose', () => {
    assertFails(() => crop(bytes, { fill: NaN }), 'argument', /fill that uint8 can hold/);
    const brightness = (factor) => image.adjustContrast(bytes, factor).divide(255).sum();
    assertFails(() => nd.grad(brightness)(nd.array(0.5)), 'gradient', /astype/);
  });
});

describe('a mask of bools', () => {
  it('is resized to the share that is true', () => {
    assertArray(
      image.resize([[[true], [false]]], [1, 1], { method: 'area' }),
      [[[0.5]]],
      'float64',
    );
  });
});

describe('toPixels', () => {
  it('refuses an image that is plainly on a larger scale', () => {
    const floats = bytes.astype('float32');
    const pooled = nd.nn.avgPool2d(floats.expandDims(0), 2).squeeze(0);
    const [dark, sparse] = [floats.divide(10), nd.where(floats.greater(230), floats, 0)];
    for (const x of [floats, pooled, dark, sparse, image.resize(floats, [4, 4])]) {
      assertFails(() => image.toPixels(x), 'argument', /beyond white.*divide by 255/);
    }
    assertFails(() => image.toPixels(floats.multiply(257).astype('uint16')), 'argument', /to 255/);
  });

  it('clamps overshoot, overexposure and highlights', () => {
    const unit = bytes.divide(255);
    const star = nd.pad(nd.array([[900]]), 10);
    const highlights = nd.where(unit.greater(0.8), 255, unit);
    for (const x of [unit.multiply(3).subtract(0.5), highlights, star, nd.array([[Infinity]])]) {
      assert.deepEqual(shown(x), shown(nd.clip(x, 0, 1)));
    }
  });
});
