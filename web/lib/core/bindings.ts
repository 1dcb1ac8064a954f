// The types of what bindings/ exposes.
import type { NativeTranscript } from '../export/tracing/transcript.js';
import type { DType } from './dtype.js';
import type { TypedArray } from './typed-array.js';

/** The address of an array's header. JavaScript owns one reference through it. */
export type Handle = number;

/** What inference knows of a value. `null` stands for a size, or a whole shape, that is unknown. */
export interface ArrayType {
  readonly dtype: DType;
  readonly shape: readonly (number | null)[] | null;
}

/** What the wrapper uses of Embind's NDArray, to read and write elements in place. */
export interface NativeArray {
  elements(): TypedArray;
  finish(dtype: number): Handle;
  /** A further reference to the same array. */
  toHandle(): Handle;
  isDeleted(): boolean;
  writeBack(target: Handle): void;
  /** Ends writing to elements that are not a copy. */
  endWriting(): void;
  sharesBufferWith(other: Handle): boolean;
  /** Changes with each write to its buffer. */
  version(): number;
  delete(): void;
}

export interface NativeGenerator {
  spawn(): NativeGenerator;
  address(): number;
  seed(value: bigint): void;
  stateWord(index: number): bigint;
  setState(keyLow: bigint, keyHigh: bigint, calls: bigint): void;
  isDeleted(): boolean;
  delete(): void;
}

/** One output of a node. Its dtype is null from an unsupported node on. */
export interface NativeValue {
  readonly name: string;
  readonly node: number;
  readonly output: number;
  readonly dtype: DType | null;
  readonly shape: ArrayType['shape'];
}

export interface NativeDependence {
  /** For each watched array: whether the results were computed from it, and anything that was read. */
  readonly reached: boolean[];
  readonly read: boolean[];
  /** For each traced array: whether the results were computed from it. */
  readonly captured: boolean[];
  /** Whether a gradient was taken of a followed value. */
  readonly isNested: boolean;
}

export interface NativeTape {
  watch(x: Handle): Handle;
  trace(): void;
  dependence(): NativeDependence | null;
  stop(): void;
  hasCustomRule(): boolean;
  recordedSize(): number;
  gradients(isLinear: boolean): void;
  delete(): void;
}

/** It works for about that long at each call, and says whether it has ended. */
export interface NativeRun {
  resume(milliseconds: number): boolean;
  delete(): void;
}

export interface NativeCompiled {
  hasWrittenAConstant(): boolean;
  constantBytes(): number;
  fitOf(): number;
  run(): number;
  start(): NativeRun;
  explain(): string;
  delete(): void;
}

// Each of these four is open until it is finished or deleted, and they nest.

export interface NativeTrace {
  addParameters(): void;
  compile(): NativeCompiled;
  delete(): void;
}

export interface NativeVectorizer {
  enter(x: Handle, axis: number): Handle;
  leave(y: Handle, axis: number): Handle;
  delete(): void;
}

export interface NativeLoopTrace {
  parameters(): void;
  finishScan(length: number, reverse: boolean): void;
  finishWhile(maxIterations: number): void;
  delete(): void;
}

export interface NativeBranchTrace {
  finish(): void;
  choose(ifFalse: NativeBranchTrace, predicate: Handle): void;
  delete(): void;
}

/** The nodes that ran together, and their time in all. */
export interface NativeTime {
  readonly nodes: number[];
  readonly ms: number;
  readonly calls: number;
}

export type EdgePair = readonly [node: number, output: number];

/** An argument that was not given has no key. Integers are text, which holds all 64 bits. */
export type NativeArgument =
  | { edges: EdgePair[] }
  | { number: number }
  | { numbers: number[] }
  | { integer: string }
  | { integers: string[] }
  | { bool: boolean }
  | { dtype: DType }
  | { text: string }
  | { fastStream: string[] }
  | { tensorflowStream: string[] };

export interface NodeDescription {
  readonly name: string;
  readonly kind: number;
  readonly op: string;
  readonly outputs: Pick<NativeValue, 'dtype' | 'shape'>[];
  readonly arguments: NativeArgument[];
  readonly region: number;
  readonly isWeight: boolean;
  readonly blocks: [number, number];
  readonly maxIterations?: number;
}

