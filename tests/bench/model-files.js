// Gathers the models in build/bench/models, where a page can fetch them too.
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readMiniLm } from '../../scripts/lib/minilm.js';
import { casePath } from '../support/shared-cases.js';

const FOLDER = 'build/bench/models';

export async function gatherModels() {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  symlinkSync(casePath('bench/mobilenet_v2.onnx'), join(FOLDER, 'mobilenet_v2.onnx'));
  writeFileSync(join(FOLDER, 'minilm.onnx'), await readMiniLm('model'));
  writeFileSync(join(FOLDER, 'minilm_int8.onnx'), await readMiniLm('quantized'));
  for (const file of ['litert_wasm_internal.js', 'litert_wasm_internal.wasm']) {
    symlinkSync(resolve('node_modules/@litertjs/core/wasm', file), join(FOLDER, file));
  }
  const large = process.env.ND4WASM_BENCH_MODELS;
  if (!large)
    console.error('The rows of large models are left out: ND4WASM_BENCH_MODELS is not set.');
  const own = readdirSync(FOLDER);
  for (const file of large ? readdirSync(large) : []) {
    if (!own.includes(file)) symlinkSync(resolve(large, file), join(FOLDER, file));
  }
  writeFileSync(join(FOLDER, 'files.json'), JSON.stringify(readdirSync(FOLDER)));
}
