import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

/** The script of each entry point, and the most bytes that a page may load with it. */
export const DOWNLOADS = {
  nd4wasm: { script: 'index.js', budget: 900_000 },
  'nd4wasm/core': { script: 'core.js', budget: 660_000 },
};

/** Only the call that needs one of these loads it. */
const ON_DEMAND = ['dl4j.js', 'export.js'];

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

/** Gzipped: the scripts that `init` may load, the larger variant, and the scripts that come later. */
export function downloadSizes(entry) {
  const files = filesReachedFrom([DOWNLOADS[entry].script]);
  const gzipped = (isWanted) =>
    files.filter(isWanted).map((name) => gzipSync(read(name), { level: 9 }).length);
  const total = (sizes) => sizes.reduce((sum, size) => sum + size, 0);
  return {
    javascript: total(gzipped((name) => name.endsWith('.js') && !ON_DEMAND.includes(name))),
    wasm: Math.max(...gzipped((name) => name.endsWith('.wasm'))),
    onDemand: total(gzipped((name) => ON_DEMAND.includes(name))),
  };
}