export interface RegionDescription {
  readonly parent: number;
  /** The nodes added while it was open. */
  readonly first: number;
  readonly end: number | null;
  readonly results: EdgePair[];
}

/** An input or output, as an ONNX model states it. */
export interface StatedValue {
  readonly name: string;
  /** A dtype; or another of ONNX's types, such as 'string', 'sequence', 'map' or 'undefined'. */
  readonly type: string;
  /** A symbolic size is its name, or null if it has none. Null if the rank is not stated. */
  readonly shape: readonly (number | string | null)[] | null;
  /** For text, the word that each index stands for. For a ZipMap, the class of each column. */
  readonly labels?: readonly (string | number)[];
}

export interface Signature {
  readonly inputs: readonly StatedValue[];
  readonly outputs: readonly StatedValue[];
}

/** The outputs that a model's file names, among the nodes that it gave. */
export interface Declared {
  readonly outputs: EdgePair[];
  readonly nodeCount: number;
}

/** An op type of another framework, and the op that it is a form of, if any. */
export interface ForeignType {
  readonly type: string;
  readonly op: string;
  readonly limits: string;
}

/** See src/import/streamed_file.h. */
export interface StreamedFile {
  readonly bytes: Handle;
  readonly size: number;
  readonly parts: readonly (readonly [offset: number, bytes: Handle])[];
}

export interface NativeGraph {
  addPlaceholder(name: string): number;
  addConstant(name: string, value: Handle): number;
  addVariable(name: string, value: Handle): number;
  adoptValue(name: string, value: Handle, isVariable: boolean): number;
  addOp(name: string, op: number): number;
  unusedName(stem: string): string;
  nodeCount(): number;
  regionCount(): number;
  truncate(nodes: number, regions: number): void;
  outputCount(node: number): number;
  valueAt(node: number, output: number): NativeValue;
  find(name: string): NativeValue;
  inputs(): NativeValue[];
  outputs(): NativeValue[];
  unsupported(): { node: string; op: string }[];
  variables(): NativeValue[];
  runOutput(training: boolean, optimize: boolean): void;
  startOutput(training: boolean, optimize: boolean): NativeRun;
  profile(training: boolean, optimize: boolean): NativeTime[];
  valueAndGradients(node: number, output: number, training: boolean, zeros: boolean): void;
  checkStatistics(): void;
  commitStatistics(): void;
  shareValue(node: number): Handle;
  addUnsupported(name: string, op: string): number;
  beginRegion(): number;
  addParameter(name: string): number;
  endRegion(): void;
  addIf(name: string, ifTrue: number, ifFalse: number): number;
  addWhile(name: string, condition: number, body: number, maxIterations: number): number;
  addGradient(name: string, region: number): number;
  setStream(node: number, isFast: boolean, a: bigint, b: bigint, c: bigint): void;
  describeNode(node: number): NodeDescription;
  describeRegions(): RegionDescription[];
  assignVariable(node: number, value: Handle): void;
  addJoint(name: string, merges: boolean): number;
  setLenient(lenient: boolean): void;
  declare(nodeCount: number): void;
  describeDeclared(): Declared;
  weights(): NativeValue[];
  floatConstantBehind(node: number, output: number): NativeValue | null;
  markWeight(node: number): void;
  quantizeInto(target: NativeGraph, bits: number): void;
  makeVariable(node: number): void;
  /** The frame then holds an array for each item of `state`. */
  importSameDiff(
    file: Handle,
    maxIterations: number,
    anyShape: boolean,
  ): { configuration: string; losses: string[]; state: [weight: string, key: string][] };
  importOnnx(
    file: StreamedFile,
    external: { location: string; file: StreamedFile }[],
    maxIterations: number,
  ): Signature;
  importSavedModel(
    file: Handle,
    tags: string,
    signature: string,
    index: Handle,
    uncompress: (block: Uint8Array, target: Uint8Array) => boolean,
    shards: readonly Uint8Array[],
    maxIterations: number,
  ): void;
  importTensorFlow(file: StreamedFile, maxIterations: number): void;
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
  readonly isPredicate: boolean;
  readonly isVariadic: boolean;
  readonly listsVectors: boolean;
  readonly isView: boolean;
  readonly differentiable: boolean;
  readonly nd4jLayout: string;
}

