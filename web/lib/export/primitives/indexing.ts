// Positions are uint32 in the module, and int64 in ONNX.
import { isFloat } from '../host.js';
import {
  add,
  concat,
  dim,
  dims,
  div,
  equal,
  expand,
  flat,
  full,
  gather,
  int64,
  less,
  max,
  merged,
  min,
  mul,
  range,
  reshape,
  scalar,
  unsqueeze,
  vector,
  where,
} from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import { iota, type Origin, rankOf, type Value } from '../onnx/values.js';
import { type PrimitiveRow, steady } from '../tracing/step.js';
import { convert, widened } from './elementwise.js';

/** In the order of Combine. */
const REDUCTIONS = [undefined, 'add', 'mul', 'min', 'max'];

/** For positions, the indices that they were made from, which Gather takes as they are. */
const indicesBehind = new Map<Origin, Value>();

const asPositions = (x: Value): Value => cast(x, 'uint32', true);

/** Combines updates into x at a vector of places along one axis, in their order. */
export function scatterAlong(
  x: Value,
  places: Value,
  updates: Value,
  axis: number,
  combine: number,
  trailing = 0,
): Value {
  const reduction = REDUCTIONS[combine];
  const working = x.dtype === 'bool' && reduction ? 'int32' : widened(x).dtype;
  const indices = expand(unsqueeze(places, iota(trailing, 1)), dims(updates));
  const operands = [cast(x, working), indices, cast(updates, working)];
  return cast(op('ScatterElements', operands, { axis, reduction }), x.dtype);
}

function scattered(x: Value, positions: Value, given: Value, settings: readonly number[]): Value {
  const [first, last, combine = 1] = settings as [number, number, number?];
  const rank = rankOf(x);
  const [before, after] = [dims(x, 0, first), dims(x, last)];
  const places = flat(int64(positions));
  const updates = expand(convert(given, x.dtype), vector([before, dims(positions), after]));
  const rows = reshape(updates, [before, dim(places, 0), after]);
  return reshape(
    scatterAlong(merged(x, first, last), places, rows, first, combine, rank - last),
    dims(x),
  );
}

export const INDEXING: Record<string, PrimitiveRow> = {
  positions: (step, given) => {
    const [indices, size] = [int64(given), scalar(step.size(step.attributes[0]!))];
    const isNegative = less(indices, 0);
    // In the order of IndexMode.
    const modes = [
      () => where(isNegative, add(indices, size), indices),
      () => op('Mod', [indices, size]),
      () => min(max(indices, 0), add(size, -1)),
      () => where(isNegative, size, indices),
    ];
    const mode = steady(step.attributes[1]!);
    const positions = asPositions(modes[mode]!());
    if (mode === 0) indicesBehind.set(positions.origin, given);
    return positions;
  },
  flat_positions: (step, ...coordinates) => {
    const sizes = step.attributes;
    const sum = coordinates
      .map(int64)
      .reduce((outer, inner, axis) => add(mul(outer, scalar(step.size(sizes[axis]!))), inner));
    return asPositions(expand(sum, step.shape));
  },
  unravel: (step, positions) => {
    let rest = unsqueeze(flat(int64(positions)), [0]);
    const rows = step.attributes.reverse().map((series) => {
      const row = op('Mod', [rest, step.size(series)]);
      rest = div(rest, step.size(series));
      return row;
    });
    return concat(rows.reverse(), 0);
  },
  gather: (step, x, positions) => {
    const [first, last] = step.settings as [number, number];
    const indices = last === first + 1 ? indicesBehind.get(positions.origin) : undefined;
    return gather(merged(x, first, last), indices ?? positions, first);
  },
  scatter: (step, x, positions, updates) => scattered(x, positions, updates, step.settings),
  scatter_add: (step, updates, positions) =>
    scattered(full(step.shape, 0, step.dtype), positions, updates, step.settings),
  arange: (step, start, by) => {
    const working = isFloat(step.dtype) ? 'float64' : 'int64';
    const counts = cast(range(step.shape), working);
    const values = add(mul(counts, cast(by, working)), cast(start, working));
    return step.dtype === 'uint32' ? asPositions(values) : values;
  },
  onehot: (step, given, on, off) => {
    const [axis, wraps] = step.settings as [number, number];
    const depth = step.size(step.outputSizes()[axis]!);
    const whole = isFloat(given.dtype) ? convert(given, 'int64') : int64(given);
    const indices = wraps ? where(less(whole, 0), add(whole, scalar(depth)), whole) : whole;
    const classes = range(depth, rankOf(given) - axis);
    return where(equal(unsqueeze(indices, [axis]), classes), scalar(on), scalar(off));
  },
};
