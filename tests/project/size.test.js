import assert from 'node:assert/strict';
import { it } from 'node:test';
import { downloadSizes, MAX_DOWNLOAD } from '../support/download-size.js';

it('is a download of at most 900 kB', () => {
  const { javascript, wasm } = downloadSizes();
  assert.ok(javascript + wasm <= MAX_DOWNLOAD, `${javascript} + ${wasm} bytes`);
});
