// The wrapper of Embind's DynamicCustomOp. It keeps the op's arguments as JavaScript values, and makes
// an instance of the C++ class for each call. So there is nothing to delete, even in a loop that never
// lets a finaliser run, and an op does not keep a disposed array's elements alive.
import { asArray } from '../array/create.js';
import { holdsArrays, stacked } from '../array/lists.js';
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import type * as bare from '../core/class-types.js';
import type { Long, Scalar, Several } from '../core/class-types.js';
import { classes } from '../core/classes.js';
import type { DType } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import type { ArrayType } from '../core/native.js';
import { identityOf, opaque } from '../core/opaque.js';
import { checkString, isList } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { SDVariable } from '../graph/sd-variable.js';
import { isGraph } from '../graph/state.js';
import { Instances } from './instances.js';
import { OpBuilder } from './op-builder.js';

export type Input = Operand | SDVariable;

/** @internal Which C++ class stands behind a class here. */
export interface Kind {
  readonly embind: Exclude<keyof bare.Classes, 'NDArray' | 'SameDiff'>;
  /** How many of a constructor's arguments after any SameDiff are inputs. */
  readonly inputs: number;
  /** Whether a list of whole numbers as the first input holds integers. */
  readonly takesIndices?: boolean;
}

type Lists = [iArgs: Long[], tArgs: Scalar[], bArgs: boolean[], dArgs: DType[]];

const makeOpaque = opaque('An op holds arrays or a graph: store or post its arguments', identityOf);

const listOf = (value: unknown): unknown[] =>
  isList(value) ? [...value] : value === undefined || value === null ? [] : [value];
const isValue = (item: unknown) => item instanceof NDArray || item instanceof SDVariable;
const listsOf = (op: bare.DynamicCustomOp): Lists => [
  op.iArgs(),
  op.tArgs(),
  op.bArgs(),
  op.dArgs(),
];

/** Any of ND4J's ops, with ND4J's meaning. `nd.exec` runs it; `outputVariables` makes it a node. */
export class DynamicCustomOp {
  /** @internal */
  static readonly kind: Kind = { embind: 'DynamicCustomOp', inputs: 0 };

  readonly #kind: Kind;
  #name = '';
  /** What errors begin with. */
  #context: string;
  #graph: SameDiff | undefined;
  #inputs: unknown[] = [];
  #outputs: NDArray[] = [];
  #lists: Lists = [[], [], [], []];
  #results: NDArray[] = [];
  #variables: SDVariable[] | undefined;

