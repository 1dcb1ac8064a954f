// Running other programs from the project's scripts.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Prints one line and ends the script.
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(`nd4wasm: ${message}`);
  process.exit(1);
}

/**
 * Progress goes to standard error, so that `npm pack --json` stays parseable.
 * @param {string} message
 */
export function progress(message) {
  console.error(`nd4wasm: ${message}`);
}

/**
 * Runs a program in the project's root with its output shown, and ends the script if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const { error, status } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) stop(`could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs a program of the project's npm packages.
 * @param {string} name
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function runTool(name, args, options) {
  run(join(root, 'node_modules/.bin', name), args, options);
}

/** Options for `run` that send all of a program's output to standard error. */
export const asProgress = /** @type {import('node:child_process').SpawnSyncOptions} */ ({
  stdio: ['ignore', 2, 2],
});

/**
 * The full path of a program on the PATH.
 * @param {string} name
 * @returns {string | undefined}
 */
export function findOnPath(name) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}
