// What a program does with a model once it is imported.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import { arraysOf, assertTensors } from '../support/graph-case.js';
import { constNode, graphDef, placeholderNode, typeAttr } from '../support/graph-def.js';
import { chainOfAdds } from '../support/large-models.js';
import * as nd from '../support/nd.js';
import { SAVED_MODELS } from '../support/saved-models.js';

const op = (name, type, ...input) => ({ name, op: type, input, attr: { T: typeAttr('float32') } });
const reloaded = async (sd) => nd.SameDiff.load(await sd.save());
const normal = (shape, seed) =>
  nd.random.normal(shape, 0, 1, { dtype: 'float32', rng: new nd.Generator(seed) });
const weights = (name, shape, seed) =>
  constNode(name, 'float32', shape, { content: normal(shape, seed).bytes() });

const openFrozen = () =>
  nd.importTensorFlow(
    graphDef([
      placeholderNode('x', 'float32', [null, 4]),
      weights('hidden/kernel', [4, 8], 1),
      weights('top/kernel', [8, 3], 2),
      constNode('half', 'float32', [], { floats: [0.5] }),
      op('product', 'MatMul', 'x', 'hidden/kernel'),
      op('scaled', 'Mul', 'product', 'half'),
      op('features', 'Relu', 'scaled'),
      op('y', 'MatMul', 'features', 'top/kernel'),
    ]),
  );

const KERAS_FEATURES = 'StatefulPartitionedCall_1/StatefulPartitionedCall/net/re_lu/Relu';
const openKeras = () => nd.importSavedModel(SAVED_MODELS.keras.files);

/** Two classes, by the sign of a product, which no head alone can learn from these features. */
function addTask(sd, features) {
  const logits = nd.matmul(sd.get(features), sd.variable('head', nd.zeros([8, 2], 'float32')));
  const labels = sd.placeholder('labels', { dtype: 'int32', shape: [null] });
  nd.loss.sparseSoftmaxCrossEntropy(logits, labels, { name: 'loss' });
  const x = normal([128, 4], 3);
  return { x, labels: x.slice(':', 0).multiply(x.slice(':', 1)).greater(0).astype('int32') };
}

const train = (sd, data, epochs) =>
  sd.fit(data, { loss: 'loss', updater: nd.updaters.adam({ learningRate: 0.03 }), epochs });

for (const [kind, open, features] of [
  ['frozen graph', openFrozen, 'features'],
  ['SavedModel', openKeras, KERAS_FEATURES],
]) {
  describe(`fine-tuning a ${kind}`, () => {
    it('lowers the loss of a new head, and further with the weights under it', async () => {
      const sd = await open();
      const data = addTask(sd, features);
      const before = sd.output(data, [features])[features];
      const headAlone = (await train(sd, data, 30)).loss.at(-1);
      assert.ok(headAlone < Math.LN2);
      assertSameArray(sd.output(data, [features])[features], before);
      sd.makeTrainable();
      const { loss } = await train(sd, data, 30);
      assert.ok(loss.at(-1) < headAlone / 3, `${headAlone} fell to ${loss.at(-1)}`);
    });

    it('changes just the weights that were chosen', async () => {
      const sd = await open();
      const all = (await open()).makeTrainable();
      const before = sd.output({}, all);
      const chosen = sd.makeTrainable((name) => name.includes('hidden/kernel'));
      await train(sd, addTask(sd, features), 2);
      const changed = all.filter((name) => String(sd.get(name).value()) !== String(before[name]));
      assert.deepEqual([changed, chosen.length], [chosen, 1]);
    });

    it('carries on after save and load as the original does', async () => {
      const sd = await open();
      const early = await reloaded(sd);
      assert.deepEqual(early.makeTrainable(), sd.makeTrainable());
      const data = addTask(sd, features);
      await train(sd, data, 2);
      const again = await reloaded(sd);
      assert.deepEqual([again.inputs, again.outputs], [sd.inputs, sd.outputs]);
      assert.deepEqual((await train(again, data, 2)).loss, (await train(sd, data, 2)).loss);
    });
  });
}

