// Initial value problems: the loops around the steps, and what is made of their results.
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { arraysIn, scope } from '../array/ownership.js';
import { fail, naming, NdError, refuse, shapeText } from '../core/error.js';
import { native } from '../core/native.js';
import {
  checkBoolean,
  checkFunction,
  checkNumber,
  checkOptions,
  checkSynchronous,
  isList,
} from '../core/options.js';
import {
  broadcastTo,
  concat,
  diff,
  isfinite,
  maximum,
  moveaxis,
  stack,
  stopGradient,
  where,
} from '../generated/root.js';
import { scan, whileLoop } from '../transforms/control-flow.js';
import { jit } from '../transforms/jit.js';
import { chosen, isKnown, provided } from './checks.js';
import { type IvpEvent, Watch } from './events.js';
import { asDoubles, horner, piecewise, type PiecewisePolynomial } from './piecewise.js';
import {
  isShortOf,
  type Problem,
  startAt,
  type State,
  TABLEAUS,
  termsOf,
  tryStep,
} from './runge-kutta.js';

type Doubles = NDArray<'float64'>;

export interface IvpOptions<Args extends unknown[] = []> {
  /** Default: `'RK45'`. */
  method?: 'RK45' | 'RK23';
  /** The times of the results, in order. Default: the end of each step. */
  tEval?: Operand;
  /** Default: 1e-3. */
  rtol?: Operand;
  /** Default: 1e-6. */
  atol?: Operand;
  firstStep?: number;
  maxStep?: number;
  /** How many steps may be tried. Default: a million. */
  maxSteps?: number;
  /** Whether to give `sol`. Default: false. */
  denseOutput?: boolean;
  /** Functions whose zeros are found. */
  events?: IvpEvent<Args> | readonly IvpEvent<Args>[];
  /** Further arguments of the function and of the events. */
  args?: Args;
}

export interface IvpSolution {
  readonly t: Doubles;
  /** `[...y0.shape, times]`. */
  readonly y: Doubles;
  /** With `denseOutput`, the solution as a function of time. */
  readonly sol?: PiecewisePolynomial;
  /** For each event, when it happened, and the states then along the first axis. */
  readonly tEvents?: Doubles[];
  readonly yEvents?: Doubles[];
  readonly success: boolean;
  /** 0 at the end of the span, 1 at a terminal event, and -1 after a failure. */
  readonly status: -1 | 0 | 1;
  readonly message: string;
  readonly nfev: number;
}

const OPTIONS = 'method tEval rtol atol firstStep maxStep maxSteps denseOutput events args';

/** The steps of one compiled call, when all are kept. Fewer for a large state. */
const [MAX_BATCH, MAX_BATCH_ELEMENTS] = [64, 2 ** 16];

/** Steps until the time is reached or passed. */
const advance = (problem: Problem, start: State, time: NDArray): State =>
  whileLoop(
    start,
    (state) => isShortOf(problem, state, time),
    (state) => tryStep(problem, state),
    { maxIterations: problem.maxSteps },
  );

/** One compiled loop, which needs no elements, and so can be part of another. */
function solveAt(problem: Problem, start: State, times: NDArray): [State, NDArray] {
  const [state, values] = scan(
    (before: State, time: NDArray) => {
      const after = advance(problem, before, time);
      const value = horner(termsOf(after), time.subtract(after.step.t));
      const isReached = after.t.subtract(time).multiply(problem.direction).greaterEqual(0);
      return [after, where(isReached, value, NaN)];
    },
    start,
    times,
  );
  return [advance(problem, state, problem.end), values];
}

/** The times at which steps end, the states there, and the terms of the polynomials before them. */
type Steps = NDArray[];

/** Takes some steps. Once the end is reached, further ones repeat the last. */
function stepper(problem: Problem, count: number): (start: State) => [State, Steps] {
  const isStill = (state: State, before: State) =>
    isShortOf(problem, state, problem.end).logicalAnd(state.t.equal(before.t));
  const results = (state: State): [State, Steps] => [state, [state.t, state.y, ...termsOf(state)]];
  if (count > 0) {
    const step = (before: State) =>
      results(
        whileLoop(
          before,
          (state) => isStill(state, before),
          (state) => tryStep(problem, state),
        ),
      );
    return (start) => scan(step, start, null, { length: count });
  }
  // A function that reads elements cannot be traced.
  return (start) => {
    let state = start;
    while (isStill(state, start).item()) state = scope(() => tryStep(problem, state));
    return [state, results(state)[1].map((x) => stack([x]))];
  };
}

