// A gradient that an imported model cannot give is an error, and only if it is asked for.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertRejects } from '../support/assertions.js';
import { arraysOf, importCase, reloaded } from '../support/graph-case.js';
import { constNode, graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor, TYPE_CODES } from '../support/onnx-model.js';
import { readFixture } from '../support/shared-cases.js';

describe('a gradient that a frozen graph replaces', () => {
  const recordings = readFixture('tensorflow/functions.jsonl.gz');
  for (const recording of recordings.filter((each) => each.refused_gradient)) {
    it(recording.name, async () => {
      for (const sd of await reloaded(await importCase(recording))) {
        const run = () => sd.gradients(arraysOf(recording.inputs), 'out0', ['in0']);
        assertFails(run, 'gradient', /replaces this gradient/);
      }
    });
  }
});

describe('a box that an op has no gradient for', () => {
  const image = nd.arange(16).reshape([1, 1, 4, 4]).astype('float32');
  const integers = (name, longs) => tensor(name, 'int64', [longs.length], { longs });
  const crop = {
    mode: { s: 'linear' },
    coordinate_transformation_mode: { s: 'tf_crop_and_resize' },
  };
  const CASES = [
    [node('RoiAlign', ['image', 'box', 'i'], ['y']), integers('i', [0]), [[0.5, 0.5, 2, 2]]],
    [
      node('Resize', ['image', 'box', '', 'size'], ['y'], crop),
      integers('size', [1, 1, 2, 2]),
      [0, 0, 0.2, 0.2, 1, 1, 0.7, 0.7],
    ],
  ];
  for (const [only, constant, box] of CASES) {
    it(`is an error in ${only.op}, whose image keeps its gradient`, async () => {
      const inputs = [input('image', 'float32'), input('box', 'float32')];
      const parts = { node: [only], initializer: [constant], input: inputs, output: ['y'] };
      const sd = await nd.importOnnx(onnxModel(parts));
      const slope = (name) => sd.gradients({ image, box }, 'y', [name])[name];
      assertFails(() => slope('box'), 'gradient', /no gradient for its input/);
      assertClose(slope('image').sum(), nd.onesLike(sd.output({ image, box }).y).sum(), {
        atol: 1e-5,
      });
    });
  }
});

describe('an input that a TensorFlow op has no gradient for', () => {
  const [image, square] = [
    [[[[1], [2]]]],
    [
      [1, 0],
      [0, 2],
    ],
  ];
  const CASES = {
    ScaleAndTranslate: [['image', 'size', 'setting', 'setting'], { image, setting: [1, 1] }],
    DrawBoundingBoxesV2: [
      ['image', 'box', 'setting'],
      { image, box: [[[0, 0, 1, 1]]], setting: [[5]] },
    ],
    MatrixSolveLs: [['a', 'a', 'setting'], { a: square, setting: 0.5 }],
  };
  for (const [op, [inputs, feeds]] of Object.entries(CASES)) {
    it(`is an error in ${op}`, async () => {
      const nodes = Object.keys(feeds).map((name) => placeholderNode(name, 'float32'));
      nodes.push(constNode('size', 'int32', [2], { ints: [2, 2] }), {
        name: 'y',
        op,
        input: inputs,
      });
      const sd = await nd.importTensorFlow(graphDef(nodes));
      assertFails(() => sd.gradients(feeds, 'y', ['setting']), 'gradient', /has no gradient/);
    });
  }
});

