import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { it } from 'node:test';

it('gives editors the options and dtypes of ops', () => {
  const settings = '--ignoreConfig --noEmit --strict --module nodenext --target es2022'.split(' ');
  const { stdout, status } = spawnSync('node_modules/.bin/tsc', [
    ...settings,
    'tests/types/usage.ts',
  ]);
  assert.deepEqual({ errors: String(stdout), status }, { errors: '', status: 0 });
});
