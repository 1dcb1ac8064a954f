// Layers between dequantisers and quantisers, which an optimised run computes in integers.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertSameArray, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { Chance, forSeeds, sizeOf } from '../support/random-arrays.js';
import { runFresh } from '../support/subprocess.js';
import { channelsFirst, naiveConvolution, randomWindow } from '../support/windows.js';

const BYTES = ['int8', 'uint8'];
const lowest = (dtype) => (dtype === 'int8' ? -128 : 0);
const arrayOf = (shape, dtype, draw) =>
  nd.array(Array.from({ length: sizeOf(shape) }, draw), { dtype, shape });
const levelsOf = (chance, shape, dtype = chance.pick(BYTES)) =>
  arrayOf(shape, dtype, () => lowest(dtype) + chance.integer(0, 255));
/** Powers of two, with which floats make no rounding error in small layers either. */
const scalesOf = (chance, shape, exponent) =>
  arrayOf(shape, 'float32', () => 2 ** (exponent + chance.integer(-1, 1)));

/** Levels, a scale and a zero point: one, or one for each slice across the last axis. */
function quantized(chance, shape, { byChannel = false, exponent = -4 } = {}) {
  const levels = levelsOf(chance, shape);
  const each = byChannel ? [shape.at(-1)] : [];
  return [levels, scalesOf(chance, each, exponent), levelsOf(chance, each, levels.dtype)];
}

/** `build(real, sd)` gives y, where `real` dequantises a constant, or a feed if it has a name. */
function graphOf(build) {
  const [sd, feeds] = [new nd.SameDiff(), {}];
  let count = 0;
  function real([levels, scale, zero], name) {
    const { dtype, shape } = levels;
    if (name) feeds[name] = levels;
    const source = name
      ? sd.placeholder(name, { dtype, shape })
      : sd.constant(`c${count++}`, levels);
    return nd.nn.dequantize(source, scale, zero);
  }
  nd.identity(build(real, sd), { name: 'y' });
  const compiled = nd.jit((fed) => sd.output(fed, ['y']).y);
  const steps = compiled.explain(feeds);
  compiled.dispose();
  return { sd, feeds, steps, run: (options) => sd.output(feeds, ['y'], options).y };
}

function randomQuantizer(chance, exponent) {
  const zero = levelsOf(chance, []);
  const scale = scalesOf(chance, [], exponent);
  const reach = 100 * scale.item();
  const clip = chance.pick([(y) => y, nd.nn.relu, (y) => nd.clip(y, -reach / 3, reach / 7)]);
  return (y) => nd.nn.quantize(clip(y), scale, zero, { dtype: zero.dtype });
}

function randomConvolution(chance) {
  const rank = chance.pick([1, 2, 2, 2, 3]);
  const { axes, list, options } = randomWindow(chance, { rank, extent: [0, 30, 8, 3][rank] });
  const [groups, inputs, outputs] = chance.pick([
    [1, chance.integer(1, 9), chance.integer(1, 20)],
    [1, 8, 16],
    [1, 2, 270],
    [chance.pick([3, 8, 21, 32]), 1, chance.pick([1, 1, 2])],
    [3, chance.pick([2, 8]), 5],
  ]);
  const batch = chance.integer(1, 2);
  const x = quantized(chance, [batch, ...list('input'), groups * inputs]);
  const byChannel = chance.next() < 0.7;
  const w = quantized(chance, [...list('size'), inputs, groups * outputs], { byChannel });
  const shape = [batch, ...list('output'), groups * outputs];
  const centred = [x, w].map(([levels, , zero]) => levels.astype('float64').subtract(zero));
  const { y } = naiveConvolution(axes, groups, [...centred, nd.zeros(shape)]);
  return { rank, list, options, groups, x, w, sums: nd.array(y, { shape, dtype: 'float64' }) };
}

