// What the rows on compiled functions share. Their peers are JavaScript and jax-js's jit.
import { assertClose } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';

/** Seeded, and between -scale / 2 and scale / 2. */
export function noise(length, seed, scale = 1, Type = Float32Array) {
  const chance = new Chance(seed);
  return Type.from({ length }, () => (chance.next() - 0.5) * scale);
}

const listOf = (result) => (Array.isArray(result) ? result : [result]);

/** Contestants whose `run` gives an array or a list of them. */
export const inNd4wasm = (run) => ({
  run: () => nd.scope(run),
  read: (result) => listOf(result).flatMap((x) => [...x.data()]),
  free: (result) => listOf(result).forEach((x) => x.dispose()),
});
export const inJavaScript = (run) => ({
  run,
  read: (result) => listOf(result).flatMap((x) => (typeof x === 'number' ? x : [...x])),
});
/** Its work may wait until a result is read. */
export const inJax = (run) => inJavaScript(() => listOf(run()).map((x) => x.dataSync()));

/** A row's `check`, by which every contestant must agree with the first. */
export function agreeing(tolerance) {
  let agreed;
  return (values) => assertClose(values, (agreed ??= values), tolerance);
}
