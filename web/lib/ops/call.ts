// Every op call comes through here, to be computed now or to become a node.
import { holdsArrays, stacked } from '../array/lists.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { type Upcalls, upcalls } from '../array/upcalls.js';
import { fail, inContext, refuse } from '../core/error.js';
import { frameList, frameWord, Tag } from '../core/frame.js';
import { checked, loaded, native, type Parameter } from '../core/native.js';
import { isList } from '../core/options.js';
import { addNode, graphOf } from '../graph/add-node.js';
import { SDVariable } from '../graph/sd-variable.js';
import { type Call, matchArguments } from './arguments.js';
import { assign } from './assign.js';
import { Encoder } from './encoder.js';
import { type Op, opNamed } from './schema.js';
import { holdsVariable, sliceByVariable } from './slices.js';

export type OpResult = NDArray | NDArray[] | SDVariable | SDVariable[];

function run(op: Op): NDArray | NDArray[] {
  checked(native().run(op.index));
  return op.returnsList ? frameList(0).map(NDArray.adopt) : NDArray.adopt(frameWord(1));
}

/**
 * Most calls pass only NDArrays and numbers, which go straight into the frame: on small arrays,
 * the general route would cost as much as the op. Returns false for any other call.
 */
function writePlainArguments(op: Op, args: readonly unknown[]): boolean {
  if (args.length < op.fewestPlain || args.length > op.mostPlain) return false;
  const { heap, frameLocation } = loaded();
  const { doubles } = heap;
  let next = heap.words[frameLocation]! >>> 3;
  for (let i = 0; i < args.length; i++) {
    const value = args[i];
    if (typeof value === 'number') {
      doubles[next++] = Tag.number;
      doubles[next++] = value;
    } else if (NDArray.is(value)) {
      doubles[next++] = Tag.array;
      doubles[next++] = NDArray.handleOf(value);
    } else return false;
  }
  for (let i = args.length; i < op.parameters.length; i++) doubles[next++] = Tag.absent;
  return true;
}

function compute(op: Op, { values, out, name }: Call): NDArray | NDArray[] {
  if (name !== undefined) {
    fail('argument', 'only a graph node has a name: pass an SDVariable, or { graph } too');
  }
  const encoder = new Encoder();
  try {
    encoder.parameters(op, values);
    if (out === undefined || out === null) {
      encoder.write();
      return run(op);
    }
    const outs = op.returnsList && isList(out) ? Array.from(out) : [out];
    for (const item of outs) if (!(item instanceof NDArray)) refuse('an NDArray for out', item);
    encoder.arrays(outs, 'out');
    encoder.write();
    checked(native().runInto(op.index));
    return (op.returnsList ? outs : out) as NDArray | NDArray[];
  } finally {
    encoder.release();
  }
}

/** Whether a list that holds arrays stands for one array of the parameter. */
function needsStacking({ type }: Parameter, value: unknown): value is readonly unknown[] {
  if (type === 'array' || type === 'indices') return holdsArrays(value);
  const isNumbers = type === 'shape' || type === 'ints' || type === 'floats';
  return isNumbers && isList(value) && value.some((item) => item instanceof SDVariable);
}

export function dispatch(op: Op, call: Call): OpResult {
  const index = call.values.findIndex((value, i) => needsStacking(op.parameters[i]!, value));
  if (index >= 0) {
    return scope(() => {
      const wholeNumbers = !['array', 'floats'].includes(op.parameters[index]!.type);
      call.values[index] = stacked(call.values[index] as unknown[], wholeNumbers);
      return dispatch(op, call);
    });
  }
  if (op.takesSlices && holdsVariable(call.values[1])) return sliceByVariable(call);
  const graph = graphOf(op, call);
  if (!graph) return compute(op, call);
  const outputs = addNode(graph, op, call);
  return op.returnsList ? outputs : outputs[0]!;
}

/** Any array is truthy, so a question about a whole array is answered with a boolean. */
function ask(op: Op, call: Call): OpResult | boolean {
  const given = (name: string) => call.values[op.parameterOf.get(name) ?? -1];
  const isWhole = (given('axis') ?? call.out ?? null) === null && !given('keepdims');
  const result = dispatch(op, call);
  if (!isWhole || !(result instanceof NDArray)) return result;
  try {
    if (native().NDArray.isKnown(NDArray.handleOf(result)) || !native().isInterpreting()) {
      return result.item() as boolean;
    }
    const advice = op.parameterOf.has('keepdims')
      ? 'pass { keepdims: true }'
      : 'call it through exec';
    fail(
      'trace',
      `a traced array gives no JavaScript boolean: for an array that cond or whileLoop can take, ${advice}`,
    );
  } finally {
    result.dispose();
  }
}

/** The typed function of an op. */
export function opFunction(name: string): (...args: unknown[]) => OpResult | boolean {
  let op: Op | undefined;
  return (...args) => {
    try {
      op ??= opNamed(name);
      if (op.isPredicate) return ask(op, matchArguments(op, args));
      return writePlainArguments(op, args) ? run(op) : dispatch(op, matchArguments(op, args));
    } catch (error) {
      throw inContext(name, error);
    }
  };
}

/** Not for predicates. */
export const callByName = (name: string, args: unknown[]) => opFunction(name)(...args) as OpResult;

Object.assign(upcalls, { callByName, assign } satisfies Upcalls);

/** Makes ops methods of the classes, with the receiver as their first argument. */
export function installMethods(
  classes: { prototype: object }[],
  ops: Record<string, string>,
): void {
  for (const [method, name] of Object.entries(ops)) {
    const call = opFunction(name);
    function value(this: unknown, ...args: unknown[]): OpResult | boolean {
      return call(this, ...args);
    }
    for (const { prototype } of classes) {
      Object.defineProperty(prototype, method, { value, writable: true, configurable: true });
    }
  }
}