describe('a layer between quantisers', () => {
  it('convolves in integers, for any window, groups and zero points', () => {
    forSeeds(150, (chance) => {
      const { rank, options, groups, x, w, sums } = randomConvolution(chance);
      const steps = x[1].multiply(w[1]);
      // Halves are no whole number of steps.
      const bias = arrayOf(
        [sums.shape.at(-1)],
        'float32',
        () => chance.integer(-9999, 9999) / 2,
      ).multiply(steps);
      const finish = chance.next() < 0.8 ? randomQuantizer(chance, 0) : (y) => y;
      const graph = graphOf((real) =>
        finish(nd.nn[`conv${rank}d`](real(x, 'x'), real(w), bias, { ...options, groups })),
      );
      assert.match(graph.steps, /integer_convolve/);
      assertSameArray(graph.run(), finish(sums.multiply(steps).add(bias).astype('float32')));
      graph.sd.dispose();
    });
  });

  it('multiplies matrices, with a bias', () => {
    forSeeds(40, (chance) => {
      const [m, k, n] = [
        [1, 2, 7, 40],
        [1, 3, 16, 75],
        [1, 5, 24, 1100],
      ].map((sizes) => chance.pick(sizes));
      const x = quantized(
        chance,
        chance.pick([
          [m, k],
          [2, m, k],
        ]),
      );
      const w = quantized(chance, [k, n], { byChannel: true });
      const bias = chance.array([n], 'float32');
      const finish = randomQuantizer(chance, 0);
      const graph = graphOf((real) => finish(real(x, 'x').matmul(real(w)).add(bias)));
      assert.match(graph.steps, /integer_convolve/);
      assertSameArray(graph.run(), graph.run({ optimize: false }));
      graph.sd.dispose();
    });
  });

  it('sums exactly where float32 would not', () => {
    const k = 30_000;
    const x = [nd.full([1, k], 255, 'uint8'), nd.array(1, { dtype: 'float32' })];
    const signs = arrayOf([k, 1], 'int8', (_, i) => (i < k / 2 ? 127 : i < k - 1 ? -127 : -126));
    const graph = graphOf((real) => real(x, 'x').matmul(real([signs, x[1]])));
    assert.deepEqual(numbersOf(graph.run()), [255]);
  });

  it('adds with the bits that its steps have apart, in any order of axes', () => {
    forSeeds(60, (chance) => {
      const shape = chance.shape({ axes: [1, 4], sizes: [1, 2, 3, 7, 16] });
      const [a, b] = [shape, shape.slice(chance.integer(0, 1))].map((own) => {
        const [levels, scale, zero] = quantized(chance, own);
        return [chance.view(levels), scale.multiply(1 + chance.next()), zero];
      });
      const finish = randomQuantizer(chance, -3);
      const graph = graphOf((real) => finish(real(a, 'a').add(real(b, 'b'))));
      assert.match(graph.steps, /integer_add/);
      assertSameArray(graph.run(), graph.run({ optimize: false }));
      graph.sd.dispose();
    });
  });

  it('pools levels, if both sides have one range', () => {
    forSeeds(40, (chance) => {
      const x = quantized(chance, [2, 9, 8, chance.pick([1, 5, 16, 37])]);
      const isSame = chance.next() < 0.7;
      const [scale, zero] = [isSame ? x[1] : x[1].multiply(3), x[2]];
      const options = { stride: chance.integer(1, 2), padding: chance.pick(['same', 'valid']) };
      const graph = graphOf((real) =>
        nd.nn.quantize(nd.nn.maxPool2d(real(x, 'x'), 3, options), scale, zero, {
          dtype: zero.dtype,
        }),
      );
      assert.equal(graph.steps.includes('integer_max_pool'), isSame);
      assertSameArray(graph.run(), graph.run({ optimize: false }));
      graph.sd.dispose();
    });
  });

  it('stays in floats if a scale varies along the sum, or is negative', () => {
    const chance = new Chance(5);
    const w = quantized(chance, [12, 9]);
    const [levels, scale, zero] = quantized(chance, [7, 12]);
    for (const x of [
      quantized(chance, [7, 12], { byChannel: true }),
      [levels, scale.negative(), zero],
    ]) {
      const graph = graphOf((real) => real(x, 'x').matmul(real(w)));
      assert.doesNotMatch(graph.steps, /integer/);
      assertSameArray(graph.run(), graph.run({ optimize: false }));
    }
  });

  it('gives and takes the floats within it, and has their gradients', () => {
    const chance = new Chance(6);
    const [x, w] = [quantized(chance, [1, 6, 6, 8]), quantized(chance, [3, 3, 8, 8])];
    const finish = randomQuantizer(chance, 1);
    const { sd, feeds } = graphOf((real) => {
      const image = nd.identity(real(x, 'x'), { name: 'image' });
      const sums = nd.nn.conv2d(image, real(w), undefined, { name: 'sums' });
      nd.sum(sums.square(), { name: 'loss' });
      return finish(sums);
    });
    const image = chance.array(x[0].shape, 'float32');
    for (const fed of [feeds, { image }]) {
      const [actual, expected] = [true, false].map((optimize) =>
        sd.output(fed, ['y', 'sums'], { optimize }),
      );
      for (const name of ['y', 'sums']) assertSameArray(actual[name], expected[name]);
    }
    const loss = (z) =>
      nd.nn
        .conv2d(z, nd.nn.dequantize(...w))
        .square()
        .sum();
    const expected = nd.grad(loss)(nd.nn.dequantize(...x));
    assertClose(sd.gradients(feeds, 'loss', ['image']).image, expected, { rtol: 1e-5, atol: 1e-2 });
  });
});

