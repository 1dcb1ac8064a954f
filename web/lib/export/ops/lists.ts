// Lists of arrays, as ONNX's sequences.
import type { DType } from '../../core/dtype.js';
import type { Call, OpRow } from '../call.js';
import {
  add,
  dim,
  dims,
  equal,
  flat,
  flip,
  full,
  gather,
  int64,
  less,
  max,
  moveAxis,
  pad,
  scalar,
  sub,
  vector,
} from '../onnx/arrays.js';
import { addNode, cast, currentGuards, onnxCodeOf, op } from '../onnx/builder.js';
import { branch, eitherType, repeat } from '../onnx/control.js';
import { elementsOf } from '../onnx/inference.js';
import { kernelDType } from '../onnx/kernels.js';
import {
  type Attributes,
  constant,
  type Guard,
  isFixed,
  Open,
  type Origin,
  refined,
  type Shape,
  unsupported,
  type Value,
} from '../onnx/values.js';

type Kind = Pick<Value, 'dtype' | 'shape' | 'list'>;

const listNode = (type: string, inputs: Value[], kind: Kind, attributes: Attributes = {}) => ({
  ...addNode(type, inputs, attributes, [kind.dtype])[0]!,
  shape: kind.shape,
  list: kind.list,
});

export const emptyList = (dtype: DType, shape: Shape | null = null): Value =>
  listNode('SequenceEmpty', [], { dtype, shape, list: 'blank' }, { dtype: onnxCodeOf(dtype) });

const lengthOf = (list: Value): Value => ({ ...op('SequenceLength', [list]), shape: [] });

const itemAt = (list: Value, index: Value): Value =>
  listNode('SequenceAt', [list, scalar(int64(index))], { ...list, list: undefined });

function inserted(list: Value, x: Value, index?: Value): Value {
  const kind = eitherType(list, { ...x, list: 'filled' });
  return listNode('SequenceInsert', index ? [list, x, index] : [list, x], kind);
}

const erased = (list: Value, index: Value) => listNode('SequenceErase', [list, index], list);

/** The slices across x's first axis. */
function listOf(x: Value): Value {
  const kind = { dtype: x.dtype, shape: x.shape?.slice(1) ?? null, list: 'filled' } as const;
  if (kernelDType('SplitToSequence', x.dtype) === x.dtype) {
    return listNode('SplitToSequence', [x], kind, { keepdims: 0 });
  }
  const start = { ...emptyList(x.dtype), ...kind };
  return repeat(dim(x, 0), [start], ([list], i) => [inserted(list!, gather(x, i))])[0]!;
}

/** The shape that a vector of sizes states, with a negative one for a size that is open. */
function statedShape(sizes: Value | undefined): Shape | null {
  const elements = sizes?.shape?.length === 1 ? elementsOf(sizes) : undefined;
  return elements?.map((n) => (n === null || (isFixed(n) && n < 0) ? new Open() : n)) ?? null;
}

/** The sizes of an item that has not been set. It has no elements unless its whole shape is stated. */
const unsetSizes = (sizes: Value | undefined): Value =>
  sizes?.shape?.length === 1 ? max(int64(sizes), 0) : constant([0]);

function reserved(count: Value, sizes: Value | undefined, dtype: DType): Value {
  const list = listOf(full(vector([max(int64(count), 0), unsetSizes(sizes)]), 0, dtype));
  return { ...list, shape: statedShape(sizes), list: 'blank' };
}

function lengthened(list: Value, length: Value): Value {
  const unset = full(constant(list.shape?.map((n) => (isFixed(n) ? n : 0)) ?? [0]), 0, list.dtype);
  const count = max(sub(length, lengthOf(list)), 0);
  return repeat(count, [list], ([items]) => [
    listNode('SequenceInsert', [items!, unset], list),
  ])[0]!;
}