export interface NativeModule {
  isRelaxed(): boolean;
  reserveThreads(count: number): boolean;
  serveIndex(): number;
  abandonIndex(): number;
  setUpHeap(maxBytes: number, isHeld: () => boolean): void;
  setUpCode(hasSharedMemory: boolean): void;
  emitAfter(cycles: number): void;
  failAllocations(after: number, count: number): number;
  allocatedBytes(): number;
  openCallsAddress(): number;
  /** To be called after JavaScript has grown the memory. */
  renewViews(): void;
  stackPointer(): number;
  recover(openCalls: number, stackPointer: number): void;
  failureAddress(): number;
  failureMessage(): string;
  release(handle: Handle): void;
  liveHandles(): number;
  liveBytes(): number;
  frameLocationAddress(): number;
  resizeFrame(words: number): void;
  run(op: number): void;
  runInto(op: number): void;
  infer(op: number): ArrayType[];
  /** For these three, see bindings/export.cpp. */
  transcribeOp(op: number): NativeTranscript;
  transcribeNodes(graph: NativeGraph): NativeTranscript;
  neededValues(graph: NativeGraph): boolean[][];
  describeOp(name: string): OpDescription;
  opNames(): string[];
  allOpNames(): string[];
  onnxTypes(): ForeignType[];
  tensorflowTypes(): ForeignType[];
  suggest(name: string, candidates: string): string;
  refuseKnownKinds(file: Handle): void;
  refuseModels(file: Handle): void;
  refuseOtherKinds(file: Handle, expected: number): void;
  externalRanges(file: StreamedFile): { location: string; offset: number; length: number }[];
  needsCheckpoint(file: Handle, tags: string, signature: string): boolean;
  shardPaths(
    index: Handle,
    uncompress: (block: Uint8Array, target: Uint8Array) => boolean,
  ): string[];
  /** A number for the array's buffer, which no other will have; then its offset, shape and strides. */
  storageOf(x: Handle): number[];
  isStorageAlive(storage: number): boolean;
  checkUpdate(weights: Handle, gradient: Handle): number;
  applyUpdate(weights: Handle, gradient: Handle, m: Handle, v: Handle, u: Handle): void;
  setRuleRunner(run: (rule: number) => boolean): void;
  /** Whether a trace or a vmap is open; and whether either of those or a tape is. */
  isInterpreting(): boolean;
  isTransforming(): boolean;
  /** The position is in C order. A write that gives false is left to `assign`. */
  readElement(x: Handle, position: number): number;
  writeElement(x: Handle, position: number, value: number): boolean;
  /** Gives uint32 pixels. See bindings/color_map.cpp. */
  mapColors(x: Handle, low: number, high: number, colors: Handle): Handle;
  callInEachRun(rule: number, writtenCount: number): void;
  readonly Trace: { begin(): NativeTrace };
  readonly Vectorizer: { begin(size: number): NativeVectorizer };
  readonly LoopTrace: { begin(): NativeLoopTrace };
  readonly BranchTrace: { begin(): NativeBranchTrace };
  readonly Tape: { create(): NativeTape };
  readonly NDArray: {
    allocate(): NativeArray;
    fromHandle(handle: Handle): NativeArray;
    packedFrom(handle: Handle, dtype: number): NativeArray;
    isLendable(handle: Handle): boolean;
    cacheAddress(handle: Handle): number;
    isFollowed(handle: Handle): boolean;
    isKnown(handle: Handle): boolean;
    checkWritable(handle: Handle): void;
    describe(handle: Handle): void;
    assign(target: Handle): void;
  };
  readonly Generator: {
    fromEntropy(): NativeGenerator;
    fromSeed(seed: bigint): NativeGenerator;
    global(): NativeGenerator;
  };
}
