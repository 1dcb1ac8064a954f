// nd.layers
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

const { layers, nn } = nd;
const rng = new nd.Generator(2);
const normal = (shape) => nd.random.normal(shape, 0, 1, { rng });
const inputOf = (shape, dtype = 'float32') =>
  new nd.SameDiff().placeholder('x', { dtype, shape: [null, ...shape.slice(1)] });
const FIRST = { layout: 'channelsFirst' };

/** The input's shape, the layer, its variables' shapes, and the same from those as arrays. */
const CASES = {
  dense: [
    [2, 3, 4],
    (x, o) => layers.dense(x, 5, { ...o, activation: 'leakyRelu' }),
    { weights: [4, 5], bias: [5] },
    (...a) => nn.leakyRelu(nn.linear(...a)),
  ],
  'dense without a bias': [
    [2, 4],
    (x, o) => layers.dense(x, 5, { ...o, bias: false, activation: nd.sin }),
    { weights: [4, 5] },
    (...a) => nd.sin(nn.linear(...a)),
  ],
  conv1d: [
    [2, 7, 4],
    (x, o) => layers.conv1d(x, 6, 3, { ...o, groups: 2 }),
    { weights: [3, 2, 6], bias: [6] },
    (...a) => nn.conv1d(...a, { groups: 2 }),
  ],
  conv2d: [
    [2, 4, 5, 5],
    (x, o) => layers.conv2d(x, 6, [3, 2], { ...o, ...FIRST, stride: 2 }),
    { weights: [6, 4, 3, 2], bias: [6] },
    (...a) => nn.conv2d(...a, { ...FIRST, stride: 2 }),
  ],
  conv3d: [
    [1, 3, 3, 3, 2],
    (x, o) => layers.conv3d(x, 4, 2, o),
    { weights: [2, 2, 2, 2, 4], bias: [4] },
    nn.conv3d,
  ],
  depthwiseConv2d: [
    [2, 5, 5, 3],
    (x, o) => layers.depthwiseConv2d(x, 6, 3, o),
    { weights: [3, 3, 3, 2], bias: [6] },
    nn.depthwiseConv2d,
  ],
  convTranspose1d: [
    [2, 4, 5],
    (x, o) => layers.convTranspose1d(x, 6, 3, { ...o, ...FIRST, groups: 2 }),
    { weights: [4, 3, 3], bias: [6] },
    (...a) => nn.convTranspose1d(...a, { ...FIRST, groups: 2 }),
  ],
  convTranspose2d: [
    [2, 3, 3, 4],
    (x, o) => layers.convTranspose2d(x, 6, 2, o),
    { weights: [2, 2, 6, 4], bias: [6] },
    nn.convTranspose2d,
  ],
  layerNorm: [
    [2, 3, 4],
    (x, o) => layers.layerNorm(x, { ...o, axis: 1 }),
    { scale: [3], offset: [3] },
    (...a) => nn.layerNorm(...a, { axis: 1 }),
  ],
  rmsNorm: [[2, 4], (x, o) => layers.rmsNorm(x, o), { scale: [4] }, nn.rmsNorm],
  groupNorm: [
    [2, 3, 4],
    (x, o) => layers.groupNorm(x, 2, o),
    { scale: [4], offset: [4] },
    (x, ...a) => nn.groupNorm(x, 2, ...a),
  ],
  lstm: [
    [2, 3, 4],
    (x, o) => layers.lstm(x, 5, { ...o, reverse: true })[0],
    { inputWeights: [4, 20], recurrentWeights: [5, 20], bias: [20] },
    (...a) => nn.lstm(...a, { reverse: true })[0],
  ],
  gru: [
    [2, 3, 4],
    (x, o) => layers.gru(x, 5, o)[0],
    { inputWeights: [4, 15], recurrentWeights: [5, 15], bias: [15], recurrentBias: [15] },
    (x, w, u, b, recurrentBias) => nn.gru(x, w, u, b, { recurrentBias })[0],
  ],
  flatten: [
    [2, 3, 4],
    (x, o) => layers.flatten(x, o),
    {},
    (x) => x.astype('float64').reshape([2, 12]),
  ],
};

/** Gives every variable random values, and those. */
const shaken = (sd) =>
  sd.variables.map(({ name, shape }) => sd.get(name).assign(normal(shape)).value());

