// The loaded WebAssembly module.
import { NATIVE_ERROR_CODES } from '../generated/enums.js';
import type { Handle, NativeModule } from './bindings.js';
import { fail } from './error.js';

export { Fit, NODE_KINDS } from '../generated/enums.js';
export type * from './bindings.js';

/** The module's memory. It can be held still, since growing it empties every view of it. */
export class Heap {
  /** @internal Its type would make the package's own need the DOM's. */
  readonly memory: WebAssembly.Memory;
  readonly mostBytes: number;
  holds = 0;
  #words: Uint32Array;
  #doubles: Float64Array;

  constructor(limits: { initial: number; maximum: number; shared: boolean }) {
    this.memory = new WebAssembly.Memory(limits);
    this.mostBytes = limits.maximum * 2 ** 16;
    this.#words = new Uint32Array(this.memory.buffer);
    this.#doubles = new Float64Array(this.memory.buffer);
    const grow = this.memory.grow.bind(this.memory);
    // Emscripten's allocator grows through this method, and takes an exception as a refusal.
    this.memory.grow = (pages) => {
      if (this.holds > 0) throw new RangeError('the heap is held');
      // It asks for more than it needs, and would give up short of the maximum.
      const before = grow(Math.min(pages, limits.maximum - this.#words.byteLength / 2 ** 16));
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
  readonly openCalls: number;
}

/** A copy of an array's elements that a callback holds, kept in step with the ops that it calls. */
export interface Loan {
  /** Whether that array shares the buffer. */
  covers(handle: Handle): boolean;
  /** Writes the copy to the heap. */
  store(): void;
  /** Reads the heap again, if an op has written to the buffer. */
  refresh(): void;
}

export const loans: Loan[] = [];

let current: Loaded | undefined;

/** How the module stands whenever JavaScript runs. */
let atRest = { openCalls: 0, stackPointer: 0 };

export function adopt(module: NativeModule, heap: Heap): void {
  current = {
    module,
    heap,
    failure: module.failureAddress() >>> 2,
    frameLocation: module.frameLocationAddress() >>> 2,
    openCalls: module.openCallsAddress() >>> 2,
  };
  atRest.stackPointer = module.stackPointer();
}

export const loaded = (): Loaded =>
  current ?? fail('not_initialized', 'the module is not loaded: call `await nd.init()` first');

/** Must precede any computing: it mends a call that was cut short. See bindings/recovery.cpp. */
export function native(): NativeModule {
  const { module, heap, openCalls } = loaded();
  if (heap.words[openCalls] !== atRest.openCalls) {
    module.recover(atRest.openCalls, atRest.stackPointer);
  }
  return module;
}

/** Runs JavaScript that the module has called, and which may call the module in turn. */
export function calledBack<T>(body: () => T): T {
  const { module, heap, openCalls } = current!;
  const outer = atRest;
  atRest = { openCalls: heap.words[openCalls]!, stackPointer: module.stackPointer() };
  try {
    return body();
  } finally {
    atRest = outer;
  }
}

function memoryAdvice({ module, heap }: Loaded): string {
  if (heap.holds > 0) return ' (memory cannot grow inside withData)';
  const count = module.liveHandles();
  // Freeing them would not help a request that is too large by itself.
  const areFew = count < 2 ** 16 && module.liveBytes() < heap.mostBytes / 16;
  if (count < 2 || areFew) return '';
  return `; ${count} arrays are alive: dispose() of them, or put each turn of a loop in nd.scope()`;
}

/** Wraps every native call that can fail: throws the error that it left, or gives its result. */
export function checked<T>(result: T): T {
  const state = loaded();
  const { module, heap, failure } = state;
  const flag = heap.words[failure]!;
  if (loans.length > 0) for (const loan of loans) loan.refresh();
  if (flag === 0) return result;
  heap.words[failure] = 0;
  const code = NATIVE_ERROR_CODES[flag - 1]!;
  fail(code, module.failureMessage() + (code === 'out_of_memory' ? memoryAdvice(state) : ''));
}
