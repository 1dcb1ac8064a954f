// Reading and writing one element. A view and a TypedArray for it would take twenty times as long,
// so plain numbers cross directly, and only other values go by a view.
import { isComplex } from '../core/dtype.js';
import { fail, refuse, shapeText } from '../core/error.js';
import { checked, native } from '../core/native.js';
import { isList } from '../core/options.js';
import { handleOf, isArray } from './handle.js';
import type { NDArray } from './ndarray.js';
import { scope } from './ownership.js';
import { upcalls } from './upcalls.js';

function checkIndex(given: unknown, size: number, axis: number): number {
  let index = given;
  if (typeof index !== 'number') {
    if (isArray(index) && index.size === 1) index = index.item();
    if (typeof index === 'bigint') index = Number(index);
  }
  if (typeof index !== 'number' || !Number.isInteger(index)) refuse('a whole index', index);
  if (index >= size || index < -size) {
    const range = axis < 0 ? `${size} elements` : `axis ${axis} of size ${size}`;
    fail('argument', `index ${index} is out of range for ${range}`);
  }
  return index < 0 ? index + size : index;
}

/** The place in C order that the first `count` arguments name, as NumPy's `item` reads them. */
function positionOf(x: NDArray, indices: readonly unknown[], count: number): number {
  const { shape } = x;
  if (count === 1 && isList(indices[0])) return positionOf(x, indices[0], indices[0].length);
  if (count !== shape.length) {
    if (count === 1) return checkIndex(indices[0], x.size, -1);
    if (count === 0 && x.size === 1) return 0;
    const expected = count === 0 ? 'one element, or indices' : `1 or ${shape.length} indices`;
    fail('shape', `expected ${expected}, got ${count} for the shape ${shapeText(shape)}`);
  }
  let position = 0;
  for (let axis = 0; axis < count; axis++) {
    const size = shape[axis]!;
    position = position * size + checkIndex(indices[axis], size, axis);
  }
  return position;
}

function viewAt(x: NDArray, position: number): NDArray {
  const indices = x.shape.map(() => 0);
  for (let axis = x.ndim - 1, rest = position; axis >= 0; axis--) {
    indices[axis] = rest % x.shape[axis]!;
    rest = Math.floor(rest / x.shape[axis]!);
  }
  return upcalls.callByName('slice', [x, ...indices, '...']) as NDArray;
}

export function readElement(x: NDArray, indices: readonly unknown[]): unknown {
  const position = positionOf(x, indices, indices.length);
  const { dtype } = x;
  if (isComplex(dtype)) return scope(() => viewAt(x, position).toArray());
  const value = checked(native().readElement(handleOf(x), position));
  if (dtype === 'bool') return value !== 0;
  if (dtype !== 'int64' && dtype !== 'uint64') return value;
  return Number.isSafeInteger(value) ? BigInt(value) : scope(() => viewAt(x, position).toArray());
}

/** The value follows the indices. */
export function writeElement(x: NDArray, args: readonly unknown[]): void {
  if (args.length === 0) fail('argument', 'the value is missing');
  // With a place in C order, a value that was left out would go unnoticed: setItem(i, j).
  if (args.length === 2 && x.ndim > 1 && !isList(args[0])) {
    fail('shape', `expected ${x.ndim} indices and a value for the shape ${shapeText(x.shape)}`);
  }
  const position = positionOf(x, args, args.length - 1);
  let value = args[args.length - 1];
  if (typeof value === 'boolean') value = Number(value);
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) value = Number(value);
  if (typeof value === 'number' && checked(native().writeElement(handleOf(x), position, value))) {
    return;
  }
  scope(() => upcalls.assign(viewAt(x, position), value));
}