const initializers = (arrays) =>
  Object.entries(arrays).map(([name, x]) => tensor(name, x.dtype, x.shape, { raw: x.bytes() }));

/** Residual blocks, with all the weights' dequantisers first, as onnxruntime writes them. */
function residualModel(blocks, channels) {
  const rng = new nd.Generator(2);
  const arrays = {
    step: nd.array(0.037, { dtype: 'float32' }),
    zero: nd.array(120, { dtype: 'uint8' }),
  };
  const [weights, layers] = [[], []];
  const rounded = (from, to) => [
    node('QuantizeLinear', [from, 'step', 'zero'], [`${to}/q`]),
    node('DequantizeLinear', [`${to}/q`, 'step', 'zero'], [to]),
  ];
  layers.push(...rounded('x', 'h0'));
  for (let i = 0; i < blocks; i++) {
    const shape = [channels, channels, 3, 3];
    arrays[`w${i}`] = nd.random.normal(shape, 0, 40, { rng }).astype('int8');
    // Many sums then lie halfway between two levels, where floats would round either way.
    arrays[`s${i}`] = nd.full([channels], 2 ** -10, 'float32');
    weights.push(node('DequantizeLinear', [`w${i}`, `s${i}`], [`real${i}`], { axis: { i: 0 } }));
    layers.push(
      node('Conv', [`h${i}`, `real${i}`], [`c${i}`], { pads: { ints: [1, 1, 1, 1] } }),
      ...rounded(`c${i}`, `d${i}`),
      node('Add', [`d${i}`, `h${i}`], [`sum${i}`]),
      ...rounded(`sum${i}`, i + 1 < blocks ? `h${i + 1}` : 'y'),
    );
  }
  const parts = { node: [...weights, ...layers], initializer: initializers(arrays) };
  return onnxModel({ ...parts, input: [input('x', 'float32')], output: ['y'] });
}

