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
 * @param {NodeJS.ProcessEnv} env
 */
function build(folder, env) {
  const jobs = String(availableParallelism());
  run('cmake', ['--build', folder, '--parallel', jobs], { ...asProgress, env });
  return folder;
}

/** Returns the folder that holds nd4wasm.js and nd4wasm.wasm. */
export function buildWasm() {
  const { env, cmakeArguments } = wasmToolchain();
  const folder = configure('wasm', ['emcmake', 'cmake', ...cmakeArguments], env);
  if (!existsSync(join(folder, 'nd4wasm.wasm'))) {
    progress("compiling; a machine's first link also builds libc and libc++, for a few minutes");
  }
  return build(folder, env);
}

/** Returns the folder that holds compile_commands.json. */
export function configureNative() {
  const { env, cmakeArguments } = pinnedToolchain();
  const settings = ['-DCMAKE_CXX_COMPILER=clang++', `-DCMAKE_PREFIX_PATH=${install('gtest')}`];
  return configure('native', ['cmake', ...cmakeArguments, ...settings], env);
}

/** Returns the folder that holds native_tests. */
export const buildNative = () => build(configureNative(), pinnedToolchain().env);
