// Runs the libFuzzer targets of tests/fuzz/native.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './process.js';

/** With the number of runs in each one's quick pass. */
export const NATIVE_TARGETS = {
  'graph-def': 3000,
  'saved-model': 300,
  onnx: 3000,
  samediff: 3000,
  ops: 20_000,
};

/**
 * Adds the target's seeds to the corpus, and fuzzes. A finding is written beside that folder.
 * @param {{ build: string, target: string, corpus: string, shared: boolean }} settings
 * @param {string[]} flags libFuzzer's
 */
export function runFuzzer({ build, target, corpus, shared }, flags) {
  mkdirSync(corpus, { recursive: true });
  const seeding = ['tests/fuzz/write-seeds.js', target, corpus, ...(shared ? ['--shared'] : [])];
  run(process.execPath, seeding);
  const common = [
    '-timeout=25',
    '-len_control=0',
    '-verbosity=0',
    '-print_funcs=0',
    `-artifact_prefix=${corpus}-`,
  ];
  run(join(build, 'fuzzer'), [...common, ...flags, corpus], {
    env: { ...process.env, ND4WASM_FUZZ_TARGET: target },
  });
}
