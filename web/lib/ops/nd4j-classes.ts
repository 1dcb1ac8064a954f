// The constructor forms of ND4J's five op classes, for ported code. Each only builds a generic call.
import { NDArray } from '../array/ndarray.js';
import type { Integers, Operand } from '../array/operand.js';
import type { DType } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import { identityOf, opaque } from '../core/opaque.js';
import type { ArrayType } from '../core/native.js';
import { isList } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { isGraph } from '../graph/state.js';
import { callGeneric, type GenericArguments } from './generic-call.js';
import { inferOutputs, type TypeSpec } from './infer.js';
import { opInfo } from './info.js';

type Input = Operand | SDVariable;
type Value = number | bigint | boolean;
type Seed = number | bigint;
type Lists = Partial<Record<'inputs' | 'iArgs' | 'tArgs' | 'dArgs' | 'outputs', unknown[]>>;

/** Gives the generic call for the arguments after `sd`, or nothing if they fit no form. */
type Forms = (args: unknown[], inGraph: boolean) => Lists | undefined;

const makeOpaque = opaque('An op holds arrays or a graph: store or post its arguments', identityOf);

export abstract class CustomOp {
  readonly #name: string;
  readonly #call: GenericArguments<Input> | undefined;
  readonly #variables: SDVariable[] | undefined;

  protected constructor(name: string, args: unknown[], forms: Forms) {
    this.#name = name;
    makeOpaque(this);
    if (args.length === 0) return;
    const graph = isGraph(args[0]) ? args[0] : undefined;
    const lists = naming(name, () => forms(graph ? args.slice(1) : args, graph !== undefined));
    if (!lists) fail('argument', `${name}: no constructor takes these ${args.length} arguments`);
    this.#call = lists as GenericArguments<Input>;
    if (graph) this.#variables = callGeneric(name, { ...this.#call, graph }) as SDVariable[];
  }

  /** @internal */
  static eagerArguments(op: CustomOp): GenericArguments & { graph?: undefined } {
    if (op.#variables) fail('argument', `${op.#name}: this op is a node; run it with sd.output()`);
    return op.#arguments() as GenericArguments & { graph?: undefined };
  }

  #arguments(): GenericArguments<Input> {
    return this.#call ?? fail('argument', `${this.#name}: the op was made without inputs`);
  }

  opName(): string {
    return this.#name;
  }

  tensorflowNames(): string[] {
    return opInfo(this.#name).tensorflow;
  }

  /** For the op's own inputs, or for inputs of these dtypes. */
  calculateOutputDataTypes(inputDTypes?: readonly DType[]): DType[] {
    if (inputDTypes !== undefined && !isList(inputDTypes)) {
      naming(this.#name, () => refuse('a list of dtypes', inputDTypes));
    }
    const given = inputDTypes?.map((dtype): TypeSpec => ({ dtype })) ?? this.#call?.inputs ?? [];
    const { inputs: declared, outputs } = opInfo(this.#name);
    // An input that is missing may be any integer, unless a result takes its dtype.
    const missing = declared
      .slice(given.length)
      .filter(({ name, required }) => required && !outputs.some(({ dtype }) => dtype === name));
    const inputs = [...given, ...missing.map((): TypeSpec => ({ dtype: 'int32' }))];
    return inferOutputs(this.#name, { ...this.#call, inputs }).map(({ dtype }) => dtype);
  }

  /** The shape of each result. */
  calculateOutputShape(): ArrayType['shape'][] {
    const types = this.#variables ?? inferOutputs(this.#name, this.#arguments());
    return types.map(({ shape }) => shape);
  }

  /** The node's outputs, for a form that begins with a SameDiff. */
  outputVariables(): SDVariable[] {
    if (!this.#variables) fail('argument', `${this.#name}: the op was not made in a graph`);
    return [...this.#variables];
  }
}

/** ND4J lets `out` be null. */
function into(out: unknown): Lists {
  if (out === null) return {};
  if (!(out instanceof NDArray)) refuse('an NDArray or null for out', out);
  return { outputs: [out], dArgs: [out.dtype] };
}

const oneHotForms: Forms = ([indices, ...rest], inGraph) => {
  const hasOut = rest.length === 2 || (rest.length === 5 && typeof rest[4] !== 'string');
  if (hasOut && inGraph) return undefined;
  const output = hasOut ? into(rest.shift()) : {};
  if (![1, 4, 5].includes(rest.length)) return undefined;
  const [depth, axis = inGraph || hasOut ? -1 : 0, on = 1, off = 0, dtype = 'float32'] = rest;
  return { inputs: [indices], iArgs: [axis, depth], tArgs: [on, off], dArgs: [dtype], ...output };
};

/** As in ND4J, `(indices, depth)` alone uses axis 0; every other form defaults to -1. */
export class OneHot extends CustomOp {
  constructor();
  constructor(indices: Operand, depth: number);
  constructor(indices: Operand, out: NDArray | null, depth: number);
  constructor(
    indices: Operand,
    out: NDArray | null,
    depth: number,
    axis: number,
    on: Value,
    off: Value,
  );
  constructor(indices: Operand, depth: number, axis: number, on: Value, off: Value, dtype?: DType);
  constructor(sd: SameDiff, indices: Input, depth: number);
  constructor(
    sd: SameDiff,
    indices: Input,
    depth: number,
    axis: number,
    on: Value,
    off: Value,
    dtype: DType,
  );
  constructor(...args: unknown[]) {
    super('onehot', args, oneHotForms);
  }
}

export class Rank extends CustomOp {
  constructor(input?: Operand);
  constructor(sd: SameDiff, input: Input, inPlace?: boolean);
  constructor(...args: unknown[]) {
    super('rank', args, ([input, ...rest], inGraph) =>
      rest.length <= Number(inGraph) ? { inputs: [input] } : undefined,
    );
  }
}

export class Lu extends CustomOp {
  constructor(input?: Operand);
  constructor(sd: SameDiff, input: Input);
  constructor(...args: unknown[]) {
    super('lu', args, (inputs) => (inputs.length === 1 ? { inputs } : undefined));
  }
}

const bernoulliForms: Forms = (args, inGraph) => {
  if (args.length !== (inGraph ? 2 : 3)) return undefined;
  const p = args.at(-1);
  if (typeof p !== 'number' || !(p >= 0 && p <= 1)) refuse('p from 0 to 1', p);
  return { inputs: [args[0]], tArgs: [p], ...(!inGraph && into(args[1])) };
};

export class RandomBernoulli extends CustomOp {
  constructor();
  constructor(shape: Integers, out: NDArray | null, p: number);
  constructor(sd: SameDiff, shape: Integers | SDVariable, p: number);
  constructor(...args: unknown[]) {
    super('random_bernoulli', args, bernoulliForms);
  }
}

export class RandomPoisson extends CustomOp {
  constructor();
  constructor(shape: Integers, rate: Operand, ...seeds: (Seed | Seed[])[]);
  constructor(sd: SameDiff, shape: Integers | SDVariable, rate: Input, ...seeds: (Seed | Seed[])[]);
  constructor(...args: unknown[]) {
    super('random_poisson', args, (given) =>
      given.length >= 2 ? { inputs: given.slice(0, 2), iArgs: given.slice(2).flat() } : undefined,
    );
  }
}
