import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { button, downloaded, outcome, pick, startSite } from '../support/demo-site.js';

async function train(page, epochs) {
  await page.selectOption('#epochs', `${epochs}`);
  await page.press('#train', 'Enter');
  await outcome(page, /Trained/);
}

const reads = (page, digit) => page.locator('#guess', { hasText: digit }).waitFor();

/** The corners of one stroke, as x and y. */
const STRAIGHT = {
  1: [120, 30, 120, 210],
  2: [70, 40, 165, 40, 165, 115, 70, 125, 70, 205, 175, 205],
  3: [75, 35, 160, 35, 160, 115, 95, 118, 160, 120, 160, 200, 70, 200],
  4: [70, 35, 70, 130, 165, 130, 165, 40, 165, 210],
  5: [170, 40, 80, 40, 80, 110, 165, 115, 165, 200, 70, 205],
  9: [165, 115, 75, 115, 75, 35, 165, 35, 165, 210],
};

describe('the training demo', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  it('learns until stopped, and reads digits drawn by pointer and by keyboard', () =>
    site.visit('train', async (page) => {
      await outcome(page, /Press Train/);
      await page.selectOption('#epochs', '300');
      await page.press('#train', 'Enter');
      await page.waitForFunction(() => document.querySelector('#epoch').textContent >= 12);
      await page.keyboard.press('Enter'); // The focus is on Stop.
      await outcome(page, /Stopped. It reads 9\d\.\d%/);
      assert.equal(await page.evaluate(() => document.activeElement.id), 'train');
      const counts = await page.locator('#confusion [aria-label=text] text').allTextContents();
      assert.equal(
        counts.reduce((sum, count) => sum + Number(count), 0),
        360,
      );
      assert.equal(await page.locator('#curve [aria-label=line] path').count(), 2);

      await page.hover('#pad');
      const { x, y } = await page.locator('#pad').boundingBox();
      for (let step = 0; step <= 16; step++) {
        const angle = (step * Math.PI) / 8;
        await page.mouse.move(x + 110 + 45 * Math.sin(angle), y + 120 + 75 * Math.cos(angle));
        if (step === 0) await page.mouse.down();
      }
      await page.mouse.up();
      await reads(page, '0');

      await button(page, 'Clear').press('Enter');
      await reads(page, '–');
      await page.focus('#pad');
      const moves = (...keys) => keys.flatMap(([key, count]) => Array(count).fill(`Arrow${key}`));
      const [slant, top] = [moves(['Up', 2], ['Right', 1]), moves(['Left', 6])];
      const keys = ['Space', ...Array(5).fill(slant).flat(), ...top, 'Space'];
      for (const key of keys) await page.keyboard.press(key);
      await reads(page, '7');

      for (const [digit, corners] of Object.entries(STRAIGHT)) {
        await button(page, 'Clear').press('Enter');
        const box = await page.locator('#pad').boundingBox();
        for (let i = 0; i < corners.length; i += 2) {
          await page.mouse.move(box.x + corners[i], box.y + corners[i + 1]);
          if (i === 0) await page.mouse.down();
        }
        await page.mouse.up();
        await reads(page, digit);
      }
    }));

  it('resumes from a checkpoint as if it had never stopped, and survives a bad one', () =>
    site.visit('train', async (page) => {
      await outcome(page, /Press Train/);
      await train(page, 2);
      const checkpoint = await downloaded(page, 'Download checkpoint');
      await train(page, 2);
      const expected = await downloaded(page, 'Download checkpoint');

      await page.reload();
      await outcome(page, /Press Train/);
      await pick(page, 'Resume', { 'digits.safetensors': checkpoint });
      await outcome(page, /Loaded digits.safetensors/);
      assert.equal(await page.textContent('#epoch'), '2');
      await page.locator('#curve [aria-label=line] path').first().waitFor();
      await pick(page, 'Resume', { cut: checkpoint.subarray(0, -9) });
      await outcome(page, /“cut” is not a checkpoint of this network.*truncated/);
      await pick(page, 'Resume', {
        other: readFileSync('tests/fixtures/saved-graph-v1.safetensors'),
      });
      await outcome(page, /“other” is not a checkpoint of this network/);
      await train(page, 2);
      assert.equal(await page.textContent('#epoch'), '4');
      assert.ok(expected.equals(await downloaded(page, 'Download checkpoint')));
    }));
});
