import '../core/dispose-symbol.js';
import { codeOf, type DType, DTYPES, isComplex, isHalf } from '../core/dtype.js';
import { describe, fail, inContext, naming, refuse, shapeText } from '../core/error.js';
import { frameList, frameWord } from '../core/frame.js';
import { checked, type Handle, loans, native } from '../core/native.js';
import { identityOf, opaque, refuseIndices } from '../core/opaque.js';
import { checkFunction, checkOptions, checkSynchronous, isList } from '../core/options.js';
import { refuseSetting } from '../core/read-only.js';
import { tracing } from '../core/tracing.js';
import {
  bytesOf,
  type DataOf,
  dtypeOfTypedArray,
  isTypedArray,
  type StorageOf,
  type TypedArray,
} from '../core/typed-array.js';
import { readElement, writeElement } from './element.js';
import { formatForConsole, formatArray } from './format.js';
import { GET_HANDLE } from './handle.js';
import { nest } from './nested.js';
import type { ElementOf, Integer, Lists, Nested, Operand } from './operand.js';
import { scope, track, untrack } from './ownership.js';
import { upcalls } from './upcalls.js';
import { lendElements } from './with-data.js';

const CONSTRUCTION_KEY = Symbol();

const consoleText = (x: NDArray) => (x.isDisposed ? 'NDArray(disposed)' : formatForConsole(x));

const makeOpaque = opaque<NDArray>(
  'An NDArray lives in WebAssembly memory: store or post its data(), dtype and shape, or saveNpy(x)',
  (x) => (x.isDisposed ? identityOf(x) : { dtype: x.dtype, shape: x.shape, data: x.data() }),
  consoleText,
);

/** An N-dimensional array in WebAssembly memory: a strided view of a buffer that it keeps alive. */
export class NDArray<D extends DType = DType> {
  /** Makes `instanceof` narrow to any dtype, rather than to `any`. */
  declare static [Symbol.hasInstance]: (value: unknown) => value is NDArray;

  #handle: Handle;
  #type: { readonly dtype: D; readonly shape: readonly number[] } | undefined;

  private constructor(key: symbol, handle: Handle) {
    if (key !== CONSTRUCTION_KEY) fail('argument', 'NDArray: make arrays with nd.array()');
    this.#handle = handle;
    makeOpaque(this);
  }

  /** @internal Takes over a handle. */
  static adopt(this: void, handle: Handle): NDArray {
    const array = new NDArray(CONSTRUCTION_KEY, handle);
    track(array);
    tracing.notes?.made.add(array);
    return array;
  }

  /** @internal The same array, under a handle of its own. */
  static share(handle: Handle): NDArray {
    const array = checked(native().NDArray.fromHandle(handle));
    try {
      return NDArray.adopt(checked(array.toHandle()));
    } finally {
      array.delete();
    }
  }

  /** @internal For tests: fails `count` allocations after the next `after`. Gives those left. */
  static failAllocations(after: number, count: number): number {
    return native().failAllocations(after, count);
  }

  /** @internal For tests: the bytes of all allocations, not only those of elements. */
  static allocatedBytes(): number {
    return native().allocatedBytes();
  }

  /** @internal See cache_address in bindings/ndarray.cpp. It holds until the next allocation. */
  static cacheAddress(array: NDArray): number {
    return checked(native().NDArray.cacheAddress(NDArray.handleOf(array)));
  }

  /** @internal Unlike `instanceof`, it runs no code of a proxy. */
  static is(value: unknown): value is NDArray {
    return typeof value === 'object' && value !== null && #handle in value;
  }

  /** @internal */
  static handleOf(array: NDArray): Handle {
    const handle = array.#liveHandle();
    tracing.notes?.used.add(array);
    if (loans.length > 0) for (const loan of loans) if (loan.covers(handle)) loan.store();
    return handle;
  }

  /** @internal */
  [GET_HANDLE](): Handle {
    return NDArray.handleOf(this);
  }

