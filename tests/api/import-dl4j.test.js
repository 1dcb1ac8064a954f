import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertClose,
  assertFails,
  assertRejects,
  assertSameArray,
  numbersOf,
} from '../support/assertions.js';
import { archiveOf, entriesOf, feedsOf, NETWORKS, zipOf } from '../support/dl4j.js';
import * as nd from '../support/nd.js';

const open = (name, change) => nd.importDl4j(archiveOf(name, change));
const recordedFeeds = (sd, name) => feedsOf(sd, NETWORKS.get(name).inputs);
const resultOf = (sd, feeds, options) => Object.values(sd.output(feeds, undefined, options))[0];
const firstLayer = (configuration) => configuration.confs[0].layer;
const TRAINING = { training: true };

describe("importDl4j's graph", () => {
  it("has the network's inputs and outputs in their order, with unknown batch and time", async () => {
    const sd = await open('two by two');
    assert.deepEqual(sd.inputs[1], { name: 'b', dtype: 'float32', shape: [null, 3, null] });
    assert.deepEqual(
      sd.outputs.map(({ name, shape }) => [name, shape]),
      [
        ['first', [null, 2]],
        ['second', [null, 3]],
      ],
    );
    const lenet = await open('lenet');
    assert.deepEqual(lenet.inputs, [{ name: 'input', dtype: 'float32', shape: [null, 100] }]);
    assert.deepEqual(lenet.get('layer1').shape, [null, 2, 4, 4]);
  });

  it('gives a layer its name, even where a parameter or an inner node would have it', async () => {
    const { outputs } = await open('names like parameters');
    assert.deepEqual(
      outputs.map(({ name }) => name),
      ['head_b', 'head/tanh'],
    );
  });

  it('takes any batch size and length', async () => {
    for (const name of ['lstm NCW', 'graves NCW', 'dense between NCW']) {
      const sd = await open(name);
      const { input } = recordedFeeds(sd, name);
      const part = (x) => x.slice('1:', ':', ':3');
      const expected = part(resultOf(sd, { input }));
      assertClose(resultOf(sd, { input: part(input) }), expected, { atol: 1e-6 });
    }
  });

  it('refuses inputs that DL4J refuses', async () => {
    const run = async (name, input) => {
      const sd = await open(name);
      return () => sd.output({ input });
    };
    const turned = nd.ones([2, 3, 4, 6], 'float32');
    assertFails(await run('conv strict NCHW', turned), 'shape', /expects shape \[\?, 2, 3, 2\]/);
    assertFails(await run('embedding', [[7]]), 'argument', /7/);
    assertFails(await run('embedding', [[NaN]]), 'argument', /-1/);
    const rows = nd.ones([2, 3, 5], 'float32');
    assertFails(await run('embedding sequence NCW', rows), 'shape', /reshape/);
  });

  it("fuses a convolution, its batch norm and its activation, as nd.nn's do", async () => {
    const sd = await open('residual NCHW', ({ vertices }) => {
      const { layer } = vertices.conv.layerConf;
      layer.activationFn['@class'] = layer.activationFn['@class'].replace('TanH', 'Identity');
    });
    const activated = nd.nn.relu(sd.get('norm'));
    const block = nd.jit((x) => activated.value({ x }));
    const steps = block.explain(nd.ones([4, 2, 16, 16], 'float32'));
    assert.match(steps, /^1\. \w+ \(conv2d, batch_norm, relu\)/m);
  });

  it('gives layers that share a name different ones', async () => {
    const sd = await open('dense', ({ confs }) => {
      for (const { layer } of confs) layer.layerName = 'input';
    });
    assertClose(resultOf(sd, recordedFeeds(sd, 'dense')), NETWORKS.get('dense').outputs[0].values, {
      atol: 1e-5,
    });
  });

  it("leaves the user's own nodes their usual names", async () => {
    assert.equal((await open('dense')).get('layer2').exp().name, 'exp');
  });
});