  constructor(
    name: string,
    inputs?: readonly Operand[] | NDArray | null,
    outputs?: readonly NDArray[] | NDArray | null,
    tArgs?: readonly number[] | null,
    iArgs?: readonly Long[] | null,
  );
  constructor(name: string, sd: SameDiff, inputs?: readonly Input[] | SDVariable);
  constructor(...args: unknown[]) {
    makeOpaque(this);
    const { embind, inputs: count } = (this.#kind = new.target.kind);
    const isNamed = count === 0;
    const graph = args[Number(isNamed)];
    this.#graph = isGraph(graph) ? graph : undefined;
    this.#context = embind;
    const first = Number(isNamed) + Number(isGraph(graph));
    this.#call((instances) => {
      const inputs = this.#settle(
        isNamed ? listOf(args[first]) : args.slice(first, first + count),
        0,
      );
      const lent = this.#lend(instances, inputs, 0);
      const form = args.map((arg, i) => {
        if (isNamed && i === first) return lent;
        return i >= first && i < first + count ? lent[i - first] : instances.of(arg);
      });
      const op = instances.own(Reflect.construct(classes()[embind], form) as bare.DynamicCustomOp);
      this.#name = op.opName();
      this.#context = isNamed ? `nd4j.${this.#name}` : this.#name;
      this.#lists = listsOf(op);
      // OneHot's depth is a further input if it is a variable.
      this.#inputs =
        op.numInputArguments() > inputs.length ? [...inputs, args[first + count]] : inputs;
      if (op.numOutputArguments() > 0) this.#outputs = listOf(args[first + 1]) as NDArray[];
      if (this.#graph && !isNamed) this.#variables = instances.variables(op.outputVariables());
    });
  }

  /** ND4J's other way to make an op. */
  static builder(name: string): OpBuilder {
    return new OpBuilder(new DynamicCustomOp(name));
  }

  /** @internal The body of `nd.exec`. An op that was given variables becomes a node. */
  static exec(op: DynamicCustomOp): (NDArray | SDVariable)[] {
    if (op.#graph && !op.#variables) return op.outputVariables();
    const results = op.#withArrays((instance, instances) => instances.arrays(instance.exec()));
    if (op.#outputs.length === 0) return [...(op.#results = results)];
    for (const result of results) result.dispose();
    return [...op.#outputs];
  }

  #call<T>(body: (instances: Instances) => T): T {
    return naming(this.#context, () => Instances.during(this.#graph, body));
  }

  #asIndices(index: number): boolean {
    return index === 0 && this.#kind.takesIndices === true;
  }

  /** A list that holds variables becomes a node, which must happen only once. */
  #settle(inputs: unknown[], first: number): unknown[] {
    return inputs.map((input, i) => {
      const joined = holdsArrays(input) && stacked(input, this.#asIndices(first + i));
      return joined instanceof SDVariable ? joined : input;
    });
  }

  #lend(instances: Instances, inputs: unknown[], first: number): bare.Data[] {
    return inputs.map((x, i) => instances.ofInput(x, this.#asIndices(first + i)) as bare.Data);
  }

  /** Calls back with an instance that has all but the op's inputs and outputs. */
  #with<T>(use: (op: bare.DynamicCustomOp, instances: Instances) => T): T {
    return this.#call((instances) => {
      const { embind, inputs } = this.#kind;
      const form = inputs === 0 ? [this.#name] : [];
      const op = instances.own(Reflect.construct(classes()[embind], form) as bare.DynamicCustomOp);
      if (this.#graph) op.setSameDiff(instances.of(this.#graph) as bare.SameDiff);
      const [iArgs, tArgs, bArgs, dArgs] = this.#lists;
      return use(
        op.addIArgument(iArgs).addTArgument(tArgs).addBArgument(bArgs).addDArgument(dArgs),
        instances,
      );
    });
  }

  #withArrays<T>(
    use: (op: bare.DynamicCustomOp, instances: Instances) => T,
    inputs = this.#inputs,
  ): T {
    return this.#with((op, instances) => {
      op.addInputArgument(...this.#lend(instances, inputs, 0));
      return use(op.addOutputArgument(instances.of(this.#outputs) as bare.NDArray[]), instances);
    });
  }

  #change(change: (op: bare.DynamicCustomOp, instances: Instances) => unknown): this {
    this.#with((op, instances) => {
      if (this.#variables) fail('argument', 'this op is a node, whose arguments cannot change');
      change(op, instances);
      this.#lists = listsOf(op);
    });
    return this;
  }

  #add(member: `add${'I' | 'T' | 'B' | 'D' | 'Output'}Argument`, values: unknown[]): this {
    return this.#change((op, instances) =>
      op[member](...(values.map((value) => instances.of(value)) as never[])),
    );
  }

  #putInputs(first: number, given: unknown[]): this {
    return this.#change((_, instances) => {
      const inputs = this.#settle(given, first);
      this.#lend(instances, inputs, first);
      this.#graph ??= inputs.find((input) => input instanceof SDVariable)?.graph;
      this.#inputs.splice(first, inputs.length, ...inputs);
    });
  }

  /** A list of arrays or variables stands for its items, as in Java. Any other is one input. */
  addInputArgument(...inputs: (Input | readonly SDVariable[])[]): this {
    const isSeveral = (input: unknown) => isList(input) && input.length > 0 && input.every(isValue);
    return this.#putInputs(
      this.#inputs.length,
      inputs.flatMap((input): unknown[] => (isSeveral(input) ? listOf(input) : [input])),
    );
  }

  /** Arrays to receive the results. */
  addOutputArgument(...outputs: Several<NDArray>): this {
    this.#add('addOutputArgument', outputs).#outputs.push(...outputs.flat());
    return this;
  }

  addIArgument(...values: Several<Long>): this {
    return this.#add('addIArgument', values);
  }

  addTArgument(...values: Several<Scalar>): this {
    return this.#add('addTArgument', values);
  }

  addBArgument(...values: Several<boolean>): this {
    return this.#add('addBArgument', values);
  }

  addDArgument(...values: Several<DType>): this {
    return this.#add('addDArgument', values);
  }

  setInputArgument(index: number, input: Input): this {
    if (!Object.hasOwn(this.#inputs, this.#checkIndex(index))) {
      naming(this.#context, () => refuse(`an index in [0, ${this.#inputs.length})`, index));
    }
    return this.#putInputs(index, [input]);
  }

  /** Forgets the inputs and outputs. */
  clearArrays(): this {
    return this.#change(() => void ([this.#inputs, this.#outputs, this.#results] = [[], [], []]));
  }

  #checkIndex(index: number): number {
    const isIndex = Number.isInteger(index) && index >= 0;
    return isIndex ? index : naming(this.#context, () => refuse('an index of 0 or more', index));
  }

  /** An input that was given as a list or a TypedArray comes as a new array. */
  inputArguments(): (NDArray | SDVariable)[] {
    return this.#inputs.map((_, i) => this.getInputArgument(i)!);
  }

  /** Those that were given, or else the results of the last run. */
  outputArguments(): NDArray[] {
    return [...(this.#outputs.length > 0 ? this.#outputs : this.#results)];
  }

  /** Bigints only beyond 2^53. */
  iArgs(): Long[] {
    return [...this.#lists[0]];
  }

  tArgs(): Scalar[] {
    return [...this.#lists[1]];
  }

  bArgs(): boolean[] {
    return [...this.#lists[2]];
  }

  dArgs(): DType[] {
    return [...this.#lists[3]];
  }

  getInputArgument(index: number): NDArray | SDVariable | null {
    const input = this.#inputs[this.#checkIndex(index)];
    if (input === undefined) return null;
    return input instanceof SDVariable ? input : asArray(input, null, this.#asIndices(index));
  }

  getOutputArgument(index: number): NDArray | null {
    return this.outputArguments()[this.#checkIndex(index)] ?? null;
  }

  getIArgument(index: number): Long {
    return this.#with((op) => op.getIArgument(index));
  }

  getTArgument(index: number): Scalar {
    return this.#with((op) => op.getTArgument(index));
  }

  getBArgument(index: number): boolean {
    return this.#with((op) => op.getBArgument(index));
  }

  getDArgument(index: number): DType {
    return this.#with((op) => op.getDArgument(index));
  }

  numInputArguments(): number {
    return this.#inputs.length;
  }

  numOutputArguments(): number {
    return this.outputArguments().length;
  }

  numIArguments(): number {
    return this.iArgs().length;
  }

  numTArguments(): number {
    return this.tArgs().length;
  }

  numBArguments(): number {
    return this.bArgs().length;
  }

  numDArguments(): number {
    return this.dArgs().length;
  }

  opName(): string {
    return this.#name;
  }

  /** As in ND4J, an error unless the class has exactly one. */
  tensorflowName(): string {
    return this.#with((op) => op.tensorflowName());
  }

  tensorflowNames(): string[] {
    return this.#with((op) => op.tensorflowNames());
  }

  /** As in ND4J, an error: none of these classes has one. */
  onnxName(): string {
    return this.#with((op) => op.onnxName());
  }

  /** For the op's own inputs, or for inputs of these dtypes. */
  calculateOutputDataTypes(inputDTypes?: readonly DType[]): DType[] {
    if (inputDTypes === undefined && this.#variables)
      return this.#variables.map(({ dtype }) => dtype!);
    const inputs = inputDTypes === undefined ? this.#inputs : [];
    return this.#withArrays((op) => op.calculateOutputDataTypes(inputDTypes), inputs);
  }

  /** The shape of each result. */
  calculateOutputShape(): ArrayType['shape'][] {
    return (
      this.#variables?.map(({ shape }) => shape) ??
      this.#withArrays((op) => op.calculateOutputShape())
    );
  }

  /** The node's outputs. Unless the op is a node already, this adds it, with that name. */
  outputVariables(name?: string): SDVariable[] {
    this.#variables ??= this.#withArrays((op, instances) =>
      instances.variables(op.outputVariables(name)),
    );
    const actual = this.#variables[0]?.name;
    if (name !== undefined && checkString(name, 'name') !== actual) {
      fail('argument', `${this.#context}: this op is the node '${actual}' already`);
    }
    return [...this.#variables];
  }

  /** The first of those. */
  outputVariable(name?: string): SDVariable {
    return this.outputVariables(name)[0]!;
  }

  /** As in ND4J: zeros like the input for OneHot, Rank and RandomBernoulli, and otherwise an error. */
  doDiff(gradients?: readonly SDVariable[]): SDVariable[];
  doDiff(): SDVariable[] {
    return this.#withArrays((op, instances) => instances.variables(op.doDiff()));
  }

  toString(): string {
    return this.#name;
  }
}
