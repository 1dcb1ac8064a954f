// The loaded WebAssembly module, and the types of what bindings/ exposes.
import type { DType } from './dtype.js';
import { fail, NATIVE_ERROR_CODES } from './error.js';
import type { TypedArray } from './typed-array.js';

/** The address of an array's header. JavaScript owns one reference through it. */
export type Handle = number;

/** What inference knows of a value. `null` stands for a size, or a whole shape, that is unknown. */
export interface ArrayType {
  readonly dtype: DType;
  readonly shape: readonly (number | null)[] | null;
}

/** Holds contiguous elements still while JavaScript reads or writes them. */
export interface NativeArray {
  elements(): TypedArray;
  finish(dtype: number): Handle;
  writeBack(target: Handle): void;
  delete(): void;
}

export interface NativeGenerator {
  spawn(): NativeGenerator;
  address(): number;
  seed(value: bigint): void;
  stateWord(index: number): bigint;
  setState(keyLow: bigint, keyHigh: bigint, calls: bigint): void;
}

/** One output of a node. Its dtype is null from an unsupported node on. */
export interface NativeValue {
  readonly name: string;
  readonly node: number;
  readonly output: number;
  readonly dtype: DType | null;
  readonly shape: ArrayType['shape'];
}

export interface NativeGraph {
  addPlaceholder(name: string): number;
  addConstant(name: string, value: Handle): number;
  addVariable(name: string, value: Handle): number;
  addOp(name: string, op: number): number;
  unusedName(stem: string): string;
  nodeCount(): number;
  truncate(count: number): void;
  outputCount(node: number): number;
  valueAt(node: number, output: number): NativeValue;
  find(name: string): NativeValue;
  inputs(): NativeValue[];
  outputs(): NativeValue[];
  unsupported(): { node: string; op: string }[];
  output(): void;
  gradients(node: number, output: number): void;
  assign(node: number, value: Handle): void;
  importTensorFlow(bytes: Handle): void;
  delete(): void;
}

export type ParameterType =
  | 'array'
  | 'indices'
  | 'arrays'
  | 'int'
  | 'size'
  | 'ints'
  | 'shape'
  | 'float'
  | 'floats'
  | 'bool'
  | 'dtype'
  | 'string'
  | 'choice'
  | 'slices'
  | 'stream';

export interface Parameter {
  readonly name: string;
  readonly type: ParameterType;
  readonly choices: readonly string[];
  readonly defaultText: string;
  readonly optional: boolean;
  readonly namedOnly: boolean;
}

export interface OpDescription {
  readonly index: number;
  readonly name: string;
  readonly path: string;
  readonly aliases: readonly string[];
  readonly doc: string;
  readonly parameters: readonly Parameter[];
  readonly results: readonly { name: string; dtypeRule: string; isList: boolean }[];
  readonly isMethod: boolean;
  readonly isView: boolean;
  readonly differentiable: boolean;
  readonly nd4jLayout: string;
  readonly tensorflow: readonly string[];
}

export interface NativeModule {
  failureAddress(): number;
  failureMessage(): string;
  release(handle: Handle): void;
  liveHandles(): number;
  liveBytes(): number;
  frameLocationAddress(): number;
  reserveFrame(words: number): void;
  run(op: number): void;
  runInto(op: number): void;
  infer(op: number): ArrayType[];
  describeOp(name: string): OpDescription;
  opNames(): string[];
  suggest(name: string, candidates: string): string;
  readonly NDArray: {
    allocate(): NativeArray;
    packedFrom(handle: Handle, dtype: number): NativeArray;
    describe(handle: Handle): void;
    assign(target: Handle): void;
  };
  readonly Generator: { fromEntropy(): NativeGenerator; global(): NativeGenerator };
  readonly SameDiff: { create(): NativeGraph };
}

/** The module's memory. It can be held still, since growing it empties every view of it. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  holds = 0;
  #words: Uint32Array;
  #doubles: Float64Array;

  constructor(limits: WebAssembly.MemoryDescriptor) {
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
