// Piecewise polynomials: splines, and the solution of a differential equation between its steps.
import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import '../core/dispose-symbol.js';
import { isComplex } from '../core/dtype.js';
import { naming } from '../core/error.js';
import { checkNumber } from '../core/options.js';
import {
  astype,
  copy,
  cumsum,
  diff,
  floor,
  moveaxis,
  searchsorted,
  stack,
  take,
  unstack,
  where,
  zerosLike,
} from '../generated/root.js';

/** SciPy's PPoly. Its arrays belong to the scope that it is made in, or returned to. */
export interface PiecewisePolynomial extends Disposable {
  /** The values at x, or the derivatives of order `nu`. */
  (x: Operand, nu?: number): NDArray<'float64'>;
  /** The ends of the pieces. */
  readonly x: NDArray<'float64'>;
  /** `c[k][i]` multiplies a power of the distance from `x[i]`, the highest first. */
  readonly c: NDArray<'float64'>;
  derivative(nu?: number): PiecewisePolynomial;
  /** The one that is 0 at `x[0]`. */
  antiderivative(): PiecewisePolynomial;
  integrate(a: Operand, b: Operand): NDArray<'float64'>;
  dispose(): void;
}

export type Extrapolation = boolean | 'periodic';

/** Integers and narrow floats as float64. Complex numbers stay complex. */
export function asDoubles(value: unknown): NDArray {
  const x = asArray(value);
  return astype(x, isComplex(x.dtype) ? 'complex128' : 'float64');
}

/** x with axes of size 1 after its own, to broadcast over values that have `ndim` in all. */
export const leading = (x: NDArray, ndim: number): NDArray =>
  x.reshape([...x.shape, ...Array<number>(ndim - x.ndim).fill(1)]);

export const horner = (terms: readonly NDArray[], x: NDArray): NDArray =>
  terms.reduce((sum, term) => sum.multiply(x).add(term));

/** The cubic from y, with those slopes at its ends, whose chord over the width has that slope. */
export function hermite(
  y: NDArray,
  [first, chord, last]: readonly [NDArray, NDArray, NDArray],
  width: NDArray,
): NDArray[] {
  const bend = first.add(last).subtract(chord.multiply(2)).divide(width);
  return [bend.divide(width), chord.subtract(first).divide(width).subtract(bend), first, y];
}

function differentiated(terms: NDArray[], nu: unknown): NDArray[] {
  if (checkNumber(nu, 'nu', 'whole') >= terms.length) return [zerosLike(terms[0]!)];
  if (nu === 0) return terms;
  const slopes = terms.slice(0, -1).map((term, k) => term.multiply(terms.length - 1 - k));
  return differentiated(slopes, (nu as number) - 1);
}

/**
 * Each of the terms is [pieces, ...]. The axes of the points go at `axis` among the others. The
 * ends rise, or all fall.
 */
export function piecewise(
  ends: NDArray,
  terms: NDArray[],
  axis: number,
  extrapolate: Extrapolation,
): PiecewisePolynomial {
  const [x, c] = [copy(ends), stack(terms)];
  const ndim = c.ndim - 2;
  const placed = (values: NDArray) => {
    const own = Array.from({ length: values.ndim - ndim }, (_, i) => i);
    return moveaxis(
      values,
      own,
      own.map((i) => i + axis),
    );
  };

  /** With `rises`, each whole period adds what the polynomial gains over one. */
  function valuesAt(given: unknown, own: NDArray[], rises = false): NDArray {
    const point = asDoubles(given);
    const [first, last] = [x.slice(0), x.slice(-1)];
    const period = last.subtract(first);
    const spread = (each: NDArray) => leading(each, point.ndim + ndim);
    const periods = floor(point.subtract(first).divide(period));
    const at = extrapolate === 'periodic' ? point.subtract(periods.multiply(period)) : point;
    const sign = period.sign();
    const piece = searchsorted(x.slice('1:-1').multiply(sign), at.multiply(sign), 'right');
    let offset: NDArray = at.subtract(take(x, piece));
    if (!extrapolate) offset = where(at.clip(first, last).equal(at), offset, NaN);
    // The term of 0 carries a NaN to a constant piece too.
    const picked = own.map((term) => take(term, piece, 0));
    const values = horner(
      own.length > 1 ? picked : [zerosLike(picked[0]!), ...picked],
      spread(offset),
    );
    if (!rises || extrapolate !== 'periodic') return values;
    const gain = horner(
      own.map((term) => term.slice(-1)),
      last.subtract(x.slice(-2)),
    );
    return values.add(spread(periods).multiply(gain));
  }

  function integrated(): NDArray[] {
    const higher = unstack(c).map((term, k) => term.divide(c.shape[0]! - k));
    const widths = leading(diff(x), ndim + 1);
    return [...higher, cumsum(horner(higher, widths).multiply(widths), 0, { exclusive: true })];
  }

  const method =
    <Args extends unknown[], T>(name: string, body: (...args: Args) => T) =>
    (...args: Args) =>
      naming(name, () => scope(() => body(...args)));
  const dispose = () => [x, c].forEach((each) => each.dispose());
  return Object.assign(
    method('spline', (point: Operand, nu: number = 0) =>
      placed(valuesAt(point, differentiated(unstack(c), nu))),
    ),
    {
      x,
      c,
      derivative: method('derivative', (nu: number = 1) =>
        piecewise(x, differentiated(unstack(c), nu), axis, extrapolate),
      ),
      // That of a periodic function need not be periodic.
      antiderivative: method('antiderivative', () =>
        piecewise(x, integrated(), axis, extrapolate === true),
      ),
      integrate: method('integrate', (a: Operand, b: Operand) => {
        const own = integrated();
        const [from, to] = [asDoubles(a), asDoubles(b)];
        const zero = zerosLike(from.add(to));
        return placed(
          valuesAt(to.add(zero), own, true).subtract(valuesAt(from.add(zero), own, true)),
        );
      }),
      dispose,
      [Symbol.dispose]: dispose,
    },
  ) as PiecewisePolynomial;
}
