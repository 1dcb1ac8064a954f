// From `import` to the first result of a small model, each time in a new process.
import { execFileSync } from 'node:child_process';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { nearTo } from './near.js';

const LIBRARIES = ['nd4wasm', 'onnxruntime-web'];
const ROUNDS = 7;

function smallModel() {
  const weights = (name, shape) => {
    const values = Float32Array.from({ length: shape[0] * shape[1] }, (_, i) => Math.sin(i) / 8);
    return tensor(name, 'float32', shape, { raw: new Uint8Array(values.buffer) });
  };
  return onnxModel({
    node: [
      node('MatMul', ['x', 'w1'], ['a']),
      node('Relu', ['a'], ['b']),
      node('MatMul', ['b', 'w2'], ['c']),
      node('Softmax', ['c'], ['y']),
    ],
    initializer: [weights('w1', [64, 64]), weights('w2', [64, 10])],
    input: [input('x', 'float32', [1, 64])],
    output: ['y'],
  });
}

/** Its source is sent to the new process or page. */
async function timeStart([entry, base64]) {
  const model = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const start = performance.now();
  const { firstResult } = await import(entry);
  const y = await firstResult(model, new Float32Array(64).fill(1), [1, 64]);
  return { time: performance.now() - start, y: [...y] };
}

export function startInNode(library, model) {
  const args = JSON.stringify([`./tests/bench/start/${library}.js`, model]);
  const program = `console.log(JSON.stringify(await (${timeStart})(${args})))`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '--eval', program]));
}

export const startInPage = (page, library, model) =>
  page.evaluate(timeStart, [`/build/bench/site/${library}.js`, model]);

/** `start(library, model)` gives { time, y }. */
export async function measureStartUp(start) {
  const model = Buffer.from(smallModel()).toString('base64');
  const best = LIBRARIES.map(() => Infinity);
  let check;
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, library] of LIBRARIES.entries()) {
      const { time, y } = await start(library, model);
      (check ??= nearTo(y, 1e-5))(y);
      best[i] = Math.min(best[i], time);
    }
  }
  const peers = [{ peer: LIBRARIES[1], time: best[1] }];
  return { name: 'From import to a first result', floor: 5, goal: 10, ours: best[0], peers };
}
