// A small noisy linear problem, and a graph that can learn it.
import * as nd from './nd.js';
import { Chance } from './random-arrays.js';

export function regressionData(rows = 50) {
  const chance = new Chance(rows);
  const x = Array.from({ length: rows }, () => [chance.next() - 0.5, chance.next() - 0.5]);
  return { x, y: x.map(([a, b]) => 3 * a - 2 * b + 1) };
}

/** With `noise`, a random node disturbs each prediction. The loss has one value for each row. */
export function regressionGraph({ noise = 0 } = {}) {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { shape: [null, 2] });
  const y = sd.placeholder('y', { shape: [null] });
  const draw = nd.random.bernoulli([], 0.5, { graph: sd, rng: new nd.Generator(1) });
  const predicted = x.matmul(sd.variable('w', [0, 0])).add(sd.variable('b', 0));
  const error = predicted.add(draw.multiply(noise)).subtract(y);
  nd.square(error, { name: 'loss' });
  nd.abs(error, { name: 'distance' });
  return sd;
}

export const weightsOf = (sd) =>
  nd.scope(() => sd.variables.flatMap(({ name }) => [...sd.get(name).value().data()]));
