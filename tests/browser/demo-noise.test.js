import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { button, drop, outcome, pick, startSite } from '../support/demo-site.js';

/** Runs in the page. */
function whitePng() {
  const canvas = Object.assign(document.createElement('canvas'), { width: 1600, height: 400 });
  Object.assign(canvas.getContext('2d'), { fillStyle: 'white' }).fillRect(0, 0, 1600, 400);
  return canvas.toDataURL().split(',')[1];
}

/** Runs in the page: whether that share of the picture's red values is 0, within 7 deviations. */
function hasDarkShare(expected) {
  const { data } = document.querySelector('#noisy').getContext('2d').getImageData(0, 0, 800, 200);
  const dark = data.filter((level, i) => i % 4 === 0 && level === 0);
  return Math.abs(dark.length / 160_000 - expected) < 0.009;
}

describe('the photon noise demo', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  it('plays until stopped, with counts that follow the exact distribution', () =>
    site.visit('noise', async (page) => {
      await page.locator('#histogram rect').first().waitFor();
      const first = await page.$eval('#noisy', (canvas) => canvas.toDataURL());
      await page.waitForFunction(
        (old) => document.querySelector('#noisy').toDataURL() !== old,
        first,
      );
      await page.press('#play', 'Enter');
      assert.equal(await page.textContent('#play'), 'Play');
      assert.match(await page.textContent('#speed'), /^[\d.,]+ M$/);
      assert.ok(parseFloat(await page.textContent('#distance')) < 1);
    }));

  it("darkens a dropped photo's pixels as often as the sliders say", () =>
    site.visit(
      'noise',
      async (page) => {
        await outcome(page, /Drop a photo/);
        assert.ok(await button(page, 'Play').isVisible());
        const path = join(site.folder, 'white.png');
        writeFileSync(path, await page.evaluate(whitePng), 'base64');
        await drop(page, path);
        await outcome(page, /white.png, at 800 × 200/);
        await page.press('#exposure', 'Home');
        await page.press('#dead', 'Home');
        await page.waitForFunction(hasDarkShare, Math.exp(-0.25));
        await page.press('#exposure', 'End');
        await page.press('#dead', 'End');
        await page.waitForFunction(hasDarkShare, 0.25);
        assert.ok(parseFloat(await page.textContent('#distance')) < 1.5);
      },
      { reducedMotion: 'reduce' },
    ));

  it('explains a file that is not a picture', () =>
    site.visit('noise', async (page) => {
      await outcome(page, /Drop a photo/);
      await pick(page, 'Choose a photo', { '<b>notes.png': 'text' });
      await outcome(page, /“<b>notes.png” is damaged, or not a picture/);
    }));
});
