// Runs the thread pool under TSan, the rest of tests/native under ASan and UBSan, and then a short
// seeded pass of each fuzzer.
// Arguments go to GoogleTest, and leave out the fuzzers.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildNative } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { NATIVE_TARGETS, runFuzzer } from './lib/fuzzer.js';
import { progress, run } from './lib/process.js';

installDependencies();
const flags = process.argv.slice(2);
const googleTestFlags = ['--gtest_brief=1', ...flags];
run(join(buildNative(['thread_tests']), 'thread_tests'), googleTestFlags);
const build = buildNative(flags.length > 0 ? ['native_tests'] : ['native_tests', 'fuzzer']);
run(join(build, 'native_tests'), googleTestFlags);

for (const [target, runs] of flags.length > 0 ? [] : Object.entries(NATIVE_TARGETS)) {
  progress(`fuzzing ${target} for ${runs} runs`);
  const corpus = join(build, 'corpus', target);
  rmSync(corpus, { recursive: true, force: true });
  runFuzzer({ build, target, corpus, shared: false }, ['-seed=1', `-runs=${runs}`, '-reload=0']);
}
