import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import api, * as ort from 'nd4wasm/onnxruntime';
import * as common from 'onnxruntime-common';
import { assertRejects } from '../support/assertions.js';
import { serve } from '../support/chromium.js';
import { temporaryFolder } from '../support/installed-app.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor, TYPE_CODES } from '../support/onnx-model.js';
import { runFresh } from '../support/subprocess.js';

const { InferenceSession, Tensor } = ort;
const open = (parts, options) => InferenceSession.create(onnxModel(parts), options);
const floats = (values, dims) => new Tensor('float32', values, dims);
const plain = ({ type, dims, data }) => [type, dims, [...data]];

const PARTS = {
  input: [input('x', 'float32', ['batch', 2]), input('w', 'float32', [2])],
  initializer: [tensor('w', 'float32', [2], { floats: [1, 2] })],
  node: [node('Add', ['x', 'w'], ['sum']), node('Shape', ['x'], ['sizes'])],
  output: [input('sum', 'float32', ['batch', 'width']), 'sizes'],
};
const MODEL = Uint8Array.from(onnxModel(PARTS));
const x = floats([10, 20], [1, 2]);
const SUM = ['float32', [1, 2], [11, 22]];

async function assertAdds(session) {
  assert.deepEqual(plain((await (await session).run({ x })).sum), SUM);
}

