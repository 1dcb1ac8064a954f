// ONNX has no factorisations, so these are loops that treat one row or column in each turn.
import {
  abs,
  add,
  dim,
  dims,
  div,
  equal,
  expand,
  gather,
  int64,
  less,
  log,
  moveAxis,
  mul,
  range,
  reduce,
  scalar,
  sqrt,
  squeeze,
  sub,
  unsqueeze,
  vector,
  where,
} from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import { repeat } from '../onnx/control.js';
import { rankOf, type Value } from '../onnx/values.js';
import type { PrimitiveRow } from '../tracing/step.js';

const rowOf = (x: Value, k: Value) => gather(x, unsqueeze(k, [0]), -2);
const columnOf = (x: Value, k: Value) => gather(x, unsqueeze(k, [0]), -1);
const transposed = (x: Value) => moveAxis(x, -1, -2);
const diagonalOf = (x: Value, n: Value) =>
  reduce('Sum', where(equal(range(n, 1), range(n)), x, 0), [-1], 0);

/** b has the shape of the solution. Only one triangle of a is read. */
function substituted(a: Value, b: Value, isUpper: boolean, isUnit: boolean): Value {
  const n = dim(a, -1);
  const rows = range(n, 1);
  return repeat(n, [b], ([x], turn) => {
    const k = isUpper ? sub(scalar(n), add(turn, 1)) : turn;
    const column = columnOf(a, k);
    const solved = isUnit ? rowOf(x!, k) : div(rowOf(x!, k), rowOf(column, k));
    const isLater = isUpper ? less(rows, k) : less(k, rows);
    return [where(isLater, sub(x!, mul(column, solved)), where(equal(rows, k), solved, x!))];
  })[0]!;
}

/** From the lower triangle. */
function cholesky(a: Value): Value {
  const n = dim(a, -1);
  const [rows, columns] = [range(n, 1), range(n)];
  const rank = rankOf(a);
  return repeat(n, [a], ([x], k) => {
    const given = columnOf(x!, k);
    const column = where(less(rows, k), 0, div(given, sqrt(rowOf(given, k))));
    const rest = sub(x!, mul(column, moveAxis(column, -1, -2, rank)));
    return [where(less(k, columns), rest, where(equal(columns, k), column, x!))];
  })[0]!;
}

/** The rows of x in that order. Their batches broadcast together. */
function inOrder(x: Value, order: Value, shape: Value): Value {
  const indices = expand(unsqueeze(int64(order), [-1]), shape);
  return op('GatherElements', [expand(x, shape), indices], { axis: -2 });
}

function permuted(x: Value, order: Value, shape: Value, isInverse: boolean): Value {
  if (!isInverse) return inOrder(x, order, shape);
  const [all, indices] = [x, unsqueeze(int64(order), [-1])].map((y) => expand(y, shape));
  return op('ScatterElements', [all, indices, all], { axis: -2 });
}

/** With partial pivoting: the factors, the order of the rows, and the sign of that order. */
function lu(a: Value): [Value, Value, Value] {
  const n = dim(a, -1);
  const [rows, columns] = [range(n, 1), range(n)];
  const order = expand(rows, vector([dims(a, 0, -1), 1]));
  const sign = expand(cast(scalar(1), a.dtype), vector([dims(a, 0, -2), 1, 1]));
  const results = repeat(n, [a, order, sign], ([given, places, parity], k) => {
    const sizes = where(less(rows, k), -1, abs(columnOf(given!, k)));
    const pivot = op('ArgMax', [sizes], { axis: -2 });
    const swap = where(equal(rows, k), pivot, where(equal(rows, pivot), k, rows));
    const swapped = (y: Value) => op('GatherElements', [y, expand(swap, dims(y))], { axis: -2 });
    const x = swapped(given!);
    const [row, column] = [rowOf(x, k), columnOf(x, k)];
    const head = columnOf(row, k);
    const factors = div(column, where(equal(head, 0), 1, head));
    const below = where(
      less(k, columns),
      sub(x, mul(factors, row)),
      where(equal(columns, k), factors, x),
    );
    const flipped = where(equal(pivot, k), parity!, mul(parity!, -1));
    return [where(less(k, rows), below, x), swapped(places!), flipped];
  });
  return [results[0]!, squeeze(results[1]!, [-1]), squeeze(results[2]!, [-2, -1])];
}

function solved(factors: Value, order: Value, b: Value, shape: Value): Value {
  const halfway = substituted(factors, inOrder(b, order, shape), false, true);
  return substituted(factors, halfway, true, false);
}

export const LINEAR_ALGEBRA: Record<string, PrimitiveRow> = {
  triangular_solve: (step, a, b) => {
    const [isUpper, isUnit] = step.settings;
    return substituted(a, expand(b, step.shape), !!isUpper, !!isUnit);
  },
  cholesky: (step, a) => (step.settings[0] ? transposed(cholesky(transposed(a))) : cholesky(a)),
  lu: (_, a) => lu(a).slice(0, 2),
  permute_rows: (step, x, order) => permuted(x, order, step.shape, !!step.settings[0]),
  solve: (step, _, b, factors, order) => {
    if (!step.settings[0]) return solved(factors, order, b, step.shape);
    const halfway = substituted(transposed(factors), expand(b, step.shape), false, false);
    return permuted(substituted(transposed(factors), halfway, true, true), order, step.shape, true);
  },
  inv: (step, _, factors, order) => {
    const n = dim(factors, -1);
    return solved(factors, order, cast(equal(range(n, 1), range(n)), step.dtype), step.shape);
  },
  det: (_, a, ...scales) => {
    const [factors, , sign] = lu(a);
    const product = reduce('Prod', diagonalOf(factors, dim(a, -1)), [-1], 0);
    return [sign, ...scales].reduce((all, factor) => mul(all, factor), product);
  },
  slogdet: (_, a) => {
    const [factors, , sign] = lu(a);
    const pivots = diagonalOf(factors, dim(a, -1));
    return [
      mul(sign, reduce('Prod', op('Sign', [pivots]), [-1], 0)),
      reduce('Sum', log(abs(pivots)), [-1], 0),
    ];
  },
};
