// Ops whose sizes and bounds are data. A negative one has a meaning of its own, and a slice stops
// at the end of its axis however far that is, so no choice of probes would show all that they do.
import type { DType } from '../../core/dtype.js';
import type { Call, OpRow } from '../call.js';
import { isFloat } from '../host.js';
import {
  add,
  dims,
  div,
  equal,
  expand,
  FAR,
  flat,
  gather,
  type Int,
  int64,
  item,
  less,
  max,
  mul,
  range,
  reshape,
  scalar,
  slice,
  type Span,
  squeeze,
  sub,
  unsqueeze,
  vector,
  where,
} from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import {
  constant,
  countOf,
  iota,
  isFixed,
  numbersOf,
  rankOf,
  repeated,
  unsupported,
  type Value,
} from '../onnx/values.js';
import { convert } from '../primitives/elementwise.js';

/** One item of a NumPy index. */
type Item = '...' | 'None' | { index: Int } | { start?: Int; end?: Int; step: Int };

const known = (n: Int): Int => (isFixed(n) ? n : (numbersOf(n)?.[0] ?? n));
const within = (n: Int): Int => (isFixed(n) ? Math.min(Math.max(n, -FAR), FAR) : n);

function spanOf(axis: number, item: Exclude<Item, string>, x: Value): Span[] {
  if ('index' in item) {
    const start = known(item.index);
    const end = isFixed(start) ? start + 1 || FAR : where(equal(start, -1), FAR, add(start, 1));
    return [{ axis, start, end }];
  }
  const step = within(known(item.step));
  if (step === 1 && item.start === undefined && item.end === undefined) return [];
  const byDirection = (forward: number, backward: number) =>
    isFixed(step)
      ? step > 0
        ? forward
        : backward
      : where(less(0, step), constant(forward), backward);
  const start = within(known(item.start ?? byDirection(0, -1)));
  let end = within(known(item.end ?? byDirection(FAR, -FAR)));
  const isForward = isFixed(step) && step > 0;
  // onnxruntime takes an end at the limit of int32 to mean the end that the step leads to.
  if (!isForward && isFixed(end) && end === FAR && item.end !== undefined) end = FAR - 1;
  if (!isForward && (!isFixed(start) || start < -1)) {
    // Going backwards from before the first element, ONNX takes that one, and NumPy takes none.
    const isBefore = less(add(vector([start]), dims(x, axis, axis + 1)), 0);
    end = where(op('And', [isBefore, less(vector([step]), 0)]), 0, vector([end]));
  }
  return [{ axis, start, end, step }];
}

function indexed(x: Value, items: readonly Item[]): Value {
  const [spans, dropped, added] = [[] as Span[], [] as number[], [] as number[]];
  let axis = 0;
  for (const item of items) {
    if (item === '...') axis += rankOf(x) - items.filter((each) => typeof each !== 'string').length;
    else if (item === 'None') added.push(axis - dropped.length + added.length);
    else {
      if ('index' in item) dropped.push(axis);
      spans.push(...spanOf(axis++, item, x));
    }
  }
  return unsqueeze(squeeze(slice(x, spans), dropped), added);
}

function parseItem(text: string): Item {
  if (text === '...') return text;
  if (text === 'None' || text === 'newaxis') return 'None';
  const [start, end, step] = text
    .split(':')
    .map((field) => (field.trim() ? Number(field) : undefined));
  if (!text.includes(':')) return { index: start! };
  return {
    ...(start !== undefined && { start }),
    ...(end !== undefined && { end }),
    step: step ?? 1,
  };
}

function itemsOf(list: Value): Value[] {
  if (countOf(list) === Infinity) unsupported('the number of its axes is not known');
  return iota(countOf(list)).map((i) => item(int64(list), i));
}

function stridedSlice(x: Value, bounds: Value[], masks: readonly number[]): Value {
  const [starts, ends, steps] = bounds.map(itemsOf) as [Value[], Value[], Value[]];
  const items = starts.map((start, i): Item => {
    const [noStart, noEnd, isEllipsis, isNew, isIndex] = masks.map((mask) => (mask >> i) & 1);
    if (isEllipsis || isNew) return isEllipsis ? '...' : 'None';
    if (isIndex) return { index: start };
    return { ...(!noStart && { start }), ...(!noEnd && { end: ends[i]! }), step: steps[i]! };
  });
  return indexed(x, items);
}

