// Nonlinear least squares, by Levenberg and Marquardt's damped steps.
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { arraysIn, scope } from '../array/ownership.js';
import { fail, naming, NdError, refuse } from '../core/error.js';
import { checkFunction, checkNumber, checkOptions, isList } from '../core/options.js';
import { norm, svd } from '../generated/linalg.js';
import {
  abs,
  atan,
  isfinite,
  log1p,
  matmul,
  maximum,
  ravel,
  sqrt,
  where,
  zerosLike,
} from '../generated/root.js';
import { Bounds, type Limit } from '../train/bounds.js';
import { withoutGradient } from '../train/objective.js';
import { chosen } from './checks.js';
import { asDoubles } from './piecewise.js';
import { Residuals } from './residuals.js';

type Doubles = NDArray<'float64'>;

export interface SearchOptions {
  /** `[lower, upper]` or `{ lower, upper }`: each is one limit for all, or one for each. */
  bounds?: readonly [Limit, Limit] | { lower?: Limit; upper?: Limit };
  /** The others give outliers less weight. Default: `'linear'`. */
  loss?: keyof typeof LOSSES;
  /** The size from which a residual counts as an outlier. Default: 1. */
  fScale?: number;
  /** It stops once a step lowers the cost by less than this share. Default: 1e-12. */
  ftol?: number;
  /** Or changes each of x by less than this share. Default: 1e-10. */
  xtol?: number;
  /** Or the residuals' cosine with each column of the Jacobian is below this. Default: 1e-10. */
  gtol?: number;
  /** How many points may be tried. Default: 500 for each parameter. */
  maxNfev?: number;
}

export interface LeastSquaresResult {
  /** In the shape of the starting point. */
  readonly x: Doubles;
  /** Half the sum of the losses. */
  readonly cost: number;
  /** The residuals, as a vector. */
  readonly fun: Doubles;
  /** Their Jacobian, with rows weighted by a robust loss. */
  readonly jac: Doubles;
  /** The cost's gradient, and its largest magnitude that no bound holds back. */
  readonly grad: Doubles;
  readonly optimality: number;
  /** -1 where a lower bound holds x back, and 1 where an upper one does. */
  readonly activeMask: NDArray<'int32'>;
  readonly nfev: number;
  /** 0 if `maxNfev` was reached; 1, 2 or 3 if `gtol`, `ftol` or `xtol` was met. */
  readonly status: 0 | 1 | 2 | 3;
  readonly message: string;
  readonly success: boolean;
}

export const SEARCH_OPTIONS = ['bounds', 'loss', 'fScale', 'ftol', 'xtol', 'gtol', 'maxNfev'];

/** From a squared residual to its loss, and the slope of that. */
const LOSSES = {
  linear: (z: NDArray) => [z, zerosLike(z).add(1)],
  soft_l1: (z: NDArray) => [z.multiply(2).divide(sqrt(z.add(1)).add(1)), z.add(1).pow(-0.5)],
  huber: (z: NDArray) => [
    where(z.greater(1), sqrt(z).multiply(2).subtract(1), z),
    maximum(z, 1).pow(-0.5),
  ],
  cauchy: (z: NDArray) => [log1p(z), z.add(1).pow(-1)],
  arctan: (z: NDArray) => [atan(z), z.square().add(1).pow(-1)],
};

const MESSAGES = ['maxNfev was reached', 'gtol was met', 'ftol was met', 'xtol was met'];

interface Point {
  readonly x: Doubles;
  readonly fun: Doubles;
  readonly cost: number;
  /** The roots of the losses' slopes. */
  readonly weights: Doubles;
}

const lengthOf = (x: NDArray) => Number(norm(x).item());

class Search {
  readonly #residuals: Residuals;
  readonly #bounds: Bounds | undefined;
  readonly #loss: (z: NDArray) => NDArray[];
  readonly #limits: Record<'fScale' | 'ftol' | 'xtol' | 'gtol' | 'maxNfev', number>;
  #damping = 1e-3;
  status: LeastSquaresResult['status'] | undefined;

