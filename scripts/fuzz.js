// Fuzzes one target for a time. The corpus and the findings stay in build/fuzz, or $ND4WASM_CORPUS.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildNative } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { NATIVE_TARGETS, runFuzzer } from './lib/fuzzer.js';
import { root, run, stop } from './lib/process.js';

const [target = '', seconds = '600', ...flags] = process.argv.slice(2);
const corpus = join(process.env.ND4WASM_CORPUS ?? join(root, 'build/fuzz'), target);

installDependencies();
if (target.startsWith('wasm-')) {
  run(process.execPath, ['scripts/build.js']);
  mkdirSync(corpus, { recursive: true });
  run(process.execPath, ['tests/fuzz/long-run.js', target.slice('wasm-'.length), seconds, corpus]);
} else if (target in NATIVE_TARGETS) {
  const timed = [`-max_total_time=${seconds}`, '-print_final_stats=1', ...flags];
  runFuzzer({ build: buildNative(['fuzzer']), target, corpus, shared: true }, timed);
} else {
  stop(
    `expected ${Object.keys(NATIVE_TARGETS).join(', ')}, or wasm- and a target of tests/fuzz/play.js`,
  );
}
