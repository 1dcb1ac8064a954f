// Models that arrive in pieces: progress, aborts, failures midway, and the memory that it takes.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { assertRejects, assertSameArray } from '../support/assertions.js';
import { writeSavedModel } from '../support/checkpoint.js';
import { constNode, graphDef } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { graph, node, onnxModel, tensor } from '../support/onnx-model.js';

const SIZE = 3000;
const valuesOf = (seed, length = SIZE) =>
  Float32Array.from({ length }, (_, i) => Math.sin(seed + i));
const rawOf = (seed, length) => new Uint8Array(valuesOf(seed, length).buffer);
const weight = (name, seed, length = SIZE) =>
  tensor(name, 'float32', [length], { raw: rawOf(seed, length) });
const outside = (name, length, place) =>
  tensor(name, 'float32', [length], {
    place: 1,
    external: Object.entries(place).map(([key, value]) => ({ key, value: String(value) })),
  });

const branch = (seed) => ({
  g: graph({ initializer: [weight('inner', seed)], output: ['inner'] }),
});
const ONNX = onnxModel({
  initializer: [
    weight('a', 1),
    tensor('yes', 'bool', [], { raw: [1] }),
    tensor('b', 'float32', [SIZE], { floats: [...valuesOf(2)] }),
  ],
  node: [
    node('Constant', [], ['c'], { value: { t: weight('', 3) } }),
    node('If', ['yes'], ['d'], { then_branch: branch(4), else_branch: branch(5) }),
  ],
  output: ['a', 'b', 'c', 'd'],
});
const NAMES = ['a', 'b', 'c', 'd'];
const GRAPH_DEF = graphDef(
  NAMES.map((name, i) => constNode(name, 'float32', [SIZE], { content: rawOf(i + 1) })),
);
const SAVED = await (await nd.importOnnx(ONNX)).save();

const READERS = [
  ['importOnnx', nd.importOnnx, ONNX],
  ['importTensorFlow', nd.importTensorFlow, GRAPH_DEF],
  ['SameDiff.load', nd.SameDiff.load, SAVED],
];

function assertWeights(sd) {
  nd.scope(() => {
    const results = sd.output({}, NAMES);
    NAMES.forEach((name, i) => assert.deepEqual(results[name].data(), valuesOf(i + 1)));
  });
  sd.dispose();
}

/** `ending` is given the stream's controller once the bytes are out. */
function responseOf(bytes, chunkSize, { headers, ending = (to) => to.close(), cancel } = {}) {
  let start = 0;
  const pull = (to) =>
    start < bytes.length ? to.enqueue(bytes.slice(start, (start += chunkSize))) : ending(to);
  return new Response(new ReadableStream({ pull, cancel }), { headers });
}

async function progressOf(read, source, options) {
  const reports = [];
  assertWeights(await read(source, { ...options, onProgress: (report) => reports.push(report) }));
  return reports;
}

async function assertNoLeak(body) {
  const before = nd.memory().bytes;
  await body();
  assert.ok(nd.memory().bytes <= before);
}

