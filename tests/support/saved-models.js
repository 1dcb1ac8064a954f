// The recorded SavedModels, and a check of one against TensorFlow's results.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { arraysOf, assertTensors } from './graph-case.js';
import * as nd from './nd.js';
import { readFixture } from './shared-cases.js';

const decoded = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, Buffer.from(text, 'base64')]),
  );

/** The models of a fixture, as `{ files, signatures }` by name. */
export const savedModelsIn = (fixture) =>
  Object.fromEntries(
    readFixture(fixture).map(({ name, files, signatures }) => [
      name,
      { files: decoded(files), signatures },
    ]),
  );

export const SAVED_MODELS = savedModelsIn('saved-models.jsonl.gz');

export function writeFolder(folder, files) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
}

/** Also after save and load. */
export async function assertSignature(source, signature, { inputs, outputs, check }) {
  const imported = await nd.importSavedModel(source, { signature });
  for (const sd of [imported, await nd.SameDiff.load(await imported.save())]) {
    assert.deepEqual(sd.unsupported, []);
    assert.equal(sd.outputs.length, Object.keys(outputs).length);
    nd.scope(() =>
      assertTensors(sd.output(arraysOf(inputs), Object.keys(outputs)), outputs, check),
    );
    sd.dispose();
  }
}
