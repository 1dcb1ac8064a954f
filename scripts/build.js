// Installs what is missing, and builds the package into dist/.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRegistry } from '../bindings/generator/registry.js';
import { wrapperSources } from '../bindings/generator/wrappers.js';
import { buildWasm } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { thirdPartyLicences } from './lib/licences.js';
import { asProgress, progress, root, runTool, stop } from './lib/process.js';

const compiled = join(root, 'build/lib');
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

/** @param {string} wasmFolder */
function readGlue(wasmFolder) {
  const [glue, other] = ['simd', 'relaxed'].map((variant) =>
    readFileSync(join(wasmFolder, variant, 'nd4wasm.js'), 'utf8'),
  );
  return glue && glue === other ? glue : stop('the variants no longer share their glue');
}

/** One file, so that a page needs neither a bundler nor an import map, and Node starts quickly. */
async function bundle() {
  const { build } = await import('rolldown');
  const comments = { jsdoc: false, annotation: true, legal: true };
  for (const [name, path] of Object.entries({ index: 'index.js', worker: 'loading/worker.js' })) {
    const input = { [name]: join(compiled, path) };
    await build({ input, output: { dir: dist, codeSplitting: false, comments } });
  }
}

/**
 * Does nothing if dist/ was compiled from the same sources.
 * @param {string} glue
 */
async function compileTypeScript(glue) {
  const hash = createHash('sha256').update(glue);
  const settings = ['tsconfig.json', 'package.json', 'scripts/build.js'];
  for (const file of [...filesUnder(['web/lib'], /\.ts$/), ...settings]) {
    hash.update(file).update(readFileSync(join(root, file)));
  }
  const [mark, digest] = [join(root, 'build/typescript.txt'), hash.digest('hex')];
  if (existsSync(dist) && existsSync(mark) && readFileSync(mark, 'utf8') === digest) return;
  progress('compiling TypeScript');
  for (const stale of [mark, compiled, dist]) rmSync(stale, { recursive: true, force: true });
  runTool('tsc', [], asProgress);
  mkdirSync(join(compiled, 'wasm'), { recursive: true });
  writeFileSync(join(compiled, 'wasm/nd4wasm.js'), glue);
  await bundle();
  writeFileSync(mark, digest);
}

installDependencies();
const wasmFolder = buildWasm();
await generateWrappers(join(wasmFolder, 'simd'));
await compileTypeScript(readGlue(wasmFolder));
copyFileSync(join(wasmFolder, 'simd/nd4wasm.wasm'), join(dist, 'nd4wasm.wasm'));
copyFileSync(join(wasmFolder, 'relaxed/nd4wasm.wasm'), join(dist, 'nd4wasm-relaxed.wasm'));
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyLicences(wasmFolder));
