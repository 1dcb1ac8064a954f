import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertFails, assertRejects, assertSameArray } from '../support/assertions.js';
import { constNode, graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';

const rng = new nd.Generator(61);
const normal = (shape, dtype = 'float32') => nd.random.normal(shape, 0, 1, { rng }).astype(dtype);

function errorOf(actual, expected) {
  assert.deepEqual([actual.dtype, actual.shape], [expected.dtype, expected.shape]);
  const [a, b] = [actual, expected].map((x) => x.astype('float64'));
  return Math.sqrt(a.subtract(b).square().sum().item() / b.square().sum().item());
}

/** The relative error of one normal weight: near the least that evenly spaced levels allow. */
const ERRORS = { 2: 0.37, 4: 0.09, 8: 0.007, 16: 0.0003 };
const BITS = [2, 4, 8, 16];

const namesOf = (sd, op) => sd.nodes.filter((each) => each.op === op).map(({ name }) => name);
const bitsOf = (sd, name) => {
  const size = ({ shape }) => shape.reduce((a, b) => a * b);
  return (8 * size(sd.get(`${name}/levels`))) / size(sd.get(name));
};

/** `layers` is how many roundings the result has been through. */
async function assertQuantizes(sd, feeds, { layers = 1, rounding = 1e-5, isNarrow = true } = {}) {
  const expected = sd.output(feeds).y;
  const file = await sd.save();
  for (const bits of BITS) {
    const small = nd.quantize(sd, { bits });
    assert.deepEqual([small.inputs, small.outputs], [sd.inputs, sd.outputs]);
    const before = nd.NDArray.allocatedBytes();
    const { y } = small.output(feeds);
    if (isNarrow && bits < 16) assert.ok(nd.NDArray.allocatedBytes() - before < file.length / 2);
    assert.ok(
      errorOf(y, expected) < 1.5 * Math.sqrt(layers) * ERRORS[bits] + rounding,
      `${bits} bits`,
    );
    assert.ok(errorOf(y, small.output(feeds, 'y', { optimize: false }).y) < rounding);
    const saved = await small.save();
    const width = { float16: 16, float32: 32, float64: 64 }[y.dtype];
    assert.ok(saved.length < (file.length * (bits + 2)) / width + 4000, `${saved.length} bytes`);
    small.dispose();
    assertSameArray((await nd.SameDiff.load(saved)).output(feeds).y, y);
  }
  assert.deepEqual(await sd.save(), file);
}

function dense(dtype = 'float32', k = 256) {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype, shape: [null, k] });
  const [w, b] = [
    sd.variable('w', normal([k, 131], dtype)),
    sd.variable('b', normal([131], dtype)),
  ];
  nd.nn.linear(x, w, b, { name: 'y' });
  return sd;
}

