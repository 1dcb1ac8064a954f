// Runs tests/native under ASan and UBSan. Arguments go to GoogleTest.
import { join } from 'node:path';
import { buildNative } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { run } from './lib/process.js';

installDependencies();
run(join(buildNative(), 'native_tests'), ['--gtest_brief=1', ...process.argv.slice(2)]);
