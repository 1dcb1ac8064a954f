import { array, asArray } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import '../core/dispose-symbol.js';
import { checkDType, type DType } from '../core/dtype.js';
import { inContext, naming, refuse } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import {
  type ArrayType,
  checked,
  native,
  type NativeGraph,
  type NativeTime,
  type NativeValue,
  type Signature,
} from '../core/native.js';
import { identityOf, opaque } from '../core/opaque.js';
import { checkOptions, checkString, isList } from '../core/options.js';
import { checkSignal } from '../core/pacer.js';
import { load, type LoadOptions, unlessIndex } from '../files/loading.js';
import { type FileSource, writeFile } from '../files/read.js';
import { typeWords } from '../ops/infer.js';
import type { Dataset } from '../train/batches.js';
import { fit } from '../train/fit.js';
import type { FitHistory, FitOptions } from '../train/fit-options.js';
import { type TrainingInfo, trainingOf, type TrainingState } from '../train/state.js';
import { addLora, type LoraOptions, mergeLora } from '../tuning/lora.js';
import { replace } from '../tuning/replace.js';
import { makeTrainable } from '../tuning/trainable.js';
import type { WeightChoice } from '../tuning/weights.js';
import { outputsOf } from './add-node.js';
import { addIf, addWhile } from './control-flow.js';
import { loadGraph } from './load.js';
import { listNodes, type NodeInfo, type NodeTime, nodeTimes } from './nodes.js';
import { findValue, runGradients, runOutput, runOutputInTurns } from './run.js';
import { saveGraph } from './save.js';
import { SDVariable } from './sd-variable.js';
import { building, createState, disposeState, nativeOf, signatureOf } from './state.js';
import { summarize } from './summary.js';

/** Values by name. Numbers and lists take the dtype of the value that they feed. */
export type Feeds = Readonly<Record<string, Operand>>;

export interface ValueInfo {
  readonly name: string;
  readonly dtype: DType | null;
  readonly shape: ArrayType['shape'];
}

/** A value of the graph, or its name: `node`, or `node:1` for a later output. */
export type ValueRef = string | SDVariable;

/** Results under the names that were asked for. */
export type Results<Ref extends ValueRef> = Record<Ref extends string ? Ref : string, NDArray>;

export interface RunOptions {
  /** Whether dropout and batch norm behave as in training. Default: false. */
  training?: boolean;
}

export interface OutputOptions extends RunOptions {
  /** Whether to fold constants and fuse ops, which may change the last bits. Default: true. */
  optimize?: boolean;
}

function readFlags<Flags extends Record<string, boolean>>(
  options: unknown,
  defaults: Flags,
): Flags {
  const given = checkOptions(options, Object.keys(defaults));
  const entries = Object.entries(defaults).map(([name, fallback]) => {
    const { [name]: value = fallback } = given;
    return [name, typeof value === 'boolean' ? value : refuse(`true or false for ${name}`, value)];
  });
  return Object.fromEntries(entries) as Flags;
}

/** A value in a branch or loop. A list is several values, so give a vector as an NDArray. */
type Item = SDVariable | NDArray | number | bigint | boolean;
type Variables<T> = { -readonly [K in keyof T]: SDVariable };

const makeOpaque = opaque(
  'A SameDiff lives in WebAssembly memory: store or post the bytes of await sd.save()',
  identityOf,
);

const infoOf = ({ name, dtype, shape }: NativeValue): ValueInfo => ({ name, dtype, shape });

/** The distinct values that are wanted, and a way to key their results as they were asked for. */
function requestFor<Ref extends ValueRef>(wanted: Ref | readonly Ref[]) {
  const refs = isList(wanted) ? Array.from(wanted) : [wanted];
  const byKey = new Map(refs.map((ref) => [ref instanceof SDVariable ? ref.name : ref, ref]));
  return {
    refs: [...byKey.values()] as unknown[],
    keyed: (arrays: (NDArray | undefined)[]) =>
      Object.fromEntries([...byKey.keys()].map((key, i) => [key, arrays[i]])) as Results<Ref>,
  };
}

