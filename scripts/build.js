// Installs what is missing, and builds the package into dist/.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRegistry } from '../bindings/generator/registry.js';
import { wrapperSources } from '../bindings/generator/wrappers.js';
import { buildWasm } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { asProgress, progress, root, runTool, stop } from './lib/process.js';

const dist = join(root, 'dist');

/** @param {string} wasmFolder */
async function generateWrappers(wasmFolder) {
  const folder = join(root, 'web/lib/generated');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const { ops } = await readRegistry(wasmFolder);
  for (const [name, source] of wrapperSources(ops)) {
    writeFileSync(join(folder, name), source);
  }
}

/** Does nothing if dist/ was compiled from the same sources. */
function compileTypeScript() {
  const hash = createHash('sha256');
  for (const file of [...filesUnder(['web/lib'], /\.ts$/), 'tsconfig.json', 'package.json']) {
    hash.update(file).update(readFileSync(join(root, file)));
  }
  const [mark, digest] = [join(root, 'build/typescript.txt'), hash.digest('hex')];
  if (existsSync(dist) && existsSync(mark) && readFileSync(mark, 'utf8') === digest) return;
  progress('compiling TypeScript');
  for (const stale of [mark, dist]) rmSync(stale, { recursive: true, force: true });
  runTool('tsc', [], asProgress);
  writeFileSync(mark, digest);
}

/** @param {string} wasmFolder */
function copyModules(wasmFolder) {
  const glueOf = (/** @type {string} */ variant) =>
    readFileSync(join(wasmFolder, variant, 'nd4wasm.js'));
  if (!glueOf('simd').equals(glueOf('relaxed'))) stop('the variants no longer share their glue');
  writeFileSync(join(dist, 'wasm/nd4wasm.js'), glueOf('simd'));
  copyFileSync(join(wasmFolder, 'simd/nd4wasm.wasm'), join(dist, 'wasm/nd4wasm.wasm'));
  copyFileSync(join(wasmFolder, 'relaxed/nd4wasm.wasm'), join(dist, 'wasm/nd4wasm-relaxed.wasm'));
}

installDependencies();
const wasmFolder = buildWasm();
await generateWrappers(join(wasmFolder, 'simd'));
compileTypeScript();
for (const folder of ['wasm', 'vendor']) mkdirSync(join(dist, folder), { recursive: true });
// Shipped inside the package, so that a page without a bundler needs no import map.
copyFileSync(join(root, 'node_modules/fflate/esm/browser.js'), join(dist, 'vendor/fflate.js'));
copyModules(wasmFolder);
