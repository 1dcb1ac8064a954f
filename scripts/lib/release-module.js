// A linked module as the package ships it.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { shrink } from '../shrink/shrink.js';
import { filesUnder } from './files.js';
import { progress, root } from './process.js';

/**
 * Gives the path of the shrunk module, which is made again only if its sources have changed.
 * @param {string} folder holds nd4wasm.wasm
 * @param {string[]} docs the ops' descriptions, which are left out
 */
export function releaseModule(folder, docs) {
  const linked = readFileSync(join(folder, 'nd4wasm.wasm'));
  const hash = createHash('sha256').update(linked);
  for (const file of filesUnder(['scripts/shrink'], /\.js$/)) {
    hash.update(readFileSync(join(root, file)));
  }
  const [path, mark] = [join(folder, 'shrunk.wasm'), join(folder, 'shrunk.txt')];
  const digest = hash.digest('hex');
  if (existsSync(mark) && readFileSync(mark, 'utf8') === digest) return path;
  progress(`shrinking the module ${basename(folder)}`);
  writeFileSync(path, shrink(linked, docs));
  writeFileSync(mark, digest);
  return path;
}
