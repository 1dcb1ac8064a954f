import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import {
  channelsFirst,
  channelsLast,
  gradientsOf,
  naiveConvolution,
  randomWindow,
  spanOf,
} from '../support/windows.js';

// Quarters of small numbers multiply and add without rounding.
const EXACT = {};

const weightsFirst = (w) => w.transpose([-1, -2, ...Array(w.shape.length - 2).keys()]);

function randomCase(chance, { groups, inputs, outputs }) {
  const rank = chance.integer(1, 3);
  const window = randomWindow(chance, { rank, extent: [40, 10, 4][rank - 1] });
  const [dtype, batch] = [chance.pick(['float32', 'float64']), chance.integer(1, 3)];
  const arrays = [
    [batch, ...window.list('input'), groups * inputs],
    [...window.list('size'), inputs, groups * outputs],
    [batch, ...window.list('output'), groups * outputs],
  ].map((shape) => chance.view(chance.array(shape, dtype)));
  return {
    rank,
    dtype,
    arrays,
    ...window,
    expected: naiveConvolution(window.axes, groups, arrays),
  };
}

const randomChannels = (chance) => ({
  groups: chance.pick([1, 1, 1, 2, 5]),
  inputs: chance.pick([1, 1, 2, 3, 4, 8]),
  outputs: chance.pick([1, 1, 2, 3, 4, 8, 11]),
});

/** `op` with its image and weights given, and its result returned, in the other layout. */
const inChannelsFirst = (op) => (x, w, bias, options) =>
  channelsLast(
    op(channelsFirst(x), weightsFirst(w), bias, { ...options, layout: 'channelsFirst' }),
  );

function assertMatches(convolve, [x, w, dy], expected) {
  const y = convolve(x, w);
  assertType(y, dy.dtype, dy.shape);
  assertClose(y, expected.y, EXACT);
  const [dx, dw] = gradientsOf(convolve, [x, w], dy);
  assertClose(dx, expected.dx, EXACT);
  assertClose(dw, expected.dw, EXACT);
}

