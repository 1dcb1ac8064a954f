import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { filesUnder } from '../../scripts/lib/files.js';
import { needsChromium, withPage } from '../support/chromium.js';
import { installApp, packTarball, runIn } from '../support/installed-app.js';
import { programOf } from '../support/manual.js';
import { SAVED_MODELS, writeFolder } from '../support/saved-models.js';
import { EXPORTS } from '../support/scikit-learn.js';
import { readFixture } from '../support/shared-cases.js';

const PAGES = ['README.md', ...filesUnder(['docs'], /\.md$/)];
const FOR_BROWSERS = [
  'docs/bundlers.md',
  'docs/images-and-signals.md',
  'docs/recipes.md',
  'docs/tutorial.md',
];
/** tests/package/transformers.test.js runs its samples. */
const TESTED_APART = 'docs/transformers-js.md';

describe("the manual's samples", () => {
  const app = installApp(packTarball());
  writeFileSync(join(app, 'index.html'), '<!doctype html><canvas></canvas>');
  cpSync('node_modules/onnxruntime-common', join(app, 'node_modules/onnxruntime-common'), {
    recursive: true,
  });
  cpSync('web/demo/model/sample.onnx', join(app, 'model.onnx'));
  cpSync('web/examples/core-ops.pb', join(app, 'frozen.pb'));
  const trained = readFixture('samediff/training.jsonl.gz').find(
    ({ name }) => name === 'Adam with its state',
  );
  writeFileSync(join(app, 'model.fb'), trained.model, 'base64');
  for (const name of ['model.zip', 'features.bin']) {
    cpSync(`tests/fixtures/dl4j/${name}`, join(app, name));
  }
  const forest = EXPORTS.find(({ name }) => name === 'forest/two classes');
  writeFileSync(join(app, 'classifier.onnx'), forest.model);
  writeFolder(join(app, 'exported'), SAVED_MODELS.keras.files);

  for (const page of PAGES.filter(
    (page) => ![...FOR_BROWSERS, TESTED_APART].includes(page) && programOf(page),
  )) {
    it(`run in Node: ${page}`, () => {
      writeFolder(app, programOf(page));
      assert.doesNotThrow(() => runIn(app, process.execPath, 'main.js'));
    });
  }

  it("have the README's first in a folder that is ready to copy", () => {
    assert.ok(
      readFileSync('README.md', 'utf8').includes(readFileSync('web/starter/main.js', 'utf8')),
    );
    cpSync('web/starter', join(app, 'starter'), { recursive: true });
    assert.equal(runIn(join(app, 'starter'), 'npm', 'start', '--silent'), '[ 1, 2 ] [2. 4.]\n');
  });

  for (const page of [...FOR_BROWSERS, 'docs/nd4j.md']) {
    it(`run in Chromium: ${page}`, { ...needsChromium(), timeout: 120_000 }, async () => {
      for (const [name, source] of Object.entries(programOf(page))) {
        const byPath = source.replace("'nd4wasm'", "'./node_modules/nd4wasm/dist/index.js'");
        writeFileSync(join(app, name), byPath);
      }
      await assert.doesNotReject(withPage(app, (tab) => tab.evaluate(() => import('/main.js'))));
    });
  }
});

describe("the manual's links", () => {
  const anchorsOf = (page) =>
    Array.from(readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const linksOf = (page) =>
    Array.from(
      readFileSync(page, 'utf8').matchAll(/\]\(([\w./-]+\.md)?(?:#([\w-]+))?\)/g),
      (link) => ({
        page,
        file: link[1] ? join(dirname(page), link[1]) : page,
        anchor: link[2],
      }),
    );

  it('lead to pages and headings that exist', () => {
    const isBroken = ({ file, anchor }) =>
      !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
    assert.deepEqual(PAGES.flatMap(linksOf).filter(isBroken), []);
  });

  it('reach every page from the README', () => {
    const linked = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
    assert.deepEqual(
      PAGES.filter((page) => !linked.includes(page)),
      [],
    );
  });
});
