// The gradient of each neural-network op type for each input, against central differences.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { arraysOf, importCase } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const STEP = 1e-6;

for (const recording of readFixture('onnx-nn-gradients.jsonl.gz')) {
  it(`differentiates ${recording.name}`, async () => {
    const sd = await importCase(recording);
    nd.scope(() => {
      const rng = new nd.Generator(1);
      const noise = ({ shape }) => nd.random.normal(shape, 0, 1, { rng, dtype: 'float64' });
      const feeds = arraysOf(recording.inputs);
      const weights = noise(sd.output(feeds, ['out0']).out0);
      const { name: loss } = sd.get('out0').multiply(weights).sum();
      for (const [name, x] of Object.entries(feeds)) {
        if (x.dtype !== 'float64' || x.ndim === 0) continue;
        const direction = noise(x);
        const at = (step) =>
          sd.output({ ...feeds, [name]: x.add(direction.multiply(step)) }, [loss])[loss].item();
        const expected = (at(STEP) - at(-STEP)) / (2 * STEP);
        const slope = sd.gradients(feeds, loss, [name])[name].multiply(direction).sum().item();
        assert.ok(
          Math.abs(slope - expected) <= 1e-6 * (1 + Math.abs(expected)),
          `${name}: expected ${expected}, got ${slope}`,
        );
      }
    });
    sd.dispose();
  });
}