describe('convolution', () => {
  it('matches its definition for depthwise 3×3 windows, which have their own kernel', () => {
    forSeeds(150, (chance) => {
      const { axes, list, options } = randomWindow(chance, { rank: 2, extent: 14, sizes: [3] });
      const groups = chance.pick([4, 12]);
      const arrays = [
        [2, ...list('input'), groups],
        [3, 3, 1, groups],
        [2, ...list('output'), groups],
      ].map((shape) => chance.array(shape, 'float32'));
      const convolve = (x, w) => nd.nn.conv2d(x, w, null, { ...options, groups });
      assertMatches(convolve, arrays, naiveConvolution(axes, groups, arrays));
    });
  });

  it('matches its definition, as do its gradients', () => {
    forSeeds(200, (chance) => {
      const channels = randomChannels(chance);
      const { rank, dtype, arrays, options, expected } = randomCase(chance, channels);
      const op = chance.pick([(f) => f, inChannelsFirst])(nd.nn[`conv${rank}d`]);
      const all = { ...options, groups: channels.groups };
      assertMatches((x, w) => op(x, w, null, all), arrays, expected);

      const [x, w] = arrays;
      const bias = chance.view(chance.array([w.shape.at(-1)], dtype));
      assertClose(op(x, w, bias, all), op(x, w, null, all).add(bias), EXACT);
    });
  });

  it('is depthwise with a group for each channel', () => {
    forSeeds(80, (chance) => {
      const [groups, outputs] = [chance.pick([1, 3, 4, 7, 8, 21]), chance.pick([1, 1, 1, 2])];
      const { rank, arrays, list, options, expected } = randomCase(chance, {
        groups,
        inputs: 1,
        outputs,
      });
      const op = nd.nn[`depthwiseConv${rank}d`];
      const shape = [...list('size'), groups, outputs];
      assertMatches((x, w) => op(x, w.reshape(shape), options), arrays, expected);
      assertClose(inChannelsFirst(op)(arrays[0], arrays[1], null, options), expected.y, EXACT);
    });
  });

  it('is right across patches and blocks', () => {
    const chance = new Chance(5);
    const cases = [
      { batch: 2, input: [45, 50], inputs: 1, outputs: 1 },
      { batch: 1, input: [2, 1101], inputs: 2, outputs: 5 },
      { batch: 37, input: [7, 8], inputs: 1, outputs: 8 },
      { batch: 1, input: [9, 7], inputs: 70, outputs: 9 },
      { batch: 1, input: [31, 33], inputs: 1, outputs: 1, groups: 45 },
      { batch: 1, input: [43, 41], inputs: 4, outputs: 2, dilation: 17 },
      { batch: 3, input: [19, 21], inputs: 5, outputs: 9, size: 1 },
    ];
    for (const { batch, input, inputs, outputs, groups = 1, dilation = 1, size = 3 } of cases) {
      for (const before of [0, (dilation * (size - 1)) / 2]) {
        const shrink = dilation * (size - 1) - 2 * before;
        const output = input.map((n) => Math.max(n - shrink, 0));
        if (output.includes(0)) continue;
        const common = { size, stride: 1, dilation, before, after: before };
        const axes = input.map((n, a) => ({ ...common, input: n, output: output[a] }));
        nd.scope(() => {
          const arrays = [
            [batch, ...input, groups * inputs],
            [size, size, inputs, groups * outputs],
            [batch, ...output, groups * outputs],
          ].map((shape) => chance.array(shape, 'float32'));
          const convolve = (x, w) => nd.nn.conv2d(x, w, { padding: before, dilation, groups });
          assertMatches(convolve, arrays, naiveConvolution(axes, groups, arrays));
        });
      }
    }
  });

  it('has a transpose', () => {
    forSeeds(100, (chance) => {
      const channels = randomChannels(chance);
      const { rank, dtype, arrays, axes, options, expected } = randomCase(chance, channels);
      const [x, w, dy] = arrays;
      const op = chance.pick([(f) => f, inChannelsFirst])(nd.nn[`convTranspose${rank}d`]);
      const bias = chance.array([x.shape.at(-1)], dtype);
      const result = op(dy, w, bias, {
        ...options,
        groups: channels.groups,
        padding: axes.map(({ before, after }) => [before, after]),
        outputPadding: axes.map((axis) => {
          const { before, input, after, output, stride } = axis;
          return before + input + after - (output - 1) * stride - spanOf(axis);
        }),
      });
      assertType(result, dtype, x.shape);
      assertClose(result.subtract(bias), expected.dx, EXACT);
    });
  });

  it("multiplies sizes by the stride when transposed with 'same'", () => {
    const transposed = (taps, padding) =>
      nd.nn
        .convTranspose1d([[[1], [10]]], nd.array(taps).reshape([-1, 1, 1]), { stride: 2, padding })
        .reshape([-1]);
    assertArray(transposed([1, 2, 3], 'same'), [1, 2, 13, 20]);
    assertArray(transposed([1, 2, 3], 'sameLower'), [2, 13, 20, 30]);
    assertArray(transposed([3], 'same'), [3, 0, 30, 0]);
  });

  it('keeps NaN to the windows that hold it', () => {
    const x = nd.array([1, 1, 1, NaN, 1, 1, 1, 1, 1, 1, 1]).reshape([1, -1, 1]);
    const y = nd.nn.conv1d(x, nd.ones([2, 1, 1]), { dilation: 2 });
    assertArray(y.reshape([-1]), [2, NaN, 2, NaN, 2, 2, 2, 2, 2]);
  });

  it('promotes, and rounds 16-bit floats once', () => {
    const [x, w] = [nd.ones([1, 3000, 1], 'float16'), nd.ones([3000, 1, 1], 'float16')];
    assertArray(nd.nn.conv1d(x, w), [[[3000]]], 'float16');
    assertArray(nd.nn.conv1d(x.astype('uint8'), w.astype('float32')), [[[3000]]], 'float32');
  });

  it('takes empty arrays', () => {
    assertType(nd.nn.conv2d(nd.ones([0, 4, 4, 2]), nd.ones([3, 3, 2, 5])), 'float64', [0, 2, 2, 5]);
    assertArray(nd.nn.conv1d(nd.ones([1, 2, 0]), nd.ones([2, 0, 2]), [3, 4]), [[[3, 4]]]);
    assertArray(nd.nn.conv1d(nd.ones([1, 0, 1]), nd.ones([2, 1, 1]), { padding: 1 }), [[[0]]]);
    const inputs = [nd.ones([0, 3, 1]), nd.ones([2, 1, 1])];
    assertArray(gradientsOf(nd.nn.conv1d, inputs, nd.ones([0, 2, 1]))[1], [[[0]], [[0]]]);
  });

  it('needs no room for a vast dilation or padding', () => {
    const options = { dilation: 2 ** 29, padding: 2 ** 29 };
    const y = nd.nn.conv2d(nd.ones([1, 2, 2, 1]), nd.ones([3, 3, 1, 1]), options);
    assertSameArray(y, nd.ones([1, 2, 2, 1]));
  });

  it('infers what it can of unknown sizes', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [null, 9, null, 4] });
    const w = nd.ones([3, 3, 4, 4]);
    assert.deepEqual(nd.nn.conv2d(x, w, { padding: [2, 1] }).shape, [null, 11, null, 4]);
    assert.deepEqual(nd.nn.depthwiseConv2d(x, w, { stride: 2 }).shape, [null, 4, null, 16]);
    assert.deepEqual(nd.nn.convTranspose2d(x, w, { stride: 2 }).shape, [null, 19, null, 4]);
    sd.dispose();
  });

  it('refuses bad arguments', () => {
    const [x, w] = [nd.ones([1, 4, 4, 2]), nd.ones([3, 3, 2, 3])];
    const { conv2d, convTranspose2d } = nd.nn;
    assertFails(() => conv2d(x.slice(0), w), 'shape', /x to have 4 axes/);
    assertFails(() => conv2d(x, w.slice(0)), 'shape', /weights to have 4 axes/);
    assertFails(() => conv2d(x, w, { groups: 2 }), 'shape', /x to have 4 channels/);
    assertFails(() => conv2d(x, nd.ones([3, 3, 1, 3]), { groups: 2 }), 'shape', /2 groups/);
    assertFails(() => conv2d(x, w, { groups: 0 }), 'argument', /groups/);
    assertFails(() => conv2d(x, w, [1, 2]), 'shape', /bias of shape \[3\]/);
    assertFails(() => conv2d(x, w, { stride: 0 }), 'argument', /stride from 1/);
    assertFails(() => conv2d(x, w, { stride: [1, 1, 1] }), 'argument', /2 spatial axes/);
    assertFails(() => conv2d(x, w, { dilation: 2 }), 'shape', /window to fit/);
    assertFails(() => conv2d(x, w, { padding: 'full' }), 'argument', /'sameLower'/);
    assertFails(() => conv2d(x, w, { padding: -1 }), 'argument', /padding, got -1/);
    assertFails(() => conv2d(x, w, { padding: [[1, 2]] }), 'shape', /pair for each/);
    assertFails(() => conv2d(x, nd.ones([0, 3, 2, 3])), 'shape', /kernel with elements/);
    assertFails(() => conv2d(x.astype('int32'), w.astype('int8')), 'dtype', /float/);
    const y = nd.ones([1, 2, 2, 3]);
    assertFails(() => convTranspose2d(y, w, { outputPadding: 1 }), 'argument', /outputPadding/);
    assertFails(() => convTranspose2d(y, w, { padding: 3 }), 'shape', /padding of at most 4/);
  });
});
