// What a graph remembers of its training from one fit to the next, and in its saved form.
import type { NDArray } from '../array/ndarray.js';
import { keep, scope } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { checkNumber, isPlainObject, type Options } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { METHODS, type UpdaterKind } from './methods.js';
import { disposeMoments, type Moments } from './moments.js';
import { nd4jSchedule, type Nd4jTraining, nd4jTerms } from './nd4j-config.js';
import {
  type Description,
  descriptionOf,
  type SavedClock,
  ScheduleClock,
} from './schedule-clock.js';
import * as schedules from './schedules.js';
import { type Update, Updater } from './updater.js';

/** The place in the current epoch. */
export interface Place {
  /** The epochs completed. */
  epoch: number;
  /** How many rows the epoch has; 0 for an iterable of batches. */
  rows: number;
  batchesDone: number;
  rowsDone: number;
  /** The sum of each batch's loss times its rows. */
  lossSum: number;
  /** Of the batches done. Early files of version 1 have none. */
  digest?: number;
  /** With `epoch`, it gives the order of the rows. As text, which holds all 64 bits. */
  seed: string;
}

/** The last fit's options, which the next one's default to. */
export interface LastFit {
  readonly loss: string;
  readonly variables?: readonly string[];
  /** None while a graph from ND4J takes all its rows at once. */
  readonly batchSize?: number;
  readonly shuffle: boolean;
}

export interface SavedTraining {
  readonly fit?: LastFit | undefined;
  readonly place: Place;
  readonly steps: number;
  /** Files of version 1 have none: their schedule began with the updater. */
  readonly schedule?: SavedClock;
  /** `options` is null if the learning rate is a function, which cannot be saved. */
  readonly updater: { kind: UpdaterKind; options: Options | null } | null;
  readonly moments: { key: string; count: number; m?: string; v?: string; u?: string }[];
  readonly nd4j?: Nd4jTraining;
}

function savedOptions({ options }: Updater): Options | null {
  if (typeof options.learningRate !== 'function') return { ...options };
  const learningRate = descriptionOf(options.learningRate);
  return learningRate ? { ...options, learningRate } : null;
}

function restoredUpdater(kind: UpdaterKind, options: Options): Updater {
  if (!isPlainObject(options.learningRate)) return new Updater(kind, options);
  const saved = options.learningRate as Description;
  const make = (saved.kind === 'nd4j' ? nd4jSchedule : schedules[saved.kind]) as (
    settings: unknown,
  ) => schedules.Schedule;
  return new Updater(kind, { ...options, learningRate: make(saved.settings) });
}

const momentsOf = (kind: UpdaterKind): string => METHODS[kind]?.momentsOf ?? kind;

/** Where a graph's training stands, and what the next `fit` uses unless it is told otherwise. */
export interface TrainingInfo {
  readonly loss: string | undefined;
  readonly updater: Updater | undefined;
  /** The updater's steps, and the epochs completed. */
  readonly steps: number;
  readonly epochs: number;
  /** The names that an imported SameDiff file lists; the last two are a DataSet's placeholders. */
  readonly lossVariables: string[];
  readonly features: string[];
  readonly labels: string[];
}

export class TrainingState {
  place: Place = { epoch: 0, rows: 0, batchesDone: 0, rowsDone: 0, lossSum: 0, seed: '0' };
  updater: Updater | undefined;
  lastFit: LastFit | undefined;
  /** What an imported SameDiff file says of its training. */
  nd4j: Nd4jTraining | undefined;
  isFitting = false;
  #kind: UpdaterKind | undefined;
  #steps = 0;
  #clock = new ScheduleClock();
  readonly #moments = new Map<string, Moments>();

  get steps(): number {
    return this.#steps;
  }

  get info(): TrainingInfo {
    const { lossVariables = [], features = [], labels = [] } = this.nd4j ?? {};
    return {
      loss: this.lastFit?.loss,
      updater: this.updater,
      steps: this.#steps,
      epochs: this.place.epoch,
      ...structuredClone({ lossVariables, features, labels }),
    };
  }

  /** Frees the moments. The next step is the updater's first, and its schedule's. */
  reset(): void {
    this.#moments.forEach(disposeMoments);
    this.#moments.clear();
    this.#steps = 0;
    this.#clock = new ScheduleClock();
  }

  /** The state before any fit, with only what a SameDiff file said. */
  untrained(): TrainingState {
    return Object.assign(new TrainingState(), { nd4j: this.nd4j });
  }

