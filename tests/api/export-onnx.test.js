import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertRejects } from '../support/assertions.js';
import { runExported } from '../support/exported.js';
import * as nd from '../support/nd.js';
import { savedModelsIn } from '../support/saved-models.js';
import { runFresh } from '../support/subprocess.js';

const rng = new nd.Generator(3);
const normal = (shape) => nd.random.normal(shape, { rng });

function graphOf(shape, f) {
  const sd = new nd.SameDiff();
  nd.identity(f(sd.placeholder('x', { dtype: 'float32', shape }), sd), { name: 'y' });
  return sd;
}

/** onnxruntime and our own importer both give the graph's results, at two values of each open size. */
async function assertExports(sd) {
  const feeds = [2, 5].map((n) => ({ x: normal(sd.get('x').shape.map((size) => size ?? n)) }));
  const model = await nd.exportOnnx(sd, { outputs: ['y'] });
  const [theirs, again] = [await runExported(model, ...feeds), await nd.importOnnx(model)];
  feeds.forEach((feed, i) => {
    const { y } = sd.output(feed, ['y']);
    for (const actual of [theirs[i].y, again.output(feed).y]) {
      assert.deepEqual([actual.dtype, actual.shape], [y.dtype, y.shape]);
      assertClose(actual, y, { rtol: 1e-4, atol: 1e-4 });
    }
  });
  return model;
}

const GRAPHS = {
  attention: [[null, null, 64], (x) => nd.layers.attention(x, 4)],
  'long causal attention': [[null, 96, 64], (x) => nd.layers.attention(x, 2, { causal: true })],
  'a dense network': [
    [null, 4],
    (x) => nd.nn.softmax(nd.layers.dense(nd.layers.dense(x, 8, { activation: 'gelu' }), 3)),
  ],
  'a convolutional one': [
    [null, 8, 8, 3],
    (x) => nd.nn.maxPool2d(nd.layers.conv2d(x, 4, 3, { activation: 'relu' }), 2).mean([1, 2]),
  ],
  'sums and slices along open axes': [
    [null, null],
    (x) => nd.cumsum(x.slice('1:', '::-1'), 1).max(0),
  ],
  sorting: [[null, 6], (x) => nd.takeAlongAxis(x, nd.argsort(x.abs(), 1), 1)],
  norms: [[null, 3], (x) => x.divide(nd.linalg.norm(x, { axis: 1, keepdims: true }))],
  'a solve': [
    [null, 3, 3],
    (x) => nd.linalg.solve(x.add(nd.eye(3, { dtype: 'float32' }).multiply(9)), x),
  ],
  'a branch': [
    [null],
    (x, sd) =>
      sd.ifCond(
        x.sum().greater(0),
        () => x.exp(),
        () => x.negative(),
      ),
  ],
  'a loop': [
    [null],
    (x, sd) =>
      sd.whileLoop(
        [x.abs().add(0.1)],
        (v) => v.sum().less(100),
        (v) => [v.multiply(2)],
      )[0],
  ],
  'a gradient': [[null, 2], (x) => nd.grad((v) => v.tanh().square().sum())(x)],
};

describe('exportOnnx', () => {
  for (const [name, [shape, f]] of Object.entries(GRAPHS)) {
    it(name, () => assertExports(graphOf(shape, f)));
  }

  it('is little larger than the weights, and keeps quantised ones narrow', async () => {
    const sd = graphOf([null, 256], (x) => nd.layers.dense(x, 256));
    assert.ok((await assertExports(sd)).length < 4 * 257 * 256 + 1000);
    assert.ok((await assertExports(nd.quantize(sd, { bits: 8 }))).length < 1.3 * 256 * 256);
  });

  it('cuts the graph at the inputs and outputs that it is given, and names open sizes', async () => {
    const sd = graphOf([null, 2], (x) => x.exp({ name: 'middle' }).add(1));
    const inputs = [{ name: 'middle', shape: ['rows', 2] }];
    const part = await nd.importOnnx(await nd.exportOnnx(sd, { inputs }));
    assert.deepEqual(part.signature.inputs[0].shape, ['rows', 2]);
    assertClose(part.output({ middle: [[1, 2]] }).y, [2, 3], {});
  });

  it('has the weights as they were at the call, though the exporter has yet to load', () => {
    const printed = runFresh(`
      await nd.init();
      const sd = new nd.SameDiff();
      sd.placeholder('x', { dtype: 'float64', shape: [] }).multiply(sd.variable('w', 2), { name: 'y' });
      const exporting = nd.exportOnnx(sd);
      sd.get('w').assign(5);
      console.log([await nd.importOnnx(await exporting), sd].map((graph) => graph.output({ x: 1 }).y.item()).join());`);
    assert.equal(printed, '2,5');
  });

  it('asks for the axes of an output whose rank is not known', async () => {
    await assertRejects(
      nd.exportOnnx(graphOf([null, 1], (x) => x.squeeze())),
      'shape',
      /outputs: \[/,
    );
  });

  it('names what ONNX cannot express', async () => {
    const refuses = (sd, message) => assertRejects(nd.exportOnnx(sd), 'unsupported', message);
    await refuses(
      graphOf([3, 3], (x) => nd.linalg.svdvals(x)),
      /svdvals/,
    );
    await refuses(
      graphOf([4], (x) => nd.abs(nd.complex(x, x))),
      /complex/,
    );
    await refuses(
      graphOf([4], (x) => nd.abs(nd.fft.rfft(x))),
      /rfft|complex/,
    );
    const { files } = savedModelsIn('keras-state.jsonl.gz')['stateful GRU'];
    await refuses(await nd.importSavedModel(files), /variable that a run assigns/);
  });
});
