// What the tests of layers and losses share.
import { assertClose, assertType, numbersOf } from './assertions.js';
import { checkGradients } from './gradient-check.js';
import * as nd from './nd.js';
import { sizeOf } from './random-arrays.js';

export const TOLERANCES = {
  float16: { rtol: 1e-3, atol: 1e-6 },
  bfloat16: { rtol: 8e-3, atol: 1e-6 },
  float32: { rtol: 1e-5, atol: 2e-6 },
  float64: { rtol: 1e-12, atol: 1e-13 },
};

/** Irregular float64 values in (-1.5, 1.5), none of them on a kink. */
export const wavy = (shape, phase = 1) =>
  nd.array(
    Float64Array.from({ length: sizeOf(shape) }, (_, i) => 1.5 * Math.sin(phase * 1.7 + i * i)),
    { shape },
  );

/** `actual` has the dtype, and the shape and values of a float64 reference. */
export function assertMatches(actual, dtype, expected) {
  assertType(actual, dtype, expected.shape);
  assertClose(actual, expected, TOLERANCES[dtype]);
}

/** checkGradients(), and the Hessian along one direction against differences of the gradient. */
export function checkTwoOrders(f, inputs) {
  checkGradients(f, inputs);
  nd.scope(() => {
    const STEP = 1e-5;
    const start = inputs.map((x) => nd.array(x, { dtype: 'float64' }));
    const direction = start.map((x, i) => wavy(x.shape, i + 5));
    // The sine makes the incoming gradient vary too.
    const gradient = nd.grad((xs) => nd.sin(f(...xs).add(0.3)).sum());
    const along = (xs) =>
      gradient(xs)
        .map((g, i) => g.multiply(direction[i]).sum())
        .reduce((a, b) => a.add(b));
    const [ahead, behind] = [STEP, -STEP].map((step) =>
      gradient(start.map((x, i) => x.add(direction[i].multiply(step)))),
    );
    for (const [i, curvature] of nd.grad(along)(start).entries()) {
      const expected = numbersOf(ahead[i].subtract(behind[i]).divide(2 * STEP));
      assertClose(curvature, expected, { rtol: 1e-5, atol: 1e-6 });
    }
  });
}
