// Fitting a model's parameters to data, with their covariance.
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { fail, naming, shapeText } from '../core/error.js';
import { checkBoolean, checkFunction, checkOptions, isPlainObject } from '../core/options.js';
import { cholesky, norm, svd, triangularSolve } from '../generated/linalg.js';
import {
  broadcastTo,
  full,
  isfinite,
  matmul,
  ones,
  ravel,
  unstack,
  where,
} from '../generated/root.js';
import { provided } from './checks.js';
import { SEARCH_OPTIONS, searchLeastSquares, type SearchOptions } from './least-squares.js';
import { asDoubles } from './piecewise.js';

type Doubles = NDArray<'float64'>;

export interface CurveFitOptions extends SearchOptions {
  /** Where the search starts. Default: 1 for each parameter that the model declares. */
  p0?: Operand;
  /** The standard deviation of each y, or their covariance matrix. */
  sigma?: Operand;
  /** Whether sigma is in y's units, and not only relative. Default: false. */
  absoluteSigma?: boolean;
}

/** Makes the errors independent, and of one size. */
function whitening(given: unknown, y: NDArray): (errors: NDArray) => NDArray {
  if (given === undefined) return (errors) => errors;
  const sigma = asDoubles(given);
  if (y.ndim === 1 && sigma.ndim === 2) {
    const factor = cholesky(sigma);
    return (errors) => triangularSolve(factor, errors.reshape([-1, 1]), { lower: true });
  }
  const spread = provided(sigma.greater(0), ravel(broadcastTo(sigma, y.shape)), 'values above 0');
  return (errors) => errors.divide(spread);
}

/** (JᵀJ)⁻¹ times the variance; or infinities, if the data do not decide the parameters. */
function covariance(jac: Doubles, variance: number): Doubles {
  const [count, size] = jac.shape as [number, number];
  const unknown = full([size, size], Infinity);
  if (count < size || !Number.isFinite(variance) || !isfinite(jac).all()) return unknown;
  const lengths = norm(jac, { axis: 0 });
  const [, s, vh] = svd(jac.divide(where(lengths, lengths, 1)), false);
  if (s.item(-1) <= Number.EPSILON * count * s.item(0)) return unknown;
  const root = vh.divide(lengths).divide(s.reshape([-1, 1]));
  return matmul(root.T, root).multiply(variance);
}

/**
 * Finds the parameters with which `f(x, ...parameters)` is nearest to y, and their covariance. It
 * fails if the search does not converge.
 */
export function curveFit(
  f: (x: Doubles, ...parameters: Doubles[]) => Operand,
  x: Operand,
  y: Operand,
  ...rest: [options?: CurveFitOptions] | [p0: Operand | null | undefined, options?: CurveFitOptions]
): [parameters: Doubles, covariance: Doubles] {
  const run = (): [Doubles, Doubles] => {
    const [first, options] = isPlainObject(rest[0]) ? [undefined, rest[0]] : rest;
    const given = checkOptions(options, [...SEARCH_OPTIONS, 'p0', 'sigma', 'absoluteSigma']);
    const isAbsolute = checkBoolean(given.absoluteSigma ?? false, 'absoluteSigma');
    const model = checkFunction<(...args: unknown[]) => unknown>(f);
    const [inputs, targets] = Object.entries({ x, y }).map(([role, values]) => {
      const data = naming(role, () => asDoubles(values));
      return provided(isfinite(data), data, `${role} to be finite`);
    }) as [NDArray, NDArray];
    const p0 = first ?? given.p0;
    if (p0 === undefined && model.length < 2)
      fail('argument', 'p0 is needed, since the model declares no parameters');
    const whiten = naming('sigma', () => whitening(given.sigma, targets));
    const errors = (parameters: NDArray) => {
      const values = asDoubles(model(inputs, ...unstack(parameters)));
      if (values.size !== 1 && shapeText(values.shape) !== shapeText(targets.shape)) {
        fail(
          'shape',
          `expected the model to give y's shape ${shapeText(targets.shape)}, got ${shapeText(values.shape)}`,
        );
      }
      return whiten(ravel(values.subtract(targets)));
    };
    const start = p0 === undefined ? ones([model.length - 1]) : ravel(asDoubles(p0));
    const found = searchLeastSquares(errors, start, given);
    if (!found.success) fail('diverged', `${found.message}: give a better p0, or raise it`);
    const spare = targets.size - start.size;
    return [
      found.x,
      covariance(found.jac, isAbsolute ? 1 : spare > 0 ? (2 * found.cost) / spare : NaN),
    ];
  };
  return naming('curveFit', () => scope(run));
}
