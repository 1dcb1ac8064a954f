// L-BFGS, over all of a function's parameters as one float64 vector.
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import type { AsArrays } from '../array/tree.js';
import { fail, naming, NdError, refuse } from '../core/error.js';
import { checkNumber, checkOptions, isList } from '../core/options.js';
import { abs, matmul, max, where } from '../generated/root.js';
import { Bounds, type Limit } from './bounds.js';
import { type Probe, searchLine } from './line-search.js';
import { Objective, type Point, type Vector, withoutGradient } from './objective.js';

export interface MinimizeOptions {
  /** Default: 1000. */
  maxIterations?: number;
  /** It stops once no element of the gradient exceeds this. Default: 1e-7, or 1e-3 in float32. */
  tolerance?: number;
  /** How many past steps estimate the curvature. Default: 10. */
  history?: number;
  /** A pair `[min, max]` for each element, or `{ lower, upper }`. Null means no limit. */
  bounds?: readonly (readonly (number | null)[])[] | { lower?: Limit; upper?: Limit };
}

export interface Minimum<P> {
  /** In the structure of the starting point. The arrays are the caller's. */
  readonly x: P;
  readonly value: number;
  /** The largest magnitude in the gradient, apart from elements that a bound holds back. */
  readonly gradientNorm: number;
  readonly converged: boolean;
  /** `stalled`: no step lowers the value, as at a kink or at the limit of precision. */
  readonly reason: 'tolerance' | 'maxIterations' | 'stalled';
  readonly iterations: number;
  readonly evaluations: number;
}

/** Far above float64's rounding, since a value from an ill-conditioned solve is that noisy. */
const RELATIVE_NOISE = 1e-6;

/** In tolerances. A gradient that is slightly off, as from an iterative solve, misses by less. */
const LOST_SLOPE = 10;

/** One step, and the change of gradient along it. */
interface Pair {
  readonly s: Vector;
  readonly y: Vector;
  readonly curvature: number;
}

const dot = (a: Vector, b: Vector): number => scope(() => matmul(a, b).item());
const largest = (x: Vector): number => scope(() => max(abs(x)).item());
const plus = (a: Vector, factor: number, b: Vector): Vector =>
  scope(() => a.add(b.multiply(factor)));

/** The two-loop recursion. */
function descentDirection(gradient: Vector, pairs: readonly Pair[]): Vector {
  let direction = gradient.multiply(-1);
  const weights = pairs.toReversed().map(({ s, y, curvature }) => {
    const weight = dot(s, direction) / curvature;
    direction = plus(direction, -weight, y);
    return weight;
  });
  const last = pairs.at(-1);
  if (last) direction = direction.multiply(last.curvature / dot(last.y, last.y));
  for (const { s, y, curvature } of pairs) {
    direction = plus(direction, weights.pop()! - dot(y, direction) / curvature, s);
  }
  return direction;
}

/** The same among the elements that no bound holds back. */
function boundedDirection({ x, gradient }: Point, pairs: readonly Pair[], bounds: Bounds): Vector {
  const isHeld = bounds.blocks(x, gradient.negative());
  const free = (vector: Vector) => where(isHeld, 0, vector);
  const reduced = pairs
    .map(({ s, y }) => ({ s: free(s), y: free(y), curvature: dot(free(s), y) }))
    .filter(({ curvature }) => curvature > 0);
  const direction = descentDirection(free(gradient), reduced);
  return where(bounds.blocks(x, direction), 0, direction);
}

function boundsOf(given: unknown, objective: Objective): Bounds | undefined {
  const { start } = objective;
  return Bounds.of(given, objective.structured(start), (pairs) => {
    if (pairs.length !== start.size || !pairs.every((pair) => isList(pair) && pair.length === 2)) {
      refuse(`a pair [min, max] in bounds for each of ${start.size} elements`, pairs);
    }
    const side = (end: number, none: number) =>
      pairs.map((pair) => (pair as unknown[])[end] ?? none);
    return new Bounds(side(0, -Infinity), side(1, Infinity), start);
  });
}

