import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { describeRecordedCalls } from '../support/recorded-calls.js';

const { image } = nd;
const TIGHT = { atol: 1e-12 };

const noise = (shape) =>
  nd.random.uniform(shape, 0, 1, { dtype: 'float64', rng: new nd.Generator(1) });

describeRecordedCalls('image');

describe('image.resize', () => {
  it('treats each image and channel alike, in either layout and dtype', () => {
    for (const channels of [1, 2, 3, 4, 5, 19]) {
      const x = noise([2, 3, 9, 7, channels]);
      const options = { method: 'bicubic', antialias: true };
      const y = image.resize(x, [4, 11], options);
      const last = image.resize(x.slice(1, 2, '...', '-1:'), [4, 11], options);
      assertClose(y.slice(1, 2, '...', '-1:'), last, TIGHT);
      const planar = nd.moveaxis(x, -1, -3).astype('float32');
      const resized = image.resize(planar, [4, 11], { ...options, layout: 'channelsFirst' });
      assertClose(nd.moveaxis(resized, -3, -1), y, { atol: 1e-6 });
    }
  });

  it('keeps the dtype, and every bit when it only copies', () => {
    const x = nd.array([2n ** 60n + 1n, 3n], { shape: [1, 2, 1] });
    const copied = image.resize(x, [1, 4], { method: 'nearest' }).reshape([4]);
    assertArray(copied, [2n ** 60n + 1n, 2n ** 60n + 1n, 3n, 3n], 'int64');
    assertType(image.resize(x, [2, 2]), 'int64', [2, 2, 1]);
    assertType(image.resize(x.astype('float16'), [2, 2]), 'float16', [2, 2, 1]);
  });

  it('spreads no infinity to pixels that give it no weight', () => {
    const x = nd.array([1, Infinity, 3], { shape: [1, 3, 1] });
    const y = image.resize(x, [1, 5], { alignCorners: true }).reshape([5]);
    assertArray(y, [1, Infinity, Infinity, Infinity, 3]);
  });

  it('refuses what is no image or size', () => {
    const x = nd.zeros([2, 2, 1]);
    assertFails(() => image.resize([[1]], [2, 2]), 'shape', /height, width and channel/);
    assertFails(() => image.resize(x, [2, 0]), 'argument', /at least 1/);
    assertFails(() => image.resize(x, [2 ** 31, 2 ** 31]), 'limit', /./);
    assertFails(() => image.resize(nd.zeros([0, 2, 1]), [2, 2]), 'shape', /empty/);
    assertType(image.resize(nd.zeros([0, 2, 2, 1]), [3, 3]), 'float64', [0, 3, 3, 1]);
  });
});

describe('image.cropAndResize', () => {
  const x = nd.arange(12).reshape([2, 2, 3, 1]);

  it('flips a reversed box, and fills beyond the image', () => {
    const crops = image.cropAndResize(x, [[1, 1, 0, -0.5]], [1], [2, 4], { fill: -1 });
    assertClose(crops, [11, 10, 9, -1, 8, 7, 6, -1], TIGHT);
  });

  it('takes no boxes, and refuses an image that is not there', () => {
    const none = nd.zeros([0], { dtype: 'int32' });
    assertType(image.cropAndResize(x, nd.zeros([0, 4]), none, [2, 2]), 'float64', [0, 2, 2, 1]);
    assertFails(() => image.cropAndResize(x, [[0, 0, 1, 1]], [2], [2, 2]), 'argument', /2 of 2/);
  });
});

describe('image.extractPatches', () => {
  it('turns a convolution into a product', () => {
    const [x, weights] = [noise([2, 6, 5, 3]), noise([3, 2, 3, 4])];
    const options = { stride: [2, 1], dilation: [1, 2], padding: 'same' };
    const product = image.extractPatches(x, [3, 2], options).matmul(weights.reshape([-1, 4]));
    assertClose(product, nd.nn.conv2d(x, weights, undefined, options), TIGHT);
  });
});

describe('colours', () => {
  it('come back from HSV and YUV, on any scale', () => {
    const x = noise([50, 3]).multiply(255);
    assertClose(image.hsvToRgb(image.rgbToHsv(x)), x, { atol: 1e-10 });
    assertClose(image.yuvToRgb(image.rgbToYuv(x)), x, { atol: 1e-10 });
  });

  it('take an amount for each image', () => {
    const red = nd.broadcastTo([1, 0, 0], [2, 1, 1, 3]);
    const amounts = (values) => nd.array(values, { shape: [2, 1, 1] });
    assertClose(image.adjustHue(red, amounts([1 / 3, -1 / 3])), [0, 1, 0, 0, 0, 1], TIGHT);
    assertClose(image.adjustSaturation(red, amounts([0, 0.5])), [1, 1, 1, 1, 0.5, 0.5], TIGHT);
  });

  it('have finite gradients at black and grey', () => {
    const x = nd.array([0, 0, 0, 0.5, 0.5, 0.5], { shape: [2, 3] });
    assert.ok(
      nd
        .grad((rgb) => image.rgbToHsv(rgb).sum())(x)
        .data()
        .every(Number.isFinite),
    );
  });

  it('need three channels', () => {
    assertFails(() => image.rgbToHsv(nd.zeros([2, 4])), 'shape', /3 channels/);
  });
});

