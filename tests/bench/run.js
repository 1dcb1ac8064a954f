// Runs the benchmark in Node and in Chromium. A full run rewrites docs/performance.md.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { DOWNLOADS, downloadSizes } from '../support/download-size.js';
import { printGrowth } from './growth.js';
import { printImports } from './imports.js';
import { measureInChromium } from './in-chromium.js';
import { isWanted, measureRows } from './measure.js';
import { printMemory } from './memory.js';
import { gatherModels } from './model-files.js';
import { printModelHeaps } from './model-heaps.js';
import { measurePipelines } from './pipelines.js';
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

async function measureInNode() {
  heading(`Node ${process.versions.node}`);
  await measureRows(files, wanted, report);
  if (isWanted(wanted, 'start-up')) report(await measureStartUp(startInNode));
}

function printSize() {
  const kB = (size) => `${Math.round(size / 1000)} kB`;
  print('\n## Download\n');
  print(
    '| Entry point | WebAssembly | JavaScript | Both | Budget | On demand |\n|---|---|---|---|---|---|',
  );
  for (const [entry, { budget }] of Object.entries(DOWNLOADS)) {
    const { javascript, wasm, onDemand } = downloadSizes(entry);
    const sizes = [wasm, javascript, wasm + javascript, budget, onDemand].map(kB).join(' | ');
    print(`| \`${entry}\` | ${sizes} |`);
  }
}

const files = Object.fromEntries(
  readdirSync('tests/bench/rows').map((file) => [file, () => import(`./rows/${file}`)]),
);

await gatherModels();
if (!values.node) await measureInChromium(wanted, heading, report);
if (!values.node && isWanted(wanted, 'pipelines')) await measurePipelines(report);
if (!values.chromium) await measureInNode();
if (isWanted(wanted, 'download')) printSize();
if (isWanted(wanted, 'memory')) printMemory(print);
if (isWanted(wanted, 'growth')) printGrowth(print);
if (isWanted(wanted, 'imports')) await printImports(print);
if (isWanted(wanted, 'footprint')) printModelHeaps(print);
if (process.argv.length === 2) {
  writePage(lines);
  await writeChart(results);
}
