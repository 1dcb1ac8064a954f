import { bitsOf, isInteger } from '../host.js';
import {
  add,
  concat,
  dim,
  dims,
  expand,
  FAR,
  flat,
  full,
  gather,
  type Int,
  less,
  max,
  merged,
  min,
  mul,
  pad,
  range,
  reshape,
  scalar,
  slice,
  type Span,
  squeeze,
  sub,
  transpose,
  unsqueeze,
  vector,
  where,
} from '../onnx/arrays.js';
import { cast, node, op } from '../onnx/builder.js';
import {
  constant,
  iota,
  numbersOf,
  rankOf,
  repeated,
  unsupported,
  type Value,
} from '../onnx/values.js';
import { areEqual, isSteady, type Series } from '../tracing/formulas.js';
import { type PrimitiveRow, refuseToFreeze, steady, type Step } from '../tracing/step.js';
import { convert } from './elementwise.js';
import { scatterAlong } from './indexing.js';

const isAlways = (series: Series, n: number) => series.every((each) => each === n);

/** The axes of size 1 that make the longer shape of the shorter, if nothing else differs. */
function addedAxes(longer: readonly Series[], shorter: readonly Series[]): number[] | undefined {
  let next = 0;
  const axes = iota(longer.length).filter((axis) => {
    if (!shorter[next] || !areEqual(longer[axis]!, shorter[next]!)) return true;
    next++;
    return false;
  });
  return next === shorter.length && axes.every((i) => isAlways(longer[i]!, 1)) ? axes : undefined;
}

function reshaped(step: Step, x: Value): Value {
  const [from, to] = [step.inputSizes(), step.outputSizes()];
  const [added, removed] = [addedAxes(to, from), addedAxes(from, to)];
  if (added) return unsqueeze(x, added);
  if (removed) return squeeze(x, removed);
  const isKept = (n: Series, axis: number) =>
    !isSteady(n) && !!from[axis] && areEqual(n, from[axis]);
  const listed = to.map((n, axis) => (isKept(n, axis) ? 0 : isSteady(n) ? n[0]! : -1));
  const open = listed.filter((n) => n === -1).length;
  // Beside a size that may be 0, a -1 would have no one value.
  const isPlain = open + Number(listed.includes(0)) <= 1 && !to.some((n) => isAlways(n, 0));
  if (isPlain) return op('Reshape', [x, listed]);
  const sizes = to.map((n) => step.formula(n) ?? -1);
  if (sizes.filter((n) => n === -1).length > 1) refuseToFreeze();
  return reshape(x, sizes);
}

/** A bound that keeps its distance from the axis's start or end is a constant. */
function boundOf(step: Step, places: Series, sizes: Series, isBackward: boolean): Int {
  if (isBackward && places.every((n) => n < 0)) return -FAR;
  if (!isBackward && places.every((n, i) => n >= sizes[i]!)) return FAR;
  if (isSteady(places)) return places[0]!;
  const fromEnd = places.map((n, i) => n - sizes[i]!);
  if (isSteady(fromEnd) && fromEnd[0]! < 0) return fromEnd[0]!;
  const place = step.size(places);
  return isBackward ? where(less(place, 0), -FAR, place) : place;
}

function sliced(step: Step, x: Value): Value {
  const [from, to, attributes] = [step.inputSizes(), step.outputSizes(), step.attributes];
  const spans = from.flatMap((sizes, axis): Span[] => {
    const [starts, by, counts] = [
      attributes[axis]!,
      steady(attributes[from.length + axis]!),
      to[axis]!,
    ];
    if (by === 1 && areEqual(sizes, counts)) return [];
    const ends = starts.map((start, i) => start + counts[i]! * by);
    const start = boundOf(step, starts, sizes, false);
    return [{ axis, start, end: boundOf(step, ends, sizes, by < 0), step: by }];
  });
  return slice(x, spans);
}

/** start, start + step and so on. */
const progression = (count: Int, start: Int, step: Int, trailing = 0): Value =>
  add(mul(range(count, trailing), scalar(step)), scalar(start));

function embedded(step: Step, x: Value): Value {
  const [from, to, attributes] = [step.inputSizes(), step.outputSizes(), step.attributes];
  return from.reduce((y, counts, axis) => {
    const [starts, by] = [attributes[axis]!, steady(attributes[from.length + axis]!)];
    if (by === 1 && areEqual(counts, to[axis]!)) return y;
    const [start, size] = [step.size(starts), step.size(to[axis]!)];
    if (by === 1) return pad(y, [start], [sub(sub(size, start), dim(x, axis))], 0, axis);
    const zeros = full(vector([dims(y, 0, axis), size, dims(y, axis + 1)]), 0, x.dtype);
    const places = progression(dim(x, axis), start, by, from.length - 1 - axis);
    return op('ScatterElements', [zeros, expand(places, dims(y)), y], { axis });
  }, x);
}

/** In the order of PadMode, after the constant: for each place beside an axis, where it reads. */
const BORDERS: ((place: Value, size: Value) => Value)[] = [
  (place, size) => min(max(place, 0), sub(size, 1)),
  (place, size) => {
    const period = max(sub(mul(size, 2), 2), 1);
    return min(op('Mod', [place, period]), sub(period, op('Mod', [place, period])));
  },
  (place, size) => {
    const turn = op('Mod', [place, mul(size, 2)]);
    return min(turn, sub(sub(mul(size, 2), 1), turn));
  },
  (place, size) => op('Mod', [place, size]),
];