/** Frees a state, apart from what others hold too. */
function release(state: State, others: State[]): void {
  const held = arraysIn(others);
  for (const x of arraysIn(state)) if (!held.includes(x)) x.dispose();
}

/** Keeps every step. `isOver` sees each batch of them, and may end the integration. */
function solveAll(
  problem: Problem,
  start: State,
  isPlain: boolean,
  isOver: (before: NDArray, steps: Steps) => boolean,
): [State, Steps] {
  const count = isPlain ? 0 : Math.min(MAX_BATCH, Math.ceil(MAX_BATCH_ELEMENTS / start.y.size));
  const plain = stepper(problem, count);
  const compiled = jit(plain);
  const batches: Steps[] = [];
  let [state, hasEnded] = [start, false];
  try {
    do {
      const before = state;
      const [after, steps] = scope(() => {
        const [next, all] = (isPlain ? plain : compiled)(before);
        const moved = diff(concat([stack([before.t]), all[0]!]))
          .notEqual(0)
          .sum()
          .item();
        const taken = all.map((x) => x.slice(`:${moved}`));
        hasEnded = isOver(before.t, taken) || !isShortOf(problem, next, problem.end).item();
        return [next, taken] as const;
      });
      batches.push(steps);
      release(before, [start, after]);
      state = after;
    } while (!hasEnded);
  } finally {
    compiled.dispose();
  }
  return [state, batches[0]!.map((_, i) => concat(batches.map((steps) => steps[i]!)))];
}

function outcomeOf(problem: Problem, state: State, hasStopped: boolean, firstCalls: number) {
  const tries = Number(state.tries.item());
  const status = hasStopped ? 1 : stopGradient(state.t).equal(problem.end).item() ? 0 : -1;
  const cause =
    tries < problem.maxSteps
      ? 'the step became too small'
      : 'maxSteps was reached: is the problem stiff?';
  const message = [
    `${cause} (t = ${stopGradient(state.t).item() as number})`,
    'the end was reached',
    'a terminal event happened',
  ][status + 1];
  return {
    success: status >= 0,
    status,
    message,
    nfev: firstCalls + tries * problem.tableau.stages.length,
  };
}

