// Cubic splines. The unknowns are the slopes at the knots, whose equations are tridiagonal.
import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checkBoolean, checkOptions, isList } from '../core/options.js';
import {
  broadcastTo,
  concat,
  diff,
  isclose,
  isfinite,
  moveaxis,
  zeros,
  zerosLike,
} from '../generated/root.js';
import { scan } from '../transforms/control-flow.js';
import { chosen, provided } from './checks.js';
import { asDoubles, hermite, leading, piecewise, type PiecewisePolynomial } from './piecewise.js';

/** A word, or the order of a derivative and its value. */
type EndCondition = 'not-a-knot' | 'natural' | 'clamped' | readonly [order: 1 | 2, value: Operand];

export interface CubicSplineOptions {
  /** The axis of y that runs along x. Default: 0. */
  axis?: number;
  /** For both ends, or for each. Default: `'not-a-knot'`. */
  bcType?:
    'not-a-knot' | 'natural' | 'clamped' | 'periodic' | readonly [EndCondition, EndCondition];
  /** False gives NaN outside the knots. Default: true, or `'periodic'` if the spline is. */
  extrapolate?: boolean | 'periodic';
}

/** The factors of an end's own slope and of its neighbour's, and what they add up to. */
type Equation = readonly [own: Operand, next: Operand, total: Operand];

/** An order of 3 says that the third derivative is continuous at the next knot. */
const CONDITIONS = { 'not-a-knot': [3, 0], natural: [2, 0], clamped: [1, 0] };

/** The slopes, by elimination without pivoting. `widths` is a vector, and `chords` has y's rank. */
function slopesFor(widths: NDArray, chords: NDArray, first: Equation, last: Equation): NDArray {
  const [before, after] = [widths.slice(':-1'), widths.slice('1:')];
  const joined = (start: Operand, middle: NDArray, end: Operand) => {
    const row = (x: Operand) => broadcastTo(x, [1, ...middle.shape.slice(1)]);
    return concat([row(start), middle, row(end)]);
  };
  const weighted = (x: NDArray, part: string) =>
    leading(x, chords.ndim).multiply(chords.slice(part));
  const rows = [
    joined(0, after, last[1]),
    joined(first[0], before.add(after).multiply(2), last[0]),
    joined(first[1], before, 0),
    joined(first[2], weighted(after, ':-1').add(weighted(before, '1:')).multiply(3), last[2]),
  ] as const;
  const nothing = zerosLike(rows[3].slice(0));
  const [, reduced] = scan(
    ([ratio, rest], [left, own, right, total]) => {
      const pivot = own.subtract(left.multiply(ratio));
      const row = [right.divide(pivot), total.subtract(left.multiply(rest)).divide(pivot)] as const;
      return [row, row];
    },
    [zeros([]), nothing] as readonly [NDArray, NDArray],
    rows,
  );
  const substitute = (next: NDArray, [ratio, rest]: readonly [NDArray, NDArray]) => {
    const slope = rest.subtract(ratio.multiply(next));
    return [slope, slope] as const;
  };
  return scan(substitute, nothing, reduced, { reverse: true })[1];
}

/** Any slope at both ends gives a spline. One of them has the same curvature there too. */
function periodicSlopes(widths: NDArray, chords: NDArray): NDArray {
  const withEnds = (given: NDArray, slope: number) =>
    slopesFor(widths, given, [1, 0, slope], [1, 0, slope]);
  const [level, unit] = [withEnds(chords, 0), withEnds(zerosLike(leading(widths, chords.ndim)), 1)];
  const [first, last] = [widths.slice(0), widths.slice(-1)];
  const across = (x: NDArray, start: number) =>
    last.multiply(x.slice(start)).add(first.multiply(x.slice(-1 - start)));
  const slope = across(chords, 0)
    .multiply(3)
    .subtract(across(level, 1))
    .divide(across(unit, 1).add(first.add(last).multiply(2)));
  return level.add(unit.multiply(slope));
}

function openSlopes(widths: NDArray, chords: NDArray, bcType: unknown): NDArray {
  const given = isList(bcType) ? bcType : [bcType, bcType];
  if (given.length !== 2) refuse('a condition for each of two ends in bcType', bcType);
  const conditions = given.map((end) => {
    if (!isList(end)) return chosen(CONDITIONS, end, 'bcType');
    return end.length === 2 && (end[0] === 1 || end[0] === 2)
      ? end
      : refuse('[1 or 2, value] for an end', end);
  });
  const [first, last] = conditions.map(([order, value], end): Equation => {
    const [outer, inner] = end === 0 ? [0, 1] : [-1, -2];
    const [width, chord] = [widths.slice(outer), chords.slice(outer)];
    const wanted = naming('bcType', () => broadcastTo(asDoubles(value), chord.shape));
    if (order === 1) return [1, 0, wanted];
    if (order === 2)
      return [2, 1, chord.multiply(3).add(wanted.multiply(width).multiply(end - 0.5))];
    // Too few knots leave a line, or a parabola.
    if (widths.size === 1) return [1, 0, chord];
    if (widths.size === 2 && conditions[1 - end]![0] === 3) return [1, 1, chord.multiply(2)];
    const next = widths.slice(inner);
    const both = width.add(next);
    const total = width.add(both.multiply(2)).multiply(next).multiply(chord);
    return [next, both, total.add(width.square().multiply(chords.slice(inner))).divide(both)];
  });
  return slopesFor(widths, chords, first!, last!);
}

/** The twice differentiable piecewise cubic through the points, as a function. x must rise. */
export function cubicSpline(
  x: Operand,
  y: Operand,
  options?: CubicSplineOptions,
): PiecewisePolynomial {
  const make = () => {
    const given = checkOptions(options, ['axis', 'bcType', 'extrapolate']);
    const { axis = 0, bcType = 'not-a-knot' } = given as CubicSplineOptions;
    const isPeriodic = bcType === 'periodic';
    const { extrapolate = isPeriodic ? bcType : true } = given;
    const knots = asDoubles(x);
    let values: NDArray = moveaxis(asDoubles(y), axis, 0);
    if (knots.ndim !== 1 || knots.size < 2 || values.shape[0] !== knots.size) {
      const got = `${shapeText(knots.shape)} and ${shapeText(asArray(y).shape)}`;
      fail('shape', `expected 2 or more knots, and as many values along the axis, got ${got}`);
    }
    const steps = diff(knots);
    const widths = provided(
      steps.clip(Number.MIN_VALUE, Number.MAX_VALUE).equal(steps),
      steps,
      'x to be finite and strictly increasing',
    );
    values = provided(isfinite(values), values, 'y to be finite');
    if (isPeriodic) {
      const closes = isclose(values.slice(0), values.slice(-1), { rtol: 1e-15, atol: 1e-15 });
      values = provided(closes, values, 'the first and last y of a periodic spline to be equal');
    }
    const spread = leading(widths, values.ndim);
    const chords = diff(values, 1, 0).divide(spread);
    const slopes = isPeriodic ? periodicSlopes(widths, chords) : openSlopes(widths, chords, bcType);
    return piecewise(
      knots,
      hermite(values.slice(':-1'), [slopes.slice(':-1'), chords, slopes.slice('1:')], spread),
      axis < 0 ? axis + values.ndim : axis,
      extrapolate === 'periodic' ? extrapolate : checkBoolean(extrapolate, 'extrapolate'),
    );
  };
  return naming('cubicSpline', () => scope(make));
}
