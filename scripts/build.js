// Installs what is missing, and builds the package into dist/.
// With --dev it links one variant quickly, and neither checks nor declares types. It then leaves out
// nd4wasm/core, unless --core is given too.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { enumsSource } from '../bindings/generator/enums.js';
import { readRegistry } from '../bindings/generator/registry.js';
import { opDocsSource, wrapperSources } from '../bindings/generator/wrappers.js';
import { bundle } from './lib/bundle.js';
import { buildWasm } from './lib/cmake.js';
import { installDependencies } from './lib/dependencies.js';
import { filesUnder } from './lib/files.js';
import { thirdPartyLicences } from './lib/licences.js';
import { asProgress, progress, root, runTool, stop } from './lib/process.js';
import { releaseModule } from './lib/release-module.js';

const isDev = process.argv.includes('--dev');
const hasCore = !isDev || process.argv.includes('--core');
const dist = join(root, 'dist');

/** @param {import('../bindings/generator/registry.js').Op[]} ops */
function generateTypeScript(ops) {
  const folder = join(root, 'web/lib/generated');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, 'enums.ts'), enumsSource(root));
  writeFileSync(join(folder, 'op-docs.ts'), opDocsSource(ops));
  for (const [name, source] of wrapperSources(ops)) {
    writeFileSync(join(folder, name), source);
  }
}

/**
 * Does nothing if dist/ was compiled from the same sources.
 * @param {{ full: string, core?: string }} glues
 */
async function compileTypeScript(glues) {
  const hash = createHash('sha256');
  for (const glue of Object.values(glues)) hash.update(readFileSync(glue));
  const settings = ['tsconfig.json', 'package.json', 'scripts/build.js', 'scripts/lib/bundle.js'];
  for (const file of [...filesUnder(['web/lib'], /\.ts$/), ...settings]) {
    hash.update(file).update(readFileSync(join(root, file)));
  }
  const [mark, digest] = [join(root, 'build/typescript.txt'), hash.digest('hex')];
  if (existsSync(dist) && existsSync(mark) && readFileSync(mark, 'utf8') === digest) return;
  progress('compiling TypeScript');
  for (const stale of [mark, dist]) rmSync(stale, { recursive: true, force: true });
  if (!isDev) runTool('tsc', ['--emitDeclarationOnly'], asProgress);
  await bundle(glues, !isDev);
  writeFileSync(mark, digest);
}

const [simd, relaxed] = isDev ? ['dev', 'dev'] : ['simd', 'relaxed'];
/** The target of CMakeLists.txt that each module of dist/ comes from. */
const modules = {
  nd4wasm: simd,
  'nd4wasm-relaxed': relaxed,
  ...(hasCore && { 'nd4wasm-core': `core-${simd}`, 'nd4wasm-core-relaxed': `core-${relaxed}` }),
};

installDependencies();
const wasmFolder = buildWasm(Object.values(modules));

/** @param {string} prefix of the targets */
function glueOf(prefix) {
  const glue = join(wasmFolder, prefix + simd, 'nd4wasm.js');
  if (readFileSync(glue).equals(readFileSync(join(wasmFolder, prefix + relaxed, 'nd4wasm.js')))) {
    return glue;
  }
  return stop('the variants no longer share their glue');
}

const { ops, allOps } = await readRegistry(join(wasmFolder, simd));
const docs = allOps.map(({ doc }) => doc);
generateTypeScript(ops);
await compileTypeScript({ full: glueOf(''), ...(hasCore && { core: glueOf('core-') }) });
for (const [name, target] of Object.entries(modules)) {
  const folder = join(wasmFolder, target);
  const module = isDev ? join(folder, 'nd4wasm.wasm') : releaseModule(folder, docs);
  copyFileSync(module, join(dist, `${name}.wasm`));
}
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), thirdPartyLicences(wasmFolder));
