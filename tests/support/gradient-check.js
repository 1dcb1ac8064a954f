import { assertClose, assertSameArray, assertType, numbersOf } from './assertions.js';
import * as nd from './nd.js';

/**
 * Builds `f(...inputs)` as a graph over float64 placeholders. Checks that it infers and computes
 * what the eager call does, and that its gradients match central differences.
 */
export function checkGradients(f, inputs, tolerance = { rtol: 1e-6, atol: 1e-7 }) {
  const { step = 1e-6 } = tolerance;
  const sd = new nd.SameDiff();
  nd.scope(() => {
    const arrays = inputs.map((input) => nd.array(input, { dtype: 'float64' }));
    const names = arrays.map((_, i) => `x${i}`);
    const feeds = Object.fromEntries(names.map((name, i) => [name, arrays[i]]));
    const eager = f(...arrays);
    const y = f(...arrays.map((x, i) => sd.placeholder(names[i], { shape: x.shape })));
    assertSameArray(y.value(feeds), eager);
    const inferred = y.shape?.map((size, axis) => size ?? eager.shape[axis]) ?? eager.shape;
    assertType(eager, y.dtype, inferred);

    // Unequal weights catch a rule that sends a gradient to the wrong element.
    const weights = numbersOf(eager).map((_, i) => Math.cos(i + 1));
    const loss = y.multiply(nd.array(weights, { shape: eager.shape }));
    const gradients = sd.gradients(feeds, loss, names);
    arrays.forEach((x, input) => {
      const lossWith = (element, change) => {
        const moved = x.data();
        moved[element] += change;
        const values = numbersOf(f(...arrays.with(input, nd.array(moved, { shape: x.shape }))));
        return values.reduce((sum, value, i) => sum + value * weights[i], 0);
      };
      const slopes = numbersOf(x).map(
        (_, i) => (lossWith(i, step) - lossWith(i, -step)) / step / 2,
      );
      assertType(gradients[names[input]], 'float64', x.shape);
      assertClose(gradients[names[input]], slopes, tolerance);
    });
  });
  sd.dispose();
}
