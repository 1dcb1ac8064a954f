import assert from 'node:assert/strict';
import * as nd from '../../support/nd.js';
import { readModel } from '../host.js';
import { withModels } from '../model-row.js';
import { adapt, sentences } from '../tuning.js';

const PASSES = 2.3;

/** The forward pass is the untouched model's, with all that inference fuses. */
const step = (model, count, targets = {}) => ({
  name: `A LoRA step of ${model}, ${count} × 32 tokens`,
  ...targets,
  isShare: true,
  model,
  async prepare() {
    const file = await readModel(`${model}.onnx`);
    const [plain, tuned] = [await nd.importOnnx(file), await nd.importOnnx(file)];
    const batch = sentences(count);
    const forward = () => nd.scope(() => plain.output(batch).last_hidden_state.max().item());
    return {
      check: (result) => assert.ok(result > 0 && result < Infinity),
      contestants: {
        nd4wasm: { run: adapt(tuned, batch), isAsync: true },
        [`${PASSES} forward passes`]: { run: forward, scale: PASSES },
      },
      release: () => [plain, tuned].forEach((sd) => sd.dispose()),
    };
  },
});

export const rows = await withModels([
  ...[4, 8].map((count) => step('minilm', count, { floor: 1, goal: 1.15 })),
  ...['minilm_float16', 'minilm_q4', 'minilm_int8'].map((model) => step(model, 4)),
]);
