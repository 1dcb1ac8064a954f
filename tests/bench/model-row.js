// Rows whose contestants each run a workload in a worker of their own.
import { readModel, startWorker } from './host.js';
import { nearTo } from './near.js';

export const PEER = 'onnxruntime-web';
/** Lets the threads of the last contestant stop spinning. */
const PAUSE_MS = 30;

/**
 * `entrants` gives { library, work, threads } by contestant. A tolerance of null is for results
 * that differ by design, which then need only be finite.
 */
export async function race(entrants, tolerance) {
  const [contestants, workers] = [{}, []];
  for (const [who, { library = who, work, threads = 1 }] of Object.entries(entrants)) {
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
  const isFinite = (got) => nearTo(got, 0)(got);
  return {
    check: tolerance === null ? isFinite : nearTo(await contestants.nd4wasm.run(), tolerance),
    contestants,
    release: () => Promise.all(workers.map((worker) => worker.stop())),
  };
}

export const againstPeer = (name, work, [floor, goal], { threads, tolerance = 1e-4 } = {}) => ({
  name,
  floor,
  goal,
  model: work.name,
  prepare: () => race({ nd4wasm: { work, threads }, [PEER]: { work, threads } }, tolerance),
});

/** Leaves out each row whose `model` or `peerFile` is not in the folder that $ND4WASM_BENCH_MODELS names. */
export async function withModels(rows) {
  const files = JSON.parse(new TextDecoder().decode(await readModel('files.json')));
  return rows.filter(
    ({ model, peerFile }) =>
      files.includes(`${model}.onnx`) && (!peerFile || files.includes(peerFile)),
  );
}
