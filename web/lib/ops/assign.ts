import { holdsArrays, stacked } from '../array/lists.js';
import { NDArray } from '../array/ndarray.js';
import { checked, native } from '../core/native.js';
import { isList } from '../core/options.js';
import { Encoder } from './encoder.js';

/** Overwrites the target's elements. A plain list takes its dtype. */
export function assign(target: NDArray, source: unknown): void {
  const encoder = new Encoder();
  try {
    if (holdsArrays(source)) encoder.operand(stacked(source, false), 'source');
    else if (isList(source)) encoder.list(source, target.dtype);
    else encoder.operand(source, 'source');
    encoder.write();
    checked(native().NDArray.assign(NDArray.handleOf(target)));
  } finally {
    encoder.release();
  }
}
