import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertRejects } from '../support/assertions.js';
import { graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { graph, input, node, onnxModel, tensor, TYPE_CODES } from '../support/onnx-model.js';

const open = (parts, options) => nd.importOnnx(onnxModel(parts, options));
const x = input('x', 'float32', ['batch', 2]);
const bytesOf = (...floats) => new Uint8Array(Float32Array.from(floats).buffer);
const constants = (...initializer) => ({
  initializer,
  output: initializer.map(({ name }) => name),
});
const unary = (op, attributes) => ({
  input: [x],
  node: [node(op, ['x'], ['y'], attributes)],
  output: ['y'],
});

/** Adds x to itself for as long as `count`, if it is not '', allows. */
const doublingLoop = (count) => ({
  input: [x, input('count', 'int64', [])],
  node: [
    node('Loop', [count, '', 'x'], ['y'], {
      body: {
        g: graph({
          input: [{ name: 'i' }, { name: 'go' }, { name: 'v' }],
          node: [node('Add', ['v', 'x'], ['w'])],
          output: ['go', 'w'],
        }),
      },
    }),
  ],
  output: ['y'],
});

describe('importOnnx', () => {
  it('names inputs and outputs as the model does, and leaves symbolic sizes open', async () => {
    const sd = await open({
      input: [x, input('w', 'float32', [2])],
      initializer: [tensor('w', 'float32', [2], { floats: [1, 2] })],
      node: [node('Neg', ['sum'], ['y:0']), node('Add', ['x', 'w'], ['sum'])],
      output: ['y:0'],
    });
    assert.deepEqual(sd.inputs, [{ name: 'x', dtype: 'float32', shape: [null, 2] }]);
    assert.deepEqual(sd.outputs, [{ name: 'y:0', dtype: 'float32', shape: [null, 2] }]);
    assertArray(sd.output({ x: [[1, 1]] })['y:0'], [[-2, -3]]);
    assertArray(sd.output({ x: [[1, 1]], w: [5, 6] }, ['sum']).sum, [[6, 7]]);
  });

  it('keeps the names of symbolic sizes, through save, load and quantize', async () => {
    const sd = await open({
      input: [
        input('x', 'float32', ['batch', undefined, 2]),
        input('w', 'float32', [2]),
        input('words', 'string'),
        { name: 'list', type: { sequence: {} } },
      ],
      initializer: [tensor('w', 'float32', [2], { floats: [1, 2] })],
      node: [node('Add', ['x', 'w'], ['y']), node('Neg', ['y'], ['z'])],
      output: [input('y', 'float32', ['batch', 'time', 2]), 'z'],
    });
    const expected = {
      inputs: [
        { name: 'x', type: 'float32', shape: ['batch', null, 2] },
        { name: 'words', type: 'string', shape: null, labels: [] },
        { name: 'list', type: 'sequence', shape: null },
      ],
      outputs: [
        { name: 'y', type: 'float32', shape: ['batch', 'time', 2] },
        { name: 'z', type: 'undefined', shape: null },
      ],
    };
    sd.signature.inputs.pop();
    assert.deepEqual(sd.signature, expected);
    assert.deepEqual((await nd.SameDiff.load(await sd.save())).signature, expected);
    assert.deepEqual(nd.quantize(sd, { bits: 8 }).signature, expected);
    assert.equal(new nd.SameDiff().signature, null);
  });

  it('reads initializers in each of their encodings', async () => {
    const dense = constants(
      tensor('raw', 'float32', [2], { raw: bytesOf(1, 2) }),
      tensor('double', 'float64', [], { doubles: [0.1] }),
      tensor('half', 'float16', [], { ints: [0x3e00] }),
      tensor('narrow', 'int8', [2], { ints: [-1, 5] }),
      tensor('flag', 'bool', [2], { ints: [0, 1] }),
      tensor('long', 'int64', [], { longs: ['-9007199254740993'] }),
      tensor('natural', 'uint64', [], { naturals: ['18446744073709551615'] }),
      tensor('empty', 'float32', [0], {}),
    );
    const sparse = (name, dims, longs) => ({
      values: tensor(name, 'float32', [2], { floats: [7, 8] }),
      indices: tensor('', 'int64', dims, { longs }),
      dims: [2, 2],
    });
    const sd = await open({
      ...dense,
      sparse: [sparse('byPlace', [2], [1, 2]), sparse('byCoordinates', [2, 2], [0, 1, 1, 0])],
    });
    const values = sd.output({}, [...dense.output, 'byPlace', 'byCoordinates']);
    assertArray(values.raw, [1, 2], 'float32');
    assertArray(values.double, 0.1, 'float64');
    assertArray(values.half, 1.5, 'float16');
    assertArray(values.narrow, [-1, 5], 'int8');
    assertArray(values.flag, [false, true]);
    assertArray(values.long, -(2n ** 53n) - 1n);
    assertArray(values.natural, 2n ** 64n - 1n);
    assertArray(values.empty, []);
    for (const name of ['byPlace', 'byCoordinates'])
      assertArray(values[name].ravel(), [0, 7, 8, 0]);
  });

  it('reads external data, and says what is wrong with it', async () => {
    const external = Object.entries({ location: './w.bin', offset: '4', length: '8' }).map(
      ([key, value]) => ({ key, value }),
    );
    const model = onnxModel(constants(tensor('w', 'float32', [2], { place: 1, external })));
    const withFile = (file) => nd.importOnnx(model, { externalData: { 'w.bin': file } });
    assertArray((await withFile(new Blob([bytesOf(1, 2, 3, 4)]))).output({}).w, [2, 3]);
    await assertRejects(nd.importOnnx(model), 'argument', /'w'.*'.\/w.bin'.*externalData/);
    await assertRejects(withFile(bytesOf(1, 2)), 'format', /8 bytes at offset 4 .* which has 8/);
    await assertRejects(
      withFile('w.bin'),
      'argument',
      /externalData 'w.bin': expected a Uint8Array/,
    );
    await assertRejects(nd.importOnnx(model, { externalData: [] }), 'argument', /object of files/);
  });

  it('refuses external data whose size cannot be right', async () => {
    const stored = (name, place) => {
      const entries = Object.entries({ location: 'w.bin', ...place });
      const external = entries.map(([key, value]) => ({ key, value }));
      return tensor(name, 'float32', [2], { place: 1, external });
    };
    const open = (file, ...tensors) =>
      nd.importOnnx(onnxModel(constants(...tensors)), { externalData: { 'w.bin': file } });
    const four = bytesOf(1, 2, 3, 4);
    const pair = await open(four, stored('b', { offset: '8' }), stored('a', {}));
    assertArray(pair.output({}).b, [3, 4]);
    for (const place of [{}, { offset: '4' }, { length: '0' }]) {
      await assertRejects(open(four, stored('w', place)), 'format', /'w.bin' to end .* has 16/);
    }
    await assertRejects(open(four, stored('w', { length: '12' })), 'format', /needs 8 bytes/);
    const texts = {
      'Git LFS pointer': 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 8\n',
      'HTML or XML page': '<!DOCTYPE html><p>Not found',
    };
    for (const [kind, text] of Object.entries(texts)) {
      const opened = open(Buffer.from(text), stored('w', { length: '8' }));
      await assertRejects(opened, 'format', new RegExp(`'w.bin': the file is an? ${kind}`));
    }
  });

  it('gives a graph that 0.1.0 imported and saved the results of onnxruntime', async () => {
    const sd = await nd.SameDiff.load(
      new URL('../fixtures/saved-onnx-v1.safetensors', import.meta.url),
    );
    const values = sd.output({ x: [[[-1, 1, 2, 3, 4]]] });
    assertArray(values.resized.ravel(), [-1, 4]);
    assertArray(values.unpooled.ravel(), [0, 1, 0, 3, 0]);
    assertArray(values.bytes.ravel(), [255, 1, 2, 3, 4]);
    assertArray(values.squares.ravel(), [1, 1, 4, 9, 16]);
    assertArray(values.halves.ravel(), [0n, 0n, 1n, 1n, 2n]);
  });

  it('trains the default of an input whose size is open', async () => {
    const sd = await nd.importOnnx(
      onnxModel({
        node: [node('Neg', ['w'], ['y'])],
        initializer: [tensor('w', 'float32', [2], { floats: [1, 2] })],
        input: [input('w', 'float32', ['n'])],
        output: ['y'],
      }),
    );
    assert.deepEqual(sd.makeTrainable(['w']), ['w/default']);
    assertArray(sd.gradients({}, 'y')['w/default'], [-1, -1]);
  });

  it('names all that is unsupported at once, and only to a run that needs it', async () => {
    const sd = await open({
      input: [x, input('words', 'string', [1]), { name: 'list', type: { sequence: {} } }],
      node: [
        node('Neg', ['x'], ['fine']),
        node('TfIdfVectorizer', ['x'], ['a']),
        { ...node('Neg', ['x'], ['b']), domain: 'com.example' },
        node('Cast', ['x'], ['c'], { to: { i: TYPE_CODES.float8e4m3fn } }),
        node('Abs', ['x'], ['d'], { loudly: { i: 1 } }),
        node('Sum', ['a', 'b', 'c', 'd'], ['y']),
      ],
      output: ['fine', 'y'],
    });
    assert.deepEqual(sd.unsupported, [
      { node: 'list', op: 'input with type sequence' },
      { node: 'a', op: 'TfIdfVectorizer' },
      { node: 'b', op: 'com.example.Neg' },
      { node: 'c', op: 'Cast with dtype float8e4m3fn' },
      { node: 'd', op: "Abs with attribute 'loudly'" },
    ]);
    const feeds = { x: [[1, 2]] };
    assertArray(sd.output(feeds, ['fine']).fine, [[-1, -2]]);
    assertFails(() => sd.output(feeds, ['y']), 'unsupported', /TfIdf.*example.*float8.*loudly/);
  });

  it('refuses an opset whose rules it does not know', async () => {
    for (const opset of [5, 99]) {
      await assertRejects(open(unary('Abs'), { opset }), 'unsupported', /only opsets 6 to/);
    }
  });

  it("aligns opset 6's second operand with the axis that the node names", async () => {
    const sd = await open(
      {
        input: [x],
        initializer: [tensor('w', 'float32', [2], { floats: [1, 3] })],
        node: ['Sub', 'Less'].map((op) =>
          node(op, ['x', 'w'], [op], { broadcast: { i: 1 }, axis: { i: 0 } }),
        ),
        output: ['Sub', 'Less'],
      },
      { opset: 6 },
    );
    const { Sub, Less } = sd.output({ x: nd.full([2, 2], 2, 'float32') });
    assertArray(Sub.ravel(), [1, 1, -1, -1], 'float32');
    assertArray(Less.ravel(), [false, false, true, true]);
  });

  it('says what is wrong with a malformed model, and keeps nothing of it', async () => {
    const { bytes } = nd.memory();
    const neg = (from, to) => node('Neg', [from], [to]);
    for (const [parts, message] of [
      [{ node: [neg('absent', 'y')], output: ['y'] }, /'y' reads 'absent', which nothing defines/],
      [{ node: [neg('y', 'z'), neg('z', 'y')], output: ['y'] }, /part of a cycle/],
      [{ input: [x], node: [neg('x', 'x')], output: ['x'] }, /'x' is defined twice/],
      [constants(tensor('w', 'float32', [2 ** 30], { raw: bytesOf(1) })), /needs 4294967296 bytes/],
      [constants(tensor('w', 'float32', [3], { floats: [1] })), /lists 1 values/],
      [constants(tensor('w', 'float32', [-1], {})), /negative size/],
      [unary('Add'), /Add needs a value for 'b'/],
      [unary('If'), /needs a graph for 'then_branch'/],
    ]) {
      await assertRejects(open(parts), 'format', message);
    }
    const tensorFlow = graphDef([placeholderNode('x', 'float32', [])]);
    await assertRejects(nd.importOnnx(tensorFlow), 'format', /importTensorFlow/);
    assert.ok(nd.memory().bytes <= bytes);
  });

  it('survives every truncation and a change of every byte', async () => {
    const model = onnxModel(doublingLoop('count'));
    for (let i = 0; i < model.length; ++i) {
      const changed = [1, 0x80].map((bit) => model.map((byte, j) => (j === i ? byte ^ bit : byte)));
      for (const file of [model.subarray(0, i), ...changed]) {
        try {
          const sd = await nd.importOnnx(file, { maxIterations: 10 });
          nd.scope(() => void sd.output({ x: [[1, 2]], count: 2 }));
          sd.dispose();
        } catch (error) {
          assert.ok(error instanceof nd.NdError && error.code !== 'internal', error);
        }
      }
    }
  });

  it('names the node whose inputs do not fit', async () => {
    const sd = await open(unary('Flatten', { axis: { i: 3 } }));
    assertFails(() => sd.output({ x: [[1, 2]] }), 'argument', /node 'y'.*Flatten.*axis/);
  });

  it('bounds loops, recursion and the expansion of functions', async () => {
    const endless = await nd.importOnnx(onnxModel(doublingLoop('')), { maxIterations: 20 });
    assertFails(() => endless.output({ x: [[1, 2]] }), 'limit', /20/);

    const calls = (name, callee) => ({
      name,
      input: ['a'],
      output: ['c'],
      node: [node(callee, ['a'], ['b']), node(callee, ['b'], ['c'])],
    });
    await assertRejects(open(unary('F'), { functions: [calls('F', 'F')] }), 'limit', /recursively/);
    const functions = Array.from({ length: 40 }, (_, i) =>
      calls(`F${i}`, i ? `F${i - 1}` : 'Identity'),
    );
    await assertRejects(open(unary('F39'), { functions }), 'limit', /expand to more than/);
  });

  it('differentiates through a loop, to the values that it captures', async () => {
    const sd = await open(doublingLoop('count'));
    assertArray(sd.gradients({ x: [[1, 2]], count: 3 }, 'y', ['x']).x, [[4, 4]]);
  });

  it('imports a chain of 50,000 nodes, listed backwards', async () => {
    const length = 50_000;
    const chain = Array.from({ length }, (_, i) => node('Neg', [i ? `v${i}` : 'x'], [`v${i + 1}`]));
    const sd = await open({ input: [x], node: chain.reverse(), output: [`v${length}`] });
    assertArray(sd.output({ x: [[1, 2]] })[`v${length}`], [[1, 2]]);
    sd.dispose();
  });

  it('needs little more than twice the memory of the file', async () => {
    const raw = new Uint8Array(2 ** 24);
    const weights = Array.from({ length: 8 }, (_, i) =>
      tensor(`w${i}`, 'int8', [raw.length], { raw }),
    );
    const model = onnxModel(constants(...weights));
    const before = nd.memory();
    const sd = await nd.importOnnx(model);
    assert.ok(nd.memory().bytes - before.bytes < 1.01 * model.length);
    assert.ok(nd.memory().heapBytes < 1.2 * (before.heapBytes + 2 * model.length));
    sd.dispose();
  });

  it('lists op types in opInfo', () => {
    assert.deepEqual(nd.opInfo('onehot').onnx, ['OneHot']);
    assert.deepEqual(nd.opInfo('random_bernoulli').onnx, ['Bernoulli']);
  });
});

describe("ONNX's random ops", () => {
  const COUNT = 20_000;
  const feeds = { x: nd.broadcastTo(nd.array([0.25, 1], { dtype: 'float32' }), [COUNT, 2]) };
  const shape = { ints: [COUNT, 2] };
  const draw = async (op, inputs, attributes) => {
    const nodes = [node(op, inputs, ['y'], { seed: { f: 1 }, ...attributes })];
    return (await open({ input: [x], node: nodes, output: ['y'] })).output(feeds).y;
  };
  const assertMoments = (y, mean, std) =>
    assertClose([y.mean().item(), y.std().item()], [mean, std], { atol: 0.05 });

  it('draw from the distributions that their attributes give', async () => {
    for (const [suffix, inputs, size] of [
      ['', [], { shape }],
      ['Like', ['x'], {}],
    ]) {
      const uniform = await draw(`RandomUniform${suffix}`, inputs, {
        ...size,
        low: { f: 2 },
        high: { f: 5 },
      });
      assertMoments(uniform, 3.5, Math.sqrt(0.75));
      const dtype = { i: TYPE_CODES.float64 };
      const normal = await draw(`RandomNormal${suffix}`, inputs, {
        ...size,
        mean: { f: -1 },
        scale: { f: 2 },
        dtype,
      });
      assertMoments(normal, -1, 2);
      assert.deepEqual(
        [uniform.dtype, normal.dtype, normal.shape],
        ['float32', 'float64', shape.ints],
      );
    }
    const classes = await draw('Multinomial', ['x'], { sample_size: { i: 3 } });
    assert.deepEqual([classes.dtype, classes.shape], ['int32', [COUNT, 3]]);
    assertClose(classes.mean(), 1 / (1 + Math.exp(-0.75)), { atol: 0.01 });
  });

  it("give 1 with Bernoulli's probability", async () => {
    const flips = await draw('Bernoulli', ['x'], { dtype: { i: TYPE_CODES.bool } });
    assertClose(flips.mean(0), [0.25, 1], { atol: 0.01 });
  });

  it('repeat for a seed, even 0, and advance from run to run', async () => {
    const model = unary('RandomUniformLike', { seed: { f: 0 } });
    const [first, second] = [await open(model), await open(model)];
    const next = (sd) => sd.output({ x: [[0, 0]] }).y.data();
    const values = next(first);
    assert.deepEqual(next(second), values);
    assert.notDeepEqual(next(first), values);
  });
});

describe('fine-tuning an ONNX model', () => {
  it("trains its weights, and none of its formulas' numbers", async () => {
    const one = (name, value) => tensor(name, 'float32', [], { floats: [value] });
    const sd = await open({
      input: [x],
      initializer: [
        tensor('weight', 'float32', [2], { floats: [1, 1] }),
        one('offset', 0),
        one('val_3', 2),
        one('power', 2),
        one('highest', 100),
      ],
      node: [
        node('Pow', ['x', 'power'], ['squares']),
        node('Einsum', ['squares', 'weight'], ['sum'], { equation: { s: 'bi,i->b' } }),
        node('Mul', ['sum', 'val_3'], ['twice']),
        node('Add', ['twice', 'offset'], ['shifted']),
        node('Clip', ['shifted', '', 'highest'], ['y']),
      ],
      output: ['y'],
    });
    assert.deepEqual(sd.makeTrainable(), ['weight', 'offset']);
    const target = sd.placeholder('target', { dtype: 'float32', shape: [null] });
    nd.loss.meanSquaredError(sd.get('y'), target, { name: 'loss' });
    const points = nd.random.uniform([64, 2], -1, 1, { rng: new nd.Generator(1) });
    const data = {
      x: points,
      target: nd.square(points).multiply([3, -1]).sum(1).add(0.5).astype('float32'),
    };
    await sd.fit(data, {
      loss: 'loss',
      updater: nd.updaters.adam({ learningRate: 0.05 }),
      epochs: 300,
    });
    const saved = await nd.SameDiff.load(await sd.save());
    assertClose(saved.get('weight').value(), [1.5, -0.5], { atol: 1e-3 });
    assertClose(saved.get('offset').value(), 0.5, { atol: 1e-3 });
  });
});
