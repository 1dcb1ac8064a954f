import { convert } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import '../core/dispose-symbol.js';
import { checkDType, type DType } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import { frameList, writeFrame } from '../core/frame.js';
import {
  type ArrayType,
  checked,
  type Handle,
  native,
  type NativeGraph,
  type NativeValue,
} from '../core/native.js';
import { checkOptions, checkString, isList, isPlainObject } from '../core/options.js';
import { isTypedArray } from '../core/typed-array.js';
import { Encoder } from '../ops/encoder.js';
import { typeWords } from '../ops/infer.js';
import { SDVariable } from './sd-variable.js';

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

const collector = new FinalizationRegistry<NativeGraph>((graph) => graph.delete());

const infoOf = ({ name, dtype, shape }: NativeValue): ValueInfo => ({ name, dtype, shape });

/** Data with no dtype of its own takes the one that is expected, if it can without loss. */
function toArray(value: unknown, expected: DType | null | undefined): NDArray | Handle {
  if (value instanceof NDArray) return value;
  const dtype = isTypedArray(value) ? undefined : (expected ?? undefined);
  return convert(value, { dtype, exact: true });
}

function withHandle<T>(array: NDArray | Handle, use: (handle: Handle) => T): T {
  if (typeof array !== 'number') return use(NDArray.handleOf(array));
  try {
    return use(array);
  } finally {
    native().release(array);
  }
}

/** A graph of named ops, with the dtype and shape of each value inferred as it is added. */
export class SameDiff {
  #native: NativeGraph | undefined;

  constructor() {
    this.#native = naming('SameDiff', () => checked(native().SameDiff.create()));
    collector.register(this, this.#native, this);
  }

  /** @internal */
  static nativeOf(sd: SameDiff): NativeGraph {
    return sd.#graph;
  }

  /** @internal */
  static assign(sd: SameDiff, variable: NativeValue, value: unknown): void {
    naming('assign', () =>
      withHandle(toArray(value, variable.dtype), (handle) =>
        checked(sd.#graph.assign(variable.node, handle)),
      ),
    );
  }

  get #graph(): NativeGraph {
    return this.#native ?? fail('disposed', 'the graph has been disposed');
  }

  #variableAt(node: number): SDVariable {
    return SDVariable.of(this, checked(this.#graph.valueAt(node, 0)));
  }

  #find(value: unknown): NativeValue {
    if (value instanceof SDVariable) return SDVariable.valueIn(this, value);
    if (typeof value !== 'string') refuse('a name or an SDVariable', value);
    return checked(this.#graph.find(value));
  }

  /** An input that each run feeds. A size of null is unknown, as is a shape that is left out. */
  placeholder(name: string, type?: { dtype?: DType; shape?: ArrayType['shape'] }): SDVariable {
    return naming('placeholder', () => {
      checkString(name, 'name');
      const { dtype = 'float64', shape } = checkOptions(type, ['dtype', 'shape']);
      writeFrame(typeWords(dtype, shape));
      return this.#variableAt(checked(this.#graph.addPlaceholder(name)));
    });
  }

  #addValue(
    add: 'addConstant' | 'addVariable',
    name: unknown,
    value: unknown,
    options: unknown,
  ): SDVariable {
    const nodeName = checkString(name, 'name');
    const { dtype: named } = checkOptions(options, ['dtype']);
    const dtype = named === undefined ? undefined : checkDType(named);
    if (value instanceof NDArray && dtype && dtype !== value.dtype) {
      fail('dtype', `expected ${dtype}, got ${value.dtype}: convert it with astype`);
    }
    const array = value instanceof NDArray ? value : convert(value, { dtype, exact: true });
    return this.#variableAt(withHandle(array, (x) => checked(this.#graph[add](nodeName, x))));
  }

  /** A copy of the value, which never changes. `dtype` is for a number or list. */
  constant(name: string, value: Operand, options?: { dtype?: DType }): SDVariable {
    return naming('constant', () => this.#addValue('addConstant', name, value, options));
  }

  /** A copy of the value, which `assign` can replace. `dtype` is for a number or list. */
  variable(name: string, initial: Operand, options?: { dtype?: DType }): SDVariable {
    return naming('variable', () => this.#addValue('addVariable', name, initial, options));
  }

  get(name: string): SDVariable {
    return naming('get', () => SDVariable.of(this, this.#find(name)));
  }

  /** The placeholders. */
  get inputs(): ValueInfo[] {
    return checked(this.#graph.inputs()).map(infoOf);
  }

  /** The computed values that no node reads. */
  get outputs(): ValueInfo[] {
    return checked(this.#graph.outputs()).map(infoOf);
  }

  /** The imported nodes that cannot run. Asking for a value that needs one is an error. */
  get unsupported(): { node: string; op: string }[] {
    return checked(this.#graph.unsupported());
  }

  #run(feeds: unknown, wanted: unknown, run: () => void): Record<string, NDArray> {
    if (!isPlainObject(feeds)) refuse('an object of feeds by name', feeds);
    const refs = isList(wanted) ? Array.from(wanted) : [wanted];
    const byKey = new Map(
      refs.map((ref) => [ref instanceof SDVariable ? ref.name : ref, this.#find(ref)]),
    );
    const encoder = new Encoder();
    try {
      const fed = Object.entries(feeds);
      encoder.words.push(fed.length);
      for (const [name, value] of fed) {
        const { node, output, dtype } = this.#find(name);
        encoder.words.push(node, output);
        encoder.handle(naming(`feed '${name}'`, () => toArray(value, dtype)));
      }
      encoder.words.push(byKey.size);
      for (const { node, output } of byKey.values()) encoder.words.push(node, output);
      encoder.write();
      checked(run());
      const arrays = frameList(0).map(NDArray.adopt);
      return Object.fromEntries([...byKey.keys()].map((key, i) => [key as string, arrays[i]!]));
    } finally {
      encoder.release();
    }
  }

  /** Computes the values asked for, or all of `outputs`, running only the nodes that they need. */
  output<Ref extends ValueRef = string>(
    feeds: Feeds = {},
    fetches?: Ref | readonly Ref[],
  ): Results<Ref> {
    return naming('output', () => {
      const wanted = fetches ?? this.outputs.map(({ name }) => name);
      return this.#run(feeds, wanted, () => this.#graph.output()) as Results<Ref>;
    });
  }

  /** The gradient of the sum of `of` with respect to each target, which may be any value. */
  gradients<Ref extends ValueRef>(
    feeds: Feeds,
    of: ValueRef,
    targets: Ref | readonly Ref[],
  ): Results<Ref> {
    return naming('gradients', () => {
      const { node, output } = this.#find(of);
      return this.#run(feeds, targets, () => this.#graph.gradients(node, output)) as Results<Ref>;
    });
  }

  /** Frees the graph and its values. Arrays that it returned stay valid. Safe to call twice. */
  dispose(): void {
    collector.unregister(this);
    this.#native?.delete();
    this.#native = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  get [Symbol.toStringTag](): string {
    return 'SameDiff';
  }
}
