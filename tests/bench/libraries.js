// Each library's way to run a workload. A loader gives a contestant.
import { loadLiteRt } from './litert.js';
import { textFeeds } from './workloads.js';

/** A decoder begins again after this many tokens, so that its position stays near the first. */
const TOKENS_IN_A_ROW = 64;

/**
 * `library` is { inputs, first, tensor, run, read, free, isAsync }: the names of the inputs and of
 * the first output, and functions that make a tensor, run the model, and read and free a tensor.
 */
function contestantOf(library, { feeds, past }) {
  const { inputs, first, tensor, read, free, isAsync } = library;
  const tensors = (all) =>
    Object.fromEntries(
      inputs.filter((name) => name in all).map((name) => [name, tensor(all[name])]),
    );
  const start = tensors(feeds);
  const freeAll = (results) => Object.values(results).forEach(free);
  const contestant = { isAsync, read: (results) => read(results[first]) };
  if (past === undefined) return { ...contestant, run: () => library.run(start), free: freeAll };

  let [made, cache] = [0, {}];
  const restart = () => {
    freeAll(cache);
    [made, cache] = [0, {}];
  };
  async function run() {
    if (made === TOKENS_IN_A_ROW) restart();
    const own = tensors(textFeeds(1, past + made++));
    const { [first]: logits, ...present } = await library.run({ ...start, ...own, ...cache });
    [own, cache].forEach(freeAll);
    cache = Object.fromEntries(
      Object.entries(present).map(([name, x]) => [name.replace('present', 'past_key_values'), x]),
    );
    return { [first]: logits };
  }
  return { ...contestant, isAsync: true, run, restart, free: freeAll };
}

export const LOADERS = {
  async nd4wasm(work, threads) {
    const { model, externalData = [], eager, feeds, alsoSums } = work;
    const nd = await import('nd4wasm');
    await nd.init({ threads });
    if (nd.runtime().threadsReason) throw new Error(nd.runtime().threadsReason);
    const files = Object.fromEntries(externalData.map(({ path, data }) => [path, data]));
    const sd = model && (await nd.importOnnx(model, { externalData: files }));
    const summed = alsoSums && nd.ones([alsoSums], 'float32');
    const library = {
      inputs: sd?.inputs.map(({ name }) => name) ?? Object.keys(feeds),
      first: sd?.outputs[0].name ?? 'y',
      tensor: ({ data, shape }) => nd.array(data, { shape }),
      run(arrays) {
        summed?.sum().dispose();
        return sd ? sd.output(arrays) : { y: eager(nd, arrays) };
      },
      read: (y) => y.data(),
      free: (y) => y.dispose(),
    };
    return contestantOf(library, work);
  },

  async 'onnxruntime-web'(work, threads) {
    const ort = await import('onnxruntime-web');
    ort.env.wasm.numThreads = threads;
    const session = await ort.InferenceSession.create(work.model, {
      externalData: work.externalData,
    });
    const library = {
      isAsync: true,
      inputs: session.inputNames,
      first: session.outputNames[0],
      tensor: ({ dtype, data, shape }) => new ort.Tensor(dtype, data, shape),
      run: (tensors) => session.run(tensors),
      read: (y) => y.data,
      free: () => {},
    };
    return contestantOf(library, work);
  },

  'LiteRT.js': loadLiteRt,
};
