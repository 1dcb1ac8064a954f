// Checks formatting, lint rules and types, on a built project. With --fix it only rewrites the
// formatting, and the generated pages. --no-tidy leaves out clang-tidy, which takes minutes.
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { opTypesText } from '../bindings/generator/op-types.js';
import { referenceText } from '../bindings/generator/reference.js';
import { readRegistry } from '../bindings/generator/registry.js';
import { buildWasm, configureForTidy } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { progress, root, run, runTool, stop } from './lib/process.js';
import { install } from './lib/toolchain.js';

const fix = process.argv.includes('--fix');

/** @param {string} name */
const checker = (name) => join(install('tidy'), 'bin', name);

async function checkGeneratedPages() {
  const { ops, onnxTypes, tensorflowTypes } = await readRegistry(join(buildWasm(), 'simd'));
  const pages = {
    'docs/op-reference.md': referenceText(ops),
    'docs/onnx-ops.md': opTypesText('ONNX', onnxTypes, ops),
    'docs/tensorflow-ops.md': opTypesText('TensorFlow', tensorflowTypes, ops),
  };
  for (const [page, text] of Object.entries(pages)) {
    const path = join(root, page);
    if (fix) writeFileSync(path, text);
    if (readFileSync(path, 'utf8') !== text) stop(`${page} is stale: npm run format`);
  }
}

/**
 * @param {string[]} files
 * @param {string[]} args
 */
function tidy(files, args) {
  const command = [checker('clang-tidy'), '--quiet'];
  run('xargs', ['-P', String(availableParallelism()), '-I', '{}', ...command, '{}', ...args], {
    input: files.join('\n'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

/** The bindings have no native build, so they are checked against Emscripten's headers. */
function bindingFlags() {
  const sysroot = join(install('compiler'), 'lib/emscripten-4.0.9/cache/sysroot');
  const target = ['--target=wasm32-unknown-emscripten', `--sysroot=${sysroot}`];
  const compat = ['-isystem', join(sysroot, 'include/compat')];
  return [...target, ...compat, '-std=c++20', '-fwasm-exceptions', '-Isrc'];
}

installDependencies();
await checkGeneratedPages();

progress('clang-format, Prettier and Ruff');
const cppFiles = filesUnder(['src', 'bindings', 'tests/native', 'tests/fuzz'], /\.(cpp|h)$/);
run(checker('clang-format'), [...(fix ? ['-i'] : ['--dry-run', '--Werror']), ...cppFiles]);
runTool('prettier', [fix ? '--write' : '--check', '--log-level=warn', '.']);
const ruff = join(install('ruff'), 'bin/ruff');
run(ruff, ['format', '--no-cache', '--quiet', ...(fix ? [] : ['--check']), 'scripts']);

if (!fix) {
  progress('Ruff, ESLint and tsc');
  run(ruff, ['check', '--no-cache', '--quiet', 'scripts']);
  runTool('eslint', ['--max-warnings=0', '.']);
  runTool('tsc', ['--noEmit']);
  runTool('tsc', ['--project', 'scripts']);
  runTool('tsc', ['--project', 'web/demo']);
}

if (!fix && !process.argv.includes('--no-tidy')) {
  progress('clang-tidy');
  tidy(filesUnder(['src', 'tests/native', 'tests/fuzz'], /\.cpp$/), ['-p', configureForTidy()]);
  tidy(filesUnder(['bindings'], /\.cpp$/), ['--', ...bindingFlags()]);
}
