// Naive references for ops that work along axes.
import { numbersOf } from './assertions.js';
import * as nd from './nd.js';
import { sizeOf } from './random-arrays.js';

/** For each result of a reduction over the axes, in C order, the flat positions behind it. */
export function positionsAlong(shape, axes) {
  const groups = Array.from(
    { length: sizeOf(shape.filter((_, axis) => !axes.includes(axis))) },
    () => [],
  );
  for (let position = 0; position < sizeOf(shape); position++) {
    let [rest, group, stride] = [position, 0, 1];
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      if (!axes.includes(axis)) {
        group += (rest % shape[axis]) * stride;
        stride *= shape[axis];
      }
      rest = Math.floor(rest / shape[axis]);
    }
    groups[group].push(position);
  }
  return groups;
}

/** The same with the elements, as numbers, in place of their positions. */
export function groupsAlong(x, axes) {
  const values = numbersOf(x);
  return positionsAlong(x.shape, axes).map((group) => group.map((position) => values[position]));
}

/** Random options for a reduction, the axes that they mean, and the shape that they give. */
export function chooseReduction(chance, input, { single = false } = {}) {
  const every = input.length === 0 || chance.next() < 0.2;
  const count = every ? input.length : single ? 1 : chance.integer(0, input.length);
  const axes = chance.permutation(input.length).slice(0, count);
  const written = axes.map((axis) => chance.pick([axis, axis - input.length]));
  const keepdims = chance.pick([false, true]);
  return {
    axes,
    options: every ? { keepdims } : { axis: single ? written[0] : written, keepdims },
    shape: input.flatMap((size, axis) => (!axes.includes(axis) ? [size] : keepdims ? [1] : [])),
  };
}

/** x with NaN, infinities and both zeros in some places, if it holds floats. */
export function withSpecialValues(chance, x) {
  if (!x.dtype.includes('float')) return x;
  const share = chance.pick([0, 0.01, 0.3]);
  const values = numbersOf(x).map((value) =>
    chance.next() < share ? chance.pick([NaN, Infinity, -Infinity, 0, -0]) : value,
  );
  return nd.array(values, { dtype: x.dtype, shape: x.shape });
}

export const accumulatorOf = (dtype) =>
  dtype.includes('float') ? dtype : dtype.startsWith('u') ? 'uint64' : 'int64';

export const totalOf = (dtype) => (dtype === 'bool' ? 'int32' : accumulatorOf(dtype));

/** The dtype and shape that `f` infers for a placeholder. */
export function inferred(f, dtype, shape) {
  const sd = new nd.SameDiff();
  const results = [f(sd.placeholder('x', { dtype, shape }))].flat();
  const types = results.map((y) => [y.dtype, y.shape]);
  sd.dispose();
  return types.length === 1 ? types[0] : types;
}

/** The gradient of the sum of `f(x)`. */
export function gradientAt(f, values) {
  const sd = new nd.SameDiff();
  const x = nd.array(values);
  const gradients = sd.gradients({ x }, f(sd.placeholder('x', { shape: x.shape })), ['x']);
  sd.dispose();
  return gradients.x;
}

/** An array like x whose rows along the axis are `transform` of those of x. */
export function mapRows(x, axis, transform, dtype = x.dtype) {
  const values = numbersOf(x);
  const results = [];
  for (const row of positionsAlong(x.shape, [axis])) {
    transform(row.map((position) => values[position])).forEach((y, i) => (results[row[i]] = y));
  }
  return nd.array(results, { dtype, shape: x.shape });
}

/** Distinct values in a random order, so that a small step changes no comparison. */
export const distinctValues = (chance, shape) =>
  nd.array(
    chance.permutation(sizeOf(shape)).map((i) => i / 8 - 1),
    { shape },
  );
