// A sampler takes its shape first, where NumPy's take their parameters. A call in NumPy's order
// would often run, and give too few samples or none.
import { NDArray } from '../array/ndarray.js';
import { isFloat } from '../core/dtype.js';
import { describe, fail } from '../core/error.js';
import { isList } from '../core/options.js';
import { isTypedArray } from '../core/typed-array.js';
import { SDVariable } from '../graph/sd-variable.js';
import type { Op } from './schema.js';

export function refuseOrder(op: Op, problem: string): never {
  const names = op.parameters.slice(0, op.positional).map(({ name }) => name);
  const example = ['[1000]', ...names.slice(1)].join(', ');
  const order = `the order is (${names.join(', ')}), not NumPy's`;
  fail('argument', `${problem}: ${order}, and the shape is a list, as in (${example})`);
}

/** Null if it is not known. A list shows only its first axis. */
function shapeOf(value: unknown): readonly (number | null)[] | null {
  if (value instanceof NDArray || value instanceof SDVariable) return value.shape;
  if (isList(value) || isTypedArray(value)) return [value.length];
  return ['number', 'bigint', 'boolean'].includes(typeof value) ? [] : null;
}

/** Whether a vector that stands as the shape is plainly one of means or bounds. */
function isParameter(op: Op, shape: unknown, next: unknown): boolean {
  const isArray = shape instanceof NDArray;
  if (!isArray && !isList(shape) && !isTypedArray(shape)) return false;
  if (isArray && !isFloat(shape.dtype)) return false;
  const sizes = Array.from<unknown>(isArray ? shape.data() : shape);
  const isPaired = shapeOf(next)?.join() === String(sizes.length);
  if (isArray) return isPaired || sizes.includes(0);
  // An empty result of just this form is seldom wanted, and a mean or lower bound is often 0.
  const takesTwo = op.positional > 2;
  return takesTwo && isPaired && sizes.length > 1 && sizes.includes(0);
}

export function checkSamplerShape(op: Op, [shape, next]: readonly unknown[]): void {
  if (isList(shape) && !shape.includes(0)) return;
  const axes = shapeOf(shape)?.length;
  if (axes === 0 || (axes === 1 && isParameter(op, shape, next))) {
    refuseOrder(op, `expected a shape first, got ${describe(shape)}`);
  }
}
