import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { filesUnder } from '../../scripts/lib/files.js';

export const MAX_DOWNLOAD = 900_000;

const gzipped = (pattern) =>
  filesUnder(['dist'], pattern).map((file) => gzipSync(readFileSync(file), { level: 9 }).length);

/** The most that a page loads, gzipped: the larger entry, the worker and one of the modules. */
export const downloadSizes = () => ({
  javascript: gzipped(/(?<!embind)\.js$/).reduce((sum, size) => sum + size),
  wasm: Math.max(...gzipped(/\.wasm$/)),
});
