import { againstPeer, race, withModels } from '../model-row.js';

/** A rounding error can move an activation to the next level. */
const QUANTISED = { tolerance: 0.2 };
/** The file asks for 8-bit activations, which onnxruntime uses natively but not on the web. */
const UNLIKE = { tolerance: null };
const HALF = { tolerance: 1e-2 };
const POSITION = 32;

const token = (name, targets, options) =>
  againstPeer(`A token of ${name}`, { name, past: POSITION }, targets, options);

const text = (name, tokens, targets, options) =>
  againstPeer(`${name}, ${tokens} tokens`, { name, tokens }, targets, options);

export const rows = await withModels([
  token('distilgpt2_int8', [2.5, 4.5], QUANTISED),
  token('smollm2_int8', [3.5, 6], QUANTISED),
  token('smollm2_q4', [30, 60], UNLIKE),
  text('smollm2_q4', 128, [2.5, 4], UNLIKE),
  token('distilgpt2', [1.3, 1.8]),
  token('smollm2', [1.3, 1.8]),
  {
    name: 'A token of distilgpt2_float16',
    floor: 1,
    goal: 1.5,
    model: 'distilgpt2_float16',
    prepare: () =>
      race(
        {
          nd4wasm: { work: { name: 'distilgpt2_float16', past: POSITION } },
          'our float32': { library: 'nd4wasm', work: { name: 'distilgpt2', past: POSITION } },
        },
        HALF.tolerance,
      ),
  },
  {
    name: 'A token of smollm2_int8 at position 2,000',
    floor: 0.9,
    goal: 1,
    isShare: true,
    model: 'smollm2_int8',
    prepare: () =>
      race(
        {
          nd4wasm: { work: { name: 'smollm2_int8', past: 2000 } },
          'one at 32 and a sum of that cache': {
            library: 'nd4wasm',
            work: { name: 'smollm2_int8', past: POSITION, alsoSums: 30 * 2 * 3 * 2000 * 64 },
          },
        },
        null,
      ),
  },
  ...[5, 24, 128].map((tokens) => text('minilm_int8', tokens, [1.3, 1.7], QUANTISED)),
  text('minilm_q4', 24, [2, 3]),
  text('minilm_float16', 24, [1.6, 2], HALF),
  againstPeer("Whisper's encoder", { name: 'whisper_encoder' }, [2, 2.5], { tolerance: 1e-3 }),
]);
