import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { assertSameUpToRounding, describeOptimized } from '../support/optimized-case.js';
import { fixturesOf } from '../support/graph-case.js';
import { Chance } from '../support/random-arrays.js';
import { runFresh } from '../support/subprocess.js';

const rng = new nd.Generator(8);
const normal = (shape, dtype = 'float32') => nd.random.normal(shape, 0, 1, { rng, dtype });

function assertAsPlain(sd, feeds, fetches) {
  const expected = sd.output(feeds, fetches, { optimize: false });
  // The second run finds its constants folded and its weights packed.
  for (const actual of [sd.output(feeds, fetches), sd.output(feeds, fetches)]) {
    for (const name of Object.keys(expected)) assertSameUpToRounding(actual[name], expected[name]);
  }
}

/** Convolution, batch norm, ReLU6, a depthwise convolution and a residual sum. */
function convolutionBlock(dtype, layout) {
  const sd = new nd.SameDiff();
  const isFirst = layout === 'channelsFirst';
  const x = normal(isFirst ? [2, 12, 9, 11] : [2, 9, 11, 12], dtype);
  const options = { layout, padding: 'same' };
  const w = sd.variable('w', normal(isFirst ? [12, 12, 3, 3] : [3, 3, 12, 12], dtype));
  const [bias, scale, offset, mean] = [0, 1, 2, 3].map(() => normal([12], dtype));
  const input = sd.placeholder('x', { dtype, shape: x.shape });
  const sums = nd.nn.conv2d(input, w, bias, { ...options, name: 'sums' });
  const normed = nd.nn.batchNorm(sums, scale, offset, mean, nd.exp(mean), {
    axis: isFirst ? 1 : -1,
  });
  const spread = normal(isFirst ? [12, 1, 3, 3] : [3, 3, 12, 1], dtype);
  const mixed = nd.nn.depthwiseConv2d(
    nd.nn.relu6(normed, { name: 'active' }),
    spread,
    bias,
    options,
  );
  nd.add(mixed, input, { name: 'y' });
  return { sd, feeds: { x } };
}

