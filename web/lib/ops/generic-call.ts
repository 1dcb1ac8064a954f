// Matches the arguments of ND4J's generic call to an op's parameters.
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import type { DType } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import { checkOptions, checkString, isList, isPlainObject, type Options } from '../core/options.js';
import { isTypedArray } from '../core/typed-array.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { type Call, callWith, setOptions } from './arguments.js';
import { dispatch } from './call.js';
import type { NodeOptions } from './options.js';
import { checkSamplerShape } from './sampler-shape.js';
import { type Nd4jLayout, type Op, opNamed } from './schema.js';

export interface GenericArguments<Input = Operand> extends NodeOptions {
  inputs?: readonly Input[];
  /** ND4J's integer, double and dtype lists, which only the five core ops take. */
  iArgs?: readonly (number | bigint)[];
  tArgs?: readonly (number | bigint | boolean)[];
  dArgs?: readonly DType[];
  /** Any parameter by name, as in the typed function's options. */
  attrs?: Options;
  /** Arrays to receive the results. */
  outputs?: readonly NDArray[];
}

const KEYS = ['inputs', 'iArgs', 'tArgs', 'dArgs', 'attrs', 'outputs', 'name', 'graph'];

/** Each overrides those before it, as in libnd4j. */
const LISTS = ['dArgs', 'tArgs', 'inputs', 'iArgs'] as const;

export function listAt(args: Options, key: string): unknown[] {
  const list = args[key] ?? [];
  if (isList(list) || (key !== 'inputs' && isTypedArray(list))) return Array.from<unknown>(list);
  refuse(`a list for ${key}`, list);
}

function indexDType(code: unknown): DType {
  if (code === 9 || code === 9n) return 'int32';
  if (code === 10 || code === 10n) return 'int64';
  refuse('the dtype code 9 (int32) or 10 (int64) in iArgs', code);
}

function namedByLayout(op: Op, layout: Nd4jLayout, args: Options): Options {
  const named: Record<string, unknown> = {};
  for (const key of LISTS) {
    const names = layout[key] ?? [];
    const items = listAt(args, key);
    if (names.at(-1) === 'seeds' && items.length > 0) items.push(items.splice(names.length - 1));
    if (items.length > names.length) {
      fail('argument', `expected ${key} [${names.join(', ')}], got ${items.length} of them`);
    }
    items.forEach((item, i) => {
      const name = names[i]!;
      const isCode = key === 'iArgs' && op.parameters[op.parameterOf.get(name)!]!.type === 'dtype';
      named[name] = isCode ? indexDType(item) : (item ?? named[name]);
    });
  }
  return named;
}

/** Inputs fill the positional parameters that no attribute names; a list takes all that remain. */
function namedByOrder(op: Op, args: Options, attrs: Options): Options {
  for (const key of LISTS) {
    if (key !== 'inputs' && listAt(args, key).length > 0) {
      fail(
        'argument',
        `only the five core ops take ${key}: give attrs, by name, or call nd4j.exec`,
      );
    }
  }
  const inputs = listAt(args, 'inputs');
  const count = inputs.length;
  const named: Record<string, unknown> = {};
  for (const { name, type } of op.parameters.slice(0, op.positional)) {
    if (attrs[name] !== undefined || inputs.length === 0) continue;
    named[name] = type === 'arrays' || type === 'slices' ? inputs.splice(0) : inputs.shift();
  }
  if (inputs.length > 0) {
    fail('argument', `expected at most ${count - inputs.length} inputs, got ${count}`);
  }
  return named;
}

export function matchGenericArguments(op: Op, given: unknown): Call {
  const args = checkOptions(given, KEYS);
  const { attrs = {}, name, graph } = args;
  if (!isPlainObject(attrs)) refuse('an object for attrs', attrs);
  const { layout } = op;
  const call = { ...callWith([]), name, graph };
  setOptions(op, call, layout ? namedByLayout(op, layout, args) : namedByOrder(op, args, attrs));
  setOptions(op, call, attrs);
  if (op.isSampler) checkSamplerShape(op, call.values);

  const outputs = listAt(args, 'outputs');
  if (outputs.length > 0) call.out = op.returnsList || outputs.length > 1 ? outputs : outputs[0];
  const defaults = { ...layout?.defaults };
  if (layout?.dtypeFromOutput && call.out instanceof NDArray) defaults.dtype = call.out.dtype;
  for (const [key, value] of Object.entries(defaults)) {
    call.values[op.parameterOf.get(key)!] ??= value;
  }
  return call;
}

/** Runs the op of that name, and gives the list of its results. */
export function callGeneric(name: unknown, args: unknown): (NDArray | SDVariable)[] {
  const op = naming('exec', () => opNamed(checkString(name, "the op's name")));
  return naming(op.name, () => [dispatch(op, matchGenericArguments(op, args))].flat());
}
