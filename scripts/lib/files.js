import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './process.js';

/**
 * Matching paths at any depth, sorted and relative to the project's root.
 * @param {string[]} folders
 * @param {RegExp} pattern
 */
export function filesUnder(folders, pattern) {
  const within = (/** @type {string} */ folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((path) =>
      join(folder, path),
    );
  return folders
    .flatMap(within)
    .filter((path) => pattern.test(path))
    .sort();
}