describe('non-max suppression', () => {
  const boxes = [0, 0, 2, 2, 2, 2, 0, 0.5, 5, 5, 6, 6];
  const inputs = () => [nd.array(boxes, { shape: [3, 4] }), nd.array([0.8, 0.9, 0.1])];

  it('drops boxes by overlap, score and count', () => {
    assertArray(image.nonMaxSuppression(...inputs(), 9), [1, 2], 'int32');
    assertArray(image.nonMaxSuppression(...inputs(), 2, { iouThreshold: 0.75 }), [1, 0]);
    assertArray(image.nonMaxSuppression(...inputs(), 9, { scoreThreshold: 0.1 }), [1]);
    assertFails(() => image.nonMaxSuppression(...inputs(), -1), 'argument', /0 or more/);
  });

  it('keeps the precision of float64 boxes and scores', () => {
    const far = nd
      .array([
        [0, 0, 1, 1],
        [0, 0.1, 1, 1.1],
        [2, 2, 3, 3],
      ])
      .add(1e9);
    assertArray(image.nonMaxSuppression(far, [0.5, 0.5 + 1e-12, 0.1], 3), [1, 2]);
  });

  it('lowers scores in its soft form, which has no gradient', () => {
    const [indices, scores] = image.softNonMaxSuppression(...inputs(), 9);
    assertArray(indices, [1, 0, 2]);
    assertClose(scores, [0.9, 0.8 * Math.exp(-(0.75 ** 2)), 0.1], { atol: 1e-7 });
    const total = (s) => image.softNonMaxSuppression(inputs()[0], s, 9)[1].sum();
    assert.throws(() => nd.grad(total)(inputs()[1]), /gradient/);
  });
});

describe('graphs of images', () => {
  it('know what they can of each shape', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, null, null, 3] });
    const boxes = sd.placeholder('boxes', { dtype: 'float32', shape: [null, 4] });
    const chosen = image.nonMaxSuppression(boxes, boxes.slice(':', 0), 5);
    assertType(chosen, 'int32', [null]);
    assertType(image.resize(image.adjustHue(x, 0.1), [4, 5]), 'float32', [null, 4, 5, 3]);
    assertType(image.cropAndResize(x, boxes, chosen, [4, 5]), 'float32', [null, 4, 5, 3]);
    assertType(image.extractPatches(x, 2), 'float32', [null, null, null, 12]);
    assertType(image.rgbToGrayscale(x), 'float32', [null, null, null, 1]);
    sd.dispose();
  });
});

describe('pixels', () => {
  const data = Uint8ClampedArray.of(255, 0, 0, 128, 51, 51, 51, 255);
  const pixels = { data, width: 2, height: 1 };
  const bytesOf = (x) => [...image.toPixels(x).data];

  it('become floats to 1, or integers to 255', () => {
    assertType(image.fromPixels(pixels), 'float32', [1, 2, 3]);
    assertClose(image.fromPixels(pixels), [1, 0, 0, 0.2, 0.2, 0.2], { atol: 1e-7 });
    assertArray(image.fromPixels(pixels, { channels: 1, dtype: 'uint8' }), [[[76], [51]]], 'uint8');
  });

  it('survive a round trip at every level, and leave only the result behind', () => {
    const levels = {
      data: Uint8ClampedArray.from({ length: 256 }, (_, i) => i),
      width: 16,
      height: 4,
    };
    for (const dtype of ['uint8', 'int32', 'float16', 'float32', 'float64']) {
      const { arrays } = nd.memory();
      const back = image.toPixels(image.fromPixels(levels, { channels: 4, dtype }));
      assert.deepEqual(back, { ...levels, colorSpace: 'srgb' });
      assert.ok(nd.memory().arrays <= arrays + 1);
    }
  });

  it('are opaque, grey and clamped as the array needs', () => {
    assert.deepEqual(bytesOf([[[2, -1, NaN]]]), [255, 0, 0, 255]);
    assert.deepEqual(bytesOf([[true, false]]), [255, 255, 255, 255, 0, 0, 0, 255]);
  });

  it('refuse other things', () => {
    assertFails(() => image.fromPixels({ width: 1, height: 1 }), 'argument', /ImageData/);
    assertFails(() => image.fromPixels({ ...pixels, width: 3 }), 'shape', /4 bytes for each/);
    assertFails(() => image.fromPixels(pixels, { channels: 2 }), 'argument', /1, 3 or 4/);
    assertFails(() => image.toPixels(nd.zeros([1, 2, 2, 3])), 'shape', /toPixels/);
  });
});
