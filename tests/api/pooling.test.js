import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds, sizeOf } from '../support/random-arrays.js';
import {
  channelsFirst,
  channelsLast,
  gradientsOf,
  randomWindow,
  windowsOf,
} from '../support/windows.js';

const isPixel = (tap) => typeof tap === 'number';

/** `shares(values, taps)` gives [position among the values, weight] for those that a window uses. */
function naivePool(windows, image, gradient, shares) {
  const [x, dy] = [numbersOf(image), numbersOf(gradient)];
  const [pixels, channels] = [sizeOf(image.shape.slice(1, -1)), image.shape.at(-1)];
  const dx = x.map(() => 0);
  const y = dy.map((slope, k) => {
    const window = Math.floor(k / channels);
    const [taps, n] = [windows[window % windows.length], Math.floor(window / windows.length)];
    const places = taps.filter(isPixel).map((at) => (n * pixels + at) * channels + (k % channels));
    let total = 0;
    const values = places.map((i) => x[i]);
    for (const [i, weight] of shares(values, taps)) {
      total += values[i] * weight;
      dx[places[i]] += slope * weight;
    }
    return total;
  });
  return { y, dx };
}

function checkPooling(chance, name, { extra, shares, special = [] }) {
  const [rank, ceilMode] = [chance.integer(1, 3), chance.pick([false, true])];
  const { axes, list, options } = randomWindow(chance, {
    rank,
    extent: [30, 9, 4][rank - 1],
    ceilMode,
    // Large windows are taken one axis at a time.
    sizes: chance.pick([
      undefined,
      [
        [7, 12],
        [1, 5, 6, 7],
        [1, 3, 4],
      ][rank - 1],
    ]),
  });
  const [batch, channels] = [chance.integer(1, 2), chance.pick([1, 1, 2, 3, 4, 6, 9])];
  const dtype = chance.pick(['float32', 'float64']);
  const shape = [batch, ...list('input'), channels];
  const values = numbersOf(chance.array(shape)).map((value) => special[value * 4] ?? value);
  const x = chance.view(nd.array(values, { dtype, shape }));
  const op = (image, layout) =>
    nd.nn[`${name}${rank}d`](image, list('size'), { ...options, ...extra, ceilMode, layout });
  const pool = chance.pick([
    op,
    (image) => channelsLast(op(channelsFirst(image), 'channelsFirst')),
  ]);

  const windows = windowsOf(axes);
  if (!windows.every((taps) => taps.some(isPixel))) {
    return assertFails(() => pool(x), 'argument', /only padding/);
  }
  const dy = chance.array([batch, ...list('output'), channels], dtype);
  const expected = naivePool(windows, x, dy, shares);
  const tolerance = { atol: dtype === 'float32' ? 1e-5 : 1e-13 };
  assertType(pool(x), dtype, dy.shape);
  assertClose(pool(x), expected.y, tolerance);
  assertClose(gradientsOf(pool, [x], dy)[0], expected.dx, tolerance);
}

describe('pooling', () => {
  it('takes the first NaN, or else the first maximum', () => {
    const shares = (values) => {
      const best = Math.max(...values);
      return [[values.findIndex((value) => Object.is(value, best)), 1]];
    };
    const special = [NaN, Infinity, ...Array(20).fill(-Infinity)];
    forSeeds(400, (chance) => checkPooling(chance, 'maxPool', { shares, special }));
  });

  it('shares a column between 3×3 windows of many channels, NaN and infinities too', () => {
    forSeeds(20, (chance) => {
      const shape = [2, chance.integer(3, 9), chance.integer(5, 12), chance.pick([16, 48])];
      const values = chance.array(shape, 'float32').data();
      for (const special of [NaN, Infinity, -Infinity]) {
        if (chance.pick([false, true])) values[chance.integer(0, values.length - 1)] = special;
      }
      const options = { stride: 2, padding: chance.pick(['same', 'valid']) };
      const pool = (dtype) => nd.nn.maxPool2d(nd.array(values, { shape, dtype }), 3, options);
      assertSameArray(pool('float32'), pool('float64').astype('float32'));
    });
  });

  it('averages, with or without the padding', () => {
    forSeeds(400, (chance) => {
      const countIncludePad = chance.pick([false, true]);
      const counts = countIncludePad ? (tap) => tap !== 'beyond' : isPixel;
      const shares = (values, taps) => values.map((_, i) => [i, 1 / taps.filter(counts).length]);
      checkPooling(chance, 'avgPool', { extra: { countIncludePad }, shares });
    });
  });

  it('strides by the size unless told otherwise, and keeps the dtype', () => {
    for (const dtype of ['float16', 'uint8', 'int32']) {
      const x = nd.array([[[1], [4], [3], [2], [9]]], { dtype });
      assertArray(nd.nn.maxPool1d(x, 2), [[[4], [3]]], dtype);
    }
    assertArray(nd.nn.maxPool1d(nd.array([[[2 ** 31 - 1]]], { dtype: 'int32' }), 1), [
      [[2 ** 31 - 1]],
    ]);
    assertType(nd.nn.avgPool2d(nd.ones([0, 4, 6, 3], 'bfloat16'), 2), 'bfloat16', [0, 2, 3, 3]);
  });

  it('pools whole images', () => {
    const x = new Chance(1).array([2, 4, 8, 3]);
    const options = { layout: 'channelsFirst', keepdims: true };
    assertSameArray(nd.nn.globalAvgPool(x), nd.nn.avgPool2d(x, [4, 8]).reshape([2, 3]));
    assertSameArray(
      nd.nn.globalMaxPool(x, options),
      nd.nn.maxPool2d(x, [8, 3], { layout: 'channelsFirst' }),
    );
  });

  it('infers what it can of unknown sizes', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [null, 9, null, 4] });
    assert.deepEqual(nd.nn.maxPool2d(x, 2, { padding: 'same' }).shape, [null, 5, null, 4]);
    sd.dispose();
  });

  it('refuses bad arguments', () => {
    const x = nd.ones([1, 4, 4, 2]);
    assertFails(() => nd.nn.maxPool2d(x, 0), 'argument', /size from 1/);
    assertFails(() => nd.nn.maxPool2d(x, 5), 'shape', /window to fit/);
    assertFails(() => nd.nn.maxPool3d(x, 2), 'shape', /5 axes/);
    assertFails(() => nd.nn.avgPool2d(x.astype('int32'), 2), 'dtype', /float/);
    assertFails(() => nd.nn.globalAvgPool(nd.ones([2, 3])), 'shape', /spatial axes/);
  });
});