describe('nd4wasm/onnxruntime', () => {
  it("gives onnxruntime-common's own classes, by name and as its default", () => {
    for (const name of Object.keys(common)) {
      assert.equal(ort[name], common[name]);
      assert.equal(api[name], common[name]);
    }
  });

  it('describes inputs and outputs, with the names of their sizes', async () => {
    const session = await open(PARTS);
    assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['sum', 'sizes']]);
    assert.deepEqual(
      [...session.inputMetadata, ...session.outputMetadata],
      [
        { name: 'x', isTensor: true, type: 'float32', shape: ['batch', 2] },
        { name: 'sum', isTensor: true, type: 'float32', shape: ['batch', 2] },
        { name: 'sizes', isTensor: true, type: 'int64', shape: [2] },
      ],
    );
  });

  it('fixes the sizes of freeDimensionOverrides', async () => {
    const session = await open(PARTS, { freeDimensionOverrides: { batch: 1 } });
    assert.deepEqual(session.inputMetadata[0].shape, [1, 2]);
    await assertAdds(session);
    const two = floats([1, 2, 3, 4], [2, 2]);
    await assertRejects(session.run({ x: two }), 'shape', /'x': expected \[1, 2\], got \[2, 2\]/);
    await assertRejects(
      open(PARTS, { freeDimensionOverrides: { batch: -1 } }),
      'argument',
      /batch/,
    );
  });

  it('gives all outputs, those chosen, or those that it is given to fill', async () => {
    const session = await open(PARTS);
    const all = await session.run({ x });
    assert.ok(all.sum instanceof Tensor);
    assert.deepEqual(Object.values(all).map(plain), [SUM, ['int64', [2], [1n, 2n]]]);
    assert.deepEqual(Object.keys(await session.run({ x }, ['sizes'])), ['sizes']);
    const sum = floats([0, 0], [1, 2]);
    assert.equal((await session.run({ x }, { sum, sizes: null })).sum, sum);
    assert.deepEqual([plain(sum), [...x.data]], [SUM, [10, 20]]);
    await assertRejects(session.run({ x }, { sum: floats([0, 0]) }), 'shape', /'sum' is float32/);
  });

  const TYPED = {
    bool: Uint8Array,
    int8: Int8Array,
    int16: Int16Array,
    int32: Int32Array,
    int64: BigInt64Array,
    uint8: Uint8Array,
    uint16: Uint16Array,
    uint32: Uint32Array,
    uint64: BigUint64Array,
    float16: globalThis.Float16Array ?? Uint16Array,
    float32: Float32Array,
    float64: Float64Array,
  };
  for (const [type, Typed] of Object.entries(TYPED)) {
    it(`takes and gives ${type} as a ${Typed.name}, at any size`, async () => {
      const session = await open({
        input: [input('x', type)],
        node: [node('Identity', ['x'], ['y'])],
        output: ['y'],
      });
      const element = (_, i) => (type.endsWith('int64') ? BigInt(i) : type === 'bool' ? i % 2 : i);
      for (const dims of [[], [0, 3], [2, 3], [30, 40]]) {
        const length = 1 + dims.reduce((a, b) => a * b, 1);
        const data = Typed.from({ length }, element).subarray(1);
        const { y } = await session.run({ x: new Tensor(type, data, dims) });
        assert.deepEqual([y.type, y.dims, y.size, y.data], [type, dims, data.length, data]);
      }
    });
  }

  it('names what is wrong with a run, and goes on', async () => {
    const [session, before] = [await open(PARTS), nd.memory().arrays];
    const disposed = floats([1, 2], [1, 2]);
    disposed.dispose();
    await assert.rejects(session.run({}), /input 'x' is missing/);
    for (const [feeds, code, message] of [
      [{ x, y: x }, 'argument', /invalid input 'y'/],
      [{ x: [[1, 2]] }, 'argument', /input 'x' is not a Tensor/],
      [{ x: null }, 'argument', /input 'x' is not a Tensor/],
      [{ x: disposed }, 'disposed', /input 'x'/],
      [{ x: new Tensor('int32', [1, 2], [1, 2]) }, 'dtype', /'x'.*float32.*int32/],
      [{ x: new Tensor(['a', 'b'], [1, 2]) }, 'unsupported', /'x'.*string/],
      [{ x: floats([1, 2]) }, 'shape', /'x'/],
    ]) {
      await assertRejects(session.run(feeds), code, message);
    }
    await assert.rejects(session.run({ x }, { terminate: true }), { code: 'aborted' });
    await assertAdds(session);
    assert.ok(nd.memory().arrays <= before);
  });

  it('refuses a model that it cannot run, and an output that no tensor can hold', async () => {
    const unary = (op, attributes) =>
      open({ input: [PARTS.input[0]], node: [node(op, ['x'], ['y'], attributes)], output: ['y'] });
    await assertRejects(unary('Unheard'), 'unsupported', /Unheard/);
    await assertRejects(InferenceSession.create(MODEL.subarray(0, 30)), 'format', /ONNX/);
    const narrow = await unary('Cast', { to: { i: TYPE_CODES.bfloat16 } });
    await assertRejects(narrow.run({ x }), 'unsupported', /output 'y'.*bfloat16/);
  });

  it('runs several at once, with env.wasm.proxy too, and none after release', async (t) => {
    t.after(() => delete ort.env.wasm.proxy);
    for (const proxy of [false, true]) {
      ort.env.wasm.proxy = proxy;
      const session = await open(PARTS);
      const runs = [1, 2, 3].map((n) => session.run({ x: floats([n, n], [1, 2]) }));
      await session.release();
      const firsts = (await Promise.all(runs)).map(({ sum }) => sum.data[0]);
      assert.deepEqual(firsts, [2, 3, 4]);
      await assertRejects(session.run({ x }), 'disposed', /released/);
    }
  });

  it('accepts options that only tune speed, and refuses a GPU alone by name', async (t) => {
    const tuning = { graphOptimizationLevel: 'all', enableCpuMemArena: false, logSeverityLevel: 3 };
    for (const provider of ['wasm', 'cpu', { name: 'wasm' }]) {
      await assertAdds(open(PARTS, { ...tuning, executionProviders: [provider] }));
    }
    for (const name of ['webgpu', 'webgl', 'webnn', 'cuda']) {
      const message = new RegExp(`on the CPU, not on ${name}`);
      await assert.rejects(open(PARTS, { executionProviders: [name] }), message);
    }
    t.mock.method(console, 'warn', () => {});
    await assertAdds(open(PARTS, { executionProviders: ['webgpu', 'wasm'] }));
  });
});

