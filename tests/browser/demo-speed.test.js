// The demos that compare speeds: the simulation and the race.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { runnerImport } from 'vite';
import { assertClose } from '../support/assertions.js';
import { needsChromium } from '../support/chromium.js';
import { button, outcome, startSite } from '../support/demo-site.js';
import * as nd from '../support/nd.js';

it("the simulation's plain step is that of its arrays", async () => {
  const inline = { resolve: { external: ['nd4wasm'] } };
  const { plainStep } = (await runnerImport('./web/demo/simulate/plain-step.ts')).module;
  const { step, compiledStep } = (await runnerImport('./web/demo/simulate/step.ts', inline)).module;
  const fields = [1, 2].map((seed) => nd.random.uniform([5, 5], { rng: new nd.Generator(seed) }));
  const next = fields.map(() => new Float32Array(25));
  plainStep(
    fields.map((x) => x.data()),
    next,
    5,
    0.03,
    0.06,
  );
  for (const f of [step, compiledStep]) {
    f(...fields, 0.03, 0.06).forEach((x, i) => assertClose(x, [...next[i]], { atol: 1e-6 }));
  }
});

describe('the demos of speed', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  it('simulates with each engine, pauses, and takes paint from the keyboard', () =>
    site.visit('simulate', async (page) => {
      const picture = () => page.locator('#field').evaluate((canvas) => canvas.toDataURL());
      const changes = async (act) => {
        const earlier = await picture();
        await act();
        await page.waitForFunction(
          (old) => document.querySelector('#field').toDataURL() !== old,
          earlier,
        );
      };
      for (const [engine, code] of [
        ['Plain', /plainStep/],
        ['Eager', /nd\.roll/],
        ['nd.jit', /nd\.jit/],
      ]) {
        await page.locator('#step').evaluate((figure) => (figure.textContent = ''));
        await changes(() => page.getByRole('radio', { name: engine }).check());
        await page.locator('#step', { hasText: 'ms' }).waitFor();
        assert.match(await page.textContent('#code'), code);
      }
      await button(page, 'Pause').press('Enter');
      await changes(() => button(page, 'Start over').press('Enter'));
      await changes(async () => {
        for (const key of ['Space', 'ArrowDown', 'ArrowDown']) await page.press('#pad', key);
      });
      assert.equal(await page.textContent('#play'), 'Play');
    }));

  it('loads a peer only on request, stops, and gives a verdict on each row', () =>
    site.visit('race', async (page) => {
      const modules = [];
      page.context().on('request', (request) => modules.push(request.url()));
      await page.uncheck('#onnxruntime');
      await button(page, 'Race').press('Enter');
      await page.locator('.verdict').first().waitFor();
      await button(page, 'Stop').press('Enter');
      await outcome(page, /Stopped/);
      assert.deepEqual([/tfjs.*wasm/.test(modules), /\bort[.-]/.test(modules)], [true, false]);

      await page.check('#onnxruntime');
      await button(page, 'Race').press('Enter');
      page.setDefaultTimeout(120_000);
      const counts = (await outcome(page, /nd4wasm won/)).match(/\b\d\b/g).map(Number);
      const verdicts = ['won', 'tied', 'lost'].map((kind) =>
        page.locator(`.verdict.${kind}`).count(),
      );
      assert.deepEqual(await Promise.all(verdicts), counts);
      assert.equal(await page.locator('.lap').count(), 18);
    }));
});
