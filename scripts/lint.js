// Checks formatting, lint rules and types. --quick runs only the checks that need no build, and
// --fix rewrites the formatting. --no-tidy leaves out clang-tidy, which takes minutes.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { configureForTidy } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { generatedPages } from './lib/generated-pages.js';
import { progress, root, run, runTool, stop } from './lib/process.js';
import { install } from './lib/toolchain.js';

const { values: flags } = parseArgs({
  options: { fix: { type: 'boolean' }, quick: { type: 'boolean' }, 'no-tidy': { type: 'boolean' } },
});

/** @param {string} name */
const checker = (name) => join(install('tidy'), 'bin', name);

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

/** @param {boolean} fix */
function checkFormatting(fix) {
  progress('clang-format, Prettier and Ruff');
  const cppFiles = filesUnder(['src', 'bindings', 'tests/native', 'tests/fuzz'], /\.(cpp|h)$/);
  run(checker('clang-format'), [...(fix ? ['-i'] : ['--dry-run', '--Werror']), ...cppFiles]);
  const cached = ['--cache', '--cache-location=build/prettier.json'];
  runTool('prettier', [fix ? '--write' : '--check', ...cached, '--log-level=warn', '.']);
  const ruff = join(install('ruff'), 'bin/ruff');
  run(ruff, ['format', '--no-cache', '--quiet', ...(fix ? [] : ['--check']), 'scripts']);
  if (!fix) run(ruff, ['check', '--no-cache', '--quiet', 'scripts']);
}

/** The TypeScript imports the functions that a build generates. */
async function checkBuiltProject() {
  for (const [page, text] of await generatedPages()) {
    if (readFileSync(join(root, page), 'utf8') !== text) stop(`${page} is stale: npm run api`);
  }
  progress('ESLint on TypeScript, and tsc');
  runTool('eslint', ['--max-warnings=0', '**/*.ts']);
  runTool('tsc', ['--noEmit']);
  runTool('tsc', ['--project', 'scripts']);
  runTool('tsc', ['--project', 'web/demo']);
  if (flags['no-tidy']) return;
  progress('clang-tidy');
  tidy(filesUnder(['src', 'tests/native', 'tests/fuzz'], /\.cpp$/), ['-p', configureForTidy()]);
  tidy(filesUnder(['bindings'], /\.cpp$/), ['--', ...bindingFlags()]);
}

installDependencies();
checkFormatting(flags.fix ?? false);
if (!flags.fix) {
  progress('ESLint on JavaScript');
  runTool('eslint', ['--max-warnings=0', '**/*.js']);
  if (!flags.quick) await checkBuiltProject();
}