  constructor(f: (x: NDArray) => unknown, start: NDArray, options: Record<string, unknown>) {
    const { loss = 'linear', fScale = 1, ftol = 1e-12, xtol = 1e-10, gtol = 1e-10 } = options;
    this.#bounds = Bounds.of(options.bounds, start, (pair) =>
      pair.length === 2
        ? new Bounds(pair[0], pair[1], start)
        : refuse('[lower, upper] for bounds', pair),
    );
    this.#residuals = new Residuals(f, start.shape, this.#bounds);
    this.#loss = chosen(LOSSES, loss, 'loss');
    this.#limits = {
      fScale: checkNumber(fScale, 'fScale', 'positive'),
      ftol: checkNumber(ftol, 'ftol', 'non-negative'),
      xtol: checkNumber(xtol, 'xtol', 'non-negative'),
      gtol: checkNumber(gtol, 'gtol', 'non-negative'),
      maxNfev: checkNumber(options.maxNfev ?? 500 * start.size, 'maxNfev', 'counting'),
    };
  }

  get evaluations(): number {
    return this.#residuals.evaluations;
  }

  at(wanted: Doubles): Point {
    const x = this.#bounds?.clip(wanted) ?? wanted;
    const fun = this.#residuals.at(x);
    const { fScale } = this.#limits;
    const [losses, slopes] = this.#loss(fun.divide(fScale).square());
    const cost = (Number(losses!.sum().item()) * fScale ** 2) / 2;
    return { x, fun, cost, weights: sqrt(slopes!) as Doubles };
  }

  linearized({ x, fun, weights }: Point) {
    const jac = this.#residuals.jacobianAt(x).multiply(weights.reshape([-1, 1]));
    const grad = matmul(fun.multiply(weights), jac);
    const isHeld = this.#bounds?.blocks(x, grad.negative()) ?? zerosLike(x, 'bool');
    return { jac, grad, isHeld };
  }

  #tried(x: Doubles): Point | undefined {
    try {
      const point = this.at(x);
      // A bound such as 0 is often where a root or a quotient has no slope.
      const isClipped = point.x.notEqual(x).any();
      const isSound = !isClipped || isfinite(this.#residuals.jacobianAt(point.x)).all();
      return isSound ? point : undefined;
    } catch (error) {
      // A step too far can make a matrix singular; a shorter one is tried.
      if (error instanceof NdError && error.code === 'singular') return undefined;
      throw error;
    }
  }

  /**
   * A better point; or the same one, and then `status` is set. `scale` holds the greatest length so
   * far of each column of the Jacobian, which makes the steps independent of the parameters' units.
   */
  advance(point: Point, scale: Doubles): Point {
    const { ftol, xtol, gtol, maxNfev } = this.#limits;
    const { jac, grad, isHeld } = this.linearized(point);
    const free = where(isHeld, 0, jac);
    if (!isfinite(free).all())
      fail('diverged', `the Jacobian is not finite at ${point.x.toString()}`);
    const lengths = norm(free, { axis: 0 });
    const errors = point.fun.multiply(point.weights);
    if (
      abs(where(isHeld, 0, grad))
        .lessEqual(lengths.multiply(gtol * lengthOf(errors)))
        .all()
    ) {
      this.status = 1;
      return point;
    }
    const units = where(scale.assign(maximum(scale, lengths)), scale, 1);
    const [u, s, vh] = svd(free.divide(units), false);
    const pulls = matmul(errors, u).multiply(s);

    for (let growth = 2; this.evaluations < maxNfev; growth *= 2) {
      const wanted = matmul(pulls.divide(s.square().add(this.#damping)), vh).divide(units);
      const next = this.#tried(point.x.subtract(wanted));
      const step = next ? next.x.subtract(point.x) : wanted;
      const change = matmul(free, step);
      const expected = -matmul(change, errors.add(change.divide(2))).item();
      const gain = point.cost - (next?.cost ?? NaN);
      // Each on its own, or a huge parameter would hide the steps of the others.
      if (abs(wanted).lessEqual(abs(point.x).add(xtol).multiply(xtol)).all()) this.status = 3;
      if (next && gain > 0) {
        // A step that was short for its damping says nothing of the distance that is left.
        if (this.#damping > 1 && growth === 2) this.status = undefined;
        else if (
          Math.max(gain, expected) <= ftol * point.cost &&
          next.x.equal(point.x.subtract(wanted)).all()
        )
          this.status = 2;
        // Nielsen's rule.
        const factor = Math.min(2, Math.max(1 / 3, 1 - ((2 * gain) / expected - 1) ** 3));
        this.#damping = Math.max(this.#damping * factor, 1e-30);
        return next;
      }
      if (step.equal(0).all()) this.status = 3;
      if (this.status) return point;
      this.#damping *= growth;
    }
    this.status = 0;
    return point;
  }
}

export function searchLeastSquares(
  f: (x: NDArray) => unknown,
  x0: unknown,
  options: Record<string, unknown>,
): LeastSquaresResult {
  const start = naming('the starting point', () => asDoubles(x0));
  if (start.size === 0 || start.dtype !== 'float64') fail('argument', 'expected real parameters');
  const search = new Search(f, start, options);
  let point = scope(() => search.at(ravel(start).copy() as Doubles));
  if (!Number.isFinite(point.cost)) fail('diverged', 'the residuals are not finite at the start');
  const scale = zerosLike(point.x);
  while (search.status === undefined) {
    const last = point;
    point = scope(() => search.advance(last, scale));
    if (point !== last) for (const x of arraysIn(last)) x.dispose();
  }
  const { status } = search;
  const { jac, grad, isHeld } = search.linearized(point);
  const final = <T extends NDArray>(x: T) => withoutGradient('leastSquares', x, grad);
  return {
    x: final(point.x.reshape(start.shape)),
    cost: point.cost,
    fun: final(point.fun),
    jac: final(jac),
    grad: final(grad),
    optimality: abs(where(isHeld, 0, grad))
      .max()
      .item(),
    activeMask: where(isHeld, grad.sign().negative(), 0).astype('int32').reshape(start.shape),
    nfev: search.evaluations,
    status,
    message: MESSAGES[status]!,
    success: status > 0,
  };
}

/**
 * Finds the x near x0 at which the sum of the squares of f(x) is least. The Jacobian is exact,
 * unless f reads its argument's elements: it then comes from differences.
 */
export function leastSquares<Args extends unknown[] = []>(
  f: (x: Doubles, ...args: Args) => Operand,
  x0: Operand,
  options?: SearchOptions & { args?: Args },
): LeastSquaresResult {
  const run = () => {
    const given = checkOptions(options, [...SEARCH_OPTIONS, 'args']);
    const { args = [] } = given;
    if (!isList(args)) refuse('a list for args', args);
    const body = checkFunction<(...args: unknown[]) => unknown>(f);
    return searchLeastSquares((x) => body(x, ...args), x0, given);
  };
  return naming('leastSquares', () => scope(run));
}