describe('the weights of a frozen normalisation that is written out in arithmetic', () => {
  const root = [op('sum', 'AddV2', 'v', 'epsilon'), op('root', 'Rsqrt', 'sum')];
  const scaled = [...root, op('inverse', 'Mul', 'root', 'scale')];
  const shifted = (inverse) => [op('p', 'Mul', 'x', inverse), op('y', 'AddV2', 'p', 'shift')];
  const subtracted = (inverse) => [op('q', 'Mul', 'm', inverse), op('shift', 'Sub', 'offset', 'q')];
  const negated = [
    op('minus', 'Neg', 'm'),
    op('q', 'Mul', 'minus', 'inverse'),
    op('shift', 'AddV2', 'q', 'offset'),
  ];
  const standardised = [
    op('centred', 'Sub', 'x', 'm'),
    op('root', 'Sqrt', 'v'),
    op('bounded', 'Maximum', 'root', 'epsilon'),
    op('q', 'RealDiv', 'centred', 'bounded'),
    op('p', 'Mul', 'q', 'scale'),
    op('y', 'AddV2', 'p', 'offset'),
  ];
  for (const [form, nodes, expected] of [
    ['tf.nn', [...scaled, ...subtracted('inverse'), ...shifted('inverse')], ['scale', 'offset']],
    ['tf.nn, without a scale', [...root, ...subtracted('root'), ...shifted('root')], ['offset']],
    [
      "Keras's BatchNormalization",
      [...scaled, ...negated, ...shifted('inverse')],
      ['scale', 'offset'],
    ],
    ["Keras's Normalization", standardised, ['scale', 'offset']],
  ]) {
    it(`leave out the mean and variance: ${form}`, async () => {
      const sd = await nd.importTensorFlow(
        graphDef([
          placeholderNode('x', 'float32', [null, 4]),
          constNode('epsilon', 'float32', [], { floats: [1e-3] }),
          ...['m', 'v', ...expected].map((name) =>
            constNode(name, 'float32', [4], { floats: [1] }),
          ),
          ...nodes,
        ]),
      );
      assert.deepEqual(sd.makeTrainable(), expected);
    });
  }
});

describe('the inner values of an imported model', () => {
  it('can be fetched, fed and differentiated', async () => {
    const sd = await openFrozen();
    const x = normal([2, 4], 5);
    const values = sd.output({ x }, ['product:0', 'hidden/kernel', 'top/kernel']);
    const close = { rtol: 1e-5, atol: 1e-6 };
    assertClose(values['product:0'], x.matmul(values['hidden/kernel']), close);
    const features = nd.ones([1, 8], 'float32');
    assertClose(sd.output({ features }).y, values['top/kernel'].sum(0), close);
    const slopes = sd.gradients({ features }, 'y', ['features']).features;
    assertClose(slopes, values['top/kernel'].sum(1), close);
    assertFails(() => sd.output({ features: [[1]] }), 'shape', /feed 'features'.*\[\?, 8\]/);
    assertFails(() => sd.get('feature'), 'argument', /did you mean 'features'/);
  });

  it('include those inside functions', async () => {
    const sd = await openKeras();
    const { inputs, outputs, check } = SAVED_MODELS.keras.signatures.serving_default;
    assertTensors(sd.output(sd.output(arraysOf(inputs), [KERAS_FEATURES])), outputs, check);
  });
});

describe('unsupported ops', () => {
  const open = () =>
    nd.importTensorFlow(
      graphDef([
        placeholderNode('x', 'float32', []),
        op('a', 'Strange', 'x'),
        op('b', 'Odd', 'a'),
        op('both', 'Neg', 'b'),
        op('aside', 'Unneeded', 'x'),
        op('neither', 'Neg', 'x'),
      ]),
    );

  it('are reported together, each with a node, and only if the outputs need them', async () => {
    for (const sd of [await open(), await reloaded(await open())]) {
      assert.deepEqual(
        sd.unsupported.map(({ op, node }) => `${op} ${node}`),
        ['Strange a', 'Odd b', 'Unneeded aside'],
      );
      const needed = /unsupported ops: Strange \(node 'a'\), Odd \(node 'b'\)$/;
      assertFails(() => sd.output({ x: 1 }, ['neither', 'both']), 'unsupported', needed);
      assertArray(sd.output({ x: 1 }, ['neither']).neither, -1);
      assertArray(sd.output({ b: Float32Array.of(2) }, ['both']).both, [-2]);
    }
  });
});

describe('a chain of 100,000 nodes', () => {
  it('imports, runs, differentiates, saves and loads', async () => {
    const imported = await nd.importTensorFlow(chainOfAdds(100_000));
    for (const sd of [imported, await reloaded(imported)]) {
      assertArray(sd.output({ n0: [0, 5] }).n100000, [100_000, 100_005]);
      assertArray(sd.gradients({ n0: [0, 5] }, 'n100000', ['one']).one, 200_000);
      sd.dispose();
    }
  });
});
