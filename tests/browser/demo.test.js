import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { outcome, startSite } from '../support/demo-site.js';

const READY = {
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
        await page.locator('main svg').first().waitFor();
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