// DL4J 1.0.0-M2.1 saves these layers but cannot run them, so their equations are the reference.
describe('layers without a recording', () => {
  const withParameters = async (files, added) => {
    const stored = await nd.nd4j.read(Buffer.from(files['coefficients.bin'], 'base64'));
    return nd.nd4j.write(nd.concat(added(stored)));
  };

  it('SimpleRnn with layer norm', async () => {
    const gain = nd.linspace(0.5, 2, 8, { dtype: 'float32' });
    const coefficients = await withParameters(NETWORKS.get('simple NWC').files, (p) => [p, gain]);
    const sd = await open('simple NWC', (configuration, files) => {
      firstLayer(configuration).hasLayerNorm = true;
      files['coefficients.bin'] = coefficients;
    });
    const feeds = recordedFeeds(sd, 'simple NWC');
    const [w, rw, b] = ['W', 'RW', 'b'].map((key) => sd.get(`layer0_${key}`).value());
    const norm = (z) =>
      z.subtract(z.mean(1, { keepdims: true })).divide(z.std(1, { keepdims: true }));
    const input = (t) =>
      norm(feeds.input.slice(':', t).matmul(w)).multiply(gain.slice(':4')).add(b);
    const first = nd.nn.elu(input(0));
    const second = nd.nn.elu(input(1).add(norm(first.matmul(rw)).multiply(gain.slice('4:'))));
    const expected = nd.stack([first, second], 1);
    assertClose(sd.get('layer0').value(feeds).slice(':', ':2'), expected, { atol: 1e-5 });
  });

  it('LearnedSelfAttentionLayer, whose queries are parameters', async () => {
    const name = 'self attention true NCW';
    const plain = await open(name);
    const input = recordedFeeds(plain, name).input.slice(':1');
    const queries = input.slice('...', ':2').ravel();
    const coefficients = await withParameters(NETWORKS.get(name).files, (p) => [queries, p]);
    const sd = await open(name, (configuration, files) => {
      const layer = firstLayer(configuration);
      Object.assign(layer, {
        '@class': layer['@class'].replace('Self', 'LearnedSelf'),
        nqueries: 2,
      });
      files['coefficients.bin'] = coefficients;
    });
    const expected = resultOf(plain, { input }).slice('...', ':2');
    assertClose(resultOf(sd, { input }), expected, { atol: 1e-6 });
  });
});

describe('fine-tuning a DL4J network', () => {
  it('leaves out statistics, the normaliser and frozen layers', async () => {
    const weightsOf = async (name) => (await open(name)).makeTrainable();
    const output = ['layer1_W', 'layer1_b'];
    assert.deepEqual(await weightsOf('batch norm true'), [
      'layer0_gamma',
      'layer0_beta',
      ...output,
    ]);
    assert.deepEqual(await weightsOf('MIN_MAX with labels'), ['layer0_W', 'layer0_b']);
    assert.deepEqual(await weightsOf('frozen'), ['layer2_W', 'layer2_b']);
    const both = ['fW', 'fRW', 'fb', 'bW', 'bRW', 'bb'].map((key) => `layer0_${key}`);
    assert.deepEqual(await weightsOf('bidirectional ADD NCW'), both);
  });

  it('lowers the loss, and keeps the result through save and load', async () => {
    const name = 'residual NCHW';
    const sd = await nd.SameDiff.load(await (await open(name)).save());
    const mean = sd.get('norm_mean').value();
    sd.makeTrainable();
    const labels = sd.placeholder('labels', { dtype: 'int32', shape: [null] });
    nd.loss.sparseSoftmaxCrossEntropy(sd.get('out/logits'), labels, { name: 'loss' });
    const data = {
      x: nd.random.normal([8, 2, 3, 4], { seeds: [1, 2] }),
      labels: [0, 1, 1, 0, 1, 0, 0, 1],
    };
    const updater = nd.updaters.adam({ learningRate: 0.05 });
    const { loss } = await sd.fit(data, { loss: 'loss', updater, epochs: 30 });
    assert.ok(loss.at(-1) < loss[0] / 10, String(loss));
    assertSameArray(sd.get('norm_mean').value(), mean);
    const copy = await nd.SameDiff.load(await sd.save());
    assertSameArray(copy.get('out').value(data), sd.get('out').value(data));
  });

  const DIFFERENTIATED = [
    ...['lenet', 'lstm NCW', 'graves bidirectional NWC', 'simple NCW', 'last unmasked step NCW'],
    ...['recurrent attention true NCW', 'capsules NCHW', 'separable Same NHWC', 'siamese'],
    ...['global PNORM NCHW', 'embedding sequence NCW', 'locally connected Same NCHW'],
  ];
  for (const name of DIFFERENTIATED) {
    it(`has the gradients of finite differences: ${name}`, async () => {
      const { files, inputs } = NETWORKS.get(name);
      const stored = await nd.nd4j.read(Buffer.from(files['coefficients.bin'], 'base64'));
      const doubles = await nd.nd4j.write(stored.astype('float64'));
      const sd = await open(name, (_, copy) => (copy['coefficients.bin'] = doubles));
      const feeds = feedsOf(
        sd,
        inputs.map((input) => ({ ...input, dtype: 'float64' })),
      );
      const loss = sd.get(sd.outputs[0].name).square().sum();
      const weights = sd.makeTrainable();
      const gradients = sd.gradients(feeds, loss);
      for (const key of weights) {
        const [variable, start] = [sd.get(key), sd.get(key).value()];
        const direction = nd.sin(nd.arange(start.size).add(1)).reshape(start.shape);
        const lossAt = (step) => (
          variable.assign(start.add(direction.multiply(step))),
          loss.value(feeds).item()
        );
        const slope = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
        variable.assign(start);
        assertClose(gradients[key].multiply(direction).sum(), slope, { rtol: 1e-5, atol: 1e-7 });
      }
    });
  }

  // The mean and variance of the result, for inputs that are all 2.
  const ALPHA = -1.0507009873554805 * 1.6732632423543772;
  const GAIN = (0.8 + ALPHA ** 2 * 0.16) ** -0.5;
  const NOISES = {
    Dropout: [2, 1],
    GaussianDropout: [2, 1],
    GaussianNoise: [2, 0.09],
    AlphaDropout: [1.6 * GAIN, 0.16 * (GAIN * (2 - ALPHA)) ** 2],
  };
  for (const [name, moments] of Object.entries(NOISES)) {
    it(`${name} acts in training only`, async () => {
      const [sd, input] = [await open(name), nd.full([200, 200], 2, 'float32')];
      assertSameArray(resultOf(sd, { input }), input);
      const y = resultOf(sd, { input }, TRAINING);
      assertClose([y.mean().item(), y.variance().item()], moments, { rtol: 0.06 });
    });
  }

  it('SpatialDropout drops whole channels', async () => {
    const [sd, input] = [await open('SpatialDropout NCHW'), nd.ones([40, 3, 2, 2], 'float32')];
    const means = numbersOf(resultOf(sd, { input }, TRAINING));
    assert.deepEqual([...new Set(means)].sort(), [0, 1.25]);
  });

  it("a layer's own dropout acts on its input, unless the layer is frozen", async () => {
    const input = nd.ones([50, 4], 'float32');
    const changes = async (name) => {
      const sd = await open(name);
      return !nd.allclose(resultOf(sd, { input }), resultOf(sd, { input }, TRAINING));
    };
    assert.deepEqual([await changes('dropout in a layer'), await changes('frozen')], [true, false]);
  });

  it('names weight noise and schedules of dropout, which predictions do not need', async () => {
    const refusals = {
      'drop connect': /DropConnect is not/,
      'dropout schedule': /a schedule is not/,
    };
    for (const [name, message] of Object.entries(refusals)) {
      const sd = await open(name);
      assert.throws(() => sd.output(recordedFeeds(sd, name), undefined, TRAINING), message);
    }
  });
});

