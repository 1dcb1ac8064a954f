import { startWorker } from '../host.js';
import { nearTo } from '../near.js';

const PEER = 'onnxruntime-web';
/** Lets the threads of the last contestant stop spinning. */
const PAUSE_MS = 30;

/** `entrants` gives [library, threads] by contestant. */
async function prepare(work, entrants, tolerance) {
  const [contestants, workers] = [{}, []];
  for (const [who, [library, threads]] of Object.entries(entrants)) {
    const worker = await startWorker();
    workers.push(worker);
    await worker.ask('load', library, work, threads);
    contestants[who] = {
      run: () => worker.ask('result'),
      async turn(repeats) {
        await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
        return worker.ask('turn', repeats);
      },
    };
  }
  return {
    check: nearTo(await contestants.nd4wasm.run(), tolerance),
    contestants,
    release: () => Promise.all(workers.map((worker) => worker.stop())),
  };
}

const againstPeer = (name, work, threads, tolerance = 1e-4) => ({
  name: threads > 1 ? `${name}, both on two threads` : name,
  floor: 1,
  goal: 1.3,
  prepare: () =>
    prepare(work, { nd4wasm: ['nd4wasm', threads], [PEER]: [PEER, threads] }, tolerance),
});

const againstOneThread = (name, work) => ({
  name: `Two threads against one: ${name}`,
  floor: 1.5,
  goal: 1.9,
  prepare: () => prepare(work, { nd4wasm: ['nd4wasm', 2], 'one thread': ['nd4wasm', 1] }, 0),
});

export const rows = [
  againstPeer('MobileNetV2', 'mobilenet', 1),
  againstPeer('MiniLM, 128 tokens', 'minilm', 1),
  // A rounding error can move an activation to the next level.
  { ...againstPeer('MiniLM quantised, 128 tokens', 'quantized', 1, 0.2), floor: undefined },
  againstPeer('MobileNetV2', 'mobilenet', 2),
  againstPeer('MiniLM, 128 tokens', 'minilm', 2),
  againstPeer('matmul float32, n = 1024', 'matmul', 2),
  againstOneThread('matmul float32', 'matmul'),
  againstOneThread('LU', 'lu'),
  againstOneThread('MobileNetV2', 'mobilenet'),
];
