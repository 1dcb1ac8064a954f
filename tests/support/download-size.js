import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

/** The scripts that a page may import for each entry point, and its floor and goal in bytes. */
export const DOWNLOADS = {
  nd4wasm: { scripts: ['index.js', 'onnxruntime.js'], floor: 900_000, goal: 700_000 },
  'nd4wasm/core': { scripts: ['core.js'], floor: 520_000, goal: 400_000 },
};

const read = (name) => readFileSync(`dist/${name}`);

/** These files of dist/, and all that they name in quotes, and so may load. */
export function filesReachedFrom(scripts) {
  const [all, reached] = [readdirSync('dist'), new Set(scripts)];
  for (const name of reached) {
    if (!name.endsWith('.js')) continue;
    for (const [, other] of String(read(name)).matchAll(/["'`](?:\.\/)?([\w.-]+)(?=["'`])/g)) {
      if (all.includes(other) && /\.(js|wasm)$/.test(other)) reached.add(other);
    }
  }
  return [...reached];
}

/** The most that a page loads, gzipped: every script that it can reach, and the larger variant. */
export function downloadSizes(entry) {
  const files = filesReachedFrom(DOWNLOADS[entry].scripts);
  const gzipped = (ending) =>
    files
      .filter((name) => name.endsWith(ending))
      .map((name) => gzipSync(read(name), { level: 9 }).length);
  return {
    javascript: gzipped('.js').reduce((sum, size) => sum + size),
    wasm: Math.max(...gzipped('.wasm')),
  };
}