describe('archives as users have them', () => {
  const entries = entriesOf(NETWORKS.get('STANDARDIZE').files);
  const under = (folder, files = entries) =>
    Object.fromEntries(Object.entries(files).map(([name, file]) => [folder + name, file]));

  it('may be packed again in a folder, with litter and other files', async () => {
    const litter = Buffer.from('litter');
    const sd = await nd.importDl4j(
      zipOf({
        ...under('__MACOSX/model/', { 'configuration.json': litter, '._coefficients.bin': litter }),
        ...under('model/', { ...entries, 'updaterState.bin': litter, 'objects/labels': litter }),
      }),
    );
    const [{ values }] = NETWORKS.get('STANDARDIZE').outputs;
    assertClose(resultOf(sd, recordedFeeds(sd, 'STANDARDIZE')), values, { atol: 1e-5 });
  });

  it('may not hold two networks', async () => {
    const archive = zipOf({ ...under('a/'), ...under('b/') });
    await assertRejects(nd.importDl4j(archive), 'format', /several folders/);
  });
});

describe('what importDl4j refuses', () => {
  const text = (string) => Buffer.concat([Buffer.of(0, string.length), Buffer.from(string)]);
  const normalizer = (...texts) =>
    Buffer.concat([text('NORMALIZER'), Buffer.of(0, 0, 0, 1), ...texts.map(text)]);
  const layerWith = (fields) => (configuration) => Object.assign(firstLayer(configuration), fields);
  const fileWith = (name, file) => (_, files) => (files[name] = file);
  const custom = { '@class': 'com.example.DenseLayer' };
  const frozen = (layer) => ({ '@class': 'FrozenLayer', layerName: 'ice', layer });

  const FAULTS = {
    unsupported: [
      ['dense', layerWith(custom), /layer 'layer0': the layer com.example.DenseLayer is not/],
      ['frozen', layerWith({ layer: custom }), /the layer com.example.DenseLayer is not/],
      ['dense', layerWith({ activationFn: custom }), /'layer0': the activation com.example/],
      [
        'dense',
        (c) => (c.inputPreProcessors[1] = custom),
        /'layer1': the preprocessor com.example/,
      ],
      ['scale', (c) => (c.vertices.v = custom), /vertex 'v': the vertex com.example/],
      ['conv Same NCHW', layerWith({ convolutionMode: 'Full' }), /convolutionMode 'Full'/],
      ['pool MAX Same NCHW', layerWith({ poolingType: 'SUM' }), /poolingType 'SUM'/],
      ['pool Truncate NCW', layerWith({ padding: [1, 1] }), /pools nothing but that padding/],
      ['batch norm NWC', (c) => (c.confs[1].layer.cnn2DFormat = 'NCHW'), /along its batch/],
      ['dense', fileWith('normalizer.bin', normalizer('CUSTOM', 'a.Mine')), /of a.Mine is not/],
      ['dense', fileWith('normalizer.bin', normalizer('IMAGE_VGG16')), /'IMAGE_VGG16' is not/],
      ['dense', fileWith('normalizer.bin', Buffer.of(0xac, 0xed)), /serialised Java object/],
    ],
    format: [
      ['dense', layerWith({ nout: 2 ** 30 }), /'layer0': it needs 4294967296 parameters/],
      ['dense', layerWith({ nout: 4 }), /'layer1': .*expects shape \[\?, 5\], got \[\?, 4\]/],
      ['dense', layerWith({ nin: -1 }), /whole number from 1 for nIn, got -1/],
      ['dense', layerWith({ activationFn: null }), /an object for activationFn/],
      ['dense', (c) => c.confs.pop(), /has 12 more parameters than the layers/],
      ['dense', (c) => delete c.confs, /no MultiLayerNetwork or ComputationGraph/],
      ['dense', (_, files) => delete files['coefficients.bin'], /has no coefficients.bin/],
      ['dense', fileWith('coefficients.bin', 'AAAA'), /coefficients.bin: the file is damaged/],
      ['dense', fileWith('normalizer.bin', normalizer('MIN_MAX')), /normalizer.bin: .*cut short/],
      ['siamese', (c) => (c.vertexInputs.shared = ['out']), /'out' is missing, or .* too late/],
      ['siamese', (c) => c.topologicalOrderStr.pop(), /vertex 'out' is in a cycle/],
      ['siamese', (c) => c.vertexInputs.distance.pop(), /takes 2 inputs, got 1/],
      [
        'dense',
        fileWith('normalizer.bin', NETWORKS.get('MULTI_MIN_MAX').files['normalizer.bin']),
        /normaliser is for a network with more inputs/,
      ],
      [
        'lenet',
        fileWith('normalizer.bin', NETWORKS.get('MIN_MAX').files['normalizer.bin']),
        /the normaliser: .*expects shape \[\?, 4\]/,
      ],
    ],
    limit: [
      [
        'dense',
        ({ confs: [first] }) => (first.layer = Array(70).fill().reduce(frozen, first.layer)),
        /nested more than 64 deep/,
      ],
      ['dense', (c) => (c.confs = Array(20_001).fill({})), /20001 layers and vertices/],
      ['prelu', layerWith({ inputShape: Array(1025).fill(1) }), /more than 1024 numbers/],
      ['capsules NCHW', (c) => (c.confs[1].layer.routings = 2 ** 30), /routings/],
    ],
  };

  for (const [code, faults] of Object.entries(FAULTS)) {
    for (const [name, change, message] of faults) {
      it(`${code}: ${message.source}`, async () => {
        const { arrays, bytes } = nd.memory();
        await assertRejects(open(name, change), code, message);
        assert.ok(nd.memory().arrays <= arrays && nd.memory().bytes <= bytes, 'it leaked');
      });
    }
  }

  it('an archive that is cut short or changed, or whose JSON is', async () => {
    const archive = archiveOf('dense');
    await assertRejects(nd.importDl4j(archive.subarray(0, 900)), 'format', /damaged or cut short/);
    archive[100] ^= 1;
    await assertRejects(nd.importDl4j(archive), 'format', /bad checksum/);
    const entries = { ...entriesOf(NETWORKS.get('dense').files), 'configuration.json': text('{') };
    await assertRejects(nd.importDl4j(zipOf(entries)), 'format', /json: it is not JSON/);
  });
});
