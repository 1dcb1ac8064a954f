import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { needsChromium, withPage } from '../support/chromium.js';
import * as nd from '../support/nd.js';
import { SAVED_MODELS, writeFolder } from '../support/saved-models.js';

/** Runs in the page, whose private file system gives a handle like showDirectoryPicker's. */
async function openEachWay() {
  const nd = await import('/dist/index.js');
  await nd.init();
  const { files } = document.querySelector('input');
  const handle = await navigator.storage.getDirectory();
  for (const file of files) {
    let folder = handle;
    for (const name of file.webkitRelativePath.split('/').slice(0, -1)) {
      folder = await folder.getDirectoryHandle(name, { create: true });
    }
    const copy = await folder.getFileHandle(file.name, { create: true });
    await file.stream().pipeTo(await copy.createWritable());
  }
  const graphs = await Promise.all([files, handle, 'model'].map((x) => nd.importSavedModel(x)));
  return graphs.map((sd) => sd.output().wide.toArray());
}

describe('a SavedModel in Chromium', needsChromium(), () => {
  it('opens from a folder input, a directory handle and a relative URL', async (t) => {
    const { files } = SAVED_MODELS['size-limited-shards'];
    const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
    t.after(() => rmSync(folder, { recursive: true }));
    cpSync('dist', join(folder, 'dist'), { recursive: true });
    writeFolder(folder, { 'index.html': '<input type="file" webkitdirectory>' });
    writeFolder(join(folder, 'model'), files);

    const results = await withPage(folder, async (page) => {
      await page.setInputFiles('input', join(folder, 'model'));
      return page.evaluate(openEachWay);
    });
    const expected = (await nd.importSavedModel(files)).output().wide.toArray();
    assert.deepEqual(results, [expected, expected, expected]);
  });
});
