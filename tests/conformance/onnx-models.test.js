// Full-size models beside onnxruntime-web.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import * as ort from 'onnxruntime-web';
import { readMiniLm } from '../../scripts/lib/minilm.js';
import { embeddingsOf, tokenizerOf } from '../../web/examples/sentence-encoder.js';
import { assertClose, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { casePath, needs } from '../support/shared-cases.js';

ort.env.wasm.numThreads = 1;

/** The model's first output, from us and from onnxruntime-web. */
async function runBoth(model, feeds) {
  const session = await ort.InferenceSession.create(model);
  const [name] = session.outputNames;
  const tensors = Object.entries(feeds).map(([key, x]) => [
    key,
    new ort.Tensor(x.dtype, x.data(), x.shape),
  ]);
  const { data, dims } = (await session.run(Object.fromEntries(tensors)))[name];
  await session.release();
  const sd = await nd.importOnnx(model);
  const ours = sd.output(feeds, [name])[name];
  sd.dispose();
  return { ours, theirs: nd.array(data).reshape(dims) };
}

describe('MobileNetV2', needs('bench/mobilenet_v2.onnx'), () => {
  it("gives onnxruntime-web's logits", async () => {
    const image = nd.random.normal([1, 3, 224, 224], 0, 1, { rng: new nd.Generator(1) });
    const model = readFileSync(casePath('bench/mobilenet_v2.onnx'));
    const { ours, theirs } = await runBoth(model, { x: image });
    assertClose(ours, theirs, { rtol: 0, atol: 1e-4 * nd.abs(theirs).max().item() });
  });
});

const optIn = process.env.ND4WASM_MODELS ? {} : { skip: 'set ND4WASM_MODELS=1 to download it' };

describe('all-MiniLM-L6-v2', optIn, () => {
  const SENTENCES = [
    'Hello, world!',
    'Knead the dough, let it rise, and bake it for an hour.',
    'Tokenizers cut unfamiliar words, like “antidisestablishmentarianism”, into pieces.',
  ];
  const tokenized = async () => tokenizerOf((await readMiniLm('tokenizer')).toString())(SENTENCES);

  async function embedBoth(file) {
    const feeds = await tokenized();
    const { ours, theirs } = await runBoth(await readMiniLm(file), feeds);
    return [ours, theirs].map((states) => embeddingsOf(states, feeds.attention_mask));
  }

  it("has BERT's tokens", async () => {
    const ids = (await tokenized()).input_ids.slice('0, :7').astype('int32');
    assert.deepEqual([...ids.data()], [101, 7592, 1010, 2088, 999, 102, 0]);
  });

  it("gives onnxruntime-web's states within 1e-4", async () => {
    const { ours, theirs } = await runBoth(await readMiniLm('model'), await tokenized());
    assertClose(ours, theirs, { rtol: 0, atol: 1e-4 });
  });

  // A rounding error that crosses a level changes an activation by a whole step.
  it("comes close to onnxruntime-web's embeddings when quantised", async () => {
    const [ours, theirs] = await embedBoth('quantized');
    const cosine = ours.multiply(theirs).sum(1).min().item();
    assert.ok(cosine > 0.99, `the least cosine is ${cosine}`);
  });

  it('is tuned and exported by the example, and onnxruntime-web agrees', async () => {
    const { history, accuracy, difference } = await import('../../web/examples/tune-minilm.js');
    assert.ok(history.loss.at(-1) < history.loss[0] / 10, String(history.loss));
    assert.ok(accuracy >= 5 / 6, String(accuracy));
    assert.ok(difference <= 1e-4, String(difference));
  });

  it("gives its first adapter, when quantised, nearly the float model's gradient", async () => {
    const feeds = await tokenized();
    const gradientFrom = async (file) => {
      const sd = await nd.importOnnx(await readMiniLm(file));
      const rng = new nd.Generator(1);
      const [, b] = sd.addLora({ targets: /layer\.0\/.*value/, rng });
      // The states at padding mean nothing, and no loss reads them.
      const mask = sd.get('attention_mask').astype('float32').expandDims(-1);
      const y = nd.layers.dense(sd.get('last_hidden_state'), 1, { rng }).multiply(mask);
      const gradient = sd.gradients(feeds, y)[b];
      sd.dispose();
      return gradient.divide(nd.linalg.norm(gradient));
    };
    const [exact, rounded] = [await gradientFrom('model'), await gradientFrom('quantized')];
    const cosine = exact.multiply(rounded).sum().item();
    assert.ok(cosine > 0.95, `the cosine is ${cosine}`);
  });

  it('trains only after its last quantiser when quantised, and never its scales', async () => {
    const [sd, feeds] = [await nd.importOnnx(await readMiniLm('quantized')), await tokenized()];
    const [{ name: states }] = sd.outputs;
    nd.mean(nd.square(sd.get(states)), { name: 'loss' });
    const fit = () => sd.fit(feeds, { loss: 'loss', updater: nd.updaters.adam() });
    const last = sd.makeTrainable((name) => name.includes('layer.5.output.LayerNorm'));
    assert.equal(last.length, 2);
    await fit();
    assert.deepEqual(
      sd.makeTrainable().filter((name) => /scale|zero_point/.test(name)),
      [],
    );
    await assertRejects(fit(), 'gradient', /lost at the quantiser/);
  });
});
