// A report of the public API: API Extractor's, with each op's overloads shortened.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import { root } from './process.js';

export const REPORT_PATH = join(root, 'tests/package/public-api.txt');

/** @param {string} entry the path of its declarations */
function extract(entry) {
  const folder = join(root, 'build/api');
  mkdirSync(folder, { recursive: true });
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: {
          compilerOptions: { module: 'nodenext', target: 'es2022', types: [], skipLibCheck: true },
          files: [entry],
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: 'full',
        reportFolder: folder,
        reportTempFolder: folder,
        includeForgottenExports: true,
      },
    },
  });
  Extractor.invoke(config, { localBuild: true, messageCallback: (m) => (m.handled = true) });
  return readFileSync(join(folder, 'full.api.md'), 'utf8');
}

/** @param {string} text */
const compact = (text) =>
  text
    .replace(/\/\*.*?\*\//gs, '')
    .replace(/\s+/g, ' ')
    .trim();

/**
 * An op's parameters and options by name, and a digest that changes with any of its overloads.
 * @param {string} overloads
 */
function summary(overloads) {
  const text = compact(overloads);
  const names = new Set(text.match(/\w+(?=\??:)/g));
  for (const name of ['this', 'options']) names.delete(name);
  const digest = createHash('sha256').update(text).digest('hex').slice(0, 8);
  return `(${[...names].join(', ')}) #${digest}`;
}

/** API Extractor passes over what one module adds to the classes of another. */
function methods() {
  const source = readFileSync(join(root, 'dist/generated/methods.d.ts'), 'utf8');
  /** @type {Record<string, string>} */
  const overloads = {};
  for (const [, owner, body = ''] of source.matchAll(/^ {4}interface (\w+)(.*?)^ {4}}/gms)) {
    for (const [text, name] of body.matchAll(/^ {8}(\w+).*?\): [^\n]*;$/gms)) {
      overloads[`${owner}.${name}`] = (overloads[`${owner}.${name}`] ?? '') + text;
    }
  }
  return Object.entries(overloads).map(([name, text]) => `${name}${summary(text)}\n`);
}

/** @param {string} entry */
function declarations(entry) {
  const [, code = ''] = extract(entry).split(/```(?:ts)?/);
  return code
    .replace(/^ *(\/\/.*)?\n/gm, '')
    .replace(/^((?:export )?const \w+): {\n( {4}[<(].*?)^};/gms, (_, op, all) => op + summary(all))
    .replace(/^ {4}export {\n(.*?)^ {4}}/gms, (_, names) => `    export { ${compact(names)} }`);
}

/** Reads dist/. */
export function apiReport() {
  const heading = '// Written by `npm run api`. A #digest stands for all the overloads of an op.\n';
  return [
    heading,
    declarations('dist/index.d.ts'),
    ...methods(),
    '// nd4wasm/embind\n',
    declarations('dist/embind.d.ts'),
  ].join('');
}
