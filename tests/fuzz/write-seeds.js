// Writes a native target's seeds into a folder, for libFuzzer. With --shared, those of the shared cases too.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelSeeds, savedModelSeeds } from './seeds.js';

const [target, folder, flag] = process.argv.slice(2);
const shared = flag === '--shared';

/** The first two bytes choose the op. There are fewer ops than this. */
const OP_SEEDS = 1024;
const opSeed = (_, i) =>
  Buffer.concat([
    Buffer.of(i, i >> 8),
    createHash('shake128', { outputLength: 96 }).update(String(i)).digest(),
  ]);

const seeds = {
  'graph-def': () => modelSeeds('tensorflow', { shared }),
  'saved-model': savedModelSeeds,
  onnx: () => modelSeeds('onnx', { shared }),
  samediff: () => modelSeeds('samediff', { shared }),
  ops: () => Array.from({ length: OP_SEEDS }, opSeed),
}[target]();
seeds.forEach((seed, i) => writeFileSync(join(folder, `seed-${i}`), seed));