function sliceBySize(x: Value, begin: Value, size: Value): Value {
  const [starts, counts] = [int64(begin), int64(size)];
  const ends = where(less(counts, 0), FAR, add(starts, counts));
  return rankOf(x) === 0 ? x : op('Slice', [x, starts, ends, iota(rankOf(x))]);
}

/** Counts for fewer axes are for the last ones, and more counts add axes. */
function tiled(x: Value, given: Value): Value {
  const counts = itemsOf(given);
  const rank = Math.max(rankOf(x), counts.length);
  const all = vector([...repeated(rank - counts.length, 1), ...counts]);
  return rank === 0 ? x : op('Tile', [unsqueeze(x, iota(rank - rankOf(x))), all]);
}

function progression(start: Value, limit: Value, delta: Value, dtype: DType): Value {
  if (!isFloat(dtype) && ![start, limit, delta].some((x) => isFloat(x.dtype))) {
    return op(
      'Range',
      [start, limit, delta].map((x) => scalar(int64(x))),
    );
  }
  const [first, last, step] = [start, limit, delta].map(scalar) as [Value, Value, Value];
  const count = max(cast(op('Ceil', [div(sub(last, first), step)]), 'int64'), 0);
  return add(mul(cast(range(count), 'float64'), cast(step, 'float64')), cast(first, 'float64'));
}

const filled =
  (value?: number): OpRow =>
  (call) => {
    const { dtype } = call;
    if (call.value('shape', 'int64').origin.bytes) return undefined;
    const x =
      value === undefined ? convert(call.value('fillValue'), dtype) : constant(value, dtype);
    return expand(x, flat(call.value('shape', 'int64')));
  };

/** Only where a trace cannot tell: when a size or a setting is open. */
const ifOpen =
  (row: OpRow): OpRow =>
  (call) => {
    const [x, ...settings] = call.inputs;
    const isKnown = (!x || countOf(x) < Infinity) && settings.every(({ origin }) => origin.bytes);
    return isKnown ? undefined : row(call);
  };

const whenComputed =
  (name: string, row: OpRow): OpRow =>
  (call) =>
    call.value(name, 'int64').origin.bytes ? undefined : row(call);

/** One of `count` lists of an ND4J op: a further input, or a part of the iArgs from `first` on. */
function nd4jLists(call: Call, count: number, first: number): Value[] {
  if (call.inputs.length > 1) return call.inputs.slice(1);
  const all = call.numbers('iArgs')!.slice(first);
  const length = all.length / count;
  return iota(count).map((i) =>
    constant(all.slice(i * length, (i + 1) * length).map((n) => within(n) as number)),
  );
}

const listed = (call: Call, ...names: string[]) =>
  names.map((name) => flat(call.value(name, 'int64')));