function byRequest<Ref extends ValueRef>(
  wanted: Ref | readonly Ref[],
  run: (refs: unknown[]) => (NDArray | undefined)[],
): Results<Ref> {
  const { refs, keyed } = requestFor(wanted);
  return scope(() => keyed(run(refs)));
}

/** A graph of named ops, with the dtype and shape of each value inferred as it is added. */
export class SameDiff {
  constructor() {
    createState(this);
    makeOpaque(this);
  }

  /** Opens what `save` wrote. */
  static load(file: FileSource, options?: LoadOptions): Promise<SameDiff>;
  static load(file: FileSource): Promise<SameDiff>;
  static load(file: FileSource, options?: unknown): Promise<SameDiff> {
    return load('SameDiff.load', unlessIndex(options), [], (loading) =>
      loadGraph(loading.open(file), () => new SameDiff()),
    );
  }

  /** @internal For tests: how many cycles of interpreting come before code is emitted. */
  static emitAfter(cycles: number): void {
    native().emitAfter(cycles);
  }

  /** @internal For tests. */
  static nativeOf(sd: SameDiff): NativeGraph {
    return nativeOf(sd);
  }

  /** @internal For tests. */
  static trainingOf(sd: SameDiff): TrainingState {
    return trainingOf(sd);
  }

  /** @internal The body of SDVariable's `assign`. */
  assignVariable(variable: SDVariable, value: Operand): void {
    scope(() => {
      const handle = NDArray.handleOf(asArray(value, variable.dtype));
      const { node } = SDVariable.valueIn(this, variable);
      checked(this.#graph.assignVariable(node, handle));
    });
  }

  get #graph(): NativeGraph {
    return nativeOf(this);
  }

