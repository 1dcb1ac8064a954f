// Compares a recorded model's gradients with central differences.
import assert from 'node:assert/strict';
import { arraysOf, importCase } from './graph-case.js';
import * as nd from './nd.js';

/** The slope of a weighted sum of `out0`, in a random direction of each input of the dtype. */
export async function assertCaseSlopes(recording, { dtype, step, tolerance }) {
  const sd = await importCase(recording);
  nd.scope(() => {
    const rng = new nd.Generator(1);
    const noise = ({ shape }) => nd.random.normal(shape, 0, 1, { rng, dtype });
    const feeds = arraysOf(recording.inputs);
    const weights = noise(sd.output(feeds, ['out0']).out0);
    const { name: loss } = sd.get('out0').multiply(weights).sum();
    for (const [name, x] of Object.entries(feeds)) {
      if (x.dtype !== dtype || x.ndim === 0) continue;
      const direction = noise(x);
      const at = (distance) =>
        sd.output({ ...feeds, [name]: x.add(direction.multiply(distance)) }, [loss])[loss].item();
      const expected = (at(step) - at(-step)) / (2 * step);
      const slope = sd.gradients(feeds, loss, [name])[name].multiply(direction).sum().item();
      assert.ok(
        Math.abs(slope - expected) <= tolerance * (1 + Math.abs(expected)),
        `${name}: expected ${expected}, got ${slope}`,
      );
    }
  });
  sd.dispose();
}
