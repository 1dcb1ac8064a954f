import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertRejects,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';

const FIXTURE = new URL('../fixtures/plain.safetensors', import.meta.url);
const sample = (dtype) => nd.arange(6).reshape([2, 3]).astype(dtype);

function headerOf(file) {
  const bytes = Buffer.from(file);
  return JSON.parse(bytes.subarray(8, 8 + bytes.readUInt32LE(0)).toString());
}

function fileOf(header, size) {
  const json = Buffer.from(JSON.stringify(header));
  const file = Buffer.concat([Buffer.alloc(8), json, Buffer.alloc(size, 2)]);
  file.writeUInt32LE(json.length);
  return file;
}

const entry = (dtype, shape, start, end) => ({ dtype, shape, data_offsets: [start, end] });

describe('loadSafetensors', () => {
  it("reads what Python's safetensors wrote", async () => {
    const arrays = await nd.loadSafetensors(FIXTURE);
    for (const dtype of ALL_DTYPES.filter((name) => name !== 'bfloat16')) {
      assertSameArray(arrays[dtype], sample(dtype));
    }
    assertArray(arrays['layers.0.scalär'], 2.5, 'float32');
    assertType(arrays.empty, 'float32', [0, 3]);
  });

  it('reads only the names asked for, past a dtype that it lacks', async () => {
    const file = fileOf({ a: entry('F8_E4M3', [2], 0, 2), b: entry('BOOL', [1], 2, 3) }, 3);
    const arrays = await nd.loadSafetensors(new Blob([file]), { names: ['b'] });
    assert.deepEqual(Object.keys(arrays), ['b']);
    assertArray(arrays.b.astype('int8'), [1]);
    await assertRejects(nd.loadSafetensors(file), 'unsupported', /'a' has the dtype F8_E4M3/);
    await assertRejects(nd.loadSafetensors(file, { names: ['c'] }), 'argument', /no array 'c'/);
  });

  it('refuses a damaged file, and keeps nothing of it', async () => {
    const whole = readFileSync(FIXTURE);
    const byte = (start) => entry('U8', [1], start, start + 1);
    const faults = [
      [whole.subarray(0, -1), /truncated by 1 bytes/],
      [whole.subarray(0, 40), /truncated/],
      [Buffer.concat([whole, Buffer.alloc(2)]), /2 bytes follow/],
      [fileOf({ a: byte(0), b: byte(0) }, 1), /'b' does not follow/],
      [fileOf({ a: byte(1) }, 2), /'a' does not follow/],
      [fileOf({ a: entry('F32', [2], 0, 4) }, 4), /does not match its shape/],
      [fileOf({ a: entry('U8', [2 ** 40], 0, 2 ** 40) }, 4), /truncated/],
      [fileOf({ a: 1 }, 0), /'a' is invalid/],
      [await nd.saveNpy([1]), /npy|not a safetensors/],
    ];
    const { bytes } = nd.memory();
    for (const [file, message] of faults)
      await assertRejects(nd.loadSafetensors(file), 'format', message);
    assert.ok(nd.memory().bytes <= bytes);
  });
});

describe('saveSafetensors', () => {
  it("describes arrays as Python's does, and keeps every dtype and view", async () => {
    const described = (file) =>
      Object.entries(headerOf(file))
        .map(([name, { dtype, shape, format }]) => [name, dtype, shape, format])
        .sort();
    const file = await nd.saveSafetensors(await nd.loadSafetensors(FIXTURE), {
      metadata: { format: 'np' },
    });
    assert.deepEqual(described(file), described(readFileSync(FIXTURE)));

    const views = Object.fromEntries(ALL_DTYPES.map((dtype) => [dtype, sample(dtype).T]));
    const again = await nd.loadSafetensors(await nd.saveSafetensors(views));
    for (const dtype of ALL_DTYPES) assertSameArray(again[dtype], views[dtype]);
    assert.deepEqual(await nd.loadSafetensors(await nd.saveSafetensors({})), {});
  });

  it('refuses what the format cannot hold', async () => {
    await assertRejects(nd.saveSafetensors(nd.ones([1])), 'argument', /arrays by name/);
    await assertRejects(nd.saveSafetensors({ __metadata__: 1 }), 'argument', /another name/);
    await assertRejects(nd.saveSafetensors({}, { metadata: { a: 1 } }), 'argument', /metadata/);
  });
});

for (const [save, load, first] of [
  [nd.saveSafetensors, nd.loadSafetensors, '0.w'],
  [nd.saveNpz, nd.loadNpz, 'arr_0.w'],
]) {
  describe(`${save.name} of nested arrays`, () => {
    it('names each by its path', async () => {
      const layers = [{ w: nd.eye(2), b: null }, [nd.ones([1]), [1, 2]]];
      const arrays = await load(await save({ layers, none: [] }));
      assert.deepEqual(Object.keys(arrays).sort(), [
        'layers.0.w',
        'layers.1.0',
        'layers.1.1',
        'none',
      ]);
      assertArray(arrays['layers.1.1'], [1, 2]);
      assertSameArray((await load(await save(layers)))[first], nd.eye(2));
    });

    it('refuses names that clash, a circle, and what is no array', async () => {
      await assertRejects(save({ a: { b: 1 }, 'a.b': 2 }), 'argument', /be named 'a.b'/);
      const circle = {};
      await assertRejects(save(Object.assign(circle, { circle })), 'limit', /nest more than/);
      await assertRejects(save({ a: { b: 'text' } }), 'argument', /'a.b'/);
    });
  });
}
