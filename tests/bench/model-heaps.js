// The heap after a published model has been imported and run, against the size of its files.
import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { feedsFor } from './workloads.js';

const MB = 2 ** 20;
const SPARE_BYTES = 24 * MB;
const [FLOOR, GOAL] = [1.25, 1.05];
const TUNING_FLOOR = 1.6;
const MODELS = [
  ...['minilm', 'minilm_int8', 'minilm_q4', 'minilm_float16'],
  ...['distilgpt2', 'distilgpt2_int8', 'distilgpt2_float16'],
  ...['smollm2', 'smollm2_int8', 'smollm2_q4', 'resnet18_qdq'],
];

const filesOf = (name) =>
  [`${name}.onnx`, `${name}.onnx.data`].filter((file) => existsSync(pathOf(file)));
const pathOf = (file) => `build/bench/models/${file}`;

/** A text model reads 24 tokens, and then one. */
async function heapFor(name) {
  const nd = await import('../support/nd.js');
  const [[, model], ...data] = filesOf(name).map((file) => [file, pathToFileURL(pathOf(file))]);
  const sd = await nd.importOnnx(model, { externalData: Object.fromEntries(data) });
  for (const lengths of [{ tokens: 24 }, { tokens: 1, past: 24 }]) {
    const all = feedsFor(name, lengths);
    nd.scope(() => {
      const feeds = sd.inputs.map(({ name }) => {
        const { data, shape } = all[name];
        return [name, nd.array(data, { shape })];
      });
      sd.output(Object.fromEntries(feeds));
    });
  }
  return nd.memory().heapBytes;
}

async function heapForTuning(count) {
  const nd = await import('../support/nd.js');
  const { adapt, sentences } = await import('./tuning.js');
  const step = adapt(await nd.importOnnx(pathToFileURL(pathOf('minilm.onnx'))), sentences(count));
  for (let i = 0; i < 3; i++) await step();
  return nd.memory().heapBytes;
}

const self = fileURLToPath(import.meta.url);

function printTuningHeaps(print) {
  const size = statSync(pathOf('minilm.onnx')).size;
  print(`\n## Heap after LoRA steps\n`);
  print(
    `The whole heap, against MiniLM's ${(size / MB).toFixed(0)} MB. Its floor is ${TUNING_FLOOR}.\n`,
  );
  print('| Batch | Heap | Ratio |\n|---|---|---|');
  for (const count of [4, 8]) {
    const heap = Number(execFileSync(process.execPath, [self, 'tuning', String(count)]));
    print(`| ${count} × 32 tokens | ${(heap / MB).toFixed(0)} MB | ${(heap / size).toFixed(2)} |`);
    if (heap / size > TUNING_FLOOR) process.exitCode = 1;
  }
}

export function printModelHeaps(print) {
  print(`\n## Heap after an import and a run\n`);
  print(`The ratio leaves out 24 MB of the heap. Its floor is ${FLOOR}, and its goal ${GOAL}.\n`);
  print('| Model | Files | Heap | Ratio |\n|---|---|---|---|');
  for (const name of MODELS.filter((name) => filesOf(name).length > 0)) {
    const size = filesOf(name).reduce((sum, file) => sum + statSync(pathOf(file)).size, 0);
    // The heap never shrinks, so each model needs a process of its own.
    const heap = Number(execFileSync(process.execPath, [self, name]));
    const ratio = Math.max(heap - SPARE_BYTES, 0) / size;
    const cells = [size, heap].map((bytes) => `${(bytes / MB).toFixed(0)} MB`);
    print(`| ${name} | ${cells.join(' | ')} | ${ratio.toFixed(2)} |`);
    if (ratio > FLOOR) process.exitCode = 1;
  }
  printTuningHeaps(print);
}

if (process.argv[1] === self) {
  const [name, count] = process.argv.slice(2);
  console.log(await (name === 'tuning' ? heapForTuning(Number(count)) : heapFor(name)));
}
