// Where a graph stands in its learning rate's schedule.
import { checkNumber, isList } from '../core/options.js';
import { refuse } from '../core/error.js';
import type { Nd4jSchedule } from './nd4j-config.js';
import type { Schedule } from './schedules.js';

export type LearningRate = number | ((step: number) => number);

type Sample = readonly [step: number, rate: number];

export interface SavedClock {
  /** The updater's steps before the schedule's step 0. */
  readonly start: number;
  readonly rates: readonly Sample[];
}

/** Engines differ in the last bits of `Math.cos` and `**`. */
const RELATIVE_TOLERANCE = 1e-12;

export type Description =
  Pick<Schedule, 'kind' | 'settings'> | Pick<Nd4jSchedule, 'kind' | 'settings'>;

/** What a file holds of a schedule. A number or a function of the user's has none. */
export function descriptionOf(rate: unknown): Description | undefined {
  const { kind, settings } = (rate ?? {}) as Partial<Description>;
  return kind && settings ? ({ kind, settings } as Description) : undefined;
}

/** Only a schedule of ND4J's is told the epoch. */
export function rateAt(rate: LearningRate, step: number, epoch: number): number {
  if (typeof rate !== 'function') return rate;
  return descriptionOf(rate)?.kind === 'nd4j' ? (rate as Nd4jSchedule)(step, epoch) : rate(step);
}

export function areEqualSchedules(a: unknown, b: unknown): boolean {
  const [first, second] = [a, b].map((rate) => JSON.stringify(descriptionOf(rate)));
  return a === b || (first !== undefined && first === second);
}

const isOwn = (rate: unknown): rate is (step: number) => number =>
  typeof rate === 'function' && !descriptionOf(rate);

export class ScheduleClock {
  #rate: LearningRate | undefined;
  #wasOwn = false;
  #start = 0;
  /** The rates at step 0, at each power of two, and at the latest step. */
  #rates: Sample[] = [];

  /** A function that was saved, or is made anew for each fit, is known by the rates that it gave. */
  #isContinuedBy(rate: LearningRate): boolean {
    if (areEqualSchedules(rate, this.#rate)) return true;
    if (!this.#wasOwn || !isOwn(rate)) return false;
    try {
      return this.#rates.every(
        ([step, old]) => Math.abs(rate(step) - old) <= RELATIVE_TOLERANCE * old,
      );
    } catch {
      return false; // it has no rate for a step that the last one had
    }
  }

  /** The step that the schedule is at, after the updater has taken `steps`. A new one is at 0. */
  stepOf(rate: LearningRate, steps: number): number {
    if (rate !== this.#rate && !this.#isContinuedBy(rate)) [this.#start, this.#rates] = [steps, []];
    [this.#rate, this.#wasOwn] = [rate, isOwn(rate)];
    return steps - this.#start;
  }

  note(step: number, rate: number): void {
    if (!this.#wasOwn) return;
    const [latest = 0] = this.#rates.at(-1) ?? [];
    if (latest > 0 && !Number.isInteger(Math.log2(latest))) this.#rates.pop();
    this.#rates.push([step, rate]);
  }

  saved(): SavedClock {
    return { start: this.#start, rates: [...this.#rates] };
  }

  /** Without a rate, it was a function of the user's. */
  static restored({ start, rates }: SavedClock, rate: LearningRate | undefined): ScheduleClock {
    if (!isList(rates)) refuse('a list of rates', rates);
    const clock = new ScheduleClock();
    [clock.#rate, clock.#wasOwn] = [rate, rate === undefined];
    clock.#start = checkNumber(start, 'start', 'whole');
    clock.#rates = rates.map(([step, value]) => [
      checkNumber(step, 'a step', 'whole'),
      checkNumber(value, 'a rate', 'non-negative'),
    ]);
    return clock;
  }
}
