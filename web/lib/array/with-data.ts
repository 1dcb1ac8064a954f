// Lending an array's elements to a callback. A view of the heap that outlived the callback would show
// whatever is put there next. So the callback gets a copy, or a view that is detached afterwards.
import { bitsOf, codeOf } from '../core/dtype.js';
import { naming } from '../core/error.js';
import {
  checked,
  type Handle,
  loaded,
  type Loan,
  loans,
  native,
  type NativeArray,
} from '../core/native.js';
import { bytesOf, isTypedArray, type TypedArray } from '../core/typed-array.js';
import { handleOf } from './handle.js';
import type { NDArray } from './ndarray.js';

/** Detaching takes up to a millisecond in some engines, which is more than copying this much. */
const MIN_BYTES_IN_PLACE = 2 ** 20;

const pack = (array: NDArray): NativeArray =>
  naming('withData', () =>
    checked(native().NDArray.packedFrom(handleOf(array), codeOf(array.dtype))),
  );

function withPacked<T>(array: NDArray, use: (packed: NativeArray) => T): T {
  const packed = pack(array);
  try {
    return use(packed);
  } finally {
    packed.delete();
  }
}

/** The buffers that views of the heap still show. They stay alive until those are detached. */
const shown: NativeArray[] = [];

function showElements<T>(packed: NativeArray, use: (view: TypedArray) => T): T {
  try {
    const view = packed.elements();
    const result = use(view);
    // A view that is returned would be empty by the time that the caller saw it.
    return isTypedArray(result) && result.buffer === view.buffer ? (result.slice() as T) : result;
  } finally {
    packed.endWriting();
  }
}

function lendInPlace<T>(array: NDArray, use: (view: TypedArray) => T): T {
  const { heap } = loaded();
  const packed = pack(array);
  shown.push(packed);
  heap.holds++;
  try {
    return showElements(packed, use);
  } finally {
    if (--heap.holds === 0) {
      heap.memory.grow(0); // detaches every view, so only the outermost callback may do it
      native().renewViews();
      for (const buffer of shown.splice(0)) buffer.delete();
    }
  }
}

/** A copy that behaves as the elements themselves would: ops see its changes, and it sees theirs. */
class Mirror implements Loan {
  readonly view: TypedArray;
  readonly #packed: NativeArray;
  #version: number;

  constructor(packed: NativeArray) {
    this.view = packed.elements().slice();
    this.#packed = packed;
    this.#version = packed.version();
  }

  /** The callback may have transferred the view, which leaves it empty. */
  store(): void {
    if (this.view.length > 0) bytesOf(this.#packed.elements()).set(bytesOf(this.view));
  }

  refresh(): void {
    const version = this.#packed.version();
    if (version === this.#version || this.view.length === 0) return;
    this.#version = version;
    bytesOf(this.view).set(bytesOf(this.#packed.elements()));
  }

  covers(handle: Handle): boolean {
    return this.#packed.sharesBufferWith(handle);
  }
}

function lendMirror<T>(array: NDArray, use: (view: TypedArray) => T): T {
  return withPacked(array, (packed) => {
    const mirror = new Mirror(packed);
    loans.push(mirror);
    try {
      return use(mirror.view);
    } finally {
      loans.pop();
      mirror.store();
      packed.endWriting();
    }
  });
}

/** Writes back just the elements that changed, since ops may have written others meanwhile. */
function writeChanges(array: NDArray, before: Uint8Array, view: TypedArray): void {
  const [after, width] = [bytesOf(view), view.BYTES_PER_ELEMENT];
  if (array.isDisposed || after.every((byte, i) => byte === before[i])) return;
  const handle = handleOf(array);
  checked(native().NDArray.checkWritable(handle));
  withPacked(array, (packed) => {
    const current = bytesOf(packed.elements());
    for (let i = 0; i < after.length; i++) {
      if (after[i] === before[i]) continue;
      for (let byte = i - (i % width), end = byte + width; byte < end; byte++) {
        current[byte] = after[byte]!;
      }
    }
    checked(packed.writeBack(handle));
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
  const handle = naming('withData', () => handleOf(array));
  const isMirrored = loans.some((loan) => loan.covers(handle));
  const isLendable = naming('withData', () => checked(native().NDArray.isLendable(handle)));
  if (isMirrored || !isLendable) return lendCopy(array, use);
  if (shown.some((buffer) => buffer.sharesBufferWith(handle))) {
    return withPacked(array, (packed) => showElements(packed, use));
  }
  // Views of shared memory cannot be detached.
  const canDetach = loaded().heap.memory.buffer instanceof ArrayBuffer;
  const isLarge = (array.size * bitsOf(array.dtype)) / 8 >= MIN_BYTES_IN_PLACE;
  return (canDetach && isLarge ? lendInPlace : lendMirror)(array, use);
}
