// The manual's recipes for Transformers.js give the results of its own runtime.
import assert from 'node:assert/strict';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { build } from 'vite';
import { currentNode } from '../../scripts/lib/toolchain.js';
import { needsChromium } from '../support/chromium.js';
import { runIn } from '../support/installed-app.js';
import {
  IN_PAGE,
  installTransformers,
  LARGER_MODELS,
  PIPELINES,
  recipe,
  STARTER,
  withTransformers,
} from '../support/transformers.js';

const skip = !process.env.ND4WASM_MODELS && 'it downloads a model: set ND4WASM_MODELS=1';

/** A rounding error can move a quantised activation, and in a long text a word. */
const AGREE = {
  embeddings: ([a], [b]) => assert.ok(a.reduce((sum, x, i) => sum + x * b[i], 0) > 0.98),
  classification: ([a], [b]) =>
    assert.ok(a.label === b.label && Math.abs(a.score - b.score) < 0.01),
  generation: (...both) =>
    both.forEach(([a]) => assert.match(a.generated_text[1].content, /Paris/)),
  translation: assert.deepEqual,
  speech: assert.deepEqual,
};

const SPOKEN = { text: ' We are going to the market today.' };

const runInPage = (folder, name, pipeline) =>
  withTransformers(folder, name, async (page) => {
    const result = await page.evaluate(
      async (given) => (await globalThis.start(given))(),
      pipeline,
    );
    const loaded = await page.evaluate(() =>
      performance.getEntriesByType('resource').map((x) => x.name),
    );
    return {
      result,
      modules: loaded.filter((address) => /\.wasm$|ort-wasm|jsdelivr/.test(address)),
    };
  });

describe('Transformers.js', skip ? { skip } : needsChromium(), () => {
  let app;
  before(async () => {
    app = await installTransformers();
    writeFileSync(join(app, 'vite.config.js'), recipe('In Vite', 'js'));
    writeFileSync(join(app, 'index.html'), '<script type="module" src="/bundled.js"></script>');
    writeFileSync(
      join(app, 'bundled.js'),
      `import { env, pipeline } from '@huggingface/transformers';${IN_PAGE}`,
    );
    await build({ root: app, logLevel: 'error' });
    symlinkSync(join(app, 'models'), join(app, 'dist/models'));
    const inNode = `${recipe('In Node', 'js')}
      const { env } = await import('@huggingface/transformers');
      const MODELS = 'models/';
      const read = async (name) => (await (await import('node:fs')).openAsBlob(MODELS + name)).arrayBuffer();
      ${STARTER}
      const result = await (await start(JSON.parse(process.argv[2])))();
      console.log(JSON.stringify({ result, threads: (await import('nd4wasm')).runtime().threads }));`;
    writeFileSync(join(app, 'server.js'), inNode);
  });

  for (const [name, pipeline] of Object.entries(PIPELINES)) {
    const lacksModel = name !== 'embeddings' && !LARGER_MODELS;
    it(name, { skip: lacksModel && 'see ND4WASM_PIPELINES in docs/architecture.md' }, async () => {
      const expected = (await runInPage(app, 'theirs', pipeline)).result;
      for (const [folder, page] of [
        [app, 'ours'],
        [join(app, 'dist'), 'index'],
      ]) {
        const { result, modules } = await runInPage(folder, page, pipeline);
        AGREE[name](result, expected);
        assert.match(modules.join(' '), /^\S*\/nd4wasm[\w-]*\.wasm$/);
      }
      const { result, threads } = JSON.parse(
        runIn(app, currentNode(), 'server.js', JSON.stringify(pipeline)),
      );
      // Node loads the float model, which hears a word that the page's int8 one does not.
      AGREE[name](result, name === 'speech' ? SPOKEN : expected);
      assert.ok(threads >= 1);
    });
  }
});
