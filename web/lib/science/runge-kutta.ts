// Explicit Runge-Kutta steps with an error estimate. All is written with ops, so that it compiles.
import type { NDArray } from '../array/ndarray.js';
import {
  abs,
  arange,
  cos,
  fmin,
  fmax,
  maximum,
  minimum,
  stopGradient,
  where,
  zeros,
  zerosLike,
} from '../generated/root.js';
import { hermite } from './piecewise.js';

/** The last stage is at the new point, so it serves as the next step's first. */
export interface Tableau {
  /** For each stage but the first, the weights of those before it. */
  readonly stages: readonly (readonly number[])[];
  readonly error: readonly number[];
  /** The power of the step in the error. */
  readonly power: number;
  /** The weights of the quartic that corrects a cubic between the ends of a step. */
  readonly bump: readonly number[];
}

export const TABLEAUS: Record<string, Tableau> = {
  // Dormand and Prince's pair, with Shampine's interpolant.
  RK45: {
    stages: [
      [1 / 5],
      [3 / 40, 9 / 40],
      [44 / 45, -56 / 15, 32 / 9],
      [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
      [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
      [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ],
    error: [-71 / 57600, 0, 71 / 16695, -71 / 1920, 17253 / 339200, -22 / 525, 1 / 40],
    power: 5,
    bump: [
      -12715105075 / 11282082432,
      0,
      87487479700 / 32700410799,
      -10690763975 / 1880347072,
      701980252875 / 199316789632,
      -1453857185 / 822651844,
      69997945 / 29380423,
    ],
  },
  // Bogacki and Shampine's.
  RK23: {
    stages: [[1 / 2], [0, 3 / 4], [2 / 9, 1 / 3, 4 / 9]],
    error: [5 / 72, -1 / 12, -1 / 9, 1 / 8],
    power: 3,
    bump: [],
  },
};

export interface Problem {
  readonly tableau: Tableau;
  readonly slope: (t: NDArray, y: NDArray) => NDArray;
  readonly end: NDArray;
  /** 1 or -1. */
  readonly direction: NDArray;
  readonly rtol: NDArray;
  readonly atol: NDArray;
  readonly maxStep: number;
  readonly maxSteps: number;
}

/** The last step that was tried, which ends at the state's point if it was accepted. */
type Step = Record<'t' | 'y' | 'first' | 'chord' | 'bump' | 'width', NDArray>;

/**
 * `size` is that of the next step, and `growth` the most that the one after may exceed it by.
 * `moved` is how far the solution has come, in units of the tolerance.
 */
export type State = Record<
  't' | 'y' | 'slope' | 'size' | 'growth' | 'tries' | 'moved' | 'restingSize',
  NDArray
> & {
  step: Step;
};

const SAFETY = 0.9;
const [MIN_FACTOR, MAX_FACTOR] = [0.2, 10];

const weighted = (weights: readonly number[], slopes: NDArray[]): NDArray =>
  weights.reduce<NDArray>(
    (sum, weight, i) => (weight === 0 ? sum : sum.add(slopes[i]!.multiply(weight))),
    zerosLike(slopes[0]!),
  );

/** The root mean square in units of the tolerance at `level`. Step sizes carry no gradient. */
function norm({ rtol, atol }: Problem, x: NDArray, level: NDArray): NDArray {
  const scale = fmax(stopGradient(level).multiply(rtol).add(atol), Number.MIN_VALUE);
  return abs(stopGradient(x)).divide(scale).square().mean().sqrt();
}

/** The least step that still moves t by several units in its last place. */
const resolution = (t: NDArray) =>
  abs(stopGradient(t))
    .multiply(10 * Number.EPSILON)
    .add(1e-300);

/** As in Hairer, Nørsett and Wanner's "Solving Ordinary Differential Equations I", II.4. */
function firstSize(problem: Problem, t: NDArray, y: NDArray, slope: NDArray): NDArray {
  const [height, speed] = [y, slope].map((x) => norm(problem, x, abs(y))) as [NDArray, NDArray];
  const guess = where(minimum(height, speed).less(1e-5), 1e-6, height.divide(speed).multiply(0.01));
  const trial = minimum(guess, abs(stopGradient(problem.end.subtract(t))));
  const move = trial.multiply(problem.direction);
  const later = problem.slope(t.add(move), y.add(slope.multiply(move)));
  const rate = fmax(speed, norm(problem, later.subtract(slope), abs(y)).divide(trial));
  const size = where(
    rate.lessEqual(1e-15),
    maximum(trial.multiply(1e-3), 1e-6),
    rate.multiply(100).pow(-1 / problem.tableau.power),
  );
  return minimum(size, trial.multiply(100));
}

/**
 * While the solution rests, its error is 0 for any step, but that of its gradients is not. So the
 * steps are then a small part of the span, and of the time in which a disturbance changes.
 */
function restingSize(problem: Problem, t: NDArray, y: NDArray, slope: NDArray): NDArray {
  const level = abs(stopGradient(y));
  const nudge = cos(arange(y.size).square()).reshape(y.shape).multiply(level.add(1)).multiply(1e-7);
  const change = problem.slope(t, y.add(nudge)).subtract(slope);
  const rate = abs(stopGradient(change)).max().divide(abs(nudge).max());
  const span = abs(stopGradient(problem.end.subtract(t)));
  const share = problem.rtol.min().pow(1 / problem.tableau.power);
  return fmax(fmin(span.divide(25), rate.pow(-1)).multiply(share), span.divide(1e5));
}

export function startAt(problem: Problem, t: NDArray, y: NDArray, size?: number): State {
  const slope = problem.slope(t, y);
  const one = zeros([]).add(1);
  return {
    t,
    y,
    slope,
    size: fmax(size ?? firstSize(problem, t, y, slope), resolution(t)),
    growth: one.multiply(MAX_FACTOR),
    tries: zeros([]),
    moved: zeros([]),
    restingSize: restingSize(problem, t, y, slope),
    step: { t, y, first: slope, chord: slope, bump: zerosLike(y), width: one },
  };
}

/** Whether the integration has neither failed, nor reached that time. */
export const isShortOf = (
  { direction, maxSteps }: Problem,
  { t, size, tries }: State,
  time: NDArray,
): NDArray =>
  time
    .subtract(t)
    .multiply(direction)
    .greater(0)
    .logicalAnd(size.greaterEqual(resolution(t)))
    .logicalAnd(tries.less(maxSteps));

/** Takes a step if its error is small enough, and in any case chooses the size of the next. */
export function tryStep(problem: Problem, state: State): State {
  const { tableau, end, direction } = problem;
  const { t, y, slope: first } = state;
  const reached = t.add(minimum(state.size, problem.maxStep).multiply(direction));
  const time = where(reached.subtract(end).multiply(direction).greaterEqual(0), end, reached);
  const width = time.subtract(t);
  const slopes = [first];
  let [chord, next] = [first, y];
  for (const weights of tableau.stages) {
    chord = weighted(weights, slopes);
    next = y.add(chord.multiply(width));
    const share = weights.reduce((sum, weight) => sum + weight);
    slopes.push(problem.slope(share > 0.99 ? time : t.add(width.multiply(share)), next));
  }
  const error = norm(
    problem,
    weighted(tableau.error, slopes).multiply(width),
    maximum(abs(y), abs(next)),
  );
  // An error of NaN shrinks the step too.
  const factor = minimum(
    fmax(error.pow(-1 / tableau.power).multiply(SAFETY), MIN_FACTOR),
    state.growth,
  );
  const isGood = error.less(1);
  const moved = state.moved.add(where(isGood, norm(problem, next.subtract(y), abs(y)), 0));
  const limit = where(moved.less(1), state.restingSize, Infinity);
  const size = minimum(abs(stopGradient(width)).multiply(factor), limit);
  return {
    t: where(isGood, time, t),
    y: where(isGood, next, y),
    slope: where(isGood, slopes.at(-1)!, first),
    size: where(isGood, maximum(size, resolution(time)), size),
    growth: where(isGood, MAX_FACTOR, 1).astype('float64'),
    tries: state.tries.add(1),
    moved,
    restingSize: state.restingSize,
    step: { t, y, first, chord, bump: weighted(tableau.bump, slopes), width },
  };
}

/** The solution within the step that has just been accepted, in powers of the time since its start. */
export function termsOf({ slope, step: { y, first, chord, bump, width } }: State): NDArray[] {
  const [cubic, square, ...rest] = hermite(y, [first, chord, slope], width);
  const curve = bump.divide(width);
  const bend = curve.divide(width);
  return [bend.divide(width), cubic!.subtract(bend.multiply(2)), square!.add(curve), ...rest];
}
