import { DTYPES, isFloat } from '../host.js';
import {
  add,
  dim,
  div,
  equal,
  flip,
  full,
  dims,
  gather,
  isNan,
  less,
  merged,
  min,
  mul,
  not,
  or,
  pad,
  reduce,
  reshape,
  slice,
  sqrt,
  where,
} from '../onnx/arrays.js';
import { cast, node, op } from '../onnx/builder.js';
import { bodyOf, loop, repeat } from '../onnx/control.js';
import { constant, type Value } from '../onnx/values.js';
import type { PrimitiveRow, Step } from '../tracing/step.js';
import { convert, widened } from './elementwise.js';

const countNans = (x: Value, axes: readonly number[]) =>
  reduce('Max', cast(isNan(x), 'int32'), axes);

/** Runtimes differ on NaN, which must win here. */
function extreme(type: 'Min' | 'Max', step: Step, given: Value): Value {
  const axes = step.settings;
  const x = convert(given, step.dtype);
  if (x.dtype === 'bool') {
    const others = reduce('Sum', cast(type === 'Min' ? not(x) : x, 'int32'), axes);
    return type === 'Min' ? equal(others, 0) : less(0, others);
  }
  const y = reduce(type, x, axes);
  return isFloat(x.dtype) ? where(equal(countNans(x, axes), 0), y, NaN) : y;
}

/** Each turn doubles the number of elements that each product holds. */
function runningProduct(x: Value, axis: number): Value {
  const size = dim(x, axis);
  const shifted = (y: Value, by: Value) =>
    slice(pad(y, [by], [0], 1, axis), [{ axis, start: 0, end: size }]);
  const start = [x, constant([1])];
  const body = bodyOf(start, ([y, by]) => {
    const doubled = mul(by!, 2);
    return [reshape(less(doubled, size), []), mul(y!, shifted(y!, by!)), doubled];
  });
  return loop(undefined, constant(1, 'bool'), start, body)[0]!;
}

function accumulated(step: Step, given: Value): Value {
  const [isProduct, axis, exclusive, reverse] = step.settings as [number, number, number, number];
  const x = widened(cast(given, step.dtype));
  if (!isProduct) return op('CumSum', [x, constant(axis)], { exclusive, reverse });
  const ordered = (y: Value) => (reverse ? flip(y, axis) : y);
  const products = runningProduct(ordered(x), axis);
  if (!exclusive) return ordered(products);
  return ordered(slice(pad(products, [1], [0], 1, axis), [{ axis, start: 0, end: -1 }]));
}

/** The first indices of a stable sort along the last axis. NaN is the greatest, unless it comes first. */
function sortedIndices(step: Step, x: Value, count: Value): Value {
  const [largest, nanFirst] = step.settings as [number, number];
  const first = (keys: Value, k: Value, descending: number) =>
    node('TopK', [keys, k], { largest: descending }, [null, 'int64'])[1]!;
  if (!isFloat(x.dtype)) return first(x, count, largest);
  const pick = (y: Value, indices: Value) => op('GatherElements', [y, indices], { axis: -1 });
  const order = first(where(isNan(x), 0, x), dim(x, -1), largest);
  const flags = pick(cast(isNan(x), 'int32'), order);
  return pick(order, first(flags, count, nanFirst));
}

/** A binary search, with one turn for each bit of the length. */
function searched(step: Step, table: Value, given: Value): Value {
  const [code, afterTies] = step.settings as [number, number];
  const [sorted, values] = [table, given].map((x) => widened(convert(x, DTYPES[code]!))) as [
    Value,
    Value,
  ];
  const precedes = (a: Value, b: Value) =>
    isFloat(a.dtype) ? where(isNan(b), not(isNan(a)), less(a, b)) : less(a, b);
  const size = reshape(dim(sorted, 0), []);
  // The spare element lets an empty table be read.
  const padded = pad(sorted, [1], [0]);
  const start = [full(dims(values), 0, 'int64'), constant(2 ** 30)];
  return repeat(constant(31), start, ([count, bit]) => {
    const more = add(count!, bit!);
    const last = gather(padded, min(more, size));
    const isPassed = afterTies ? not(precedes(values, last)) : precedes(last, values);
    return [where(or(less(size, more), not(isPassed)), count!, more), div(bit!, 2)];
  })[0]!;
}

export const REDUCTIONS: Record<string, PrimitiveRow> = {
  sum: (step, given) => {
    const x = widened(convert(given, step.dtype));
    return reduce('Sum', x.dtype === 'bool' ? cast(x, 'int32') : x, step.settings);
  },
  norm: (step, x) => {
    // In float64, where the squares of float32 cannot overflow.
    const wide = cast(x, 'float64');
    return cast(sqrt(reduce('Sum', mul(wide, wide), [-1], 0)), step.dtype);
  },
  min: (step, x) => extreme('Min', step, x),
  max: (step, x) => extreme('Max', step, x),
  'argmin or argmax': (step, given) => {
    const [isHighest, ...axes] = step.settings;
    const axis = axes[0] ?? 0;
    const x = merged(given, axis, axis + axes.length);
    const first = (type: string, y: Value) => op(type, [y], { axis });
    let index = first(isHighest ? 'ArgMax' : 'ArgMin', x);
    if (isFloat(x.dtype)) {
      index = where(
        equal(countNans(x, [axis]), 0),
        index,
        first('ArgMax', cast(isNan(x), 'int32')),
      );
    }
    return cast(axes.length === 1 ? index : reshape(index, step.shape), 'int32', true);
  },
  'cumsum or cumprod': accumulated,
  sort: (step, x) => op('GatherElements', [x, sortedIndices(step, x, dim(x, -1))], { axis: -1 }),
  argsort: (step, x) =>
    cast(sortedIndices(step, x, step.size(step.outputSizes().at(-1)!)), 'int32', true),
  searchsorted: searched,
};
