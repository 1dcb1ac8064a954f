// Shapes whose batch size or length is known only when the graph runs.
import type { SDVariable } from '../graph/sd-variable.js';
import { callGeneric, fail, moveaxis, size, where } from './host.js';
import type { Settings } from './settings.js';

export type Sizes = (number | null)[];
export type Size = number | SDVariable;

export const product = (sizes: readonly number[]): number => sizes.reduce((a, b) => a * b, 1);

export const sizeOf = (x: SDVariable, axis: number): Size => x.shape?.at(axis) ?? size(x, axis);

/** Ops take a list of numbers and graph values for a shape, though their types do not say so. */
export const shapeOf = (...sizes: Size[]) => sizes as number[];

export const reshaped = (x: SDVariable, ...sizes: Size[]): SDVariable =>
  x.reshape(shapeOf(...sizes));

export const sizesOf = (x: SDVariable): Size[] =>
  x.shape?.map((_, axis) => sizeOf(x, axis)) ??
  fail('unsupported', "the rank of its input cannot be told from the network's layers");

/** The sizes after the batch, in the layer's own layout. A number is a count of unknown sizes. */
export function inLayout(layer: Settings, channels: number | null, space: number | Sizes): Sizes {
  const sizes = typeof space === 'number' ? Array<null>(space).fill(null) : space;
  return layer.isChannelsLast ? [...sizes, channels] : [channels, ...sizes];
}

/** Gives `f` the input with channels first, and puts its result in the layer's own layout. */
export const channelsFirst = (x: SDVariable, layer: Settings, f: (x: SDVariable) => SDVariable) =>
  layer.isChannelsLast ? moveaxis(f(moveaxis(x, -1, 1)), 1, -1) : f(x);

/** Between a layer's own layout and [batch, time, features], in either direction. */
export const timeFirst = (x: SDVariable, layer: Settings): SDVariable =>
  layer.isChannelsLast ? x : x.swapaxes(1, 2);

/** Makes a run refuse any other sizes after the batch, which an op might broadcast or reshape. */
export function ensured(x: SDVariable, sizes: Sizes): SDVariable {
  const known = x.shape?.slice(1);
  if (known?.length === sizes.length && sizes.every((n, i) => !n || n === known[i])) return x;
  const attrs = { shape: [null, ...sizes].map((n) => n ?? -1) };
  return callGeneric('tf.EnsureShape', { inputs: [x], attrs })[0] as SDVariable;
}

/** Each example as a row. */
export const flattened = (x: SDVariable, sizes: number[]): SDVariable =>
  ensured(x, sizes).reshape([-1, product(sizes)]);

/** The p-th root of a sum of powers, with a gradient of 0 rather than NaN where it is 0. */
export function root(sum: SDVariable, p: number): SDVariable {
  const isZero = sum.equal(0);
  return where(isZero, 0, where(isZero, 1, sum).pow(1 / p));
}