describe('a layer', () => {
  for (const [name, [shape, layer, variables, expected]] of Object.entries(CASES)) {
    it(`${name} makes float32 variables for its op`, () => {
      const y = layer(inputOf(shape, 'float64'), { name: 'it' });
      const listed = Object.entries(variables).map(([role, sizes]) => {
        return { name: `it.${role}`, dtype: 'float32', shape: sizes };
      });
      assert.deepEqual([y.name, y.graph.variables], ['it', listed]);
      const x = normal(shape);
      const want = expected(x, ...shaken(y.graph));
      assertSameArray(y.graph.output({ x: x.astype('float64') }, y, { optimize: false }).it, want);
    });
  }

  it('is named after its kind, and leaves no array behind', () => {
    const x = inputOf([1, 3]);
    const { arrays } = nd.memory();
    layers.dense(layers.dense(x, 2, { activation: 'relu' }), 2);
    assert.equal(nd.memory().arrays, arrays);
    const names = x.graph.variables.map(({ name }) => name);
    assert.deepEqual(names, ['dense.weights', 'dense.bias', 'dense_1.weights', 'dense_1.bias']);
  });

  it('takes every activation by name', () => {
    const x = normal([2, 3]);
    const names = 'relu relu6 elu selu celu gelu silu swish mish sigmoid tanh softplus softsign';
    const more = ['logSigmoid', 'hardSigmoid', 'hardSwish', 'hardTanh', 'softmax', 'logSoftmax'];
    for (const activation of [...names.split(' '), ...more]) {
      const y = layers.rmsNorm(inputOf([2, 3]), { activation });
      assertClose(y.value({ x }), nn[activation](nn.rmsNorm(x)), { atol: 1e-6 });
    }
  });

  it('starts from its generator, or from the default one', () => {
    const start = (options) =>
      layers
        .dense(inputOf([1, 30]), 20, options)
        .graph.get('dense.weights')
        .value();
    const expected = nd.initializers.xavierUniform([30, 20], { rng: new nd.Generator(5) });
    assertSameArray(start({ rng: new nd.Generator(5) }), expected);
    const seeded = () => (nd.random.seed(5), start());
    assertSameArray(seeded(), seeded());
    const [{ graph }] = layers.lstm(inputOf([1, 1, 1]), 2);
    assertArray(graph.get('lstm.bias').value(), [0, 0, 1, 1, 0, 0, 0, 0]);
  });

  it('refuses bad settings, and then adds nothing', () => {
    const x = inputOf([1, 4, 6]);
    const open = x.graph.placeholder('open', { shape: [2, null] });
    assertFails(() => layers.dense(nd.ones([2, 2]), 3), 'argument', /layers.dense: .*SDVariable/);
    assertFails(() => layers.dense(x, 0), 'argument', /for units/);
    assertFails(() => layers.dense(open, 3), 'shape', /size of axis -1 of 'open'/);
    assertFails(() => layers.dense(x, 3, { activation: 'rellu' }), 'argument', /one of relu/);
    assertFails(() => layers.dense(x, 3, { name: 'x' }), 'argument', /already has a node named/);
    assertFails(() => layers.conv1d(x, 4, 3, { strides: 2 }), 'argument', /did you mean 'stride'/);
    assertFails(() => layers.conv1d(x, 4, 3, { groups: 4 }), 'shape', /do not form 4 groups/);
    assertFails(() => layers.attention(x, 4), 'shape', /do not form 4 heads/);
    assertFails(() => layers.attention(x, 2, { mask: open }), 'argument', /for mask/);
    assert.equal(x.graph.nodes.length, 2);
  });
});

describe('layers.batchNorm', () => {
  it('keeps running statistics under fit, and uses them afterwards', async () => {
    const y = layers.batchNorm(inputOf([2, 2]), { momentum: 0.5 });
    const sd = y.graph;
    const x = [
      [1, 10],
      [3, 30],
    ];
    await sd.fit({ x }, { loss: y.sum(), updater: nd.updaters.sgd({ learningRate: 0.25 }) });
    assertArray(sd.get('batchNorm.mean').value(), [1, 10]);
    assertArray(sd.get('batchNorm.variance').value(), [1, 50.5]);
    assertClose(y.value({ x: [[1, 10]] }), [-0.5, -0.5], { atol: 1e-6 });
  });
});

describe('layers.attention', () => {
  it('attends to a masked context, head by head, at any length', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, null, 6] });
    const context = sd.placeholder('context', { dtype: 'float32', shape: [null, null, 4] });
    const mask = sd.placeholder('mask', { dtype: 'int64', shape: [null, null] });
    const y = layers.attention(x, 2, { context, mask });
    assert.deepEqual(y.shape, [null, null, 6]);

    const [wq, bq, wk, bk, wv, bv, wo, bo] = shaken(sd);
    const feeds = { x: normal([1, 3, 6]), context: normal([1, 5, 4]), mask: [[1, 1, 1, 0, 0]] };
    const seen = feeds.context.slice(0, ':3');
    const [q, k, v] = [
      nn.linear(feeds.x.slice(0), wq, bq),
      nn.linear(seen, wk, bk),
      nn.linear(seen, wv, bv),
    ];
    const heads = [':3', '3:'].map((part) => {
      const scores = q.slice(':', part).matmul(k.slice(':', part).T).divide(Math.sqrt(3));
      return nn.softmax(scores).matmul(v.slice(':', part));
    });
    assertClose(y.value(feeds), nn.linear(nd.concat(heads, 1), wo, bo), { atol: 1e-4 });
  });

  it('learns, after an embedding, to recall the first token', async () => {
    const tokens = inputOf([1, 4], 'int32');
    const sd = tokens.graph;
    const places = layers.embedding(sd.constant('places', nd.arange(4).astype('int32')), 4, 8, {
      rng,
    });
    const h = layers.embedding(tokens, 3, 8, { rng }).add(places);
    assertType(h, 'float32', [null, 4, 8]);
    const mixed = layers.attention(h, 2, { causal: true, dropout: 0.05, rng });
    const logits = layers.dense(mixed.slice(':', -1), 3, { rng });
    const loss = nd.loss.sparseSoftmaxCrossEntropy(logits, tokens.slice(':', 0));
    const x = nd.random.integers([128, 4], 3, { rng }).astype('int32');
    await sd.fit({ x }, { loss, updater: nd.updaters.adam({ learningRate: 0.03 }), epochs: 20 });
    assert.equal(nd.metrics.accuracy(logits.value({ x }), x.slice(':', 0)).item(), 1);
  });
});