for (const [name, read, file] of READERS) {
  describe(`${name}, streaming`, () => {
    const { length } = file;
    const half = file.subarray(0, length >> 1);

    it('gives the same weights however the bytes are divided', async () => {
      for (const size of [1, 7, 4095, 4097, length])
        assertWeights(await read(responseOf(file, size)));
    });

    it('reports progress against the size of bytes, a blob, a file or a response', async () => {
      const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
      after(() => rmSync(folder, { recursive: true }));
      writeFileSync(join(folder, 'model'), file);
      for (const source of [file, new Blob([file]), pathToFileURL(join(folder, 'model'))]) {
        assert.deepEqual(await progressOf(read, source), [{ loaded: length, total: length }]);
      }
      const headers = { 'content-length': length };
      assert.deepEqual(
        await progressOf(read, responseOf(file, 1000, { headers })),
        Array.from({ length: Math.ceil(length / 1000) }, (_, i) => ({
          loaded: Math.min(1000 * (i + 1), length),
          total: length,
        })),
      );
    });

    it('does not rely on a Content-Length', async () => {
      for (const stated of [undefined, 10, 1500, 2 ** 40, 'many', -1]) {
        const headers = stated && { 'content-length': stated };
        const reports = await progressOf(read, responseOf(file, 1000, { headers }));
        assert.ok(reports.every(({ loaded, total }) => total === undefined || loaded <= total));
        assert.deepEqual(reports.at(-1), { loaded: length, total: length });
      }
    });

    it('reads a compressed download, and reports one that breaks off', async () => {
      const zipped = gzipSync(file);
      const server = createServer(({ url }, response) => {
        response.writeHead(200, { 'content-encoding': 'gzip', 'content-length': zipped.length });
        if (url === '/whole') response.end(zipped);
        else response.write(zipped.subarray(0, zipped.length >> 1), () => response.destroy());
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      after(() => server.close().closeAllConnections());
      const at = (path) => new URL(path, `http://127.0.0.1:${server.address().port}`);
      const reports = await progressOf(read, at('/whole'));
      assert.equal(reports[0].total, undefined);
      assert.deepEqual(reports.at(-1), { loaded: length, total: length });
      await assertNoLeak(() => assertRejects(read(at('/half')), 'io', /could not read http/));
    });

    it('refuses a stream that ends early, or fails', () =>
      assertNoLeak(async () => {
        for (let size = 100; size < length - 100; size += 997) {
          const short = responseOf(file.subarray(0, size), 1000);
          await assertRejects(read(short), 'format', /cut short|truncated/);
        }
        const ending = (to) => to.error(new Error('the line is down'));
        await assertRejects(read(responseOf(half, 1000, { ending })), 'io', /the line is down/);
      }));

    it('obeys a signal before it begins, from the callback, and while it waits', () =>
      assertNoLeak(async () => {
        await assertRejects(read(file, { signal: AbortSignal.abort() }), 'aborted', /its signal/);
        for (const source of [file, responseOf(file, 1000)]) {
          const control = new AbortController();
          const onProgress = ({ loaded }) => loaded > length / 2 && control.abort();
          await assertRejects(read(source, { signal: control.signal, onProgress }), 'aborted', /./);
        }
        const control = new AbortController();
        let isCancelled = false;
        const stalled = responseOf(half, 1000, {
          ending: () => new Promise(() => setTimeout(() => control.abort('enough'), 5)),
          cancel: () => void (isCancelled = true),
        });
        const error = { name: 'AbortError', code: 'aborted', cause: 'enough' };
        await assert.rejects(read(stalled, { signal: control.signal }), error);
        assert.ok(isCancelled);
        assertWeights(await read(file));
      }));

    it("ends with the callback's own error", () =>
      assertNoLeak(async () => {
        const error = new RangeError('mine');
        const throwing = ({ loaded }) => assert.ok(loaded < length / 2, error);
        for (const onProgress of [throwing, async (report) => throwing(report)]) {
          await assert.rejects(read(responseOf(file, 1000), { onProgress }), (e) => e === error);
        }
      }));

    it('lets the heap grow meanwhile', async () => {
      let growths = 0;
      const onProgress = () =>
        growths++ < 3 && nd.zeros([nd.memory().heapBytes], 'uint8').dispose();
      assertWeights(await read(responseOf(file, 7000), { onProgress }));
    });

    it('checks its options', async () => {
      await assertRejects(read(file, { onProgress: 1 }), 'argument', /a function for onProgress/);
      await assertRejects(read(file, { signal: {} }), 'argument', /an AbortSignal/);
    });
  });
}

it('joins floats that an ONNX tensor lists in several fields', async () => {
  const field = (number, ...parts) =>
    protobuf.Writer.create()
      .uint32(8 * number + 2)
      .bytes(Buffer.concat(parts))
      .finish();
  const raw = rawOf(0, 2 * SIZE + 1);
  const head = protobuf.Writer.create()
    .uint32(8)
    .uint32(2 * SIZE + 1)
    .uint32(16)
    .uint32(1)
    .finish();
  const single = Uint8Array.of(8 * 4 + 5, ...raw.subarray(4 * SIZE, 4 * SIZE + 4));
  const floats = [field(4, raw.subarray(0, 4 * SIZE)), single, field(4, raw.subarray(-4 * SIZE))];
  const more = field(7, field(5, head, field(8, Buffer.from('w')), ...floats));
  const sd = await nd.importOnnx(Buffer.concat([onnxModel({ output: ['w'] }), more]));
  assert.deepEqual(sd.output().w.bytes(), raw);
});

describe('the memory of a load', () => {
  const [count, length] = [4, 2 ** 18];
  const bytes = 4 * count * length;
  const names = Array.from({ length: count }, (_, i) => `w${i}`);

  /** The weights are in the heap when the last bytes have come, and the graph adds no more. */
  async function assertHeldOnce(load) {
    const before = nd.NDArray.allocatedBytes();
    let atLastByte;
    const sd = await load({ onProgress: () => (atLastByte = nd.NDArray.allocatedBytes()) });
    for (const used of [atLastByte, nd.NDArray.allocatedBytes()]) {
      assert.ok(Math.abs((used - before) / bytes - 1) < 0.05, `${used - before} bytes`);
    }
    return sd;
  }

  it('is one copy of the weights', async () => {
    const model = onnxModel({
      initializer: names.map((name, i) => weight(name, i, length)),
      output: names,
    });
    const sd = await assertHeldOnce((options) => nd.importOnnx(responseOf(model, 65536), options));
    const saved = await sd.save();
    await assertHeldOnce((options) => nd.SameDiff.load(responseOf(saved, 65536), options));

    const initializer = names.map((name, i) =>
      outside(name, length, { location: 'data', offset: 4 * length * i }),
    );
    const externalData = { data: responseOf(new Uint8Array(bytes), 65536) };
    await assertHeldOnce((options) =>
      nd.importOnnx(onnxModel({ initializer, output: names }), { ...options, externalData }),
    );
  });
});

describe('external data, streaming', () => {
  const first = rawOf(0, 3 * SIZE);
  const model = onnxModel({
    initializer: [
      outside('late', SIZE, { location: 'first', offset: 8 * SIZE }),
      outside('twin', SIZE, { location: 'first', offset: 8 * SIZE }),
      outside('early', SIZE, { location: 'first', offset: 8, length: 4 * SIZE }),
      outside('across', 5, { location: 'first', offset: 4 * SIZE, length: 20 }),
      outside('other', SIZE, { location: 'second' }),
    ],
    output: ['late', 'twin', 'early', 'across', 'other'],
  });

  it('finds tensors in any order, with gaps and overlaps, and counts every file', async () => {
    const externalData = { first: responseOf(first, 999), second: new Blob([rawOf(7)]) };
    let last;
    const sd = await nd.importOnnx(model, { externalData, onProgress: (now) => (last = now) });
    const total = model.length + 16 * SIZE;
    assert.deepEqual(last, { loaded: total, total });
    const expected = { late: 2 * SIZE, twin: 2 * SIZE, early: 2, across: SIZE, other: 7 };
    for (const [name, x] of Object.entries(sd.output())) {
      assert.deepEqual(x.data(), valuesOf(expected[name], x.size));
    }
    sd.makeTrainable(['late']);
    sd.get('late').assign(nd.zeros([SIZE], 'float32'));
    assertSameArray(sd.output().twin, nd.array(valuesOf(2 * SIZE)));
  });

  it('names the file that fails, and lets go of the others', () =>
    assertNoLeak(async () => {
      let cancel;
      const cancelled = new Promise((resolve) => (cancel = resolve));
      const ending = () => new Promise(() => undefined);
      const externalData = {
        first: responseOf(first.subarray(0, 5000), 999, { ending, cancel }),
        second: responseOf(rawOf(7), 999, { ending: (to) => to.error(new Error('gone')) }),
      };
      await assertRejects(nd.importOnnx(model, { externalData }), 'io', /'second': .* gone/);
      await cancelled;
      const short = { first: responseOf(first.subarray(0, -1), 999), second: rawOf(7) };
      await assertRejects(nd.importOnnx(model, { externalData: short }), 'format', /has 35999/);
    }));
});

describe('the readers of whole files', () => {
  const dl4j = new URL('../fixtures/dl4j/model.zip', import.meta.url);
  const folder = writeSavedModel([valuesOf(1)]);

  it('report progress', async () => {
    let last;
    const onProgress = (report) => (last = report);
    await nd.importSavedModel(folder, { onProgress });
    const total = Object.values(folder).reduce((sum, { length }) => sum + length, 0);
    assert.deepEqual(last, { loaded: total, total });
    await nd.importDl4j(dl4j, { onProgress });
    assert.ok(last.loaded === last.total && last.total !== total);
  });

  it('obey a signal', async () => {
    const options = { signal: AbortSignal.abort() };
    await assertRejects(nd.importSavedModel(folder, options), 'aborted', /^importSavedModel/);
    await assertRejects(nd.importDl4j(dl4j, options), 'aborted', /^importDl4j/);
    await assertRejects(nd.importSameDiff(dl4j, options), 'aborted', /^importSameDiff/);
  });
});
