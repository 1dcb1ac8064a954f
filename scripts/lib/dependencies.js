import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asProgress, progress, root, run, stop } from './process.js';

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Installs the npm packages unless each is there at its pinned version. */
export function installDependencies() {
  if (Number.parseInt(process.versions.node, 10) < 20) {
    stop(`Node 20 or later is needed, not ${process.version}: get it from https://nodejs.org.`);
  }
  const { dependencies, devDependencies } = manifestOf(root);
  const complete = Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) => {
      const folder = join(root, 'node_modules', name);
      return existsSync(folder) && manifestOf(folder).version === version;
    },
  );
  if (complete) return;
  progress('installing npm packages');
  // Without --ignore-scripts, `postprepare` would start this build again.
  run('npm', ['ci', '--ignore-scripts', '--include=dev'], asProgress);
}
