// Text and ZipMap, through nd4wasm/onnxruntime.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { InferenceSession, Tensor } from 'nd4wasm/onnxruntime';
import { assertRejects } from '../support/assertions.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { assertRecorded, EXPORTS } from '../support/scikit-learn.js';

describe("skl2onnx's default exports, in a session", () => {
  for (const { name, model, inputs, outputs } of EXPORTS) {
    it(name, async () => {
      const session = await InferenceSession.create(model);
      const feeds = Object.entries(inputs).map(([key, { type, data, shape }]) => {
        return [key, new Tensor(type, data, shape)];
      });
      const results = await session.run(Object.fromEntries(feeds));
      for (const [key, expected] of Object.entries(outputs)) {
        const { type, dims, data, labels } = results[key];
        const elements = type === 'string' ? data : Array.from(data, Number);
        assertRecorded({ type, shape: dims, data: elements }, expected);
        assert.deepEqual(labels, expected.labels);
      }
      await session.release();
    });
  }

  it('describe their outputs as onnxruntime does, and give the label alone', async () => {
    const session = await InferenceSession.create(EXPORTS[0].model);
    const [label, scores] = session.outputMetadata;
    assert.equal(label.type, 'string');
    assert.deepEqual(scores, { name: 'output_probability', isTensor: false });
    const X = new Tensor('float32', [3, 0, 0, 0], [1, 4]);
    const results = await session.run({ X }, ['output_label']);
    assert.deepEqual(Object.keys(results), ['output_label']);
    assert.deepEqual(results.output_label.data, ['top']);
  });
});

describe('text in a session', () => {
  const MODEL = onnxModel({
    input: [input('a', 'string', ['n']), input('b', 'string', ['n'])],
    initializer: [tensor('dash', 'string', [], { strings: ['-'] })],
    node: [node('Equal', ['a', 'b'], ['same']), node('Where', ['same', 'dash', 'b'], ['changed'])],
    output: ['changed'],
  });
  const feeds = { a: new Tensor(['x', 'y', '-', 'z']), b: new Tensor(['x', 'z', 'y', '-']) };

  it('keeps the words that the model does not know', async () => {
    const session = await InferenceSession.create(MODEL);
    assert.equal(session.outputMetadata[0].type, 'string');
    assert.deepEqual((await session.run(feeds)).changed.data, ['-', 'z', 'y', '-']);
  });

  it('fills a tensor that is given for it', async () => {
    const session = await InferenceSession.create(MODEL);
    const changed = new Tensor(['', '', '', '']);
    assert.equal((await session.run(feeds, { changed })).changed, changed);
    assert.deepEqual(changed.data, ['-', 'z', 'y', '-']);
  });

  it('is not fed as numbers', async () => {
    const session = await InferenceSession.create(MODEL);
    const a = new Tensor('int64', [0, 0, 0, 0]);
    await assertRejects(session.run({ ...feeds, a }), 'dtype', /'a'.*type string/);
  });
});
