// The loaded WebAssembly module.
import type { NativeModule } from './bindings.js';
import { fail, NATIVE_ERROR_CODES } from './error.js';

export * from './bindings.js';

/** The module's memory. It can be held still, since growing it empties every view of it. */
export class Heap {
  /** @internal Its type would make the package's own need the DOM's. */
  readonly memory: WebAssembly.Memory;
  holds = 0;
  #words: Uint32Array;
  #doubles: Float64Array;

  constructor(limits: { initial: number; maximum: number; shared: boolean }) {
    this.memory = new WebAssembly.Memory(limits);
    this.#words = new Uint32Array(this.memory.buffer);
    this.#doubles = new Float64Array(this.memory.buffer);
    const grow = this.memory.grow.bind(this.memory);
    // Emscripten's allocator grows through this method, and takes an exception as a refusal.
    this.memory.grow = (pages) => {
      if (this.holds > 0) throw new RangeError('the heap is held');
      const before = grow(pages);
      this.#words = new Uint32Array(this.memory.buffer);
      this.#doubles = new Float64Array(this.memory.buffer);
      return before;
    };
  }

  get words(): Uint32Array {
    return this.#words;
  }

  get doubles(): Float64Array {
    return this.#doubles;
  }
}

export interface Loaded {
  readonly module: NativeModule;
  readonly heap: Heap;
  /** Indices into `heap.words`. */
  readonly failure: number;
  readonly frameLocation: number;
}

let current: Loaded | undefined;

export function adopt(module: NativeModule, heap: Heap): void {
  const [failure, frameLocation] = [module.failureAddress(), module.frameLocationAddress()];
  current = { module, heap, failure: failure / 4, frameLocation: frameLocation / 4 };
}

export const loaded = (): Loaded =>
  current ?? fail('not_initialized', 'the module is not loaded: call `await nd.init()` first');

export const native = (): NativeModule => loaded().module;

/** Wraps every native call that can fail: throws the error that it left, or gives its result. */
export function checked<T>(result: T): T {
  const { module, heap, failure } = loaded();
  const flag = heap.words[failure]!;
  if (flag === 0) return result;
  heap.words[failure] = 0;
  const code = NATIVE_ERROR_CODES[flag - 1]!;
  const held = code === 'out_of_memory' && heap.holds > 0;
  fail(code, module.failureMessage() + (held ? ' (memory cannot grow inside withData)' : ''));
}
