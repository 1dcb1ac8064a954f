// The other libraries, loaded and held to one thread.
import * as jax from '@jax-js/jax';
import { setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import { inPage } from './host.js';

if (inPage) setWasmPaths('/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
setThreadsCount(1);
if (!(await tf.setBackend('wasm'))) throw new Error("tfjs's wasm backend did not load");
await jax.init('wasm');
jax.defaultDevice('wasm');

export * as np from 'numpy-ts';
export { jax, tf };

const dispose = (result) => result.dispose();

/** Contestants whose `run` gives one array of that library. */
export const ours = (run) => ({ run, read: (x) => x.data(), free: dispose });
export const inTfjs = (run) => ({ run, read: (x) => x.dataSync(), free: dispose });
export const inNumpyTs = (run) => ({
  run,
  read: (x) => (typeof x === 'object' ? (x.flatten?.() ?? x).data : [x]),
  free: (x) => x.dispose?.(),
});
