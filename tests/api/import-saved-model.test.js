import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { snappyCompress } from 'hysnappy';
import { assertClose, assertFails, assertRejects, assertSameArray } from '../support/assertions.js';
import { writeSavedModel } from '../support/checkpoint.js';
import * as nd from '../support/nd.js';
import { assertSignature, SAVED_MODELS, writeFolder } from '../support/saved-models.js';

const MODEL = 'saved_model.pb';
const INDEX = 'variables/variables.index';
const DATA = 'variables/variables.data-00000-of-00001';
const { files, signatures } = SAVED_MODELS.module;

const open = (name, signature, options) =>
  nd.importSavedModel(SAVED_MODELS[name].files, { signature, ...options });
const assertOpens = (source) => assertSignature(source, undefined, signatures.serving_default);
const refused = (source, code, message) =>
  assertRejects(nd.importSavedModel(source), code, message);
const renamed = (rename, given = files) =>
  Object.fromEntries(Object.entries(given).map(([path, bytes]) => [rename(path), bytes]));
const without = (path) => Object.entries(files).filter(([other]) => other !== path);
const flipped = (bytes, i) => Uint8Array.from(bytes).with(i, bytes.at(i) ^ (1 << (i & 7)));
const namesOf = (values) => values.map(({ name }) => name);

describe("importSavedModel gives TensorFlow's results", () => {
  for (const [name, model] of Object.entries(SAVED_MODELS)) {
    for (const [signature, expected] of Object.entries(model.signatures)) {
      it(`${name}: ${signature}`, () => assertSignature(model.files, signature, expected));
    }
  }
});

describe("a SavedModel's signature", () => {
  it('names the inputs and outputs', async () => {
    const sd = await open('module');
    assert.deepEqual(sd.inputs, [{ name: 'x', dtype: 'float32', shape: [null, 3] }]);
    assert.deepEqual(sd.outputs, [{ name: 'y', dtype: 'float32', shape: [null, 2] }]);
    assert.deepEqual(namesOf((await open('module', 'steps')).inputs), ['n', 'x']);
  });

  it('is the only one, unless another is asked for', async () => {
    assert.deepEqual(namesOf((await open('size-limited-shards')).outputs), ['tall', 'wide']);
    await assertRejects(
      open('keras', 'predict'),
      'argument',
      /^importSavedModel: .*no signature 'predict'; expected one of 'serve', 'serving_default'$/,
    );
    await assertRejects(open('without-signatures'), 'unsupported', /no signatures: save it with/);
  });

  it('is from the graph with those tags', async () => {
    const tagged = (...tags) => open('ref-variables', undefined, { tags });
    assert.deepEqual(namesOf((await tagged('cpu', 'train')).outputs), ['hidden']);
    await assertRejects(tagged('train'), 'argument', /expected \['train', 'cpu'\] or \['serve'\]/);
  });

  it('may give an input and an output one name', async () => {
    const sd = await open('module', 'state');
    const shift = sd.get('shift').value();
    assert.deepEqual([namesOf(sd.inputs), namesOf(sd.outputs)], [['state'], ['state:output']]);
    assertSameArray(sd.output({ state: [0, 0] }, ['state']).state, shift);
    assertClose(sd.gradients({ state: [0, 0] }, 'state', ['shift']).shift, [1, 1], {});
  });

  it('may have inputs with defaults', async () => {
    const sd = await open('module', 'defaults');
    assertClose(sd.output({ x: [1, 2] }).y, [3, 6], {});
    const old = await open('ref-variables');
    const x = [[1, 2, 3]];
    assertSameArray(old.output({ x }).y, old.output({ x, gain: 1 }).y.multiply(2));
  });

  it('fails for just the outputs that need what is unsupported', async () => {
    const labelled = await open('module', 'labelled');
    assertClose(labelled.output({ x: [1, 2] }, ['y']).y, [-1, -2], {});
    assertFails(() => labelled.output({ x: [1, 2] }), 'unsupported', /Op with dtype string/);
    const unsaved = await open('ref-variables', 'unsaved');
    assertFails(() => unsaved.output({ x: [[1, 2, 3]] }), 'unsupported', /no value in the check/);
  });

  it('keeps what a run assigns to a variable for the next run', async () => {
    const counting = await open('module', 'counting');
    assert.deepEqual(
      [1, 2].map(() => counting.output().calls.item()),
      [1, 2],
    );
    const replacing = await open('module', 'replacing');
    replacing.output({ x: [1, 2] });
    assertClose(replacing.output({ x: [10, 20] }).before, [11, 22], {});
  });

  it('has the trainable variables as its weights, or the constants if it has none', async () => {
    const weightsOf = async (name) => (await open(name)).makeTrainable().sort();
    assert.deepEqual(await weightsOf('module'), ['w']);
    for (const name of ['ref-variables', 'resource-variables']) {
      assert.deepEqual(await weightsOf(name), ['w/part_0', 'w/part_1', 'w/part_2']);
    }
    assert.deepEqual(await weightsOf('without-variables'), ['w']);
    const kinds = (await weightsOf('keras')).map((name) => basename(name).replace(/_\d+$/, ''));
    assert.deepEqual(kinds, ['bias', 'kernel', 'beta', 'gamma', 'bias', 'kernel']);
  });
});

