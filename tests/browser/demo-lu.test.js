import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { needsChromium } from '../support/chromium.js';
import { button, outcome, startSite } from '../support/demo-site.js';

describe('the LU demo', needsChromium(), () => {
  let site;
  before(async () => (site = await startSite()));
  after(() => site.close());

  it('factors a pasted matrix', () =>
    site.visit('lu', async (page) => {
      await page.fill('#matrix', '1,5\t\u22122\n3\t4\n\n');
      await outcome(page, /^Read as 2 × 2, separated by tabs, with decimal commas.$/);
      const spoken = await page.$$eval('#factors [role=img]', (maps) =>
        maps.map((map) => map.ariaLabel),
      );
      assert.deepEqual(spoken, [
        'A: 1.5, −2; 3, 4',
        'P: 0, 1; 1, 0',
        'L: 1, 0; 0.5, 1',
        'U: 3, 4; 0, −4',
      ]);
      await page.locator('#U text', { hasText: '−4' }).waitFor();
      assert.equal(await page.textContent('#determinant'), '12');
      assert.equal(await page.textContent('#residual'), '0');
    }));

  it("reports singular matrices, and a determinant beyond float64's range", () =>
    site.visit('lu', async (page) => {
      await page.selectOption('#example', 'Singular');
      await outcome(page, /It is singular/);
      assert.equal(await page.textContent('#determinant'), '0');
      await page.fill('#matrix', '.1 .2 .3\n.4 .5 .6\n.7 .8 .9');
      await outcome(page, /It is singular/);
      const rows = [
        [5701, 2999, 7451, 7538],
        [1135, 9316, 9549, 9579],
        [3774, 5710, 9778, 3676],
      ];
      rows.push(rows[0].map((_, j) => rows[0][j] + rows[1][j] + rows[2][j]));
      await page.fill('#matrix', JSON.stringify(rows));
      await outcome(page, /4 × 4.*singular to within rounding/);
      assert.deepEqual(
        [await page.textContent('#determinant'), await page.textContent('#rank')],
        ['≈ 0', '3 of 4'],
      );
      await page.fill('#matrix', '149000 0.1\n0 1e-20');
      await page.locator('#U text', { hasText: '1.49e5' }).waitFor();
      assert.equal(await page.textContent('#rank'), '2 of 2');
      assert.equal(await page.inputValue('#numbers'), '149000\t0.1\n0\t1e-20');
      const row = (_, i) => Array(201).fill(0).with(i, -100);
      await page.fill('#matrix', JSON.stringify(Array.from({ length: 201 }, row)));
      await outcome(page, /Read as 201 × 201/);
      assert.equal(await page.textContent('#determinant'), '-1e402');
    }));

  it('shows no stale result beside bad text, and takes a choice of decimal mark', () =>
    site.visit('lu', async (page) => {
      await outcome(page, /Read as/);
      await page.fill('#matrix', '1 <i>\n2 3');
      await outcome(page, /Line 1, column 2: “<i>” is not a number/);
      assert.ok(await page.isHidden('#factors'));
      assert.equal(await page.textContent('#determinant'), '–');
      await page.fill('#matrix', '1,234\t0\n0\t1');
      await outcome(page, /choose the decimal mark/);
      await page.selectOption('#decimal-mark', 'comma');
      await outcome(page, /Read as/);
      assert.equal(await page.textContent('#determinant'), '1.234');
    }));

  it('stops a race, then runs one in which both solve the system', () =>
    site.visit('lu', async (page) => {
      await page.selectOption('#size', '4000');
      await page.press('#race', 'Enter');
      await button(page.locator('#race-activity'), 'Stop').press('Enter');
      await outcome(page, /Stopped/, 'race-activity');
      await page.selectOption('#size', '500');
      await page.press('#race', 'Enter');
      await outcome(page, /times as fast/, 'race-activity');
      const laps = await page.locator('#laps .hint').allTextContents();
      assert.deepEqual(
        laps.map((lap) => Number(lap.split('residual')[1]) < 1e-13),
        [true, true],
      );
    }));
});