/** The next point, which is the same one if no step helps. */
function advance(
  objective: Objective,
  point: Point,
  pairs: readonly Pair[],
  bounds?: Bounds,
): Point {
  const direction = bounds
    ? boundedDirection(point, pairs, bounds)
    : descentDirection(point.gradient, pairs);
  const probe = (step: number): Probe & { point: Point } => {
    try {
      const wanted = plus(point.x, step, direction);
      const next = objective.at(bounds?.clip(wanted) ?? wanted);
      // The path bends at a bound, where its slope jumps, so any gain beyond one will do.
      const isEnough = bounds && next.value < point.value && next.x.notEqual(wanted).any();
      const slope = isEnough ? 0 : dot(next.gradient, direction);
      return { step, value: next.value, slope, point: next };
    } catch (error) {
      // A step too far can make a matrix singular; a shorter one is tried.
      if (!(error instanceof NdError && error.code === 'singular')) throw error;
      return { step, value: NaN, slope: NaN, point };
    }
  };
  const start = { step: 0, value: point.value, slope: dot(point.gradient, direction), point };
  if (!(start.slope < 0)) return point;
  const firstStep = pairs.length > 0 ? 1 : Math.min(1, 1 / Math.sqrt(-start.slope));
  return searchLine(probe, start, firstStep, Math.abs(point.value) * RELATIVE_NOISE).point;
}

function run(objective: Objective, options: unknown): Minimum<unknown> {
  const given = checkOptions(options, ['maxIterations', 'tolerance', 'history', 'bounds']);
  const maxIterations = checkNumber(given.maxIterations ?? 1000, 'maxIterations', 'whole');
  const usual = objective.isSingle ? 1e-3 : 1e-7;
  const tolerance = checkNumber(given.tolerance ?? usual, 'tolerance', 'non-negative');
  const history = checkNumber(given.history ?? 10, 'history', 'counting');

  const bounds = boundsOf(given.bounds, objective);
  const slopeAt = ({ x, gradient }: Point) =>
    scope(() =>
      largest(bounds ? where(bounds.blocks(x, gradient.negative()), 0, gradient) : gradient),
    );

  const isInside = !bounds || bounds.clip(objective.start).equal(objective.start).all();
  let point = objective.at(isInside ? objective.start : bounds.clip(objective.start));
  const firstValue = point.value;
  if (!Number.isFinite(point.value + slopeAt(point))) {
    fail('diverged', `the value (${point.value}) or its gradient is not finite at the start`);
  }
  const pairs: Pair[] = [];
  const forget = (count: number) =>
    pairs.splice(0, count).forEach(({ s, y }) => [s, y].forEach((x) => x.dispose()));
  let [iterations, stalled] = [0, false];
  for (; iterations < maxIterations && !stalled && slopeAt(point) > tolerance; iterations++) {
    const next = scope(() => advance(objective, point, pairs, bounds));
    if (next === point) {
      // The estimate of curvature may be at fault, so steepest descent gets one try.
      stalled = pairs.length === 0;
      forget(pairs.length);
      continue;
    }
    const [s, y] = [plus(next.x, -1, point.x), plus(next.gradient, -1, point.gradient)];
    pairs.push({ s, y, curvature: dot(s, y) });
    forget(pairs.at(-1)!.curvature > 0 ? pairs.length - history : pairs.length);
    if (point.x !== objective.start) point.x.dispose();
    point.gradient.dispose();
    point = next;
  }
  if (!objective.confirms(point, firstValue)) return run(objective, options);
  objective.checkGradientAt(point.x, LOST_SLOPE * tolerance);
  const gradientNorm = slopeAt(point);
  const converged = gradientNorm <= tolerance;
  const reason = converged ? 'tolerance' : stalled ? 'stalled' : 'maxIterations';
  const { value } = point;
  const { evaluations } = objective;
  return {
    x: objective.structured(withoutGradient('minimize', point.x, point.gradient)),
    value,
    gradientNorm,
    converged,
    reason,
    iterations,
    evaluations,
  };
}

/** Finds a local minimum of a smooth function by L-BFGS, from an array or a structure of them. */
export function minimize<X>(
  f: (x: AsArrays<X>) => NDArray,
  start: X,
  options?: MinimizeOptions,
): Minimum<AsArrays<X>> {
  const search = () => {
    const objective = new Objective(f as (x: unknown) => NDArray, start);
    try {
      return run(objective, options);
    } finally {
      objective.stopCompiling();
    }
  };
  return naming('minimize', () => scope(search)) as Minimum<AsArrays<X>>;
}
