// How the time of an import grows with the graph, and its memory with the file.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeSavedModel } from '../support/checkpoint.js';
import { chainOfAdds, constants } from '../support/large-models.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { writeFolder } from '../support/saved-models.js';
import { bytesAfter } from './memory.js';

const MB = 2 ** 20;
const NODE_COUNTS = [10_000, 100_000];
const MAX_SLOWDOWN = 2;
const MAX_HEAP_RATIO = 2.1;

const range = (length, item) => Array.from({ length }, (_, i) => item(i));

function onnxChain(length) {
  const nodes = range(length, (i) => node('Neg', [`n${i}`], [`n${i + 1}`]));
  return onnxModel({ node: nodes, input: [input('n0', 'float32', [1])], output: [`n${length}`] });
}

function onnxWeights(count, size, elements) {
  const initializer = range(count, (i) => tensor(`w${i}`, 'float32', [size], elements));
  return onnxModel({ initializer, output: initializer.map(({ name }) => name) });
}

const zeros = (count, size) => range(count, () => new Float32Array(size));

const GRAPHS = [
  ['GraphDef, a chain', nd.importTensorFlow, chainOfAdds],
  ['SavedModel, variables', nd.importSavedModel, (count) => writeSavedModel(zeros(count, 1))],
  ['ONNX, a chain', nd.importOnnx, onnxChain],
];

const SIZE = 16 * MB;
const raw = () => new Uint8Array(SIZE / 16);
const listed = (value) => new Array(SIZE).fill(value);

const FILES = [
  ['GraphDef', 'importTensorFlow', () => constants(64, 'float32', SIZE / 64, { content: raw() })],
  [
    'GraphDef, listed float32',
    'importTensorFlow',
    () => constants(1, 'float32', SIZE, { floats: listed(1) }),
  ],
  [
    'GraphDef, listed float16',
    'importTensorFlow',
    () => constants(1, 'float16', SIZE, { halves: listed(0xbc00) }),
  ],
  ['SavedModel', 'importSavedModel', () => writeSavedModel(zeros(64, SIZE / 64))],
  ['ONNX', 'importOnnx', () => onnxWeights(64, SIZE / 64, { raw: raw() })],
];

async function bestMilliseconds(read, file) {
  let best = Infinity;
  for (let round = 0; round < 3; round++) {
    const start = performance.now();
    const sd = await read(file);
    best = Math.min(best, performance.now() - start);
    sd.dispose();
  }
  return best;
}

/** The smallest `maxMemory` in which the files import, to 1 MB. */
function leastHeap(reader, files) {
  const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
  const url = pathToFileURL(join(folder, Object.keys(files)[0]));
  const work = `await nd.${reader}(new URL(${JSON.stringify(url)}))`;
  let [tooFew, enough] = [0, 512];
  try {
    writeFolder(folder, files);
    while (enough - tooFew > 1) {
      const middle = (tooFew + enough) / 2;
      if (bytesAfter(work, middle * MB) === undefined) tooFew = middle;
      else enough = middle;
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  return enough * MB;
}

export async function printImports(print) {
  print(`\n## Imports\n\n| Import | ${NODE_COUNTS.join(' nodes | ')} nodes |\n|---|---|---|`);
  for (const [name, read, write] of GRAPHS) {
    const times = [];
    for (const count of NODE_COUNTS) times.push(await bestMilliseconds(read, write(count)));
    print(`| ${name} | ${times.map((ms) => `${ms.toFixed(0)} ms`).join(' | ')} |`);
    const [few, many] = times.map((ms, i) => ms / NODE_COUNTS[i]);
    if (many > MAX_SLOWDOWN * few) process.exitCode = 1;
  }

  print('\n| Import | Files | Least heap | Ratio |\n|---|---|---|---|');
  for (const [name, reader, write] of FILES) {
    const model = write();
    const files = model instanceof Uint8Array ? { model } : model;
    const size = Object.values(files).reduce((sum, { length }) => sum + length, 0);
    const heap = leastHeap(reader, files);
    const cells = [size, heap].map((bytes) => `${(bytes / MB).toFixed(0)} MB`);
    print(`| ${name} | ${cells.join(' | ')} | ${(heap / size).toFixed(2)} |`);
    if (heap > MAX_HEAP_RATIO * size) process.exitCode = 1;
  }
}
