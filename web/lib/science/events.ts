// The zeros of functions of an equation's solution, which are found from their signs at its steps.
import { array } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { fail, naming, shapeText } from '../core/error.js';
import { checkFunction, checkNumber, isList } from '../core/options.js';
import { concat, moveaxis, stack, stopGradient, zeros } from '../generated/root.js';
import { asDoubles, horner, type PiecewisePolynomial } from './piecewise.js';

export interface IvpEvent<Args extends unknown[] = []> {
  (t: NDArray<'float64'>, y: NDArray<'float64'>, ...args: Args): Operand;
  /** Whether the first zero ends the integration; or the number of the zero that does. */
  terminal?: boolean | number;
  /** Above 0, only a rise through zero counts; below 0, only a fall. */
  direction?: number;
}

interface Zero {
  readonly event: number;
  readonly time: number;
  /** The rate at which the event's value changes there. */
  readonly slope: number;
}

const MAX_ITERATIONS = 200;

/** The Illinois method, between two times at which f has those values of opposite signs. */
function zeroBetween(f: (t: number) => number, a: number, b: number, fa: number, fb: number) {
  for (let i = 0; i < MAX_ITERATIONS && fa !== 0 && fb !== 0; i++) {
    if (Math.abs(b - a) <= 4 * Number.EPSILON * Math.abs(b)) break;
    // Halving now and then bounds the work on a function that jumps.
    const next = i % 3 === 2 ? (a + b) / 2 : b - (fb * (b - a)) / (fb - fa);
    const value = f(next);
    if (value < 0 === fb < 0) fa /= 2;
    else [a, fa] = [b, fb];
    [b, fb] = [next, value];
  }
  return fa === 0 ? a : b;
}

export class Watch {
  readonly #events: IvpEvent<unknown[]>[];
  readonly #args: readonly unknown[];
  /** For each event, its last value, and the zeros that are still to come before it ends all. */
  #values: number[];
  readonly #left: number[];
  readonly #zeros: Zero[] = [];
  #hasStopped = false;

  constructor(events: unknown, args: readonly unknown[], t: NDArray, y: NDArray) {
    const listed = events === undefined ? [] : isList(events) ? events : [events];
    this.#events = listed.map((event) => naming('events', () => checkFunction(event)));
    this.#args = args;
    this.#left = this.#events.map(
      ({ terminal = false }) => checkNumber(Number(terminal), 'terminal', 'whole') || Infinity,
    );
    this.#values = this.#events.map((_, i) => this.#numberAt(i, t, y));
  }

  #valueAt(event: number, t: NDArray, y: NDArray): NDArray {
    const value = asDoubles(this.#events[event]!(t as never, y as never, ...this.#args));
    if (value.size === 1) return value.reshape([]);
    fail('shape', `expected an event to give one number, got ${shapeText(value.shape)}`);
  }

  #numberAt(event: number, t: NDArray, y: NDArray): number {
    return scope(() =>
      Number(stopGradient(this.#valueAt(event, stopGradient(t), stopGradient(y))).item()),
    );
  }

  /** Looks at steps that begin at `start`. Returns whether a terminal event has happened. */
  sees(start: NDArray, [ends, states, ...terms]: NDArray[]): boolean {
    if (this.#events.length === 0) return false;
    const times = stopGradient(concat([stack([start]), ends!])).data() as Float64Array;
    for (let i = 0; i + 1 < times.length && !this.#hasStopped; i++) {
      const own = () => terms.map((term) => stopGradient(term.slice(i)));
      scope(() => this.#seeStep(times[i]!, times[i + 1]!, states!.slice(i), own));
    }
    return this.#hasStopped;
  }

  #seeStep(from: number, to: number, y: NDArray, termsOf: () => NDArray[]): void {
    const before = this.#values;
    this.#values = before.map((_, event) => this.#numberAt(event, array(to), y));
    const found = this.#events.flatMap(({ direction = 0 }, event): Zero[] => {
      const [first, last] = [before[event]!, this.#values[event]!];
      const [rises, falls] = [first <= 0 && last >= 0, first >= 0 && last <= 0];
      if (!((rises && direction >= 0) || (falls && direction <= 0))) return [];
      const terms = termsOf();
      const at = (t: number) =>
        scope(() => this.#numberAt(event, array(t), horner(terms, array(t - from))));
      const time = zeroBetween(at, from, to, first, last);
      // A zero at the end of a step is at the start of the next too.
      if (this.#zeros.findLast((zero) => zero.event === event)?.time === time) return [];
      const step = 1e-5 * (to - from);
      return [{ event, time, slope: (at(time + step) - at(time - step)) / (2 * step) }];
    });
    for (const zero of found.sort((a, b) => (a.time - b.time) * (to - from))) {
      this.#zeros.push(zero);
      this.#hasStopped = --this.#left[zero.event]! === 0;
      if (this.#hasStopped) return;
    }
  }

  /** The times and states of the zeros, which move as the solution does, and so have gradients. */
  results(curve: PiecewisePolynomial) {
    const times = this.#zeros.map(({ event, time, slope }) => {
      const value = this.#valueAt(event, array(time), curve(time));
      return array(time).subtract(value.subtract(stopGradient(value)).divide(slope || Infinity));
    });
    const tEvents = this.#events.map((_, i) => {
      const own = times.filter((_, j) => this.#zeros[j]!.event === i);
      return own.length > 0 ? stack(own) : zeros([0]);
    });
    const yEvents = tEvents.map((t) => moveaxis(curve(t), -1, 0));
    return { tEvents, yEvents, stop: this.#hasStopped ? times.at(-1) : undefined };
  }
}