  /** After an edit: forgets the variables that are gone, and has the next fit train those added. */
  keepOnly(variables: readonly { name: string }[], added: readonly string[]): void {
    const names = new Set(variables.map(({ name }) => name));
    for (const [key, moments] of this.#moments) {
      if (!names.has(key) && this.#moments.delete(key)) disposeMoments(moments);
    }
    const kept = this.lastFit?.variables?.filter((name) => names.has(name));
    if (kept) this.lastFit = { ...this.lastFit!, variables: [...kept, ...added] };
  }

  /** An updater of the same kind as the last carries on from its moments and its step count. */
  use(updater: Updater): void {
    if (!this.#kind || momentsOf(updater.kind) !== momentsOf(this.#kind)) this.reset();
    this.#kind = updater.kind;
    this.updater = updater;
  }

  /** A fit that starts after its cosine has fallen to 0 would train nothing. */
  checkSchedule(): void {
    const rate = this.updater!.learningRate;
    const schedule = descriptionOf(rate);
    if (schedule?.kind !== 'cosine' || schedule.settings.finalRate !== 0) return;
    const end = Math.max(schedule.settings.steps!, schedule.settings.warmupSteps!);
    if (this.#clock.stepOf(rate, this.#steps) < end) return;
    const advice = 'call sd.resetUpdater() to start it again, or give another schedule';
    fail(
      'argument',
      `this cosine schedule has taken its ${end} steps, so its rate is 0: ${advice}`,
    );
  }

  /** One step of the updater in use. The gradients are first multiplied by `scale`. */
  step(updates: readonly Omit<Update, 'moments'>[], scale: number): void {
    const updater = this.updater!;
    const step = this.#clock.stepOf(updater.learningRate, this.#steps);
    const withMoments = updates.map((update) => {
      if (!this.#moments.has(update.key)) this.#moments.set(update.key, { count: 0 });
      return { ...update, moments: this.#moments.get(update.key)! };
    });
    const { epoch } = this.place;
    const terms =
      this.nd4j && nd4jTerms(this.nd4j, this.lastFit!.loss, updater.kind, [this.#steps, epoch]);
    this.#clock.note(step, updater.step(withMoments, step, { scale, epoch, ...terms }));
    this.#steps++;
  }

  /** `store` keeps an array, and gives the name that it is kept under. */
  saved(store: (name: string, x: NDArray) => string): SavedTraining {
    // The rate may have been set since the last step.
    if (this.updater) this.#clock.stepOf(this.updater.learningRate, this.#steps);
    const options = this.updater ? savedOptions(this.updater) : null;
    return {
      fit: this.lastFit,
      place: { ...this.place },
      steps: this.#steps,
      schedule: this.#clock.saved(),
      updater: this.#kind ? { kind: this.#kind, options } : null,
      moments: [...this.#moments].map(([key, { count, m, v, u }]) => ({
        key,
        count,
        m: m && store(`updater.m.${key}`, m),
        v: v && store(`updater.v.${key}`, v),
        u: u && store(`updater.u.${key}`, u),
      })),
      nd4j: this.nd4j,
    };
  }

  restore(
    {
      fit,
      place,
      steps,
      schedule = { start: 0, rates: [] },
      updater,
      moments,
      nd4j,
    }: SavedTraining,
    read: (name: string) => NDArray,
  ): void {
    for (const name of ['epoch', 'rows', 'batchesDone', 'rowsDone'] as const) {
      checkNumber(place[name], name, 'whole');
    }
    this.place = { ...place, seed: String(BigInt(place.seed)) };
    this.lastFit = fit;
    this.nd4j = nd4j;
    this.#steps = checkNumber(steps, 'steps', 'whole');
    this.#kind = updater?.kind;
    this.updater = updater?.options ? restoredUpdater(updater.kind, updater.options) : undefined;
    this.#clock = ScheduleClock.restored(schedule, this.updater?.learningRate);
    if (schedule.start > steps) fail('format', 'the schedule starts after the last step');
    const array = (name?: string) => (name === undefined ? undefined : read(name));
    for (const { key, count, m, v, u } of moments) {
      if (this.#moments.has(key)) fail('format', 'a variable has two sets of moments');
      const restored = scope(() => keep({ count, m: array(m), v: array(v), u: array(u) }));
      this.#moments.set(key, restored);
    }
  }
}

const states = new WeakMap<SameDiff, TrainingState>();

export function trainingOf(sd: SameDiff): TrainingState {
  if (!states.has(sd)) states.set(sd, new TrainingState());
  return states.get(sd)!;
}
