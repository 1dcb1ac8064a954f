import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const CORE_OPS = ['onehot', 'rank', 'lu', 'random_bernoulli', 'random_poisson'];
const MATRIX = nd.array([1, 2, 4, 2], { shape: [2, 2] });

const first = (...args) => nd.exec(...args)[0];

describe('exec', () => {
  it("takes onehot's lists, with depth from iArgs but on and off from inputs", () => {
    const lists = { iArgs: [0, 2], tArgs: [5, -5], dArgs: ['int8'] };
    assertArray(first('onehot', { inputs: [[1]], ...lists }), [[-5], [5]], 'int8');
    assertArray(first('onehot', { inputs: [[1], 9, 7, 3], ...lists }), [[3], [7]], 'int8');
    assertArray(first('onehot', { inputs: [[1], nd.array(2n)] }), [[0, 1]], 'float32');
  });

  it("takes lu's index dtype as ND4J's code", () => {
    assertArray(nd.exec('lu', { inputs: [MATRIX] })[1], [1, 0], 'int32');
    assertArray(nd.exec('lu', { inputs: [MATRIX], iArgs: [10] })[1], [1n, 0n], 'int64');
    assertFails(() => nd.exec('lu', { inputs: [MATRIX], iArgs: [5] }), 'argument', /9 \(int32\)/);
    assertFails(() => nd.exec('lu', { inputs: [MATRIX], dArgs: ['int64'] }), 'argument', /dArgs/);
  });

  it("takes the samplers' seeds as iArgs", () => {
    assertSameArray(
      first('random_poisson', { inputs: [[20], 9], iArgs: [3, 4n], dArgs: ['int64'] }),
      nd.random.poisson([20], 9, { seeds: [3, 4], dtype: 'int64' }),
    );
    assertSameArray(
      first('random_bernoulli', { inputs: [[50]], tArgs: [0.5], iArgs: [3] }),
      nd.random.bernoulli([50], 0.5, { seeds: [3, 0] }),
    );
  });

  it('fills and returns supplied outputs', () => {
    const outputs = [nd.zeros([2], 'float16')];
    assert.equal(first('random_bernoulli', { inputs: [[2]], tArgs: [1], outputs }), outputs[0]);
    assertArray(outputs[0], [1, 1]);
    assertFails(() => nd.exec('lu', { inputs: [MATRIX], outputs }), 'argument', /2 output arrays/);
  });

  it('reaches other ops by name or alias, with attrs', () => {
    assertArray(first('reduce_sum', { inputs: [MATRIX], attrs: { axis: 0 } }), [5, 4]);
    assertArray(first('broadcast_to', { inputs: [1, [2]] }), [1, 1]);
    assertFails(() => nd.exec('add', { inputs: [1, 2], iArgs: [0] }), 'argument', /give attrs/);
    assertFails(() => nd.exec('add', { inputs: [1, 2, 3] }), 'argument', /at most 2 inputs/);
    assertFails(() => nd.exec('add', { input: [1] }), 'argument', /did you mean 'inputs'/);
    assertFails(() => nd.exec('onehto'), 'unsupported', /^exec: .*did you mean 'onehot'/);
  });
});

describe('the registry', () => {
  it('lists a typed function for every op', () => {
    for (const name of CORE_OPS) assert.ok(nd.ops().includes(name), name);
    for (const name of nd.ops()) {
      const path = nd.opInfo(name).function.split('.');
      assert.equal(typeof path.reduce((space, key) => space[key], nd), 'function', name);
    }
  });

  it('describes an op', () => {
    const { inputs, attributes, outputs, tensorflow } = nd.opInfo('lu');
    const names = [inputs, attributes, outputs].map((list) => list.map(({ name }) => name));
    assert.deepEqual(names, [['a'], ['indexDtype', 'allowSingular'], ['lu', 'p']]);
    assert.deepEqual(tensorflow, ['Lu']);
    assert.deepEqual(nd.opInfo('random_poisson').tensorflow, ['RandomPoisson', 'RandomPoissonV2']);
  });
});

describe('inferOutputs', () => {
  const type = (dtype, shape) => ({ dtype, shape });
  const infer = (name, inputs, more) => nd.inferOutputs(name, { inputs, ...more });

  it('computes and allocates nothing', () => {
    const { bytes } = nd.memory();
    assert.deepEqual(infer('lu', [type('float32', [8, 1e5, 1e5])], { iArgs: [10] }), [
      type('float32', [8, 1e5, 1e5]),
      type('int64', [8, 1e5]),
    ]);
    assert.deepEqual(infer('random_poisson', [[1e9], [1, 2]]), [type('float32', [1e9, 2])]);
    assert.equal(nd.memory().bytes, bytes);
  });

  it('says what is unknown', () => {
    const [batch, any] = [type('int32', [null]), type('float64', null)];
    assert.deepEqual(infer('onehot', [batch, type('int32', [])]), [type('float32', [null, null])]);
    assert.deepEqual(infer('lu', [type('float64', [null, 3])])[1], type('int32', [3]));
    assert.deepEqual(infer('lu', [any]), [any, type('int32', null)]);
    assert.deepEqual(infer('rank', [any]), [type('int32', [])]);
    assert.deepEqual(infer('random_bernoulli', [type('int64', [2]), 0.5]), [
      type('float32', [null, null]),
    ]);
  });

  it('finds the errors that a run would', () => {
    assertFails(() => infer('lu', [type('float32', [3, 4])]), 'shape', /square/);
  });
});
