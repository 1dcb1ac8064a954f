// Outputs that stay in the module's memory, in case they are only fed back.
//
// Apps never dispose tensors, and no finaliser runs during a loop of awaited runs. So a session
// holds an output only until a run that does not take it, and then moves it into JavaScript's
// memory, where the garbage collector sees it. A decoder's cache is spared even that copy: once it
// has been lengthened in place, it is known as the start of the longer one.
import { type DType, fromBytes, keep, NDArray, scope } from '../index.js';

type Bytes = Uint8Array<ArrayBuffer>;

export class HeldOutput {
  readonly dtype: DType;
  readonly shape: readonly number[];
  /** The array, or its bytes, or a longer cache; undefined once nothing needs it. */
  #store: NDArray | Bytes | HeldOutput | undefined;
  /** Whether a shorter cache relies on this one. */
  #isShared = false;
  /** Its session's outputs that are in the module's memory. */
  readonly #resident: Set<HeldOutput>;

  constructor(x: NDArray, resident: Set<HeldOutput>) {
    this.dtype = x.dtype;
    this.shape = x.shape;
    this.#store = keep(x);
    this.#resident = resident.add(this);
  }

  /** Lets each fed cache stand for the start of the result that has lengthened it. */
  static linkCaches(fed: readonly HeldOutput[], results: readonly HeldOutput[]): void {
    if (fed.length === 0) return;
    const byAddress = new Map(results.map((held) => [held.#address(), held]));
    byAddress.delete(0);
    for (const held of fed) {
      const longer = byAddress.get(held.#address());
      if (!longer || !held.#isStartOf(longer)) continue;
      held.#replaceStore(longer);
      longer.#isShared = true;
    }
  }

  #address(): number {
    return this.#store instanceof NDArray ? NDArray.cacheAddress(this.#store) : 0;
  }

  #isStartOf({ dtype, shape }: HeldOutput): boolean {
    const fits = (size: number, axis: number) =>
      axis === shape.length - 2 ? size <= shape[axis]! : size === shape[axis];
    return dtype === this.dtype && shape.length === this.shape.length && this.shape.every(fits);
  }

  #replaceStore(store: Bytes | HeldOutput | undefined): void {
    if (this.#store instanceof NDArray) this.#store.dispose();
    this.#resident.delete(this);
    this.#store = store;
  }

  #array(): NDArray {
    const store = this.#store!;
    if (store instanceof NDArray) return store;
    if (store instanceof Uint8Array)
      return fromBytes(store, { dtype: this.dtype, shape: this.shape });
    let longest = store;
    while (longest.#store instanceof HeldOutput) longest = longest.#store;
    this.#store = longest;
    return longest.#array().slice('...', `:${this.shape.at(-2)}`, ':');
  }

  /** To be fed, within a scope. A tensor's `dims` may have been changed. */
  view(shape: readonly number[]): NDArray {
    const x = this.#array();
    return String(shape) === String(x.shape) ? x : x.reshape(shape);
  }

  /** Bytes that the caller may change. Only `release` may follow. */
  takeBytes(): Bytes {
    const store = this.#store;
    if (store instanceof Uint8Array) return this.#isShared ? store.slice() : store;
    return scope(() => this.#array().bytes());
  }

  /** Its tensor no longer needs it. */
  release(): void {
    if (!this.#isShared) this.#replaceStore(undefined);
  }

  /** Moves it out of the module's memory. */
  evict(): void {
    if (this.#store instanceof NDArray) this.#replaceStore(this.#store.bytes());
  }
}
