import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { it } from 'node:test';

const printedBy = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });

it('runs the example of npm start', () => {
  const printed = printedBy('web/examples/five-ops.js');
  assert.match(printed, /and the permutation\n\[1 0\]/);
  assert.match(printed, /gives hot\n\[\[0\.125 0\.125 0\.75 \]/);
});
