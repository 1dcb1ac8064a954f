// The types of the Embind classes' public members. bindings.ts has those that only the wrapper calls.
import type { ArrayType } from './bindings.js';
import type { DType } from './dtype.js';
import type { TypedArray } from './typed-array.js';

/** A C++ object, which lives until `delete()`. */
export interface ClassHandle {
  delete(): void;
  isDeleted(): boolean;
}

/** A TypedArray or a list is copied, and stands for a vector. Numbers are float64. */
export type Data = NDArray | TypedArray | readonly number[] | number;

export interface NDArray extends ClassHandle {
  dataType(): DType;
  shape(): number[];
  rank(): number;
  /** The number of elements. */
  length(): number;
  /** A copy of the elements in C order. 16-bit floats widen to a Float32Array. */
  data(): TypedArray;
  /** Overwrites the elements with these, of which there must be as many, in C order. */
  assign(data: Data): this;
  dup(): NDArray;
}

/** A value of a graph. It is plain data, with nothing to delete. */
export interface SDVariable extends ArrayType {
  readonly name: string;
}

export type VariableRef = SDVariable | string;
export type Feeds = Readonly<Record<string, Data>>;

export interface SameDiff extends ClassHandle {
  /** A size of null or -1 is unknown, as is a shape that is left out. */
  placeholder(name: string, dtype: DType, shape?: ArrayType['shape']): SDVariable;
  constant(name: string, value: Data): SDVariable;
  variable(name: string, value: Data): SDVariable;
  getVariable(name: string): SDVariable;
  assign(variable: VariableRef, value: Data): this;
  /** A new array for each of the fetches. */
  output(feeds: Feeds, fetches: readonly VariableRef[], training?: boolean): NDArray[];
  /** A new array for each target: the gradient of the sum of the loss. */
  calculateGradients(
    feeds: Feeds,
    loss: VariableRef,
    targets: readonly VariableRef[],
    training?: boolean,
  ): NDArray[];
}

export type Long = number | bigint;
export type Scalar = number | bigint | boolean;
/** Java's varargs, which may also come as one list. */
export type Several<T> = (T | readonly T[])[];

/** Each NDArray that a member gives is a new instance, for the caller to delete. */
export interface DynamicCustomOp extends ClassHandle {
  opName(): string;
  tensorflowName(): string;
  tensorflowNames(): string[];
  onnxName(): string;
  addInputArgument(...inputs: (Data | VariableRef)[]): this;
  addOutputArgument(...outputs: Several<NDArray>): this;
  addIArgument(...values: Several<Long>): this;
  addTArgument(...values: Several<Scalar>): this;
  addBArgument(...values: Several<boolean>): this;
  addDArgument(...values: Several<DType>): this;
  inputArguments(): (NDArray | SDVariable)[];
  outputArguments(): NDArray[];
  iArgs(): Long[];
  tArgs(): Scalar[];
  bArgs(): boolean[];
  dArgs(): DType[];
  getInputArgument(index: number): NDArray | SDVariable | null;
  getOutputArgument(index: number): NDArray | null;
  getIArgument(index: number): Long;
  getTArgument(index: number): Scalar;
  getBArgument(index: number): boolean;
  getDArgument(index: number): DType;
  numInputArguments(): number;
  numOutputArguments(): number;
  numIArguments(): number;
  numTArguments(): number;
  numBArguments(): number;
  numDArguments(): number;
  setInputArgument(index: number, input: Data | VariableRef): this;
  clearArrays(): this;
  setSameDiff(sd: SameDiff): this;
  exec(): NDArray[];
  calculateOutputShape(): ArrayType['shape'][];
  calculateOutputDataTypes(inputDTypes?: readonly DType[]): DType[];
  /** Adds the node, with that name, unless the op is one already. */
  outputVariables(name?: string): SDVariable[];
  outputVariable(name?: string): SDVariable;
  doDiff(gradients?: readonly VariableRef[]): SDVariable[];
}

type Input = Data | VariableRef;
type OneHotOptions = [] | [axis: number, on: Scalar, off: Scalar];
type TypedOneHotOptions = OneHotOptions | [axis: number, on: Scalar, off: Scalar, dtype: DType];
type OpClass<Forms extends unknown[]> = new (...form: Forms) => DynamicCustomOp;

export interface Classes {
  /** A copy of the data, regrouped in C order and converted; or zeros. */
  readonly NDArray: new (
    ...form:
      | [data: Data, shape?: readonly number[], dtype?: DType]
      | [dtype: DType, shape: readonly number[]]
  ) => NDArray;
  readonly SameDiff: new () => SameDiff;
  readonly DynamicCustomOp: OpClass<
    | [
        name: string,
        inputs?: readonly Data[] | null,
        outputs?: readonly NDArray[] | null,
        tArgs?: readonly number[] | null,
        iArgs?: readonly Long[] | null,
      ]
    | [name: string, sd: SameDiff, inputs?: readonly Input[]]
  >;
  readonly OneHot: OpClass<
    | []
    | [indices: Data, depth: number, ...TypedOneHotOptions]
    | [indices: Data, out: NDArray | null, depth: number, ...OneHotOptions]
    | [sd: SameDiff, indices: Input, depth: number, ...TypedOneHotOptions]
  >;
  readonly Rank: OpClass<[] | [x: Data] | [sd: SameDiff, x: Input, inPlace?: boolean]>;
  readonly Lu: OpClass<[] | [a: Data] | [sd: SameDiff, a: Input]>;
  readonly RandomBernoulli: OpClass<
    [] | [shape: Data, out: NDArray | null, p: number] | [sd: SameDiff, shape: Input, p: number]
  >;
  readonly RandomPoisson: OpClass<
    | []
    | [shape: Data, rate: Data, ...seeds: Several<Long>]
    | [sd: SameDiff, shape: Input, rate: Input, ...seeds: Several<Long>]
  >;
}
