// Lending an array's elements to a callback.
import { codeOf } from '../core/dtype.js';
import { naming } from '../core/error.js';
import { checked, loaded, native, type NativeArray } from '../core/native.js';
import { bytesOf, type TypedArray } from '../core/typed-array.js';
import { NDArray } from './ndarray.js';

function withPacked<T>(array: NDArray, use: (packed: NativeArray) => T): T {
  const packed = naming('withData', () =>
    checked(native().NDArray.packedFrom(NDArray.handleOf(array), codeOf(array.dtype))),
  );
  try {
    return use(packed);
  } finally {
    packed.delete();
  }
}

function lendInPlace<T>(array: NDArray, use: (view: TypedArray) => T): T {
  return withPacked(array, (packed) => {
    const { heap } = loaded();
    heap.holds++;
    try {
      return use(packed.elements());
    } finally {
      heap.holds--;
      if (!array.isDisposed) checked(packed.writeBack(NDArray.handleOf(array)));
    }
  });
}

/** Writes back just the elements that changed, since ops may have written others meanwhile. */
function writeChanges(array: NDArray, before: Uint8Array, view: TypedArray): void {
  const [after, width] = [bytesOf(view), view.BYTES_PER_ELEMENT];
  if (array.isDisposed || after.every((byte, i) => byte === before[i])) return;
  checked(native().NDArray.checkWritable(NDArray.handleOf(array)));
  withPacked(array, (packed) => {
    const current = bytesOf(packed.elements());
    for (let i = 0; i < after.length; i++) {
      if (after[i] === before[i]) continue;
      for (let byte = i - (i % width), end = byte + width; byte < end; byte++) {
        current[byte] = after[byte]!;
      }
    }
    checked(packed.writeBack(NDArray.handleOf(array)));
  });
}

function lendCopy<T>(array: NDArray, use: (view: TypedArray) => T): T {
  const view = withPacked(array, (packed) => packed.elements().slice());
  const before = bytesOf(view).slice();
  try {
    return use(view);
  } finally {
    naming('withData', () => writeChanges(array, before, view));
  }
}

export function lendElements<T>(array: NDArray, use: (view: TypedArray) => T): T {
  const handle = naming('withData', () => NDArray.handleOf(array));
  return (native().NDArray.isLendable(handle) ? lendInPlace : lendCopy)(array, use);
}
