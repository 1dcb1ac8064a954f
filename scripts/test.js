// Runs the JavaScript tests against dist/. Arguments choose the files whose paths contain them.
// With --variants it runs the API and conformance tests on the module's other forms instead, and
// with --dev those that a development build can pass.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { filesUnder } from './lib/files.js';
import { progress, run, stop } from './lib/process.js';
import { currentNode } from './lib/toolchain.js';

const { values, positionals: wanted } = parseArgs({
  options: { variants: { type: 'boolean' }, dev: { type: 'boolean' } },
  allowPositionals: true,
});
const folders = values.variants
  ? ['tests/api', 'tests/conformance', 'tests/transforms']
  : ['tests'];
const NEEDS_RELEASE = /^tests\/(package|platforms|browser|project\/size|api\/init)/;
const files = filesUnder(folders, /\.test\.js$/)
  .filter((file) => !(values.dev && NEEDS_RELEASE.test(file)))
  .filter((file) => wanted.length === 0 || wanted.some((part) => file.includes(part)));
if (files.length === 0) stop(`no test file matches ${wanted.join(' or ')}`);

/**
 * @param {string} node
 * @param {string} variant
 * @param {number} threads
 */
function runTests(node, variant, threads) {
  progress(`testing the ${variant} variant on ${threads} thread(s)`);
  const env = {
    ...process.env,
    ND4WASM_VARIANT: variant,
    ND4WASM_THREADS: String(threads),
    ND4WASM_BUILD: values.dev ? 'dev' : 'simd',
  };
  run(
    node,
    ['--test', `--test-concurrency=${availableParallelism()}`, '--test-reporter=spec', ...files],
    { env },
  );
}

if (values.variants) {
  runTests(currentNode(), 'relaxed', 1); // Node 20 has no relaxed SIMD
  runTests(currentNode(), 'relaxed', 2);
} else {
  runTests(process.execPath, 'simd', 1);
}