function padded(step: Step, x: Value, values: Value | undefined): Value {
  const [mode, ...sides] = step.attributes;
  const widths = sides.map((series) => step.size(series));
  const border = BORDERS[steady(mode!) - 1];
  const numbers = numbersOf(values);
  const valueAt = (side: number) => gather(flat(values!), constant(side));
  const on = (parity: number) => widths.filter((_, side) => side % 2 === parity);
  if (numbers && isSteady(numbers)) return pad(x, on(0), on(1), constant(numbers[0] ?? 0, x.dtype));
  return iota(rankOf(x)).reduce((y, axis) => {
    const [before, after] = [widths[2 * axis]!, widths[2 * axis + 1]!];
    if (isAlways(sides[2 * axis]!, 0) && isAlways(sides[2 * axis + 1]!, 0)) return y;
    if (!border) {
      return pad(
        pad(y, [before], [0], valueAt(2 * axis), axis),
        [0],
        [after],
        valueAt(2 * axis + 1),
        axis,
      );
    }
    const size = dim(x, axis);
    return gather(y, border(sub(range(add(add(size, before), after)), before), size), axis);
  }, x);
}

/** The flat positions of a diagonal in matrices with that many columns. */
function diagonalOf(step: Step, length: Value, columns: Value): Value {
  const offset = step.size(step.attributes[0]!);
  const first = add(mul(max(sub(0, offset), 0), columns), max(offset, 0));
  return progression(length, first, add(columns, 1));
}

function diagonalLength(step: Step, rows: Value, columns: Value): Value {
  const offset = step.size(step.attributes[0]!);
  return max(min(add(rows, min(offset, 0)), sub(columns, max(offset, 0))), 0);
}

/** Keeps the diagonals from `lowest` to `highest`. */
export function band(x: Value, lowest: Int, highest: Int): Value {
  const side = (y: Value, bound: Int, upper: number) => {
    const known = typeof bound === 'number' ? bound : numbersOf(bound)?.[0];
    const keepsAll = known !== undefined && (upper ? -known : known) >= FAR;
    return keepsAll ? y : op('Trilu', [y, scalar(bound)], { upper });
  };
  return side(side(x, lowest, 1), highest, 0);
}

export const SHAPES: Record<string, PrimitiveRow> = {
  reshape: reshaped,
  transpose: (step, x) => transpose(x, step.settings),
  broadcast_to: (step, x) => expand(x, step.shape),
  slice: sliced,
  embed: embedded,
  pad: padded,
  concat: (step, ...parts) =>
    concat(
      parts.map((part) => convert(part, step.dtype)),
      step.settings[0]!,
    ),
  split: (step, x) => {
    const axis = step.settings[0]!;
    const sizes = iota(step.outputCount).map((i) => step.size(step.outputSizes(i)[axis]!));
    if (x.elements && rankOf(x) === 1 && sizes.every(({ origin }) => origin.bytes)) {
      let end = 0;
      return sizes.map((n) => slice(x, [{ axis, start: end, end: (end += numbersOf(n)![0]!) }]));
    }
    return node('Split', [x, vector(sizes)], { axis }, repeated(sizes.length, null));
  },
  strided: (step, x) => {
    const [offset, ...strides] = step.attributes.map((series) => step.size(series));
    const sizes = step.outputSizes();
    const steps = sizes.map((n, axis) =>
      progression(step.size(n), 0, strides[axis]!, sizes.length - 1 - axis),
    );
    return gather(
      flat(x),
      steps.reduce((a, b) => add(a, b), scalar(offset!)),
    );
  },
  frames: (step, x) => {
    const axis = steady(step.attributes[0]!);
    const [count, length] = step
      .outputSizes()
      .slice(axis, axis + 2)
      .map((n) => step.size(n));
    const starts = progression(count!, 0, step.size(step.attributes[1]!), 1);
    return gather(x, add(starts, range(length!)), axis);
  },
  diagonal: (step, x) => {
    const axis = rankOf(x) - 2;
    const length = diagonalLength(step, dim(x, axis), dim(x, axis + 1));
    return gather(merged(x, axis, axis + 2), diagonalOf(step, length, dim(x, axis + 1)), axis);
  },
  diag: (step, values) => {
    const { shape, dtype } = step;
    const sizes = step.outputSizes().map((n) => step.size(n));
    const [rows, columns] = sizes.splice(-2) as [Value, Value];
    const zeros = full(vector([...sizes, mul(rows, columns)]), 0, dtype);
    const length = diagonalLength(step, rows, columns);
    const updates = expand(values, vector([...sizes, length]));
    const places = diagonalOf(step, length, columns);
    return reshape(scatterAlong(zeros, places, updates, sizes.length, 0), shape);
  },
  band: (step, x) => {
    const [lowest, highest] = step.attributes.map((series) => step.size(series));
    return band(x, lowest!, highest!);
  },
  bitcast: (step, x) => {
    const { dtype } = step;
    if (dtype === x.dtype) return x;
    if (isInteger(dtype) && isInteger(x.dtype) && bitsOf(dtype) === bitsOf(x.dtype)) {
      return cast(x, dtype);
    }
    unsupported(`ONNX cannot read the bytes of ${x.dtype} as ${dtype}`);
  },
};