function solve(fun: unknown, tSpan: unknown, y0: unknown, options: unknown, isPlain: boolean) {
  const given = checkOptions(options, OPTIONS.split(' '));
  const { method = 'RK45', rtol = 1e-3, atol = 1e-6, maxStep = Infinity, maxSteps = 1e6 } = given;
  const { tEval, firstStep, denseOutput = false, events, args = [] } = given;
  if (!isList(args)) refuse('a list for args', args);
  const f = checkFunction<(...args: unknown[]) => unknown>(fun);
  const [given0, limits] = [asDoubles(y0), asDoubles(tSpan)];
  const { shape } = given0;
  if (shapeText(limits.shape) !== '[2]' || given0.size === 0) {
    fail(
      'shape',
      `expected two times and a state with elements, got ${shapeText(limits.shape)} and ${shapeText(shape)}`,
    );
  }
  const y = provided(isfinite(given0), given0, 'y0 to be finite');
  const span = provided(isfinite(limits), limits, 'tSpan to be finite');
  const [t, end] = [span.slice(0), span.slice(1)];
  const direction = where(end.less(t), -1, 1).astype('float64');
  const tolerance = (value: unknown, role: string) => {
    const x = naming(role, () => broadcastTo(stopGradient(asDoubles(value)), shape));
    return provided(x.greaterEqual(0), x, `${role} to be 0 or more`);
  };
  const problem: Problem = {
    tableau: chosen(TABLEAUS, method, 'method'),
    slope(time, state) {
      const returned = checkSynchronous(f(time, state, ...args));
      const slope = naming("the function's result", () => asDoubles(returned));
      const fits = shapeText(slope.shape) === shapeText(shape) || slope.size * y.size === 1;
      if (fits && (slope.dtype === 'float64' || y.dtype !== 'float64'))
        return slope.astype(y.dtype).reshape(shape);
      fail(
        fits ? 'dtype' : 'shape',
        `expected the function to give ${y.dtype} ${shapeText(shape)} as y0 is, got ${slope.dtype} ${shapeText(slope.shape)}`,
      );
    },
    end,
    direction,
    rtol: maximum(tolerance(rtol, 'rtol'), 100 * Number.EPSILON),
    atol: tolerance(atol, 'atol'),
    maxStep: maxStep === Infinity ? maxStep : checkNumber(maxStep, 'maxStep', 'positive'),
    maxSteps: checkNumber(maxSteps, 'maxSteps', 'counting'),
  };
  let times = tEval === undefined ? undefined : asDoubles(tEval);
  if (times) {
    if (times.ndim !== 1)
      fail('shape', `expected a vector for tEval, got ${shapeText(times.shape)}`);
    const gaps = diff(concat([stack([t]), times, stack([end])])).multiply(direction);
    times = provided(gaps.greaterEqual(0), times, 'tEval to be in order, and within tSpan');
  }
  const size =
    firstStep === undefined ? undefined : checkNumber(firstStep, 'firstStep', 'positive');
  const start = startAt(problem, t, y, size);
  const outcome = (state: State, hasStopped = false) =>
    outcomeOf(problem, state, hasStopped, size ? 2 : 3);
  /** Those of tEval up to that time. */
  const reached = (time: NDArray) =>
    `:${times!.subtract(time).multiply(direction).lessEqual(0).sum().item()}`;

  const isDense = checkBoolean(denseOutput, 'denseOutput');
  if (times && !isDense && events === undefined && !isPlain) {
    const [state, values] = solveAt(problem, start, times);
    if (isKnown(state.tries)) {
      const part = reached(state.t);
      return {
        t: times.slice(part).copy(),
        y: moveaxis(values.slice(part), 0, -1),
        ...outcome(state),
      };
    }
    const traced = { t: times.copy(), y: moveaxis(values, 0, -1) };
    const get = () =>
      fail('trace', 'solveIvp: inside jit or vmap, NaN in y is the only sign of a failure');
    for (const name of ['success', 'status', 'message', 'nfev'])
      Object.defineProperty(traced, name, { get });
    return traced;
  }
  if (native().isInterpreting())
    fail('trace', 'inside jit or vmap, it needs tEval, and takes no events or denseOutput');

  const watch = new Watch(events, args, t, y);
  const [state, [ends, states, ...terms]] = solveAll(problem, start, isPlain, (before, steps) =>
    watch.sees(before, steps),
  );
  let all: NDArray = concat([stack([t]), ends!]);
  let values: NDArray = concat([stack([y]), states!]);
  const hasSteps = all.size > 1;
  const curve = piecewise(
    hasSteps ? all : span,
    hasSteps ? terms : termsOf(start).map((term) => stack([term])),
    y.ndim,
    true,
  );
  const { stop, ...zeros } = watch.results(curve);
  if (stop) {
    const before = `:${all.subtract(stop).multiply(direction).less(0).sum().item()}`;
    all = concat([all.slice(before), stack([stop])]);
    values = concat([values.slice(before), stack([curve(stop)])]);
  }
  times = times?.slice(reached(all.slice(-1))).copy();
  return {
    t: times ?? all,
    y: times ? curve(times) : moveaxis(values, 0, -1),
    ...(isDense && { sol: curve }),
    ...(events !== undefined && zeros),
    ...outcome(state, stop !== undefined),
  };
}

/**
 * Solves dy/dt = f(t, y) from y0 over `tSpan`, by Runge-Kutta steps whose size adapts to the
 * tolerances. The results have gradients. With `tEval`, it also works inside `jit` and `vmap`.
 */
export function solveIvp<Args extends unknown[] = []>(
  f: (t: Doubles, y: Doubles, ...args: Args) => Operand,
  tSpan: Operand,
  y0: Operand,
  options?: IvpOptions<Args>,
): IvpSolution {
  const attempt = (isPlain: boolean) => scope(() => solve(f, tSpan, y0, options, isPlain));
  return naming('solveIvp', () => {
    try {
      return attempt(false);
    } catch (error) {
      // Under grad, the numbers that f reads would drop out of the gradient unseen.
      if (!(error instanceof NdError && error.code === 'trace') || native().isTransforming())
        throw error;
      return attempt(true);
    }
  }) as IvpSolution;
}