function withItem(given: Value, place: Value, x: Value, grows: boolean): Value {
  const index = scalar(int64(place));
  const list = grows ? lengthened(given, add(index, 1)) : given;
  return erased(inserted(list, x, index), add(index, 1));
}

function scattered(list: Value, indices: Value, x: Value): Value {
  const kind = eitherType(list, { ...x, shape: x.shape?.slice(1) ?? null, list: 'filled' });
  return repeat(dim(x, 0), [{ ...list, ...kind }], ([items], i) => [
    withItem(items!, gather(indices, i), gather(x, i), true),
  ])[0]!;
}

/** An item that has not been set is zeros. */
function read(list: Value, index: Value, sizes?: Value): Value {
  const x = refined(itemAt(list, index), statedShape(sizes));
  if (!x.shape?.every(isFixed) || x.shape.includes(0)) return x;
  const zeros = () => [full(constant(x.shape as number[]), 0, x.dtype)];
  return branch(equal(op('Size', [{ ...x, shape: null }]), 0), zeros, () => [x])[0]!;
}

function joined(list: Value, stated: Shape | null, newAxis = 1): Value {
  const items = refined(list, stated).shape;
  const rest = items?.slice(1 - newAxis);
  const none = () => [
    full(constant([0, ...(rest ?? []).map((n) => (isFixed(n) ? n : 0))]), 0, list.dtype),
  ];
  const all = () =>
    addNode('ConcatFromSequence', [list], { axis: 0, new_axis: newAxis }, [list.dtype]);
  const [y] = branch(less(0, lengthOf(list)), all, none);
  return { ...y!, shape: rest ? [new Open(), ...rest] : null };
}

function gathered(list: Value, indices: Value, stated: Shape | null): Value {
  const kind = { ...refined(list, stated), origin: emptyList(list.dtype).origin };
  const [chosen] = repeat(dim(indices, 0), [kind], ([items], i) => [
    listNode('SequenceInsert', [items!, read(refined(list, stated), gather(indices, i))], kind),
  ]);
  const y = joined(chosen!, null);
  return refined(y, y.shape && indices.shape && [...indices.shape, ...y.shape.slice(1)]);
}

function concatenated(list: Value, stated: Shape | null): Value[] {
  const [lengths] = repeat(
    lengthOf(list),
    [{ ...constant([]), shape: [new Open()] }],
    ([all], i) => [op('Concat', [all!, dim({ ...itemAt(list, i), shape: null }, 0)], { axis: 0 })],
  );
  return [joined(list, stated, 0), lengths!];
}

const split = (x: Value, lengths: Value): Value =>
  listNode('SplitToSequence', [x, int64(lengths)], {
    dtype: x.dtype,
    shape: x.shape && [new Open(), ...x.shape.slice(1)],
    list: 'filled',
  });

/** A TensorArray changes in place. Here its `flow` is the list, so each must be written only once. */
const overwritten = new Map<Origin, readonly Guard[]>();

function flowOf(call: Call, writes = false): Value {
  const flow = call.value('flow_in');
  const guards = overwritten.get(flow.origin);
  const isStale =
    guards?.length === currentGuards().length && guards.every((g) => currentGuards().includes(g));
  if (!flow.list || isStale) unsupported('its TensorArray is not ordered by its flow alone');
  if (writes) overwritten.set(flow.origin, currentGuards());
  return flow;
}

const dtypeOf = (call: Call) => call.text<DType>('element_dtype') ?? call.text<DType>('dtype')!;
const handleOf = (call: Call) => call.value('input_handle');
const sizesOf = (call: Call, name = 'element_shape') => call.optional(name, 'int64');
const countOf = (call: Call, name: string) => scalar(call.value(name, 'int64'));
const indicesOf = (call: Call) => flat(call.value('indices', 'int64'));