describe('a model of QuantizeLinear and DequantizeLinear', () => {
  it('gives the same levels when it pauses, and nearly those of floats', async () => {
    const sd = await nd.importOnnx(residualModel(12, 32));
    const x = nd.random.normal([1, 32, 40, 40], 0, 1, {
      rng: new nd.Generator(1),
      dtype: 'float32',
    });
    assertSameArray((await sd.outputAsync({ x })).y, sd.output({ x }).y);
    const [actual, expected] = [true, false].map(
      (optimize) => sd.output({ x }, ['d0'], { optimize }).d0,
    );
    assertClose(actual, expected, { atol: 0.0371 });
    const changed = actual.notEqual(expected).sum().item();
    assert.ok(changed > 0 && changed < actual.size / 1000, `${changed} levels differ`);
  });

  it('keeps no wider copy of its weights', () => {
    const growth = runFresh(`
      await nd.init();
      const sd = new nd.SameDiff();
      const scale = nd.array(0.1, { dtype: 'float32' });
      const weights = nd.ones([3, 3, 256, 256], 'int8');
      let y = sd.placeholder('x', { dtype: 'float32' });
      for (let i = 0; i < 16; i++) {
        const image = nd.nn.dequantize(nd.nn.quantize(y, scale), scale);
        const filters = nd.nn.dequantize(sd.constant('w' + i, weights), scale);
        y = nd.nn.conv2d(image, filters, undefined, { padding: 'same' });
      }
      const before = nd.memory().heapBytes;
      sd.output({ x: nd.ones([1, 6, 6, 256], 'float32') }, [y]);
      console.log((nd.memory().heapBytes - before) / (16 * weights.size));`);
    assert.ok(Number(growth) < 0.5, `the heap grew by ${growth} times the weights`);
  });
});

describe('ConvInteger and QLinearConv', () => {
  const run = async (op, x, arrays, attributes) => {
    const only = node(op, ['x', ...Object.keys(arrays)], ['y'], attributes);
    const parts = { node: [only], initializer: initializers(arrays), output: ['y'] };
    const sd = await nd.importOnnx(onnxModel({ ...parts, input: [input('x', x.dtype)] }));
    return () => sd.output({ x }).y;
  };

  it('follow their definitions', async () => {
    for (let seed = 1; seed <= 40; seed++) {
      const chance = new Chance(seed * 7919);
      const { rank, list, groups, x, w, sums } = randomConvolution(chance);
      const attributes = {
        group: { i: groups },
        strides: { ints: list('stride') },
        dilations: { ints: list('dilation') },
        pads: { ints: [...list('before'), ...list('after')] },
      };
      const image = channelsFirst(x[0]);
      const filters = w[0].transpose([rank + 1, rank, ...Array(rank).keys()]);
      const plain = await run(
        'ConvInteger',
        image,
        { filters, xZero: x[2], wZero: w[2] },
        attributes,
      );
      assertSameArray(plain(), channelsFirst(sums.astype('int32')));

      const [yScale, yZero] = [scalesOf(chance, [], 0), levelsOf(chance, [], x[0].dtype)];
      const bias = arrayOf([sums.shape.at(-1)], 'int32', () => chance.integer(-9999, 9999));
      const arrays = {
        xScale: x[1],
        xZero: x[2],
        filters,
        wScale: w[1],
        wZero: w[2],
        yScale,
        yZero,
        bias,
      };
      const reals = sums.add(bias).multiply(x[1]).multiply(w[1]);
      const expected = nd.nn.quantize(reals, yScale, yZero, { dtype: yZero.dtype });
      assertSameArray(
        (await run('QLinearConv', image, arrays, attributes))(),
        channelsFirst(expected),
      );
    }
  });

  it('give zeros for no channels, and refuse the wrong number', async () => {
    const ones = (...shape) => nd.ones(shape, 'uint8');
    const empty = await run('ConvInteger', ones(1, 0, 3, 3), { w: ones(2, 0, 2, 2) });
    assertSameArray(empty(), nd.zeros([1, 2, 2, 2], 'int32'));
    assertFails(
      await run('ConvInteger', ones(1, 3, 3, 3), { w: ones(2, 4, 2, 2) }),
      'shape',
      /4 channels/,
    );
  });
});
