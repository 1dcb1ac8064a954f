// The two CMake builds: WebAssembly, and native under sanitizers.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { asProgress, progress, root, run } from './process.js';
import { install, pinnedToolchain, wasmToolchain } from './toolchain.js';

/**
 * Configures afresh whenever the command differs from the one that made the folder.
 * @param {string} name
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 */
function configure(name, [program = 'cmake', ...args], env) {
  const folder = join(root, 'build', name);
  const mark = join(folder, 'configured.txt');
  const settings = [root, env.EM_BINARYEN_ROOT, program, ...args].join('\n');
  if (existsSync(mark) && readFileSync(mark, 'utf8') === settings) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  progress(`configuring build/${name}`);
  run(program, [...args, '-S', root, '-B', folder], { ...asProgress, env });
  writeFileSync(mark, settings);
  return folder;
}

/**
 * @param {string} folder
 * @param {string[]} targets
 * @param {NodeJS.ProcessEnv} env
 */
function build(folder, targets, env) {
  const jobs = String(availableParallelism());
  const args = ['--build', folder, '--parallel', jobs, '--target', ...targets];
  run('cmake', args, { ...asProgress, env });
  return folder;
}

/**
 * Returns the folder that holds, in a folder for each module, nd4wasm.js and nd4wasm.wasm.
 * @param {string[]} modules targets of CMakeLists.txt
 */
export function buildWasm(modules) {
  const { env, cmakeArguments } = wasmToolchain();
  const folder = configure('wasm', ['emcmake', 'cmake', ...cmakeArguments], env);
  if (modules.some((name) => !existsSync(join(folder, name, 'nd4wasm.wasm')))) {
    progress("compiling; a machine's first link also builds libc and libc++, for a few minutes");
  }
  return build(folder, modules, env);
}

/**
 * @param {string} name
 * @param {string[]} extraSettings
 */
function configureNative(name, ...extraSettings) {
  const { env, cmakeArguments } = pinnedToolchain();
  const settings = ['-DCMAKE_CXX_COMPILER=clang++', `-DCMAKE_PREFIX_PATH=${install('gtest')}`];
  return configure(name, ['cmake', ...cmakeArguments, ...settings, ...extraSettings], env);
}

/**
 * Returns a folder that holds compile_commands.json. It names no precompiled headers, which
 * clang-tidy cannot read and which would hide a missing include.
 */
export const configureForTidy = () =>
  configureNative('tidy', '-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON');

/**
 * Returns the folder that holds the programs.
 * @param {('native_tests' | 'thread_tests' | 'fuzzer')[]} programs
 */
export const buildNative = (programs) =>
  build(configureNative('native'), programs, pinnedToolchain().env);
