// The app in tests/package/app, in a folder outside the checkout with the package installed.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as bare from 'nd4wasm/embind';
import { runFiveOps } from '../package/app/five-ops.js';
import * as nd from './nd.js';

const GRAPH = 'web/examples/core-ops.pb';

/** What the app must compute. */
export const EXPECTED_OPS = await runFiveOps(nd, bare, pathToFileURL(GRAPH));

/** Removed when the process ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const runIn = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 26 });

const npm = (cwd, ...args) => runIn(cwd, 'npm', ...args, '--no-update-notifier');

/** Without its scripts, which would build again under other tests. */
export function packTarball() {
  const folder = temporaryFolder();
  const packed = npm('.', 'pack', '--json', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, JSON.parse(packed)[0].filename);
}

/** Each source is whatever `npm install` takes. Returns the app's folder. */
export function installApp(...sources) {
  const folder = temporaryFolder();
  cpSync('tests/package/app', folder, { recursive: true });
  cpSync(GRAPH, join(folder, 'core-ops.pb'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  npm(folder, 'install', '--no-audit', '--no-fund', ...sources);
  return folder;
}