  #adding<T>(method: string, add: () => T): T {
    return naming(method, () => building(this, add));
  }

  /** An input that each run feeds. A size of null is unknown, as is a shape that is left out. */
  placeholder(name: string, type?: { dtype?: DType; shape?: ArrayType['shape'] }): SDVariable {
    return this.#adding('placeholder', () => {
      checkString(name, 'name');
      const { dtype = 'float64', shape } = checkOptions(type, ['dtype', 'shape']);
      writeFrame(typeWords(dtype, shape));
      return outputsOf(this, checked(this.#graph.addPlaceholder(name)))[0]!;
    });
  }

  #addValue(
    add: 'addConstant' | 'addVariable',
    name: string,
    value: Operand,
    options: unknown,
  ): SDVariable {
    checkString(name, 'name');
    const { dtype } = checkOptions(options, ['dtype']);
    return scope(() => {
      const x = dtype === undefined ? asArray(value) : array(value, { dtype: checkDType(dtype) });
      return outputsOf(this, checked(this.#graph[add](name, NDArray.handleOf(x))))[0]!;
    });
  }

  /** A copy of the value, which never changes. `dtype` converts it, as in `nd.array`. */
  constant(name: string, value: Operand, options?: { dtype?: DType }): SDVariable {
    return this.#adding('constant', () => this.#addValue('addConstant', name, value, options));
  }

  /** A copy of the value, for `fit` to train and `assign` to replace. `dtype` converts it. */
  variable(name: string, initial: Operand, options?: { dtype?: DType }): SDVariable {
    return this.#adding('variable', () => this.#addValue('addVariable', name, initial, options));
  }

  /** Runs one of two branches. Each function is called now, to build one; their results match. */
  ifCond<T extends Item | readonly [Item, ...Item[]]>(
    condition: Item,
    ifTrue: () => T,
    ifFalse: () => T extends Item ? Item : readonly Item[],
    options?: { name?: string },
  ): T extends Item ? SDVariable : Variables<T>;
  ifCond(condition: unknown, ifTrue: unknown, ifFalse: unknown, options?: unknown): unknown {
    return this.#adding('ifCond', () => addIf(this, condition, [ifTrue, ifFalse], options));
  }

  /**
   * Replaces the values by the body's results while the condition holds, and gives the last ones.
   * Each keeps its dtype, and its shape unless `shapes` has a looser one for it. More than
   * `maxIterations` (a million) is an error.
   */
  whileLoop<const T extends readonly Item[]>(
    initial: T,
    condition: (...values: Variables<T>) => Item,
    body: (...values: Variables<T>) => Item | readonly Item[],
    options?: {
      name?: string;
      maxIterations?: number;
      shapes?: readonly (ArrayType['shape'] | undefined)[];
    },
  ): Variables<T> {
    const build = () => addWhile(this, initial, [condition, body], options);
    return this.#adding('whileLoop', build) as Variables<T>;
  }

  get(name: ValueRef): SDVariable {
    return naming('get', () => SDVariable.of(this, findValue(this, name)));
  }

  /** The placeholders. */
  get inputs(): ValueInfo[] {
    return checked(this.#graph.inputs()).map(infoOf);
  }

  /** The outputs of an imported model, and other computed values that no node reads. */
  get outputs(): ValueInfo[] {
    return checked(this.#graph.outputs()).map(infoOf);
  }

  /** The inputs and outputs as an imported ONNX model states them, with its names for sizes. */
  get signature(): Signature | null {
    nativeOf(this);
    return structuredClone(signatureOf(this) ?? null);
  }

  /**
   * What the indices in an ONNX model's input or output of text stand for, or the classes of the
   * columns that a ZipMap gives. Null for any other value.
   */
  labels(value: ValueRef): (string | number)[] | null {
    return naming('labels', () => {
      const { name } = findValue(this, value);
      const { inputs = [], outputs = [] } = signatureOf(this) ?? {};
      return (
        [...inputs, ...outputs].find((stated) => stated.name === name)?.labels?.slice() ?? null
      );
    });
  }

  get variables(): ValueInfo[] {
    return checked(this.#graph.variables()).map(infoOf);
  }

  /** Every node, each after those that it reads. */
  get nodes(): NodeInfo[] {
    return listNodes(this.#graph);
  }

  /** The imported nodes that cannot run. Asking for a value that needs one is an error. */
  get unsupported(): { node: string; op: string }[] {
    return checked(this.#graph.unsupported());
  }

  /** Computes the values asked for, or all of `outputs`, running only the nodes that they need. */
  output<Ref extends ValueRef = string>(
    feeds: Feeds = {},
    fetches?: Ref | readonly Ref[],
    options?: OutputOptions,
  ): Results<Ref> {
    return naming('output', () => {
      const { training, optimize } = readFlags(options, { training: false, optimize: true });
      return this.#fetch(feeds, fetches, (graph) => graph.runOutput(training, optimize));
    });
  }

  /** As `output`, but it gives way to other tasks every 12 ms, within loops too, and obeys a signal. */
  async outputAsync<Ref extends ValueRef = string>(
    feeds: Feeds = {},
    fetches?: Ref | readonly Ref[],
    options?: OutputOptions & { signal?: AbortSignal },
  ): Promise<Results<Ref>> {
    try {
      const { signal, ...flags } = checkOptions(options, ['training', 'optimize', 'signal']);
      const settings = {
        ...readFlags(flags, { training: false, optimize: true }),
        signal: checkSignal(signal),
      };
      const request = requestFor(fetches ?? this.#outputNames<Ref>());
      return request.keyed(await runOutputInTurns(this, feeds, request.refs, settings));
    } catch (error) {
      throw inContext('outputAsync', error);
    }
  }

  /**
   * As `output`, with the time that each computed node took, in their order, inside branches and
   * loops too. It does not optimise unless asked to.
   */
  profile<Ref extends ValueRef = string>(
    feeds: Feeds = {},
    fetches?: Ref | readonly Ref[],
    options?: OutputOptions,
  ): { outputs: Results<Ref>; times: NodeTime[] } {
    return naming('profile', () => {
      const { training, optimize } = readFlags(options, { training: false, optimize: false });
      let times: NativeTime[] = [];
      const outputs = this.#fetch(
        feeds,
        fetches,
        (graph) => (times = graph.profile(training, optimize)),
      );
      return { outputs, times: nodeTimes(this.#graph, times) };
    });
  }

  #outputNames<Ref extends ValueRef>(): Ref[] {
    return this.outputs.map(({ name }) => name as Ref);
  }

  #fetch<Ref extends ValueRef>(
    feeds: Feeds,
    fetches: Ref | readonly Ref[] | undefined,
    run: (graph: NativeGraph) => void,
  ): Results<Ref> {
    return byRequest(fetches ?? this.#outputNames<Ref>(), (refs) =>
      runOutput(this, feeds, refs, run),
    );
  }

  /** The gradient of the sum of `of` for each target, which may be any value; or each variable. */
  gradients<Ref extends ValueRef = string>(
    feeds: Feeds,
    of: ValueRef,
    targets?: Ref | readonly Ref[],
    options?: RunOptions,
  ): Results<Ref> {
    return naming('gradients', () =>
      byRequest(targets ?? this.variables.map(({ name }) => name as Ref), (refs) =>
        runGradients(this, feeds, of, refs, {
          ...readFlags(options, { training: false }),
          zeros: true,
        }).slice(1),
      ),
    );
  }

  /**
   * Turns an imported model's weights into variables, and gives their names. A function or a pattern
   * chooses among the weights; names may be those of any float constants.
   */
  makeTrainable(which?: WeightChoice): string[] {
    return naming('makeTrainable', () => makeTrainable(this, which));
  }

  /**
   * Whatever read that value now reads the replacement, apart from the nodes that the replacement
   * is computed from. The two must agree in dtype and shape.
   */
  replace(value: ValueRef, replacement: ValueRef): void;
  replace(value: ValueRef, replacement: ValueRef, extra?: unknown): void {
    naming('replace', () => {
      checkOptions(extra, []);
      replace(this, value, replacement);
    });
  }

  /** Freezes some layers' weights, and gives each a low-rank update to train. Gives the new variables' names. */
  addLora(options?: LoraOptions): string[] {
    return naming('addLora', () => addLora(this, options));
  }

  /** Adds the updates into the weights, and removes the adapters. Gives those weights' names. */
  mergeLora(): string[];
  mergeLora(extra?: unknown): string[] {
    return naming('mergeLora', () => {
      checkOptions(extra, []);
      return mergeLora(this);
    });
  }

  /** Trains the variables, letting other tasks run meanwhile. A later call carries on. */
  fit(data: Dataset, options?: FitOptions): Promise<FitHistory> {
    return fit(this, data, options);
  }

  /** The loss and updater that `fit` would use, and how far training has come. */
  get training(): TrainingInfo {
    nativeOf(this);
    return trainingOf(this).info;
  }

  /** Frees the updater's moments. The next step of `fit` is its first, and its schedule's step 0. */
  resetUpdater(): void;
  resetUpdater(extra?: unknown): void {
    naming('resetUpdater', () => {
      checkOptions(extra, []);
      nativeOf(this);
      trainingOf(this).reset();
    });
  }

  /** A table of the nodes. */
  summary(): string {
    return naming('summary', () => summarize(this.#graph));
  }

  /**
   * A safetensors file of the graph, its weights and its random streams; and of its updater and
   * its place in training, unless `training` is false.
   */
  save(options?: { training?: boolean }): Promise<Uint8Array<ArrayBuffer>> {
    return writeFile('save', () =>
      saveGraph(this, readFlags(options, { training: true }).training),
    );
  }

  /** Frees the graph and its values. Arrays that it returned stay valid. Safe to call twice. */
  dispose(): void {
    disposeState(this);
    trainingOf(this).reset();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  get [Symbol.toStringTag](): string {
    return 'SameDiff';
  }
}
