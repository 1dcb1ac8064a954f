// Bundles web/lib into dist/: one file for each entry, so that a page needs neither a bundler nor an
// import map, and Node starts quickly.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { filesUnder } from './files.js';
import { root } from './process.js';

const [lib, dist] = [join(root, 'web/lib'), join(root, 'dist')];

/** @typedef {{ name: string, source: string, isCore?: boolean }} Entry */

/** @type {Entry[]} */
const ENTRIES = [
  { name: 'index', source: 'index.ts' },
  { name: 'core', source: 'index.ts', isCore: true },
  { name: 'embind', source: 'embind.ts' },
  { name: 'op-docs', source: 'generated/op-docs.ts' },
  { name: 'worker', source: 'loading/worker.ts' },
];

/** Errors and consoles show the names of classes. The source maps have all others. */
const MINIFY = {
  mangle: { keepNames: { class: true, function: false } },
  compress: { keepNames: { class: true, function: false } },
};

/**
 * Node prints the line that threw an uncaught error, so each function starts a line of its own.
 * Rolldown's own minifier would run after that.
 * @type {import('rolldown').Plugin[]}
 */
const minifying = [
  {
    name: 'minify',
    async renderChunk(code, { fileName }, { format }) {
      const { minify } = await import('rolldown/utils');
      const result = await minify(fileName, code, {
        ...MINIFY,
        module: format === 'es',
        sourcemap: true,
      });
      return { code: result.code, map: JSON.stringify(result.map) };
    },
  },
  {
    name: 'lines-and-hints',
    async renderChunk(code) {
      const { RolldownMagicString } = await import('rolldown');
      const text = new RolldownMagicString(code);
      for (const { index } of code.matchAll(/(?<=[;}])(async )?function [\w$]+\(/g))
        text.appendLeft(index, '\n');
      // The minifier drops the comments that keep bundlers from following this import.
      for (const { index } of code.matchAll(/(?<=await import\()(?![`"']\.)/g)) {
        text.appendLeft(index, '/* webpackIgnore: true */ /* @vite-ignore */ ');
      }
      return { code: text.toString(), map: text.generateMap({ hires: 'boundary' }).toString() };
    },
  },
];

/**
 * A folder with an on-demand.d.ts is a chunk, named after the folder, which only the call that
 * imports './on-demand.js' downloads. The chunk is a function: it takes the exports of the folder's
 * host.ts, which are all that it may use of the package, and gives those of its parts.ts.
 */
const chunkFolders = () =>
  filesUnder(['web/lib'], /\/on-demand\.d\.ts$/).map((file) => dirname(join(root, file)));

/** @type {import('rolldown').Plugin} */
const onDemand = {
  name: 'on-demand',
  resolveId(source, importer) {
    if (!importer || !source.endsWith('/on-demand.js')) return null;
    return { id: `./${basename(dirname(join(dirname(importer), source)))}.js`, external: true };
  },
};

/**
 * @param {string} folder of a chunk
 * @returns {import('rolldown').Plugin}
 */
const hosted = (folder) => ({
  name: 'hosted',
  resolveId(source, importer) {
    const isHost = importer && relative(folder, join(dirname(importer), source)) === 'host.js';
    return isHost ? { id: 'host', external: true } : null;
  },
});

/**
 * Emscripten's loader never fetches the module, but a bundler copies the file that it names.
 * @type {import('rolldown').Plugin}
 */
const namingCoreModule = {
  name: 'naming-core-module',
  load: {
    filter: { id: /nd4wasm\.js$/ },
    handler: (id) => readFileSync(id, 'utf8').replaceAll('nd4wasm.wasm', 'nd4wasm-core.wasm'),
  },
};

/** Jest loads only CommonJS, and its jsdom hides some of Node's globals. */
const COMMONJS_BANNER = `const { TextDecoder, TextEncoder } = require('node:util');
const { deserialize, serialize } = require('node:v8');
const { Response = class {}, structuredClone = (x) => deserialize(serialize(x)) } = globalThis;`;

/**
 * An entry as CommonJS, made from its bundle and its chunks.
 * @param {string} name
 */
async function writeCommonJs(name) {
  const { build } = await import('rolldown');
  const index = name === 'onnxruntime' ? [join(dist, 'index.js'), 'onnxruntime-common'] : [];
  await build({
    input: join(dist, `${name}.js`),
    platform: 'node',
    external: index,
    output: {
      file: join(dist, `${name}.cjs`),
      format: 'cjs',
      exports: 'named',
      codeSplitting: false,
      banner: COMMONJS_BANNER,
      paths: (id) => (id === index[0] ? './index.cjs' : id),
      plugins: minifying,
      minify: false,
    },
  });
}

/** Cloudflare Workers compile a module only where a script imports it. See runtime.ts. */
function writeWorkerdEntries() {
  const reexport = (/** @type {string} */ name) => `export * from './${name}.js';\n`;
  for (const [name = '', module] of [
    ['index', 'nd4wasm'],
    ['core', 'nd4wasm-core'],
  ]) {
    const source = `import module from './${module}-relaxed.wasm';
import { init } from './${name}.js';
init[Symbol.for('nd4wasm.module')] = module;
`;
    writeFileSync(join(dist, `${name}.workerd.js`), source + reexport(name));
  }
  const source = `import './index.workerd.js';\nexport { default } from './onnxruntime.js';\n`;
  writeFileSync(join(dist, 'onnxruntime.workerd.js'), source + reexport('onnxruntime'));
}

/**
 * @param {{ full: string, core?: string }} glues the paths of Emscripten's loaders
 * @param {boolean} minified
 */
export async function bundle(glues, minified) {
  const { build } = await import('rolldown');
  const comments = { jsdoc: false, annotation: true, legal: true };
  const output = {
    dir: dist,
    codeSplitting: false,
    comments,
    ...(minified && { plugins: minifying, minify: false, sourcemap: true }),
  };
  const transform = (isCore = false) => ({ target: 'es2022', define: { IS_CORE: String(isCore) } });
  for (const { name, source, isCore } of ENTRIES) {
    const glue = isCore ? glues.core : glues.full;
    if (!glue) continue;
    await build({
      input: { [name]: join(lib, source) },
      resolve: { alias: { '../wasm/nd4wasm.js': glue } },
      plugins: [onDemand, isCore && namingCoreModule],
      transform: transform(isCore),
      output,
    });
  }
  // It shares the loaded module with index.js, and the class Tensor with its callers.
  await build({
    input: { onnxruntime: join(lib, 'onnxruntime.ts') },
    external: ['../index.js', 'onnxruntime-common'],
    makeAbsoluteExternalsRelative: false,
    transform: transform(),
    output: { ...output, paths: { '../index.js': './index.js' } },
  });
  for (const folder of chunkFolders()) {
    await build({
      input: { [basename(folder)]: join(folder, 'parts.ts') },
      plugins: [hosted(folder)],
      transform: transform(),
      output: {
        ...output,
        format: 'iife',
        name: 'parts',
        globals: { host: 'host' },
        postBanner: 'export default function link(host) {',
        postFooter: 'return parts; }',
      },
    });
  }
  if (!minified) return;
  for (const name of ['index', 'core', 'onnxruntime']) await writeCommonJs(name);
  writeWorkerdEntries();
}