export const LISTS: Record<string, OpRow> = {
  'onnx._NewList': () => emptyList('float32'),
  'onnx._Append': (call) => inserted(call.value('list'), call.value('element')),
  'onnx._Stack': (call) => {
    const list = call.value('list');
    let y = joined(list, statedShape(sizesOf(call, 'shape') ?? sizesOf(call, 'shape_if_empty')));
    const { shape } = y;
    if (call.number('reverse')) y = flip(y, 0);
    const length = call.optional('length', 'int64');
    if (length) y = pad(y, [0], [sub(flat(length), dim(y, 0))]);
    y = { ...cast(y, dtypeOf(call)), shape };
    return call.number('axis') === 0 ? y : moveAxis(y, 0, call.number('axis'));
  },

  'tf.TensorListReserve': (call) =>
    reserved(countOf(call, 'num_elements'), sizesOf(call), dtypeOf(call)),
  'tf.TensorListFromTensor': (call) => listOf(call.value('tensor')),
  'tf.TensorListScatter': (call) => {
    const x = call.value('tensor');
    return scattered(
      reserved(countOf(call, 'num_elements'), dims(x, 1), x.dtype),
      indicesOf(call),
      x,
    );
  },
  'tf.TensorListScatterIntoExistingList': (call) =>
    scattered(handleOf(call), indicesOf(call), call.value('tensor')),
  'tf.TensorListSplit': (call) => split(call.value('tensor'), call.value('lengths', 'int64')),
  'tf.TensorListSetItem': (call) => {
    const grows = !!call.number('resize_if_index_out_of_bounds');
    return withItem(handleOf(call), countOf(call, 'index'), call.value('item'), grows);
  },
  'tf.TensorListPushBack': (call) => inserted(handleOf(call), call.value('tensor')),
  'tf.TensorListPopBack': (call) => [
    erased(handleOf(call), constant(-1)),
    read(handleOf(call), constant(-1), sizesOf(call)),
  ],
  'tf.TensorListResize': (call) => {
    const list = lengthened(handleOf(call), countOf(call, 'size'));
    const surplus = sub(lengthOf(list), countOf(call, 'size'));
    return repeat(surplus, [list], ([items]) => [erased(items!, constant(-1))]);
  },
  'tf.TensorListGetItem': (call) => read(handleOf(call), countOf(call, 'index'), sizesOf(call)),
  'tf.TensorListGather': (call) =>
    gathered(handleOf(call), indicesOf(call), statedShape(sizesOf(call))),
  'tf.TensorListStack': (call) => {
    const y = joined(handleOf(call), statedShape(sizesOf(call)));
    const count = call.number('num_elements');
    return count < 0 ? y : refined(y, y.shape && [count, ...y.shape.slice(1)]);
  },
  'tf.TensorListConcatV2': (call) => concatenated(handleOf(call), null),
  'tf.TensorListLength': (call) => cast(lengthOf(handleOf(call)), 'int32'),

  'tf._TensorArray': (call) => {
    const list = reserved(countOf(call, 'size'), sizesOf(call, 'shape'), dtypeOf(call));
    // Two arrays that begin alike are still two.
    return [
      constant(0, 'float32'),
      { ...list, origin: addNode('Identity', [list], {}, [list.dtype], true)[0]!.origin },
    ];
  },
  'tf.TensorArrayWriteV3': (call) =>
    withItem(flowOf(call, true), countOf(call, 'index'), call.value('value'), true),
  'tf.TensorArrayScatterV3': (call) =>
    scattered(flowOf(call, true), indicesOf(call), call.value('value')),
  'tf.TensorArraySplitV3': (call) =>
    flowOf(call, true) && split(call.value('value'), call.value('lengths', 'int64')),
  'tf.TensorArrayReadV3': (call) => read(flowOf(call), countOf(call, 'index')),
  'tf.TensorArrayGatherV3': (call) =>
    gathered(flowOf(call), indicesOf(call), statedShape(sizesOf(call))),
  'tf.TensorArrayConcatV3': (call) => concatenated(flowOf(call), null),
  'tf.TensorArraySizeV3': (call) => cast(lengthOf(flowOf(call)), 'int32'),
};