describe("a session's files", () => {
  const WEIGHTS = new Uint8Array(Float32Array.of(1, 2).buffer);
  function modelWithDataIn(location) {
    const place = { place: 1, external: [{ key: 'location', value: location }] };
    return onnxModel({ ...PARTS, initializer: [tensor('w', 'float32', [2], place)] });
  }
  const outer = temporaryFolder();
  const folder = join(outer, 'a folder#1');
  mkdirSync(folder);
  function write(name, bytes) {
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  }
  const [path, weights] = [write('model.onnx', MODEL), write('w.bin', WEIGHTS)];

  it('come as bytes, a path or a URL', async (t) => {
    const server = await serve(folder);
    t.after(() => server.close());
    const site = `http://127.0.0.1:${server.address().port}`;
    const padded = Uint8Array.of(0, ...MODEL, 0);
    for (const given of [
      [MODEL.buffer],
      [padded.subarray(1, -1)],
      [padded.buffer, 1, MODEL.length],
      [path],
      [relative('.', path)],
      [pathToFileURL(path).href],
      [`${site}/model.onnx`],
    ]) {
      await assertAdds(InferenceSession.create(...given));
    }
    await assertRejects(InferenceSession.create(`${site}/none.onnx`), 'io', /none.onnx.*404/);
    await assertRejects(InferenceSession.create(join(folder, 'none.onnx')), 'io', /none.onnx/);
  });

  it('take external data in each form', async () => {
    for (const data of [WEIGHTS, WEIGHTS.buffer, new Blob([WEIGHTS]), weights]) {
      const externalData = [{ path: './w.bin', data }];
      await assertAdds(InferenceSession.create(modelWithDataIn('w.bin'), { externalData }));
    }
    await assertAdds(
      InferenceSession.create(modelWithDataIn(weights), { externalData: [weights] }),
    );
    const without = InferenceSession.create(modelWithDataIn('w.bin'));
    await assertRejects(without, 'argument', /'w.bin'.*externalData/);
  });

  it("find it beside a model's path, but never outside its folder", async () => {
    const create = (location) =>
      InferenceSession.create(write('external.onnx', modelWithDataIn(location)));
    await assertAdds(create('./w.bin'));
    await assertRejects(create('none.bin'), 'io', /none.bin/);
    const secret = join(outer, 'secret.bin');
    writeFileSync(secret, WEIGHTS);
    symlinkSync(secret, join(folder, 'link.bin'));
    for (const location of ['../secret.bin', secret, 'link.bin']) {
      await assertRejects(create(location), 'format', /outside the model's folder/);
    }
  });
});

describe('in a new process, nd4wasm/onnxruntime', () => {
  const OURS = `const ort = await import('nd4wasm/onnxruntime');`;
  const THEIRS = `const web = await import('onnxruntime-web');`;
  const create = (from, options = '{}') =>
    `await ${from}.InferenceSession.create(Uint8Array.of(${MODEL}), ${options})`;

  it('starts the module with env.wasm.numThreads, unless the app has started it', () => {
    const rest = `${OURS} ort.env.wasm.numThreads = 2; ${create('ort')};
      console.log(nd.runtime().threads, ort.env.wasm.numThreads);`;
    assert.equal(runFresh(rest), '2 2');
    assert.equal(runFresh(`await nd.init(); ${rest}`), '1 1');
  });

  it('works beside an onnxruntime-web that was imported first', () => {
    runFresh(`${THEIRS} ${OURS} web.env.wasm.numThreads = 1;
      ${create('web', `{ executionProviders: ['wasm'] }`)}; ${create('web')};
      assert.throws(nd.runtime, { code: 'not_initialized' });
      const session = ${create('ort', `{ executionProviders: ['webgpu', 'wasm'] }`)};
      assert.ok(session instanceof ort.InferenceSession && nd.memory().bytes > 0);
      await assert.rejects(async () => ${create('ort', `{ executionProviders: ['webgpu'] }`)}, /not on webgpu/);`);
  });

  it('says so if it runs the sessions of one that was imported later', () => {
    const printed = runFresh(`${OURS} ${THEIRS} console.warn = console.log; ${create('web')}`);
    assert.match(printed, /runs on nd4wasm/);
  });
});
