// Sums of one value, whose rounding errors all lean the same way.
import { describe, it } from 'node:test';
import { assertClose } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const tenths = (shape, dtype = 'float32') => nd.full(shape, 0.1, { dtype });
const ones = (shape) => nd.ones(shape, 'float32');

function assertAll(compute, value, rtol = 1e-5) {
  nd.scope(() => {
    const y = compute();
    assertClose([y.min().item(), y.max().item()], [value, value], { rtol });
  });
}

/** The gradient at x for a cotangent of tenths. */
const pulledBack = (f, x) => nd.grad((input) => f(input).multiply(0.1).sum())(x);

describe('long float32 sums', () => {
  it('average a huge window', () => {
    for (const channels of [1, 3, 8]) {
      assertAll(() => nd.nn.avgPool2d(tenths([1, 1024, 1024, channels]), 1024), 0.1);
      assertAll(
        () => nd.nn.avgPool1d(tenths([1, 2 ** 19, channels]), 2 ** 19 - 5, { stride: 1 }),
        0.1,
      );
    }
    assertAll(() => nd.nn.avgPool3d(tenths([1, 100, 100, 100, 1]), 100), 0.1);
    assertAll(() => nd.nn.avgPool2d(tenths([1, 1024, 1024, 1], 'float16'), 1024), 0.1, 3e-4);
    assertAll(() => nd.nn.globalAvgPool(tenths([1, 1024, 1024, 3])), 0.1);
  });

  it('add up the shares of many overlapping windows', () => {
    const middle = (x, size) => x.slice(0, ...x.shape.slice(1, -1).map(() => size - 1));
    const along = (x) => nd.nn.avgPool1d(x, 6000, { stride: 1 });
    assertAll(() => middle(pulledBack(along, ones([1, 11999, 1])), 6000), 0.1, 1e-6);
    const across = (x) => nd.nn.avgPool2d(x, 200, { stride: 1 });
    assertAll(() => middle(pulledBack(across, ones([1, 399, 399, 1])), 200), 0.1);
  });

  it('shrink an image to a pixel, and pull back from one that grew', () => {
    for (const options of [{ method: 'area' }, { antialias: true }]) {
      assertAll(() => nd.image.resize(tenths([2, 300000, 1]), [1, 1], options), 0.1);
      assertAll(() => nd.image.resize(tenths([100000, 2, 4]), [1, 1], options), 0.1);
    }
    const grown = (x) => nd.image.resize(x, [2, 100000]);
    assertAll(() => pulledBack(grown, ones([1, 2, 1])), 10000);
    const cropped = (x) => nd.image.cropAndResize(x, [[0, 0, 1, 1]], [0], [500, 500]);
    assertAll(() => pulledBack(cropped, ones([1, 1, 1, 1])), 25000);
    assertAll(() => nd.image.adjustContrast(tenths([100000, 4, 3]), 0), 0.1);
  });

  it('convolve with a huge kernel', () => {
    const size = 2 ** 20;
    for (const outputs of [1, 5]) {
      const weights = () => ones([1024, 1024, 1, outputs]);
      assertAll(() => nd.nn.conv2d(tenths([1, 1024, 1024, 1]), weights()), size / 10);
    }
    assertAll(
      () => nd.nn.conv1d(tenths([1, size + 20, 1]), ones([size + 1, 1, 1])),
      (size + 1) / 10,
    );
    const bias = () => nd.full([5], 7, { dtype: 'float32' });
    assertAll(
      () => nd.nn.depthwiseConv2d(tenths([1, 512, 512, 5]), ones([512, 512, 5, 1]), bias()),
      512 ** 2 / 10 + 7,
    );
  });

  it("gather a weight's gradient from many pixels", () => {
    const pixels = 2 ** 22;
    const gradient = (op, channels, shape) =>
      pulledBack((w) => op(ones([1, pixels + shape[0] - 1, channels]), w), ones(shape));
    assertAll(() => gradient(nd.nn.conv1d, 1, [2, 1, 1]), pixels / 10);
    assertAll(() => gradient(nd.nn.conv1d, 5, [1, 5, 5]), pixels / 10);
    assertAll(
      () => gradient((x, w) => nd.nn.conv1d(x, w, { groups: 2 }), 2, [2, 1, 2]),
      pixels / 10,
    );
    assertAll(() => gradient(nd.nn.depthwiseConv1d, 4, [2, 4, 1]), pixels / 10);
  });

  it('multiply matrices of a great depth', () => {
    for (const [m, k, n] of [
      [1, 2 ** 22, 1],
      [6, 2 ** 22, 5],
      [200, 70000, 5],
      [5, 70000, 200],
    ]) {
      assertAll(() => nd.matmul(tenths([m, k]), ones([k, n])), k / 10);
    }
  });
});
