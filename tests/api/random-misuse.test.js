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
import { node, onnxModel } from '../support/onnx-model.js';

const { random } = nd;
const seed = [1, 2];

describe("a sampler's shape", () => {
  const calls = {
    bernoulli: [0.5],
    poisson: [4],
    binomial: [10, 0.5],
    integers: [0, 10],
    uniform: [],
    normal: [0, 1],
    truncatedNormal: [],
    logNormal: [],
    exponential: [2],
    gamma: [2],
    beta: [2, 3],
    categorical: [[0, 1]],
    choice: [5],
    statelessUniform: [{ seed }],
    statelessNormal: [{ seed }],
    statelessTruncatedNormal: [{ seed }],
    statelessIntegers: [10, { seed }],
    statelessBits: [{ seed }],
    statelessPoisson: [4, { seed }],
    statelessGamma: [2, { seed }],
    statelessCategorical: [[0, 1], { seed }],
  };
  const refused = (call) => assertFails(call, 'argument', /order is \(shape.*not NumPy's/);

  it('is never a bare number, eagerly or in a graph', () => {
    const sd = new nd.SameDiff();
    const count = sd.placeholder('count', { dtype: 'int32', shape: [] });
    for (const [name, rest] of Object.entries(calls)) {
      for (const shape of [3, 3n, nd.array(3, { dtype: 'int32' }), count]) {
        refused(() => random[name](shape, ...rest));
      }
      assert.deepEqual(random[name]([3], ...rest).shape, [3]);
    }
    refused(() => random.normal(3, { graph: sd }));
    refused(() => random.normal({ shape: 3 }));
    refused(() => nd.exec('random_poisson', { inputs: [4, 1000] }));
    sd.dispose();
  });

  it("is told from NumPy's other spellings", () => {
    assertFails(() => random.normal(0, 1, [3]), 'argument', /\(shape, mean, std\)/);
    refused(() => random.normal({ size: [3] }));
    refused(() => random.poisson([4, 5], { size: [100, 2] }));
    refused(() => random.normal([0, 0], [1, 2], [100, 2]));
    refused(() => random.uniform([5, 0], [10, 1]));
    refused(() => random.normal(nd.zeros([3]), 1));
    refused(() => random.normal(nd.array([10, 20]), nd.array([1, 2])));
  });

  it('may still be empty, an array, or computed', () => {
    assert.deepEqual(random.normal([0, 3], [1, 2, 3]).shape, [0, 3, 3]);
    assert.deepEqual(random.normal([0, 0], 0, 1).shape, [0, 0]);
    assert.deepEqual(random.normal(nd.array([2, 3]), 5).shape, [2, 3]);
    assert.deepEqual(random.normal(Int32Array.of(2, 3), [1, 2]).shape, [2, 3, 2]);
    const sd = new nd.SameDiff();
    const count = sd.placeholder('count', { dtype: 'int32', shape: [] });
    const y = random.normal([count, 2]);
    assert.deepEqual(sd.output({ count: 3 }, [y.name])[y.name].shape, [3, 2]);
    sd.dispose();
  });
});

describe("a sampler's dtype", () => {
  const [coarse, narrow] = [/cannot resolve the spread/, /cannot hold the samples/];
  // The sampler, its parameters, the dtype refused, why, the dtype advised, and the true deviation.
  const cases = [
    ['normal', [1e8, 1], 'float32', coarse, 'float64', 1],
    ['normal', [1000, 1], 'bfloat16', coarse, 'float32', 1],
    ['normal', [0, 1e-9], 'float16', coarse, 'float32', 1e-9],
    ['normal', [0, 3e4], 'float16', narrow, 'float32', 3e4],
    ['normal', [1e39, 1e38], 'float32', narrow, 'float64', 1e38],
    ['truncatedNormal', [-1e8, 1], 'float32', coarse, 'float64', 0.8796],
    ['uniform', [1.7e9, 1.7e9 + 60], 'float32', coarse, 'float64', 60 / Math.sqrt(12)],
    ['uniform', [0, 1e5], 'float16', narrow, 'float32', 1e5 / Math.sqrt(12)],
    ['logNormal', [0, 1e-9], 'float32', coarse, 'float64', 1e-9],
    ['logNormal', [100, 0.01], 'float32', narrow, 'float64', Math.exp(100) / 100],
    ['logNormal', [-110, 0.01], 'float32', narrow, 'float64', Math.exp(-110) / 100],
    ['exponential', [3e4], 'float16', narrow, 'float32', 3e4],
    ['exponential', [1e-50], 'float32', coarse, 'float64', 1e-50],
    ['gamma', [1e16], 'float32', coarse, 'float64', 1e8],
    ['gamma', [100, 1000], 'float16', narrow, 'float32', 1e4],
    ['beta', [1e9, 1], 'float32', coarse, 'float64', 1e-9],
    ['beta', [1e6, 1e6], 'bfloat16', coarse, 'float32', Math.sqrt(1 / 8e6)],
    ['statelessNormal', [1e8, 1], 'float32', coarse, 'float64', 1],
    ['statelessTruncatedNormal', [1e8, 1], 'float32', coarse, 'float64', 0.8796],
    ['statelessUniform', [1e8, 1e8 + 1], 'float32', coarse, 'float64', 1 / Math.sqrt(12)],
    ['statelessGamma', [1e6], 'bfloat16', coarse, 'float32', 1e3],
    ['statelessPoisson', [1e6], 'bfloat16', /cannot hold the counts/, 'float32', 1e3],
  ];

  for (const [name, parameters, dtype, reason, wider, deviation] of cases) {
    it(`must be ${wider} for ${name}(${parameters.join(', ')})`, () => {
      const stream = name.startsWith('stateless') ? { seed } : { rng: new nd.Generator(1) };
      const draw = (type) => random[name]([4000], ...parameters, { dtype: type, ...stream });
      assertFails(() => draw(dtype), 'dtype', reason);
      assertFails(() => draw(dtype), 'dtype', new RegExp(`use dtype '${wider}'`));
      assertClose(draw(wider).astype('float64').std(), deviation, { rtol: 0.08 });
    });
  }

  it('is held to each pair of array parameters, when they are known', () => {
    const means = nd.concat([nd.zeros([3000]), [1e8]]);
    assertFails(() => random.normal([2], means, 1), 'dtype', /mean 100000000 and std 1;/);
    assertFails(() => random.normal([2], 1, [0, 1e-12, 1]), 'dtype', /std 1e-12/);
    assertType(random.normal([2], [1e8, 1, 0], [1e3, 0, 1e-20]), 'float32', [2, 3]);
    const sd = new nd.SameDiff();
    const y = random.normal([2], sd.placeholder('mean', { dtype: 'float64', shape: [] }));
    assertType(sd.output({ mean: 5 }, [y.name])[y.name], 'float32', [2]);
    assertFails(() => sd.output({ mean: 1e8 }, [y.name]), 'dtype', coarse);
    sd.dispose();
  });

  it('is refused without a step of the generator, even where none is wide enough', () => {
    const rng = new nd.Generator(1);
    assertFails(() => random.normal([2], 1e20, 1, { rng }), 'argument', /nor can any other/);
    assertSameArray(random.normal([2], { rng }), random.normal([2], { rng: new nd.Generator(1) }));
  });

  it('is not checked in an imported node', async () => {
    const attributes = { shape: { ints: [2] }, mean: { f: 1e8 }, scale: { f: 1e-3 } };
    const sd = await nd.importOnnx(
      onnxModel({ node: [node('RandomNormal', [], ['y'], attributes)], output: ['y'] }),
    );
    assertArray(sd.output({}, ['y']).y, [1e8, 1e8], 'float32');
    sd.dispose();
  });

  it('may be narrow for ordinary parameters, for no spread, and without validate', () => {
    for (const dtype of ['float16', 'bfloat16', 'float32']) {
      assertType(random.normal([2], 1, 0.02, { dtype }), dtype, [2]);
      assertType(random.uniform([2], 0.9, 1.1, { dtype }), dtype, [2]);
      assertType(random.logNormal([2], { dtype }), dtype, [2]);
      assertType(random.gamma([2], [0, 1e-3, 1000], { dtype }), dtype, [2, 3]);
      assertType(random.beta([2], [1e-3, 2, 50], [5, 1e-3, 50], { dtype }), dtype, [2, 3]);
    }
    assertArray(random.normal([2], 1e8, 0), [1e8, 1e8]);
    assertArray(random.uniform([2], 1e8, 1e8), [1e8, 1e8]);
    assertArray(random.normal([2], 1e8, 1e-3, { validate: false }), [1e8, 1e8]);
  });
});
