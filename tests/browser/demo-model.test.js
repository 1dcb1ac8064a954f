import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { button, downloaded, drop, outcome, pick, startSite } from '../support/demo-site.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { SAVED_MODELS, writeFolder } from '../support/saved-models.js';

async function run(page, expected = /Computed/) {
  await page.press('#run', 'Enter');
  await outcome(page, expected, 'run-activity');
}

const outputsOf = async (page) => nd.loadNpz(await downloaded(page, 'Download outputs'));
const selected = (page, name) => page.getByRole('option', { name, selected: true }).waitFor();

describe('the model demo', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  const visit = (use) =>
    site.visit('model', async (page) => {
      await outcome(page, /sample.onnx: 19 nodes, none unsupported/);
      await use(page);
    });

  it('draws the sample, and runs it with a time for each node', () =>
    visit(async (page) => {
      await selected(page, 'placeholder image');
      assert.equal(await page.locator('#graph [role=option]').count(), 11);
      await page.fill('#inputs input', '2, 3, 224, 224');
      await run(page);
      const { probabilities } = await outputsOf(page);
      assert.deepEqual(probabilities.shape, [2, 10]);
      assert.ok(Math.abs(probabilities.sum().item() - 2) < 1e-5);
      await page.press('#graph', 'ArrowDown');
      assert.match(await page.textContent('#details'), /Nodestem.*Readsimage.*Time.* ms/);
      await button(page.locator('#times'), 'mix.pool').press('Enter');
      await selected(page, 'mix.pool');

      await page.fill('#inputs input', '1.5');
      await run(page, /Input “image”: “1.5” is not a shape/);
      await page.fill('#inputs input', '1, 4, 224, 224');
      await run(page, /image.*\[1, 4, 224, 224\]/);
    }));

  it('shows names as text, and runs what needs no unsupported op on a .npy', () =>
    visit(async (page) => {
      const [x, y, op] = ['<img src=x>', '<img src=y>', '<img src=op>'];
      const weights = tensor('w', 'int32', [2], {
        place: 1,
        external: [{ key: 'location', value: 'w.bin' }],
      });
      const model = onnxModel({
        input: [input(x, 'int32', [2])],
        initializer: [weights],
        node: [node('Mul', [x, 'w'], [y]), node(op, [y], ['odd']), node('Neg', ['odd'], ['z'])],
        output: [y, 'z'],
      });
      await pick(page, 'Choose files', { 'a.onnx': model });
      await outcome(page, /Could not open “a.onnx”.*w\.bin.*choose that file together/);
      await pick(page, 'Choose files', { 'a.onnx': model, 'w.bin': Int32Array.of(2, 3).buffer });
      await outcome(page, /1 unsupported/);
      assert.match(await page.textContent('#unsupported'), /<img src=op>/);

      await pick(page, 'Use .npy', { 'x.npy': await nd.saveNpy(nd.array([0.5, 1])) });
      await run(page, /it takes int32, which cannot hold the file's float64 values/);
      await pick(page, 'Use .npy', { 'x.npy': await nd.saveNpy(nd.array([5, -7])) });
      await run(page);
      assert.deepEqual((await outputsOf(page))[y].toArray(), [10, -21]);
      assert.match(
        await page.textContent('#outputs'),
        /<img src=y>.*\[ 10 -21\].*needs an unsupported op/,
      );
      await selected(page, x);
      assert.equal(await page.locator('main img').count(), 0);
    }));

  it('opens a GraphDef, and a SavedModel that is dropped or picked', () =>
    visit(async (page) => {
      await drop(page, join(process.cwd(), 'web/examples/core-ops.pb'));
      await outcome(page, /core-ops.pb: \d+ nodes/);
      assert.match(
        await page.textContent('#inputs'),
        /labels int32 \[\?\].*matrix float64 \[2, 2\]/,
      );

      const { files } = SAVED_MODELS['size-limited-shards'];
      const { wide } = (await nd.importSavedModel(files)).output();
      for (const name of ['dropped', 'picked']) {
        const folder = join(site.folder, name);
        writeFolder(folder, files);
        await (name === 'dropped' ? drop(page, folder) : pick(page, 'Choose a folder', folder));
        await outcome(page, new RegExp(`${name}: \\d+ nodes`));
        await run(page);
        assert.deepEqual((await outputsOf(page)).wide.toArray(), wide.toArray());
      }
    }));

  it('offers each of several models and signatures', () =>
    visit(async (page) => {
      const folder = join(site.folder, 'several');
      writeFolder(folder, { 'a.zip': readFileSync('tests/fixtures/dl4j/model.zip') });
      writeFolder(join(folder, 'saved'), SAVED_MODELS.module.files);
      await drop(page, folder);
      await outcome(page, /a.zip: \d+ nodes/);
      await run(page);
      await button(page, 'saved_model.pb').press('Enter');
      await outcome(page, /saved: \d+ nodes/);
      await button(page, 'lookup').press('Enter');
      await page.locator('#inputs', { hasText: 'ids' }).waitFor();
    }));

  it("guesses a picture's open sizes, and takes a dropped .npy as the input", () =>
    visit(async (page) => {
      const open = input('x', 'float32', ['n', 3, 'h', 'w']);
      await pick(page, 'Choose files', {
        'open.onnx': onnxModel({ input: [open], node: [node('Neg', ['x'], ['y'])], output: ['y'] }),
      });
      await outcome(page, /open.onnx/);
      assert.equal(await page.inputValue('#inputs input'), '1, 3, 224, 224');
      writeFolder(site.folder, { 'picture.npy': await nd.saveNpy(nd.ones([1, 3, 1, 1])) });
      await drop(page, join(site.folder, 'picture.npy'));
      await outcome(page, /is now the input x/, 'run-activity');
      await run(page);
      assert.deepEqual([...(await outputsOf(page)).y.data()], [-1, -1, -1]);
    }));

  it('says what is wrong with a file', () =>
    visit(async (page) => {
      const sample = readFileSync('web/demo/model/sample.onnx');
      for (const [files, cause] of [
        [{ 'cut.onnx': sample.subarray(0, 4000) }, /“cut.onnx”.*cut short/],
        [{ 'model.h5': Buffer.from('\x89HDF\r\n', 'latin1') }, /HDF5/],
        [{ 'arrays.onnx': await nd.saveNpz([[1]]) }, /it holds arrays, and no model/],
        [{ 'empty.pb': '' }, /“empty.pb”.*is empty/],
        [{ 'a.txt': 'a', 'b.txt': 'b' }, /no .onnx, .pb, .fb or .zip among 2 files/],
      ]) {
        await pick(page, 'Choose files', files);
        await outcome(page, cause);
        assert.ok(await page.isHidden('#model'));
      }
    }));

  it('draws a large graph in parts, and runs again after a stop', () =>
    visit(async (page) => {
      const chain = Array.from({ length: 5000 }, (_, i) => node('Sin', [`v${i}`], [`v${i + 1}`]));
      const model = onnxModel({
        input: [input('v0', 'float32', ['n'])],
        node: chain,
        output: ['v5000'],
      });
      await pick(page, 'Choose files', { 'chain.onnx': model });
      await selected(page, 'placeholder v0');
      assert.equal(await page.locator('#graph [role=option]').count(), 150);
      await page.fill('#find', 'V4321');
      await page.press('#find', 'Enter');
      await selected(page, 'v4321');
      assert.equal(await page.textContent('#part'), 'Nodes 4,201 to 4,350 of 5,001');

      await page.fill('#inputs input', '10000000');
      await page.press('#run', 'Enter');
      await button(page.locator('#run-activity'), 'Stop').press('Enter');
      await outcome(page, /Stopped/, 'run-activity');
      await page.fill('#inputs input', '3');
      await run(page);
      assert.deepEqual((await outputsOf(page)).v5000.shape, [3]);
    }));
});
