// What the registry says of each op, fetched on first use.
import { checked, native, type OpDescription, type Parameter } from '../core/native.js';

/** The parameters that each of ND4J's positional lists fills, in order. */
export interface Nd4jLayout {
  readonly inputs: readonly string[];
  /** `seeds` takes all that remain. A dtype is given by ND4J's code for it. */
  readonly iArgs?: readonly string[];
  readonly tArgs?: readonly string[];
  readonly dArgs?: readonly string[];
  /** Where `exec` differs from the typed function. */
  readonly defaults?: Readonly<Record<string, unknown>>;
  /** A supplied output sets the dtype. */
  readonly dtypeFromOutput?: boolean;
}

export interface Op extends OpDescription {
  /** How many leading parameters may be given by position. */
  readonly positional: number;
  /** The fewest and most leading arguments that may all be NDArrays or numbers. */
  readonly fewestPlain: number;
  readonly mostPlain: number;
  /** A function of nd.random whose first parameter is the shape. */
  readonly isSampler: boolean;
  readonly takesSlices: boolean;
  readonly returnsList: boolean;
  /** The parameter that each option sets. The options `rng` and `seeds` both set a stream. */
  readonly parameterOf: ReadonlyMap<string, number>;
  readonly layout: Nd4jLayout | undefined;
}

export const takesArrays = ({ type }: Parameter): boolean =>
  type === 'array' || type === 'indices' || type === 'arrays';

export const isRequired = ({ type, optional, defaultText }: Parameter): boolean =>
  !optional && defaultText === '' && type !== 'stream';

export const optionNames = ({ name, type }: Parameter): string[] =>
  type === 'stream' ? ['rng', 'seeds'] : [name];

const NUMERIC_TYPES = ['array', 'indices', 'int', 'size', 'ints', 'shape', 'float', 'floats'];

const known = new Map<string, Op>();

/** By registry name or alias. */
export function opNamed(name: string): Op {
  let op = known.get(name);
  if (op) return op;
  const description = checked(native().describeOp(name));
  const { parameters, results, nd4jLayout } = description;
  const firstOther = parameters.findIndex(
    ({ type, namedOnly }) => namedOnly || !NUMERIC_TYPES.includes(type),
  );
  const isSampler = description.path.startsWith('random.') && parameters[0]?.type === 'shape';
  op = {
    ...description,
    positional: parameters.filter(({ namedOnly }) => !namedOnly).length,
    fewestPlain: parameters.findLastIndex(isRequired) + 1,
    // A sampler's shape is checked on the general route.
    mostPlain: isSampler ? -1 : firstOther < 0 ? parameters.length : firstOther,
    isSampler,
    takesSlices: parameters.some(({ type }) => type === 'slices'),
    returnsList: results.length > 1 || results.some(({ isList }) => isList),
    parameterOf: new Map(
      parameters.flatMap((parameter, i) => optionNames(parameter).map((key) => [key, i] as const)),
    ),
    layout: nd4jLayout === '' ? undefined : (JSON.parse(nd4jLayout) as Nd4jLayout),
  };
  known.set(name, op);
  return op;
}
