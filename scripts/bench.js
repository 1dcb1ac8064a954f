// Runs the benchmark on the toolchain's Node, which is current. Arguments choose rows by name.
import { run } from './lib/process.js';
import { currentNode } from './lib/toolchain.js';

run(currentNode(), ['--expose-gc', 'tests/bench/run.js', ...process.argv.slice(2)]);
