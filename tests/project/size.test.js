import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { readRegistry } from '../../bindings/generator/registry.js';
import { DOWNLOADS, downloadSizes, filesReachedFrom } from '../support/download-size.js';

describe('the download', () => {
  for (const [entry, { budget }] of Object.entries(DOWNLOADS)) {
    it(`of ${entry} is at most ${budget / 1000} kB`, () => {
      const { javascript, wasm } = downloadSizes(entry);
      assert.ok(javascript + wasm <= budget, `${javascript} + ${wasm} bytes`);
    });
  }

  it('is measured with every file that the entry names', () => {
    const files = filesReachedFrom(['index.js']);
    for (const name of ['worker.js', 'dl4j.js', 'nd4wasm.wasm', 'nd4wasm-relaxed.wasm']) {
      assert.ok(files.includes(name), name);
    }
  });

  it("of nd4wasm/core names none of the full entry's files, for a bundler to copy", () => {
    assert.deepEqual(filesReachedFrom(['core.js']).sort(), [
      'core.js',
      'nd4wasm-core-relaxed.wasm',
      'nd4wasm-core.wasm',
      'worker.js',
    ]);
  });

  it("holds no op's description", async () => {
    const { allOps } = await readRegistry('build/wasm/simd');
    const sentences = allOps.map(({ doc }) => doc).filter((doc) => doc.length > 40);
    assert.ok(sentences.length > 100);
    for (const name of filesReachedFrom(['index.js', 'core.js'])) {
      const file = readFileSync(`dist/${name}`);
      assert.deepEqual(
        sentences.filter((doc) => file.includes(doc)),
        [],
        name,
      );
    }
  });
});