  #liveHandle(): Handle {
    return this.#handle || fail('disposed', 'the array has been disposed');
  }

  /** Read on first use, since most results only ever go into the next op. */
  #describe(): { readonly dtype: D; readonly shape: readonly number[] } {
    const handle = this.#liveHandle();
    tracing.notes?.used.add(this);
    if (this.#type) return this.#type;
    native().NDArray.describe(handle);
    return (this.#type = { dtype: DTYPES[frameWord(0)] as D, shape: Object.freeze(frameList(1)) });
  }

  get dtype(): D {
    return this.#describe().dtype;
  }

  get shape(): readonly number[] {
    return this.#describe().shape;
  }

  get ndim(): number {
    return this.shape.length;
  }

  get size(): number {
    return this.shape.reduce((product, size) => product * size, 1);
  }

  /** The size of the first axis: how many views iteration gives. */
  get length(): number {
    return this.shape[0] ?? fail('shape', 'a scalar has no length: its size is 1');
  }

  /** A view with the axes reversed. */
  get T(): NDArray<D> {
    return upcalls.callByName('transpose', [this]) as NDArray<D>;
  }

  /** A view with the last two axes exchanged. */
  get mT(): NDArray<D> {
    return upcalls.callByName('matrix_transpose', [this]) as NDArray<D>;
  }

  get isDisposed(): boolean {
    return this.#handle === 0;
  }

  /** @internal Lends the elements in C order, only to be read. */
  static withBytes<T>(array: NDArray, use: (bytes: Uint8Array) => T): T {
    return array.#read(array.dtype, (elements) => use(bytesOf(elements)));
  }

  #read<T>(dtype: DType, use: (elements: TypedArray) => T): T {
    const packed = checked(native().NDArray.packedFrom(NDArray.handleOf(this), codeOf(dtype)));
    try {
      return use(packed.elements());
    } finally {
      packed.delete();
    }
  }

  /**
   * A copy of the elements in C order; 16-bit floats widen to a Float32Array, and real and imaginary
   * parts alternate. Given a TypedArray of that kind and length, it fills that one.
   */
  data(into?: DataOf[D]): DataOf[D] {
    return naming('data', () => {
      const dtype = isHalf(this.dtype) ? 'float32' : this.dtype;
      return this.#read(dtype, (elements) => {
        if (into === undefined) return elements.slice() as DataOf[D];
        if (!isTypedArray(into)) refuse(`${describe(elements)} to fill`, into);
        if (dtypeOfTypedArray(into) !== dtypeOfTypedArray(elements)) {
          fail('dtype', `expected ${describe(elements)} to fill, got ${describe(into)}`);
        }
        const target = bytesOf(into);
        if (into.length !== elements.length) {
          fail('shape', `expected room for ${elements.length} elements, got ${into.length}`);
        }
        target.set(bytesOf(elements));
        return into;
      });
    });
  }

  /**
   * Calls back with the elements, in C order, to read or write. When the callback returns, the view
   * is cut off from the array.
   */
  withData<T>(use: (view: StorageOf[D]) => T): T {
    naming('withData', () => checkFunction(use));
    return lendElements(this, (view) => checkSynchronous(use(view as StorageOf[D]), 'withData: '));
  }

  /** The elements as little-endian bytes in C order: the reverse of `fromBytes`. */
  bytes(): Uint8Array<ArrayBuffer> {
    return naming('bytes', () => NDArray.withBytes(this, (bytes) => bytes.slice()));
  }

  /**
   * Nested lists of numbers, of bigints for 64-bit integers, of booleans, or of `{ re, im }`. Given
   * the number of axes, it checks that, and TypeScript knows how deep the lists are.
   */
  toArray<N extends 0 | 1 | 2 | 3 | 4>(ndim: N): Lists<ElementOf<D>>[N];
  toArray<T extends Nested<ElementOf<D>> = Nested<ElementOf<D>>>(): T;
  toArray(ndim: unknown = this.ndim): unknown {
    return naming('toArray', () => {
      if (ndim === this.ndim) return nest(this);
      fail('shape', `expected ${describe(ndim)} axes, got the shape ${shapeText(this.shape)}`);
    });
  }

  /** The element at an index for each axis, or at one index in C order; or the only element. */
  item(...indices: Integer[] | [readonly Integer[]]): ElementOf<D> {
    try {
      return readElement(this, indices) as ElementOf<D>;
    } catch (error) {
      throw inContext('item', error);
    }
  }

  /** Overwrites the element at an index for each axis with the value that follows those. */
  setItem(...args: [...Integer[], value: Operand] | [readonly Integer[], value: Operand]): void {
    try {
      writeElement(this, args);
    } catch (error) {
      throw inContext('setItem', error);
    }
  }

  /** Overwrites the elements, and so those of every view of them, with `source`, broadcast. */
  assign(source: Operand): this;
  assign(source: Operand, extra?: unknown): this {
    const write = () => {
      checkOptions(extra, []);
      upcalls.assign(this, source);
    };
    naming('assign', () => scope(write));
    return this;
  }

  /** Frees this handle, and the elements too if no other view holds them. Safe to call twice. */
  dispose(): void {
    if (this.#handle === 0) return;
    untrack(this);
    native().release(this.#handle);
    this.#handle = 0;
  }

  /** The elements, as NumPy prints them. */
  toString(): string {
    return naming('toString', () => formatArray(this));
  }

  /** Views along the first axis. */
  *[Symbol.iterator](): Iterator<NDArray<D>> {
    const count = this.shape[0] ?? fail('shape', 'a scalar has no axis to iterate over');
    for (let i = 0; i < count; i++) yield upcalls.callByName('slice', [this, i]) as NDArray<D>;
  }

  /** Nested lists. 64-bit integers are numbers, or all decimal text if a number would round one. */
  toJSON(): Nested<number | boolean | string> {
    if (!this.dtype.endsWith('int64')) return this.toArray() as Nested<number | boolean>;
    const areSafe = (this.data() as BigInt64Array).every((n) => Number.isSafeInteger(Number(n)));
    const convert = (item: unknown): Nested<number | string> =>
      isList(item) ? item.map(convert) : (areSafe ? Number : String)(item);
    return convert(this.toArray());
  }

  /** Arithmetic and comparisons see the only element, never the printed text. */
  [Symbol.toPrimitive](hint: string): unknown {
    if (hint === 'string') return this.toString();
    if (native().NDArray.isFollowed(NDArray.handleOf(this))) {
      const advice = 'use ops such as multiply and greater, or item() to read a constant';
      fail(
        'gradient',
        `JavaScript's operators and Math would lose this array's gradient: ${advice}`,
      );
    }
    if (isComplex(this.dtype)) {
      fail('dtype', "JavaScript's operators and Math know no complex numbers: use ops, or item()");
    }
    if (this.size === 1) return this.item();
    fail(
      'shape',
      `JavaScript's operators and Math need one element, got ${shapeText(this.shape)}: use ops ` +
        'such as a.add(b) and a.greater(b), or a template such as `${a}` for text',
    );
  }

  get [Symbol.toStringTag](): string {
    return 'NDArray';
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return consoleText(this);
  }
}

const INDEXING_ADVICE =
  'an NDArray takes no [index]: read with x.item(i), x.slice(i), x.toArray() or x.data(), and ' +
  'write with x.setItem(i, value), x.slice(i).assign(values) or x.withData()';

refuseIndices(NDArray.prototype, INDEXING_ADVICE);
refuseSetting(NDArray.prototype, {
  shape: 'write x.reshape(shape)',
  dtype: 'write x.astype(dtype)',
  length: "write x.slice(':n') for the first n",
  T: 'write x.T.assign(y)',
  data: 'write x.assign(values)',
});
// Other libraries have `data` as a property.
refuseIndices(Reflect.get(NDArray.prototype, 'data'), 'data is a method: write x.data()[i]');
