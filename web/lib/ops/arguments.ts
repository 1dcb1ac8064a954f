// Matches what a caller passed to an op's parameters.
import { holdsArrays } from '../array/lists.js';
import { isComplexNumber } from '../core/dtype.js';
import { fail, refuse } from '../core/error.js';
import { isList, isPlainObject, type Options, refuseOption } from '../core/options.js';
import { Generator } from '../generator.js';
import { checkSamplerShape, refuseOrder } from './sampler-shape.js';
import type { Op } from './schema.js';

export interface Call {
  /** One for each parameter; undefined where none was given. */
  readonly values: unknown[];
  out: unknown;
  name: unknown;
  graph: unknown;
}

export const callWith = (values: unknown[]): Call => ({
  values,
  out: undefined,
  name: undefined,
  graph: undefined,
});

function setParameter(op: Op, call: Call, key: string, value: unknown): void {
  if (key === 'size' && op.isSampler) refuseOrder(op, 'there is no option size');
  const index =
    op.parameterOf.get(key) ??
    refuseOption(key, [...op.parameterOf.keys(), 'out', 'name', 'graph']);
  if (value === undefined) return;
  const isStream = op.parameters[index]!.type === 'stream';
  if (call.values[index] !== undefined) {
    fail('argument', isStream ? 'give rng or seeds, not both' : `${key} is given twice`);
  }
  if (isStream && (key === 'rng') !== value instanceof Generator) {
    refuse(key === 'rng' ? 'an nd.Generator for rng' : 'a list of seeds', value);
  }
  call.values[index] = value;
}

export function setOptions(op: Op, call: Call, options: Options): void {
  for (const key of Object.keys(options)) {
    if (key === 'out' || key === 'name' || key === 'graph') call[key] = options[key];
    else setParameter(op, call, key, options[key]);
  }
}

/** Arguments by position, then perhaps an object of options. The list is used up. */
export function matchArguments(op: Op, args: unknown[]): Call {
  const end = args[args.length - 1];
  // The parameters of `complex` have the names of a complex number's parts.
  const isOptions = isPlainObject(end) && (!isComplexNumber(end) || op.parameterOf.has('im'));
  const options = isOptions ? (args.pop() as Options) : undefined;
  const last = op.positional - 1;
  // Operands may follow one another, or come as one list.
  // Only einsum takes a lone list of plain lists for one operand, a matrix.
  const isOneList = op.listsVectors ? isList : holdsArrays;
  while (op.isVariadic && args.length > last && args.at(-1) === undefined) args.pop();
  const isListed = op.isVariadic && args.length === op.positional && isOneList(args[last]);
  if (op.takesSlices || (op.isVariadic && !isListed && args.length > last)) {
    args.push(args.splice(last));
  }
  while (args.length > op.positional && args[args.length - 1] === undefined) args.pop();
  if (op.isSampler) checkSamplerShape(op, args);
  if (args.length > op.positional) {
    const names = op.parameters.slice(0, op.positional).map(({ name }) => name);
    const takesList = ['shape', 'ints'].includes(op.parameters[op.positional - 1]?.type ?? '');
    const form = takesList ? ' (as one list)' : '';
    refuse(`an object of options after ${names.join(', ')}${form}`, args[op.positional]);
  }
  const call = callWith(args);
  if (options) setOptions(op, call, options);
  if (op.isSampler && options?.shape !== undefined) checkSamplerShape(op, call.values);
  return call;
}