describe('an optimised run', () => {
  for (const dtype of ['float32', 'float64']) {
    for (const layout of ['channelsFirst', 'channelsLast']) {
      it(`of a ${dtype} ${layout} block gives inner values, and sees new weights`, () => {
        const { sd, feeds } = convolutionBlock(dtype, layout);
        for (const fetches of [['y'], ['sums', 'y'], ['y', 'active'], ['active']]) {
          assertAsPlain(sd, feeds, fetches);
        }
        const before = sd.gradients(feeds, 'y', ['w']).w;
        assertAsPlain(sd, { ...feeds, sums: normal(feeds.x.shape, dtype) }, ['y']);
        assertAsPlain(sd, { ...feeds, w: normal(before.shape, dtype) }, ['y']);
        assertSameArray(sd.gradients(feeds, 'y', ['w']).w, before);
        sd.get('w').assign(normal(before.shape, dtype));
        assertAsPlain(sd, feeds, ['y']);
      });
    }
  }

  it('sees the weights that fit has changed', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 40] });
    const y = nd.nn.linear(x, sd.variable('w', normal([40, 24])), undefined, { name: 'y' });
    nd.mean(y.multiply(y), undefined, { name: 'loss' });
    const feeds = { x: normal([64, 40]) };
    assertAsPlain(sd, feeds, ['y']);
    await sd.fit(feeds, { loss: 'loss', updater: nd.updaters.sgd({ learningRate: 0.5 }) });
    assertAsPlain(sd, feeds, ['y']);
  });

  it('folds no constant that is fed or has become a variable, and no random node', () => {
    const sd = new nd.SameDiff();
    nd.exp(sd.constant('c', [0, 0]), { name: 'y' });
    nd.random.uniform([4], 0, 1, { graph: sd, name: 'noise' });
    assert.deepEqual(sd.output({}, ['y']).y.toArray(), [1, 1]);
    assert.deepEqual(sd.output({ c: [-Infinity, 0] }, ['y']).y.toArray(), [0, 1]);
    sd.makeTrainable(['c']);
    sd.get('c').assign([0, -Infinity]);
    assert.deepEqual(sd.output({}, ['y']).y.toArray(), [1, 0]);
    const draw = () => sd.output({}, ['noise']).noise.toArray();
    assert.notDeepEqual(draw(), draw());
  });

  it('gives results of their own, and leaves its feeds alone', () => {
    const sd = new nd.SameDiff();
    nd.exp(sd.constant('c', [0, 0]), { name: 'folded' });
    nd.negative(sd.placeholder('x').add(1), { name: 'y' });
    const x = nd.array([1, 2]);
    for (let run = 0; run < 2; run++) {
      const { folded, y } = sd.output({ x }, ['folded', 'y']);
      assert.deepEqual(
        [folded, y, x].map((a) => a.toArray()),
        [
          [1, 1],
          [-2, -3],
          [1, 2],
        ],
      );
      folded.assign(7);
    }
  });

  it('keeps NaN and infinities through a fused activation', () => {
    const sd = new nd.SameDiff();
    const product = nd.matmul(sd.placeholder('x'), sd.constant('w', nd.ones([8, 16])));
    nd.nn.relu6(product.multiply(-2).add(1), { name: 'y' });
    const x = nd.zeros([12, 8]);
    [NaN, Infinity, -Infinity].forEach((value, row) => x.slice(row, 0).assign(value));
    assertClose(sd.output({ x }, ['y']).y.slice(':4', 0), [NaN, 0, 6, 1], {});
  });

  it('rounds the steps after a product as they would round apart', () => {
    const full = (value) => nd.full([8], value, 'float32');
    for (const [value, steps] of [
      [41, (y) => nd.floor(y.divide(41))],
      [1000, (y) => nd.nn.batchNorm(y, full(1), full(0.01), full(1000), full(0))],
      [2.7, (y) => y.add(12582912).subtract(12582912)],
      [2.7, (y) => y.add(0.1).add(1e4).subtract(0.3).multiply(7).add(0.1).add(5)],
      [1e30, (y) => y.multiply(1e-25).multiply(1e-25)],
      [3e38, (y) => y.subtract(1e38).multiply(1.5)],
      [0, (y) => y.multiply(-1)],
      [0, (y) => y.multiply(Infinity)],
      [0, (y) => nd.nn.relu(y.multiply(-1))],
      [0, (y) => nd.maximum(y.multiply(-1), -0)],
      [0, (y) => nd.minimum(y, -0)],
    ]) {
      const sd = new nd.SameDiff();
      const x = sd.placeholder('x', { dtype: 'float32' });
      const y = steps(nd.matmul(x, nd.eye(8, 8, 0, 'float32')));
      const feeds = { x: nd.full([8, 8], value, 'float32') };
      const run = (optimize) => sd.output(feeds, [y], { optimize })[y.name].toArray();
      assert.deepEqual(run(true), run(false), String(steps));
    }
  });

  it('fits in the memory that a plain one needs, and names the node that does not', () => {
    const output = runFresh(`
      await nd.init({ maxMemory: 64 << 20 });
      const ones = nd.ones([1024, 1024], 'float32');
      for (const [count, step] of [
        [9, (sd, y, i) => y.matmul(sd.constant('w' + i, ones)).divide(1024)],
        [20, (sd, y, i) => y.add((i ? sd.get('c') : sd.constant('c', ones)).multiply(i)).max()],
      ]) {
        const sd = new nd.SameDiff();
        let y = sd.placeholder('x', { dtype: 'float32' });
        for (let i = 0; i < count; i++) y = step(sd, y, i);
        const x = count === 9 ? ones.slice(':8') : 1;
        console.log(sd.output({ x }, [y])[y.name].max().item());
        sd.dispose();
      }
      const sd = new nd.SameDiff();
      const x = sd.placeholder('x');
      nd.add(x.reshape([-1, 1]), x, { name: 'big' });
      assert.throws(() => sd.output({ x: nd.ones([8192]) }), /node 'big': add: out of memory/);`);
    assert.equal(output, '1\n191');
  });

  it('is differentiable inside grad', () => {
    const sd = new nd.SameDiff();
    nd.sum(nd.sin(sd.placeholder('x')), undefined, { name: 'y' });
    const x = normal([50], 'float64');
    assertClose(nd.grad((x) => sd.output({ x }, ['y']).y)(x), nd.cos(x), { atol: 1e-15 });
  });

  it('of random graphs is the plain one', () => {
    const chance = new Chance(8);
    const pick = (list) => list[chance.integer(0, list.length - 1)];
    const rowFold = (name) => (a) => a.subtract(nd[name](a, -1, { keepdims: true }));
    const steps = [
      (a, b) => nd[pick(['add', 'subtract', 'multiply', 'maximum', 'minimum'])](a, b),
      (a) =>
        nd[pick(['add', 'subtract', 'multiply', 'maximum'])](
          a,
          normal(pick([[], [20], [20, 1]]), 'float64'),
        ),
      (a) => nd.subtract(normal([20], 'float64'), a),
      (a) => nd[pick(['tanh', 'abs', 'sin'])](a),
      (a) => nd.nn[pick(['relu', 'relu6', 'gelu', 'softmax'])](a),
      (a) => nd.clip(a, -1, 0.5),
      (a, b) => nd.where(a.greater(0.1234), a, b),
      (a) => nd.matmul(a, normal([20, 20], 'float64').divide(4)),
      (a, b) => nd.matmul(a, b).divide(20),
      (a) =>
        nd.transpose(
          a,
          pick([
            [0, 2, 1],
            [0, 1, 2],
          ]),
        ),
      (a) => nd.transpose(a, [2, 0, 1]).reshape([3, 20, 20]),
      (a) => a.slice(':', '::-1'),
      (a, b) => a.add(b.slice(':1', ':', ':1')),
      (a) => a.astype('int32').add(a),
      rowFold('max'),
      rowFold('mean'),
    ];
    for (let trial = 0; trial < 300; trial++) {
      const sd = new nd.SameDiff();
      nd.scope(() => {
        const values = [sd.placeholder('x', { shape: [3, 20, 20] })];
        while (values.length < 14) values.push(pick(steps)(pick(values.slice(-2)), pick(values)));
        assertAsPlain(sd, { x: normal([3, 20, 20], 'float64') }, [values.at(-1), pick(values)]);
      });
      sd.dispose();
    }
  });

  it('takes only true or false for optimize', () => {
    assertFails(() => new nd.SameDiff().output({}, [], { optimize: 1 }), 'argument', /optimize/);
  });
});

for (const framework of ['tensorflow', 'onnx']) {
  for (const [file, recordings] of fixturesOf(framework)) {
    describe(`optimised against plain: ${framework}/${file}`, () => describeOptimized(recordings));
  }
}
