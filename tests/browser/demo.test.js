import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { outcome, startSite } from '../support/demo-site.js';
import { needsFirefox, postedInFirefox } from '../support/firefox.js';

const READY = {
  search: /It comes from huggingface/,
  chat: /It comes from huggingface/,
  simulate: /^$/,
  race: /when you press Race/,
  noise: /Drop a photo/,
  lu: /Read as 5 × 5/,
  train: /Press Train/,
  model: /19 nodes/,
};

describe('the demos on the development server', needsChromium(), () => {
  it('are linked from the first page, start, and fit a dark phone', async (t) => {
    const site = await startSite({ dev: true });
    t.after(site.close);
    const phone = { viewport: { width: 320, height: 640 }, colorScheme: 'dark' };
    const tour = async (page) => {
      for (const [name, ready] of Object.entries(READY)) {
        await page.press(`main a[href="${name}.html"]`, 'Enter');
        await outcome(page, ready);
        if (/noise|lu|train|model/.test(name)) await page.locator('main svg').first().waitFor();
        assert.equal(await page.getAttribute('[aria-current]', 'href'), `${name}.html`);
        const [width, background] = await page.evaluate(() => {
          const root = document.documentElement;
          return [root.scrollWidth, getComputedStyle(root).backgroundColor];
        });
        assert.deepEqual([name, width, background], [name, 320, 'rgb(14, 17, 22)']);
        await page.click('.brand');
      }
    };
    await site.visit('index', tour, phone);
  });
});

/** Runs in Firefox. It opens each page in a frame, and waits for what should appear there. */
async function tourInFrames(pages) {
  const failures = [];
  for (const [name, selector, pattern, button] of pages) {
    const frame = Object.assign(document.createElement('iframe'), { src: `${name}.html` });
    await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
    const text = () => frame.contentDocument.querySelector(selector).textContent;
    if (button) frame.contentDocument.querySelector(button).click();
    for (let tries = 0; tries < 600 && !RegExp(pattern).test(text()); tries++) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    if (!RegExp(pattern).test(text())) failures.push([name, text()]);
    frame.remove();
  }
  await fetch('/results', { method: 'POST', body: JSON.stringify(failures) });
}

describe('the built site', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  it('has the manual, with search', () =>
    site.visit('index', async (page) => {
      await page.getByRole('link', { name: 'Start the tutorial' }).click();
      await page.getByRole('heading', { name: 'Tutorial' }).waitFor();
      await page.keyboard.press('s');
      await page.getByRole('searchbox').pressSequentially('cubicSpline');
      await page
        .locator('#mdbook-searchresults a', { hasText: 'Scientific computing' })
        .first()
        .click();
      await page.getByRole('heading', { name: 'Splines' }).waitFor();
    }));

  it('tries again after a failed download of the module', () =>
    site.visit('index', async (page) => {
      await page.context().route('**/*.wasm', (route) => route.fulfill({ status: 503 }));
      await page.click('main a[href="lu.html"]');
      await outcome(page, /status 503/);
      await page.context().unroute('**/*.wasm');
      await page.fill('#matrix', '1 2\n3 4');
      await outcome(page, /Read as 2 × 2/);
    }));

  it('starts in Firefox', { ...needsFirefox(), timeout: 300_000 }, async ({ signal }) => {
    const pages = Object.entries(READY).map(([name, { source }]) => [name, '#activity p', source]);
    pages.push(['simulate', '#step', 'ms'], ['race', '#activity p', 'nd4wasm won', '#race']);
    const folder = join(site.folder, 'site');
    writeFileSync(
      join(folder, 'tour.html'),
      `<meta charset="utf-8"><body><script>(${tourInFrames})(${JSON.stringify(pages)})</script>`,
    );
    const options = { path: '/tour.html', headers: { 'content-security-policy': '' }, signal };
    assert.deepEqual(JSON.parse(await postedInFirefox(folder, options)), []);
  });
});