describe('quantize', () => {
  it('rounds each weight about as closely as its bits allow', () => {
    for (const k of [256, 250, 16]) {
      const sd = dense('float32', k);
      for (const bits of BITS) {
        const small = nd.quantize(sd, { bits });
        const error = errorOf(small.output({}, 'w').w, sd.get('w').value());
        assert.ok(error < ERRORS[bits] && error > ERRORS[bits] / 3, `${error} with ${bits} bits`);
        assertSameArray(small.get('b').value(), sd.get('b').value());
      }
    }
  });

  it('serves dense layers of every float dtype, for one row and for many', async () => {
    for (const [dtype, rounding] of [['float32'], ['float64'], ['float16', 2e-3]]) {
      for (const rows of [1, 9]) {
        await assertQuantizes(dense(dtype), { x: normal([rows, 256], dtype) }, { rounding });
      }
    }
  });

  it('serves a weight on the left, but leaves data there alone', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32' });
    nd.matmul(sd.variable('w', normal([200, 128])), x, { name: 'y' });
    for (const shape of [[128], [128, 3], [2, 128, 5]])
      await assertQuantizes(sd, { x: normal(shape) });
    sd.constant('data', normal([200, 128])).matmul(x);
    assert.deepEqual(namesOf(nd.quantize(sd, { bits: 4 }), 'dequantize_blocks'), ['w']);
  });

  it("serves an ONNX model's tied table and Gemm", async () => {
    const raw = (name, shape) => tensor(name, 'float32', shape, { raw: normal(shape).bytes() });
    const model = onnxModel({
      initializer: [raw('table', [500, 64]), raw('w', [64, 64])],
      input: [input('ids', 'int32', ['m'])],
      node: [
        node('Gather', ['table', 'ids'], ['rows']),
        node('Gemm', ['rows', 'w'], ['hidden'], { transB: { i: 1 } }),
        node('Transpose', ['table'], ['head']),
        node('MatMul', ['hidden', 'head'], ['y']),
      ],
      output: ['y'],
    });
    const sd = await nd.importOnnx(model);
    await assertQuantizes(sd, { ids: [3, -1, 250, 3, 17] }, { layers: 3 });
    const small = nd.quantize(sd, { bits: 4 });
    assertFails(() => small.output({ ids: [500] }), 'argument', /500/);
  });

  it("serves a GraphDef's product, and ND4J's", async () => {
    const w = normal([150, 256]);
    const feeds = { x: normal([3, 256]) };
    const sd = await nd.importTensorFlow(
      graphDef([
        placeholderNode('x', 'float32', [3, 256]),
        constNode('w', 'float32', w.shape, { content: w.bytes() }),
        { name: 'read', op: 'Identity', input: ['w'] },
        { name: 'y', op: 'MatMul', input: ['x', 'read'], attr: { transpose_b: { b: true } } },
      ]),
    );
    await assertQuantizes(sd, feeds);
    const java = new nd.SameDiff();
    const inputs = [java.placeholder('x', { dtype: 'float32' }), java.variable('w', w)];
    nd.identity(nd.nd4j.exec('matmul', { inputs, iArgs: [0, 1] })[0], { name: 'y' });
    await assertQuantizes(java, feeds);
  });

  it('serves filters in either layout', async () => {
    for (const [image, filter, options] of [
      [[1, 6, 6, 64], [3, 3, 64, 48], {}],
      [[1, 64, 6, 6], [48, 64, 3, 3], { layout: 'channelsFirst' }],
    ]) {
      const sd = new nd.SameDiff();
      const x = sd.placeholder('x', { dtype: 'float32', shape: image });
      nd.nn.conv2d(x, sd.constant('w', normal(filter)), { ...options, name: 'y' });
      await assertQuantizes(sd, { x: normal(image) }, { isNarrow: false });
      assert.equal(nd.quantize(sd, { bits: 4 }).get('w/scales').shape[0], 48);
    }
  });

  it('copies branches and loops, with the weights that they read', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [2, 128] });
    const [, state] = sd.whileLoop(
      [0, x],
      (i) => i.less(2),
      (i, h) => [i.add(1), h.matmul(sd.constant('inner', normal([128, 128])))],
    );
    const w = sd.constant('outer', normal([128, 128]));
    const chosen = sd.ifCond(
      nd.size(x).greater(0),
      () => state.matmul(w),
      () => state,
    );
    nd.identity(chosen, { name: 'y' });
    await assertQuantizes(sd, { x: normal([2, 128]) }, { layers: 3 });
  });

  it('gives sensitive weights 8 bits, and leaves alone those that it cannot hold', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32' });
    const ids = sd.placeholder('ids', { dtype: 'int32' });
    nd.nn.embedding(sd.variable('words', normal([5000, 64])), ids);
    nd.nn.embedding(sd.variable('positions', normal([64, 64])), ids);
    x.matmul(sd.variable('head', normal([32, 16384])));
    x.multiply(sd.variable('other', normal([64, 64])));
    x.add(sd.variable('bias', normal([1, 4096]))).add(sd.constant('table', normal([64, 64])));
    const odd = { nan: NaN, infinite: -Infinity, huge: 1e35, tiny: 1e-35 };
    for (const [name, scale] of Object.entries(odd)) {
      x.matmul(sd.variable(name, normal([64, 64]).multiply(scale)));
    }
    x.matmul(sd.variable('small', normal([30, 30])));
    const small = nd.quantize(sd, { bits: 4 });
    const names = ['words', 'positions', 'head', 'other'];
    assert.deepEqual(namesOf(small, 'dequantize_blocks'), names);
    assert.deepEqual(
      names.map((name) => bitsOf(small, name)),
      [4, 8, 8, 8],
    );
    assert.deepEqual(namesOf(nd.quantize(sd, { bits: 16 }), 'astype'), names);
  });

  it('keeps zeros, and blocks of one sign or one value', () => {
    const sd = new nd.SameDiff();
    const row = normal([128]).abs();
    const rows = [
      row.multiply(0),
      row,
      row.negative(),
      nd.onesLike(row),
      nd.nn.relu(row.subtract(1)),
    ];
    const table = nd.tile(nd.stack(rows), [2, 1]);
    nd.nn.embedding(sd.constant('w', table), sd.placeholder('ids', { dtype: 'int32' }));
    for (const bits of [2, 4, 8]) {
      const { w } = nd.quantize(sd, { bits }).output({}, 'w');
      assert.ok(errorOf(w, table) < ERRORS[bits]);
      assert.equal(w.multiply(table.equal(0)).abs().max().item(), 0);
      assert.ok(errorOf(w.slice(3), table.slice(3)) < 1e-6);
    }
  });

  it('shares nothing with the original', () => {
    const sd = dense();
    nd.random.uniform([4], 0, 1, { graph: sd, name: 'noise' });
    const feeds = { x: normal([2, 256]) };
    const before = nd.memory().bytes;
    nd.scope(() => void nd.quantize(sd, { bits: 4 }).dispose());
    assert.ok(nd.memory().bytes <= before);
    const small = nd.quantize(sd, { bits: 8 });
    const { y, noise } = small.output(feeds);
    assertSameArray(sd.output(feeds).noise, noise);
    sd.get('b').assign(nd.zeros([131], 'float32'));
    sd.dispose();
    assertSameArray(small.output(feeds).y, y);
    assertSameArray(nd.quantize(small, { bits: 4 }).output(feeds).y, y);
  });

  it('passes gradients to what is not rounded', () => {
    const sd = dense();
    const feeds = { x: normal([2, 256]) };
    const small = nd.quantize(sd, { bits: 8 });
    const [ours, theirs] = [small, sd].map((each) => each.gradients(feeds, 'y', ['x', 'b']));
    assert.ok(errorOf(ours.x, theirs.x) < 1.5 * ERRORS[8]);
    assertSameArray(ours.b, theirs.b);
    assert.deepEqual(
      small.variables.map(({ name }) => name),
      ['b'],
    );
  });

  it('refuses what it cannot take', async () => {
    const sd = dense();
    for (const bits of [undefined, 3, 32, '8', 8n, NaN]) {
      assertFails(() => nd.quantize(sd, { bits }), 'argument', /^quantize: expected 2, 4, 8 or 16/);
    }
    assertFails(() => nd.quantize(sd, 8), 'argument', /an object of options/);
    assertFails(() => nd.quantize(sd, { bit: 8 }), 'argument', /did you mean 'bits'/);
    assertFails(() => nd.quantize(normal([2]), { bits: 8 }), 'argument', /a SameDiff/);
    const inside = () => nd.quantize(sd, { bits: 8 });
    assertFails(() => sd.ifCond(true, inside, inside), 'argument', /is being built/);
    assertFails(() => nd.jit(inside)(), 'trace', /inside grad, jit or vmap/);
    const small = inside();
    const wrong = { 'w/scales': normal([131, 1]) };
    assertFails(() => small.output(wrong, 'w'), 'shape', /w\/scales/);
    sd.dispose();
    assertFails(inside, 'disposed', /disposed/);
    await assertRejects(nd.SameDiff.load((await small.save()).slice(0, -1)), 'format', /truncated/);
  });
});