describe("a SavedModel's files", () => {
  it('may be in a Map or an object, under a folder or in none', async () => {
    await assertOpens(new Map(Object.entries(files)));
    await assertOpens({ ...files, [DATA]: new Blob([files[DATA]]), '.DS_Store': new Blob([]) });
    await assertOpens(renamed((path) => `models/7/${path}`));
    await assertOpens(renamed((path) => `.\\${path.replace('/', '\\')}`));
    await assertOpens(Object.entries(files).map(([path, x]) => new File([x], basename(path))));
  });

  it('may be at a path or a file URL', async (t) => {
    const folder = mkdtempSync(join(tmpdir(), 'nd4wasm model-'));
    t.after(() => rmSync(folder, { recursive: true }));
    writeFolder(folder, files);
    for (const path of [folder, `${folder}/`, join(folder, MODEL)]) {
      await assertOpens(path);
      await assertOpens(pathToFileURL(path));
    }
    await refused(join(folder, 'absent'), 'io', /absent\/saved_model\.pb/);
  });

  it('may be at a base URL, whose query goes with each request', async (t) => {
    const served = renamed((path) => `/model/${path}?token=a/b`);
    const server = createServer(({ url }, response) =>
      response.writeHead(url in served ? 200 : 404).end(served[url]),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    t.after(() => server.close());
    const base = new URL(`http://127.0.0.1:${server.address().port}/model?token=a/b#top`);
    await assertOpens(base);
    delete served[`/model/${DATA}?token=a/b`];
    await refused(base, 'io', /data-00000-of-00001.* 404/);
  });

  it('are named when they are missing', async () => {
    for (const path of [MODEL, INDEX, DATA]) {
      await refused(without(path), 'format', new RegExp(`^importSavedModel: ${path} is missing`));
    }
    await refused(files[MODEL], 'format', /variables\.index is missing/);
    await refused({}, 'format', /got no files/);
    const versions = { ...renamed((path) => `1/${path}`), ...renamed((path) => `2/${path}`) };
    await refused(versions, 'argument', /one model, got '1\/saved_model\.pb', '2\//);
    await refused({ ...files, [INDEX]: 'text' }, 'argument', /variables\.index: expected a Uint8/);
    await refused(undefined, 'argument', /expected files by path/);
    await refused([files[MODEL]], 'argument', /expected a File/);
    await assertRejects(open('module', 'x', { signatur: 'x' }), 'argument', /mean 'signature'/);
  });

  it('are named when they are truncated, corrupted or of another kind', async () => {
    const pointer = Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n');
    const faults = [
      [MODEL, files[MODEL].subarray(0, 5000), 'cut short'],
      [MODEL, files[MODEL].subarray(0, 2), 'cut short'],
      [INDEX, files[INDEX].subarray(0, -1), 'truncated'],
      [INDEX, flipped(files[INDEX], 20), 'fails its checksum'],
      [DATA, files[DATA].subarray(0, -1), `truncated: it has ${files[DATA].length - 1} bytes`],
      [DATA, flipped(files[DATA], 0), 'fails its checksum'],
      [DATA, flipped(files[DATA], -1), 'fails its checksum'],
      ...[MODEL, INDEX, DATA].flatMap((path) => [
        [path, pointer, 'Git LFS pointer'],
        [path, Buffer.from('<!doctype html>'.padEnd(9000)), 'HTML'],
        [path, Buffer.alloc(0), 'empty'],
      ]),
    ];
    for (const [path, bytes, cause] of faults) {
      await refused({ ...files, [path]: bytes }, 'format', new RegExp(`${path}: .*${cause}`));
    }
    const mixed = { ...SAVED_MODELS.keras.files, [MODEL]: files[MODEL] };
    await refused(mixed, 'format', /variable '\w+': .*another model's/);
  });

  it('give the same weights or an error after damage to any byte of a checkpoint', async () => {
    const model = SAVED_MODELS['size-limited-shards'].files;
    const expected = (await nd.importSavedModel(model)).output();
    const before = nd.memory().bytes;
    for (const path of Object.keys(model).filter((name) => name !== MODEL)) {
      for (let i = 0; i < model[path].length; i += path === INDEX ? 1 : 29) {
        await nd.importSavedModel({ ...model, [path]: flipped(model[path], i) }).then(
          (sd) => {
            nd.scope(() => {
              const results = sd.output();
              for (const name in expected) assertSameArray(results[name], expected[name]);
            });
            sd.dispose();
          },
          (error) => assert.equal(error.code, 'format', error),
        );
      }
    }
    assert.ok(nd.memory().bytes <= before);
  });

  it('are refused if a sound index has an entry that cannot be', async () => {
    const written = (entry) => writeSavedModel([Float32Array.of(1, 2)], entry);
    assertClose((await nd.importSavedModel(written({}))).output().y, [1, 2], {});
    const dims = (...sizes) => ({ dim: sizes.map((size) => ({ size })) });
    const faults = [
      [{ offset: 2 ** 32 }, /truncated/],
      [{ offset: -4 }, /truncated/],
      [{ size: 2 ** 32 + 8 }, /a size of 4294967304 bytes/],
      [{ shard: 2 ** 32 }, /invalid shape or shard/],
      [{ shape: dims(-1) }, /invalid shape or shard/],
      [{ shape: dims(-2, -3) }, /invalid shape or shard/],
      [{ shape: dims(1, 2) }, /float32 \[1, 2\] for float32 \[2\]/],
      [{ dtype: 3 }, /int32 \[2\] for float32 \[2\]/],
      [{ slices: [{ extent: [{ start: 1, length: 2 }] }] }, /is not within \[2\]/],
      [{ slices: [{ extent: [{ start: 2, length: 0 }] }] }, /lacks some of its slices/],
    ];
    for (const [entry, cause] of faults) await refused(written(entry), 'format', cause);
  });

  it('survive damage to the model, and leak nothing', async () => {
    const model = SAVED_MODELS['ref-variables'].files;
    const before = nd.memory().bytes;
    for (let i = 0; i < model[MODEL].length; i += 37) {
      await nd.importSavedModel({ ...model, [MODEL]: flipped(model[MODEL], i) }).then(
        (sd) => sd.dispose(),
        (error) => assert.ok(error instanceof nd.NdError && error.code !== 'internal', error),
      );
    }
    assert.ok(nd.memory().bytes <= before);
  });
});

describe('an index that Snappy has compressed', () => {
  const vectors = Array.from({ length: 50 }, (_, i) => Float32Array.of(i));
  const packed = (edit, method = 1) =>
    writeSavedModel(vectors, {}, (block) => [edit(snappyCompress(block)), Buffer.of(method)]);

  it('is read', async () => {
    const model = packed((block) => block);
    assert.ok(model[INDEX].length < writeSavedModel(vectors)[INDEX].length);
    assertClose((await nd.importSavedModel(model)).output({}).y, [1225], {});
  });

  it('is refused if its sizes cannot be right, though its checksums are', async () => {
    const stating = (...bytes) => packed(() => Buffer.of(...bytes));
    await refused(stating(0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0), 'format', /size that it cannot/);
    // A literal whose length wraps around in 32 bits, and a copy from before the start.
    await refused(stating(8, 0xfc, 0xfa, 0xff, 0xff, 0xff, 0), 'format', /block is malformed/);
    await refused(stating(8, 0x11, 9), 'format', /block is malformed/);
    await refused(
      packed((block) => block.subarray(0, -1)),
      'format',
      /block is malformed/,
    );
    await refused(
      packed((block) => block, 2),
      'unsupported',
      /method 2, not by Snappy/,
    );
  });
});
