// Runs a target against the built package in a worker, so that a trap or a hang can be reported.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export const TARGETS = [
  'graph-def',
  'saved-model',
  'onnx',
  'samediff',
  'saved-graph',
  'numpy',
  'nd4j-array',
  'dl4j',
  'exec',
  'program',
];

/**
 * Plays the rounds from `first` up to `end` or the deadline, and stops at a finding. `accepted`
 * counts the rounds whose input was not refused. A round hangs if it outlasts `patience`, in ms.
 */
export async function play(target, { first = 0, end, deadline = Infinity, shared, patience }) {
  const progress = new Int32Array(new SharedArrayBuffer(12)); // round, accepted, input's length
  const input = new Uint8Array(new SharedArrayBuffer(1 << 20));
  const workerData = { target, first, end, deadline, shared, progress, input };
  const worker = new Worker(new URL('worker.js', import.meta.url), { workerData });
  let [error, latest] = [undefined, -1];
  const watchdog = setInterval(() => {
    if (latest === progress[0]) {
      error = new Error('the round hangs');
      void worker.terminate();
    }
    latest = progress[0];
  }, patience);
  await once(worker, 'exit').catch((thrown) => (error = thrown));
  clearInterval(watchdog);
  const [round, accepted, length] = progress;
  return { round, accepted, error, input: Buffer.from(input.slice(0, length)) };
}
