// ONNX's If and Loop.
import { scalar } from './arrays.js';
import { addNode, currentGuards, within } from './builder.js';
import {
  constant,
  type Guard,
  Open,
  parameter,
  type Subgraph,
  unsupported,
  type Value,
} from './values.js';

type Type = Pick<Value, 'dtype' | 'shape' | 'list'>;

export const under = <T>(guard: Guard, build: () => T): T =>
  within({ guards: [...currentGuards(), guard] }, build);

/** The most that is known of a value that may be either. */
export function eitherType(a: Type, b: Type): Type {
  if (!a.list !== !b.list) unsupported('a value is a list in some runs only');
  if (a.list !== b.list) return typeOf(a.list === 'blank' ? b : a);
  if (a.dtype !== b.dtype) unsupported(`a value is either ${a.dtype} or ${b.dtype}`);
  const agree = a.shape && a.shape.length === b.shape?.length;
  const shape = agree ? a.shape.map((n, axis) => (n === b.shape![axis] ? n : new Open())) : null;
  return { dtype: a.dtype, shape, list: a.list };
}

export const typeOf = ({ dtype, shape, list }: Type): Type => ({ dtype, shape, list });

function controlNode(
  type: string,
  inputs: readonly (Value | undefined)[],
  graphs: Record<string, Subgraph>,
  types: readonly Type[],
): Value[] {
  const attributes = Object.entries(graphs).map(([name, graph]) => [name, { graph }] as const);
  const dtypes = types.map(({ dtype }) => dtype);
  return addNode(type, inputs, Object.fromEntries(attributes), dtypes).map((y, i) => ({
    ...y,
    ...typeOf(types[i]!),
  }));
}

/** Chooses between values that have been built under those guards. */
export function choose(
  condition: Value,
  ifTrue: Omit<Subgraph, 'inputs'>,
  ifFalse: Omit<Subgraph, 'inputs'>,
): Value[] {
  return controlNode(
    'If',
    [condition],
    { then_branch: { ...ifTrue, inputs: [] }, else_branch: { ...ifFalse, inputs: [] } },
    ifTrue.outputs.map((x, i) => eitherType(x, ifFalse.outputs[i]!)),
  );
}

export function branch(condition: Value, ifTrue: () => Value[], ifFalse: () => Value[]): Value[] {
  const known = condition.origin.bytes;
  if (known) return known[0] ? ifTrue() : ifFalse();
  const [first, second] = [ifTrue, ifFalse].map((build) => {
    const guard = {};
    return { guard, outputs: under(guard, build) };
  });
  return choose(condition, first!, second!);
}

/** A loop's body, built once for variables of some types. */
export interface Body extends Subgraph {
  readonly variables: readonly Value[];
  readonly next: readonly Value[];
}

/** `step` gives whether to go on, then the next values. */
export function bodyOf(
  types: readonly Type[],
  step: (variables: Value[], turn: Value) => Value[],
): Body {
  const guard = {};
  const turn = parameter({ dtype: 'int64', shape: [] });
  const variables = types.map((type) => parameter(type));
  const outputs = under(guard, () => step(variables, turn));
  const inputs = [turn, parameter({ dtype: 'bool', shape: [] }), ...variables];
  return { guard, inputs, outputs, variables, next: outputs.slice(1) };
}

export const loop = (
  count: Value | undefined,
  condition: Value,
  initial: readonly Value[],
  body: Body,
): Value[] => controlNode('Loop', [count, condition, ...initial], { body }, body.variables);

/** Replaces the values `count` times. They must keep their types. */
export function repeat(
  count: Value,
  initial: readonly Value[],
  step: (variables: Value[], turn: Value) => Value[],
): Value[] {
  const always = constant(1, 'bool');
  const body = bodyOf(initial, (variables, turn) => [always, ...step(variables, turn)]);
  return loop(scalar(count), always, initial, body);
}
