// Runs the benchmark in Node and in Chromium. A full run rewrites docs/performance.md.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { readMiniLm } from '../../scripts/lib/minilm.js';
import { downloadSizes } from '../support/download-size.js';
import { casePath } from '../support/shared-cases.js';
import { printGrowth } from './growth.js';
import { printImports } from './imports.js';
import { measureInChromium } from './in-chromium.js';
import { isWanted, measureRows } from './measure.js';
import { printMemory } from './memory.js';
import { isBelowFloor, TABLE_HEAD, tableRow, writeChart, writePage } from './report.js';
import { measureStartUp, startInNode } from './start-up.js';

const { values, positionals: wanted } = parseArgs({
  options: { node: { type: 'boolean' }, chromium: { type: 'boolean' } },
  allowPositionals: true,
});

const [lines, results] = [[], []];
let engine;

function print(line) {
  console.log(line);
  lines.push(line);
}

function heading(name) {
  engine = name;
  print(`\n## ${name}\n\n${cpus()[0].model}, ${cpus().length} logical cores.\n\n${TABLE_HEAD}`);
}

function report(result) {
  results.push({ ...result, engine });
  print(tableRow(result));
  if (isBelowFloor(result)) process.exitCode = 1;
}

async function gatherModels() {
  mkdirSync('build/bench/models', { recursive: true });
  const put = (name, bytes) => writeFileSync(`build/bench/models/${name}.onnx`, bytes);
  put('mobilenet', readFileSync(casePath('bench/mobilenet_v2.onnx')));
  put('minilm', await readMiniLm('model'));
  put('quantized', await readMiniLm('quantized'));
}

async function measureInNode() {
  heading(`Node ${process.versions.node}`);
  await measureRows(files, wanted, report);
  if (isWanted(wanted, 'start-up')) report(await measureStartUp(startInNode));
}

function printSize() {
  const { javascript, wasm } = downloadSizes();
  const cells = [wasm, javascript, wasm + javascript].map(
    (size) => `${Math.round(size / 1000)} kB`,
  );
  print('\n## Download\n\n| WebAssembly | JavaScript | Both | Floor, goal |\n|---|---|---|---|');
  print(`| ${cells.join(' | ')} | 900 kB, 450 kB |`);
}

const files = Object.fromEntries(
  readdirSync('tests/bench/rows').map((file) => [file, () => import(`./rows/${file}`)]),
);

const { rows: modelRows } = await files['models.js']();
if (modelRows.some(({ name }) => isWanted(wanted, `models.js ${name}`))) await gatherModels();
if (!values.node) await measureInChromium(wanted, heading, report);
if (!values.chromium) await measureInNode();
if (isWanted(wanted, 'download')) printSize();
if (isWanted(wanted, 'memory')) printMemory(print);
if (isWanted(wanted, 'growth')) printGrowth(print);
if (isWanted(wanted, 'imports')) await printImports(print);
if (process.argv.length === 2) {
  writePage(lines);
  await writeChart(results);
}