export const SIZES: Record<string, OpRow> = {
  shape: (call) => dims(call.value('x')),
  'tf.Shape': (call) => dims(call.value('input')),
  'tf.ShapeN': (call) => call.inputs.map((x) => dims(x)),
  'nd4j.shape_of': (call) => dims(call.inputs[0]!),
  identity: (call) => call.value('x'),
  stop_gradient: (call) => call.value('x'),
  attach_gradient: (call) => call.value('y'),
  'tf.Assert': () => constant(1, 'bool'),
  'tf.CheckNumerics': (call) => call.value('tensor'),
  'tf.EnsureShape': (call) => call.value('input'),
  'tf.PlaceholderWithDefault': (call) => call.value('input'),
  'onnx._Default': (call) => call.value('input'),
  'tf.ToBool': (call) => {
    const x = call.value('input');
    return rankOf(x) === 0 ? cast(x, 'bool') : less(0, op('Size', [x]));
  },
  'tf._IsBelow': (call) => {
    const index = scalar(call.value('index', 'int64'));
    return op('And', [less(-1, index), less(index, call.number('limit'))]);
  },

  reshape: whenComputed('shape', (call) => reshape(call.value('x'), listed(call, 'shape')[0]!)),
  'tf.Reshape': (call) => reshape(call.value('tensor'), listed(call, 'shape')[0]!),
  'nd4j.reshape': (call) => {
    const [x, shape] = call.inputs;
    return shape && !shape.origin.bytes ? reshape(x!, flat(shape)) : undefined;
  },
  broadcast_to: (call) => expand(call.value('x'), listed(call, 'shape')[0]!),
  'tf.BroadcastArgs': (call) => {
    const lists = call.inputs.map(itemsOf);
    const rank = Math.max(...lists.map(({ length }) => length));
    const [a, b] = lists.map((list) => vector([...repeated(rank - list.length, 1), ...list]));
    return where(equal(a!, 1), b!, a!);
  },
  zeros: filled(0),
  ones: filled(1),
  full: filled(),
  tile: whenComputed('reps', (call) => tiled(call.value('x'), listed(call, 'reps')[0]!)),
  'tf.Tile': (call) => tiled(...(call.inputs as [Value, Value])),
  'nd4j.tile': (call) =>
    call.inputs[1]?.origin.bytes || !call.inputs[1]
      ? undefined
      : tiled(call.inputs[0]!, call.inputs[1]),
  'tf.Range': (call) => progression(...(call.inputs as [Value, Value, Value]), call.dtype),
  arange: (call) => {
    if (call.inputs.every(({ origin }) => origin.bytes)) return undefined;
    const isWhole = (name: string) => {
      const x = call.optional(name);
      return !x || !isFloat(x.dtype) || numbersOf(x)?.every(Number.isInteger);
    };
    const working = ['start', 'stop', 'step'].every(isWhole) ? 'int64' : 'float64';
    const [start, stop, step] = ['start', 'stop', 'step'].map((name) =>
      call.optional(name, working),
    );
    const first = (stop && start) ?? constant(0, working);
    return progression(first, stop ?? start!, step!, working);
  },

  slice: ifOpen((call) => {
    const items = (call.text('index') ?? '').split(',').map((text) => text.trim());
    return indexed(call.value('x'), items.filter((text) => text).map(parseItem));
  }),
  'tf.StridedSlice': (call) => {
    const masks = ['begin', 'end', 'ellipsis', 'new_axis', 'shrink_axis'];
    return stridedSlice(
      call.value('input'),
      listed(call, 'begin', 'end', 'strides'),
      masks.map((mask) => call.number(`${mask}_mask`)),
    );
  },
  'nd4j.strided_slice': ifOpen((call) => {
    const masks = [0, 2, 1, 3, 4].map((i) => call.numbers('iArgs')![i] ?? 0);
    return stridedSlice(call.inputs[0]!, nd4jLists(call, 3, 5), masks);
  }),
  'tf.Slice': ifOpen((call) =>
    sliceBySize(call.value('input'), ...(listed(call, 'begin', 'size') as [Value, Value])),
  ),
  'nd4j.slice': ifOpen((call) =>
    sliceBySize(call.inputs[0]!, ...(nd4jLists(call, 2, 0) as [Value, Value])),
  ),
  'onnx._Item': (call) => {
    const index = scalar(call.value('index', 'int64'));
    const length = call.optional('reversed_within', 'int64');
    const place = length ? sub(sub(scalar(length), 1), index) : index;
    return gather(call.value('x'), place, call.number('axis'));
  },
  'onnx._Length': (call) => {
    const axis = call.number('axes');
    return scalar(dims(call.inputs[0]!, axis, axis + 1 || undefined));
  },
  'onnx._Next': (call) => add(scalar(call.value('iteration', 'int64')), 1),
  'onnx._GoesOn': (call) => {
    const [turn, count] = ['iteration', 'count'].map((name) => call.optional(name, 'int64'));
    const condition = scalar(call.value('condition'));
    return count ? op('And', [condition, less(scalar(turn!), scalar(count))]) : condition;
  },
};
