// Installs what is missing, and builds the package into dist/.
// With --dev it links one variant quickly, and neither checks nor declares types.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { enumsSource } from '../bindings/generator/enums.js';
import { readRegistry } from '../bindings/generator/registry.js';
import { wrapperSources } from '../bindings/generator/wrappers.js';
import { buildWasm } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { thirdPartyLicences } from './lib/licences.js';
import { asProgress, progress, root, runTool, stop } from './lib/process.js';

const isDev = process.argv.includes('--dev');
const dist = join(root, 'dist');
/** Errors and consoles show the names of functions and classes. */
const MINIFIED = { minify: true, keepNames: true, sourcemap: true };

/** @param {string} wasmFolder */
async function generateTypeScript(wasmFolder) {
  const folder = join(root, 'web/lib/generated');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, 'enums.ts'), enumsSource(root));
  const { ops } = await readRegistry(wasmFolder);
  for (const [name, source] of wrapperSources(ops)) {
    writeFileSync(join(folder, name), source);
  }
}

/**
 * One file for each entry, so that a page needs neither a bundler nor an import map, and Node starts quickly.
 * @param {string} glue the path of Emscripten's loader
 */
async function bundle(glue) {
  const { build } = await import('rolldown');
  const comments = { jsdoc: false, annotation: true, legal: true };
  const entries = { index: 'index.ts', embind: 'embind.ts', worker: 'loading/worker.ts' };
  const transform = { target: 'es2022' };
  const output = { dir: dist, codeSplitting: false, comments, ...(isDev ? {} : MINIFIED) };
  for (const [name, path] of Object.entries(entries)) {
    await build({
      input: { [name]: join(root, 'web/lib', path) },
      resolve: { alias: { '../wasm/nd4wasm.js': glue } },
      external: './on-demand.js',
      makeAbsoluteExternalsRelative: false,
      transform,
      output: { ...output, paths: { './on-demand.js': './dl4j.js' } },
    });
  }
  // See web/lib/dl4j/on-demand.d.ts.
  await build({
    input: { dl4j: join(root, 'web/lib/dl4j/parts.ts') },
    external: './host.js',
    makeAbsoluteExternalsRelative: false,
    transform,
    output: {
      ...output,
      format: 'iife',
      name: 'parts',
      globals: { './host.js': 'host' },
      postBanner: 'export default function link(host) {',
      postFooter: 'return parts; }',
    },
  });
}

/**
 * Does nothing if dist/ was compiled from the same sources.
 * @param {string} glue
 */
async function compileTypeScript(glue) {
  const hash = createHash('sha256').update(readFileSync(glue));
  const settings = ['tsconfig.json', 'package.json', 'scripts/build.js'];
  for (const file of [...filesUnder(['web/lib'], /\.ts$/), ...settings]) {
    hash.update(file).update(readFileSync(join(root, file)));
  }
  const [mark, digest] = [join(root, 'build/typescript.txt'), hash.digest('hex')];
  if (existsSync(dist) && existsSync(mark) && readFileSync(mark, 'utf8') === digest) return;
  progress('compiling TypeScript');
  for (const stale of [mark, dist]) rmSync(stale, { recursive: true, force: true });
  if (!isDev) runTool('tsc', ['--emitDeclarationOnly'], asProgress);
  await bundle(glue);
  writeFileSync(mark, digest);
}

installDependencies();
const wasmFolder = buildWasm(isDev ? ['dev'] : ['simd', 'relaxed']);
const [simd, relaxed] = [
  join(wasmFolder, isDev ? 'dev' : 'simd'),
  join(wasmFolder, isDev ? 'dev' : 'relaxed'),
];
const glue = join(simd, 'nd4wasm.js');
if (!readFileSync(glue).equals(readFileSync(join(relaxed, 'nd4wasm.js')))) {
  stop('the variants no longer share their glue');
}
await generateTypeScript(simd);
await compileTypeScript(glue);
copyFileSync(join(simd, 'nd4wasm.wasm'), join(dist, 'nd4wasm.wasm'));
copyFileSync(join(relaxed, 'nd4wasm.wasm'), join(dist, 'nd4wasm-relaxed.wasm'));
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyLicences(wasmFolder));
