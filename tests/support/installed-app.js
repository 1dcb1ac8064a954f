// The app in tests/package/app, in a folder outside the checkout with the package installed.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/** Packs a copy without `prepare`, which npm runs regardless and would rebuild under other tests. */
export function packTarball() {
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  const folder = temporaryFolder();
  for (const path of [...manifest.files, 'README.md', 'LICENSE']) {
    cpSync(path, join(folder, path), { recursive: true });
  }
  delete manifest.scripts.prepare;
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  return join(folder, JSON.parse(npm(folder, 'pack', '--json'))[0].filename);
}

/** `source` is whatever `npm install` takes. Returns the app's folder. */
export function installApp(source) {
  const folder = temporaryFolder();
  cpSync('tests/package/app', folder, { recursive: true });
  cpSync(GRAPH, join(folder, 'core-ops.pb'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  npm(folder, 'install', '--no-audit', '--no-fund', source);
  return folder;
}
