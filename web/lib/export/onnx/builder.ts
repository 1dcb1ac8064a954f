// Adds ONNX nodes. They only refer to their inputs, so one that no output needs is never written.
import type { DType } from '../../core/dtype.js';
import { bitsOf, isFloat, isInteger, rangeOf } from '../host.js';
import { inferred } from './inference.js';
import { isOperand, kernelDType } from './kernels.js';
import {
  type Attributes,
  constant,
  type Guard,
  isFixed,
  nextId,
  type Node,
  type Numbers,
  type Value,
} from './values.js';

/** A number takes the dtype of the op's other operands, and a list of numbers is int64. */
export type Operand = Value | Numbers;

/** In the order of TensorProto.DataType, from 1. */
const ONNX_DTYPES =
  'float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128 bfloat16';
export const onnxCodeOf = (dtype: DType): number => ONNX_DTYPES.split(' ').indexOf(dtype) + 1;

/** Where new nodes go. */
const place = { guards: [] as readonly Guard[], label: '' };
const made = new Map<string, Node>();

export const currentGuards = (): readonly Guard[] => place.guards;

export function within<T>(changes: Partial<typeof place>, build: () => T): T {
  const before = { ...place };
  Object.assign(place, changes);
  try {
    return build();
  } finally {
    Object.assign(place, before);
  }
}

export const isValue = (x: unknown): x is Value => typeof x === 'object' && !!x && 'origin' in x;

/** One node, as it is given. An equal one that is there already serves instead, unless it is unique. */
export function addNode(
  type: string,
  inputs: readonly (Value | undefined)[],
  attributes: Attributes,
  dtypes: readonly DType[],
  isUnique = /^(If|Loop|Random|Multinomial)/.test(type),
): Value[] {
  const ids = inputs.map((x) => x?.origin.id);
  const key = isUnique ? '' : JSON.stringify([type, ids, attributes, dtypes], withNonFinite);
  let node = made.get(key);
  if (isUnique || !node?.guards.every((guard) => place.guards.includes(guard))) {
    const added: Node = (node = { id: nextId(), type, inputs, attributes, outputs: [], ...place });
    added.outputs.push(...dtypes.map(() => ({ id: nextId(), node: added })));
    made.set(key, added);
  }
  return node.outputs.map((origin, i) => {
    const dtype = dtypes[i]!;
    const { shape, elements } = inferred(type, inputs, attributes, dtype);
    if (elements?.every(isFixed)) return constant(elements, dtype, shape as number[]);
    return { origin, dtype, shape, elements };
  });
}

const withNonFinite = (_: string, item: unknown) => (isFixed(item) ? String(item) : item);

function holdsEvery(wide: DType, narrow: DType): boolean {
  if (narrow === 'bool') return true;
  if (isFloat(narrow) || isFloat(wide)) return isFloat(wide) && bitsOf(wide) > bitsOf(narrow);
  if (!isInteger(wide)) return false;
  const [[low, high], [first, last]] = [rangeOf(wide), rangeOf(narrow)];
  return low <= first && last <= high;
}

/** With `isExact`, the caller knows that the dtype holds x's numbers. */
export function cast(x: Value, dtype: DType, isExact = holdsEvery(dtype, x.dtype)): Value {
  if (x.dtype === dtype) return x;
  if (x.uncast) return cast({ ...x.uncast, shape: x.shape }, dtype, isExact);
  const [y] = addNode('Cast', [x], { to: onnxCodeOf(dtype) }, [dtype]);
  return isExact && !y!.origin.bytes ? { ...y!, uncast: x } : y!;
}

/**
 * A node that computes in a dtype for which onnxruntime has a kernel. Each result has the dtype
 * that is listed for it, or for null that of the operands.
 */
export function node(
  type: string,
  operands: readonly (Operand | undefined)[],
  attributes: Attributes,
  dtypes: readonly (DType | null)[],
): Value[] {
  const own = operands.find((x, i): x is Value => isValue(x) && isOperand(type, i))?.dtype;
  const dtype = own ?? 'int64';
  const computed = kernelDType(type, dtype);
  const inputs = operands.map((x, i) => {
    if (x === undefined) return x;
    if (isValue(x)) return computed !== dtype && isOperand(type, i) ? cast(x, computed) : x;
    return constant(x, typeof x !== 'object' && isOperand(type, i) ? computed : 'int64');
  });
  while (inputs.length > 0 && !inputs.at(-1)) inputs.pop();
  const results = dtypes.map((each) => each ?? computed);
  return addNode(type, inputs, attributes, results).map((y, i) => cast(y, dtypes[i] ?? dtype));
}

function resultDType(type: string): DType | null {
  if (/^(Equal|Greater|Less|Is)/.test(type)) return 'bool';
  return /^(Arg|NonZero|Shape|Size|SequenceLength)/.test(type) ? 'int64' : null;
}

/** The same for a node with one result. */
export const op = (
  type: string,
  operands: readonly (Operand | undefined)[],
  attributes: Attributes = {},
): Value => node(type, operands, attributes, [resultDType(type)])[0]!;