describe('a quantised model', () => {
  const toFloat = (from, to) => node('Cast', [from], [to], { to: { i: TYPE_CODES.float32 } });
  const levels = ['q', 'step', 'zero'];
  const quantize = node('QuantizeLinear', ['h', 'step', 'zero'], ['q']);
  const dequantize = (from) => node('DequantizeLinear', [from, 'step', 'zero'], ['features']);
  const linear = (op) => [
    quantize,
    node(op, [...levels, 'kernel', 'step', 'zero', 'step', 'zero'], ['r']),
    dequantize('r'),
  ];
  const dynamic = (op) => [
    node('DynamicQuantizeLinear', ['h'], ['q', 'own_step', 'own_zero']),
    node(op, ['q', 'kernel', 'own_zero'], ['sums']),
    toFloat('sums', 'real'),
    node('Mul', ['own_step', 'kernel_step'], ['both']),
    node('Mul', ['real', 'both'], ['features']),
  ];
  const BODIES = {
    QuantizeLinear: [quantize, node('Transpose', ['q'], ['t']), dequantize('t')],
    QLinearMatMul: linear('QLinearMatMul'),
    QLinearConv: linear('QLinearConv'),
    MatMulInteger: dynamic('MatMulInteger'),
    ConvInteger: dynamic('ConvInteger'),
    Cast: [
      node('Cast', ['h'], ['q'], { to: { i: TYPE_CODES.int8 } }),
      node('MatMulInteger', ['q', 'kernel'], ['sums']),
      toFloat('sums', 'real'),
      node('Mul', ['real', 'kernel_step'], ['features']),
    ],
  };
  const x = [[[1]], [[2]]];

  /** The residual connection gives `bias` a part of its gradient, which alone would mislead. */
  async function open(body) {
    const used = new Set(body.flatMap((each) => each.input));
    const settings = [
      tensor('step', 'float32', [], { floats: [0.25] }),
      tensor('kernel_step', 'float32', [], { floats: [0.5] }),
      tensor('zero', 'int8', [], { ints: [0] }),
      tensor('kernel', 'int8', [1, 1, 1], { ints: [2] }),
    ];
    const weights = ['bias', 'head'].map((name) => tensor(name, 'float32', [1], { floats: [1] }));
    const nodes = [
      node('Add', ['x', 'bias'], ['h']),
      ...body,
      node('Add', ['features', 'h'], ['joined']),
      node('Mul', ['joined', 'head'], ['y']),
    ];
    const initializer = [...weights, ...settings.filter(({ name }) => used.has(name))];
    const parts = { node: nodes, initializer, input: [input('x', 'float32', ['n', 1, 1])] };
    const sd = await nd.importOnnx(onnxModel({ ...parts, output: ['y'] }));
    nd.mean(nd.square(sd.get('y')), { name: 'loss' });
    return sd;
  }
  const fit = (sd) =>
    sd.fit({ x }, { loss: 'loss', updater: nd.updaters.sgd({ learningRate: 0.01 }) });

  for (const [name, body] of Object.entries(BODIES)) {
    it(`refuses a gradient through ${name}, and has no scale among its weights`, async () => {
      for (const sd of await reloaded(await open(body))) {
        assert.deepEqual(sd.makeTrainable(), ['bias', 'head']);
        assertFails(() => sd.gradients({ x }, 'loss', ['x']), 'gradient', /lost at the quantiser/);
        await assertRejects(fit(sd), 'gradient', /lost at the quantiser/);
        assertArray(sd.get('head').value(), [1]);
      }
    });

    it(`trains a head after ${name}`, async () => {
      const sd = await open(body);
      sd.makeTrainable(['head']);
      const before = sd.output({ x }, ['loss']).loss.item();
      await fit(sd);
      assert.ok(sd.output({ x }, ['loss']).loss.item() < before);
    });
  }

  it('has the gradients that need not pass its quantiser', async () => {
    const sd = await open(BODIES.MatMulInteger);
    nd.stopGradient(sd.get('features')).add(sd.get('h'), { name: 'stopped' });
    assertArray(sd.gradients({ x }, 'stopped', ['bias']).bias, [2]);
    const slope = (name) =>
      nd.grad((z) => sd.output({ x: z }, ['h', 'y'])[name].sum())(nd.array(x).astype('float32'));
    assertArray(slope('h').ravel(), [1, 1]);
    assertFails(() => slope('y'), 'gradient', /lost at the quantiser/);
  });
});
