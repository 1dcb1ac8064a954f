// Calls ND4J's ops by its own names, with its positional lists.
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { checkDType, type DType } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import { fullEntryError } from '../core/full-entry.js';
import { checked, native } from '../core/native.js';
import { checkOptions, checkString } from '../core/options.js';
import type { Generator } from '../generator.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { callWith, setOptions } from './arguments.js';
import { dispatch } from './call.js';
import { listAt } from './generic-call.js';
import type { NodeOptions } from './options.js';
import { opNamed } from './schema.js';

export interface Nd4jArguments<Input = Operand> extends NodeOptions {
  inputs?: readonly Input[];
  iArgs?: readonly (number | bigint)[];
  tArgs?: readonly number[];
  bArgs?: readonly boolean[];
  dArgs?: readonly DType[];
  /** Arrays to receive the results. */
  outputs?: readonly NDArray[];
  /** The generator of an op that draws random numbers. */
  rng?: Generator;
}

const KEYS = ['inputs', 'iArgs', 'tArgs', 'bArgs', 'dArgs', 'outputs', 'rng', 'name', 'graph'];

/** What the registry puts before ND4J's names. */
const PREFIX = 'nd4j.';

let names: Set<string> | undefined;

function knownNames(): Set<string> {
  const all = () => checked(native().allOpNames()).filter((name) => name.startsWith(PREFIX));
  return (names ??= new Set(all().map((name) => name.slice(PREFIX.length))));
}

/** The name of every ND4J op, sorted. */
export function ops(): string[] {
  if (IS_CORE) throw fullEntryError('nd4j.ops');
  return naming('nd4j.ops', () => [...knownNames()].sort());
}

function checkName(given: unknown): string {
  const name = checkString(given, "the op's name (nd.exec runs an op object)");
  if (knownNames().has(name)) return name;
  const advice = checked(native().suggest(name, [...knownNames()].join(' ')));
  fail('unsupported', `ND4J's op '${name}' is not supported${advice}`);
}

const long = (item: unknown): bigint =>
  typeof item === 'bigint' || Number.isInteger(item)
    ? BigInt(item as number | bigint)
    : refuse('whole numbers for iArgs', item);

const flag = (item: unknown): number =>
  typeof item === 'boolean' ? Number(item) : refuse('true or false for bArgs', item);

/** Runs an ND4J op with ND4J's meaning, and returns the list of its results. */
export function exec(name: string, args?: Nd4jArguments & { graph?: undefined }): NDArray[];
export function exec(name: string, args: Nd4jArguments<Operand | SDVariable>): SDVariable[];
export function exec(target: unknown, given?: unknown): (NDArray | SDVariable)[] {
  if (IS_CORE) throw fullEntryError('nd4j.exec');
  const op = naming('nd4j.exec', () => opNamed(PREFIX + checkName(target)));
  return naming(op.name, () => {
    const args = checkOptions(given, KEYS);
    const read = (key: string, convert: (list: unknown[]) => unknown = (list) => list) => {
      const list = listAt(args, key);
      return list.length > 0 ? convert(list) : undefined;
    };
    const [output] = listAt(args, 'outputs');
    const call = callWith([
      read('inputs'),
      read('iArgs', (list) => list.map(long)),
      read('tArgs'),
      read('bArgs', (list) => list.map(flag)),
      read('dArgs', (list) => list.map((item) => checkDType(item)).join(' ')),
      undefined,
      output instanceof NDArray ? output.dtype : undefined,
    ]);
    const { name, graph, rng } = args;
    if (rng !== undefined && !op.parameterOf.has('rng')) fail('argument', 'it takes no rng');
    setOptions(op, call, { name, graph, out: read('outputs'), ...(rng !== undefined && { rng }) });
    return dispatch(op, call) as NDArray[] | SDVariable[];
  });
}
