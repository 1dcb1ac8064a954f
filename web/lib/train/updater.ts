import { NDArray } from '../array/ndarray.js';
import { keepAnywhere, scope } from '../array/ownership.js';
import { leavesOf, type Loose, mapLeaves, matchingLeaves } from '../array/tree.js';
import '../core/dispose-symbol.js';
import { fail, naming, refuse } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import { checked, native } from '../core/native.js';
import { inheritFrom, opaque } from '../core/opaque.js';
import { checkNumber, checkOptions } from '../core/options.js';
import { readOnly } from '../core/read-only.js';
import { Life, tracing } from '../core/tracing.js';
import { zerosLike } from '../generated/root.js';
import { callInEachRun } from '../gradients/rules.js';
import { DIVISORS, METHODS, type Settings, type UpdaterKind } from './methods.js';
import { MOMENT_NAMES, type Moments, MomentsByArray } from './moments.js';
import { areEqualSchedules, type LearningRate, rateAt } from './schedule-clock.js';

export interface UpdaterOptions {
  /** A number, one of `nd.schedules`, or a function of the number of steps taken. */
  learningRate?: LearningRate;
  /** Scales the gradients down together, so that their norm is at most this. */
  clipNorm?: number;
  /** Then limits each element's magnitude to this. */
  clipValue?: number;
}

type AllOptions = UpdaterOptions & Partial<Settings> & { learningRate: LearningRate };

export interface Update {
  /** Names the weights in errors. */
  readonly key: string;
  readonly weights: NDArray;
  readonly gradient: NDArray;
  readonly moments: Moments;
}

/** What a graph adds to one step. */
export interface StepTerms {
  /** The gradients are first multiplied by it. */
  readonly scale?: number;
  readonly epoch?: number;
  /** After clipping, each gradient gains these times its weight's sign, and times its weight. */
  readonly l1?: number;
  readonly l2?: number;
  /** The step gains the weight times these, the second also times the rate. */
  readonly decay?: number;
  readonly decayPerRate?: number;
  /** Whether the whole step is added to the weights. */
  readonly maximize?: boolean;
  /** In place of the updater's own. */
  readonly settings?: Partial<Settings>;
}

const handleOf = (x: NDArray | undefined): number => (x ? NDArray.handleOf(x) : 0);

const CLIPS = ['clipNorm', 'clipValue'];

const namesFor = (kind: UpdaterKind): string[] => [
  'learningRate',
  ...Object.keys(METHODS[kind].settings),
  ...CLIPS,
];

function filledOptions(kind: UpdaterKind, options: unknown): Readonly<AllOptions> {
  const method = METHODS[kind];
  const given = checkOptions(options, namesFor(kind));
  const { learningRate = method.learningRate } = given;
  const filled: Record<string, unknown> = { learningRate };
  if (typeof learningRate !== 'function') checkNumber(learningRate, 'learningRate', 'non-negative');
  for (const [name, [range, fallback]] of Object.entries(method.settings)) {
    filled[name] = checkNumber(given[name] ?? fallback, name, range);
  }
  for (const name of CLIPS) {
    if (given[name] !== undefined) filled[name] = checkNumber(given[name], name, 'positive');
  }
  return readOnly(filled as unknown as AllOptions, (name) => `set updater.${name}`, CLIPS);
}

/** Only the first call of a compiled function would do it. */
function refuseInTrace(what: string): void {
  if (tracing.notes)
    fail('trace', `an updater cannot be ${what} inside jit or a compiled loop: do that outside`);
}

const makeOpaque = opaque<Updater>(
  'An updater has its moments in WebAssembly memory: store or post its kind and options, or a saved graph',
  ({ kind, options }) => ({ kind, options }),
);

/** A method of gradient descent, made by one of `nd.updaters`. Its options may be set at any time. */
export class Updater {
  declare learningRate: LearningRate;
  declare clipNorm: number | undefined;
  declare clipValue: number | undefined;
  readonly #kind: UpdaterKind;
  #options: Readonly<AllOptions>;
  readonly #moments = new MomentsByArray();
  readonly #life = new Life();

  static {
    // Each option is a property. Setting any other is a mistake, which would change nothing.
    const options = new Proxy(
      {},
      {
        get: (target, name, updater: object): unknown =>
          #options in updater && Object.hasOwn(updater.#options, name)
            ? updater.#options[name as keyof AllOptions]
            : Reflect.get(target, name, updater),
        set(_, name, value, updater: Updater) {
          naming(updater.kind, () => updater.#set(String(name), value));
          return true;
        },
      },
    );
    inheritFrom(this.prototype, options);
  }

  /** @internal */
  constructor(kind: UpdaterKind, options: unknown) {
    this.#kind = kind;
    this.#options = filledOptions(kind, options);
    makeOpaque(this);
  }

  get kind(): UpdaterKind {
    return this.#kind;
  }

  set kind(_: never) {
    fail('argument', 'kind cannot be set: make another updater');
  }

  /** Every option, with its default filled in. */
  get options(): Readonly<AllOptions> {
    return this.#options;
  }

  set options(_: never) {
    fail('argument', 'options cannot be set together: set each, as in updater.learningRate = 0.1');
  }

  #set(name: string, value: unknown): void {
    refuseInTrace('changed');
    const last = this.#options;
    if (value === undefined && !CLIPS.includes(name)) refuse(`a value for ${name}`, value);
    this.#options = filledOptions(this.#kind, { ...last, [name]: value });
    if (!areEqualSchedules(last.learningRate, this.learningRate)) this.#moments.restartSchedule();
  }

  /** @internal Gives the rate that the schedule had at `step`. A refused step changes nothing. */
  step(updates: readonly Update[], step: number, terms: StepTerms = {}): number {
    const { scale = 1, epoch = 0, l1 = 0, l2 = 0, decay = 0, decayPerRate = 0 } = terms;
    const options = terms.settings ? { ...this.#options, ...terms.settings } : this.#options;
    const { learningRate, clipNorm = Infinity, clipValue = Infinity, epsilon = 0 } = options;
    const scheduled = rateAt(learningRate, step, epoch);
    const rate = checkNumber(scheduled, `the learning rate at step ${step}`, 'non-negative');
    const method = METHODS[this.kind];

    let squares = 0;
    const steps = updates.map(({ key, weights, gradient, moments }) =>
      naming(key, () => {
        squares += checked(native().checkUpdate(handleOf(weights), handleOf(gradient)));
        if (!Number.isFinite(squares)) fail('diverged', 'its gradient is NaN or infinite');
        const rule = method.coefficients(rate, options as Settings, moments.count + 1);
        for (const name of MOMENT_NAMES) {
          const moment = rule[name] && (moments[name] ??= keepAnywhere(zerosLike(weights)));
          if (
            moment &&
            String([moment.dtype, moment.shape]) !== String([weights.dtype, weights.shape])
          ) {
            fail('shape', 'its shape or dtype has changed since the last update');
          }
        }
        return { weights, gradient, moments, rule };
      }),
    );
    const gradientScale = scale * Math.min(1, clipNorm / (scale * Math.sqrt(squares)));
    const sign = terms.maximize ? -1 : 1;
    for (const { weights, gradient, moments, rule } of steps) {
      const { m, v, u, weightKeep = 1, gradientStep = 0, momentStep = 0, rootScale = 1 } = rule;
      const handles = [weights, gradient, m && moments.m, v && moments.v, u && moments.u];
      writeFrame([
        ...[gradientScale, clipValue, l1, l2],
        ...(m ?? [0, 0]),
        ...(v ?? [0, 0]),
        weightKeep - sign * (decay + rate * decayPerRate),
        ...[sign * gradientStep, sign * momentStep, rootScale, epsilon],
        DIVISORS.indexOf(rule.divisor ?? 'root'),
      ]);
      checked(
        native().applyUpdate(
          ...(handles.map(handleOf) as [number, number, number, number, number]),
        ),
      );
      moments.count++;
    }
    return rate;
  }

  /** Whether a step depends on those before it. */
  get #remembers(): boolean {
    const { m, v } = METHODS[this.#kind].coefficients(0, this.#options as Settings, 1);
    return Boolean(m ?? v) || typeof this.learningRate === 'function';
  }

  /** The arrays are the weights at each path, then their gradients. */
  #update(paths: readonly string[], arrays: readonly NDArray[]): void {
    const leaves = new Map(paths.map((path, i) => [path, arrays[i]!]));
    const entries = this.#remembers ? this.#moments.of(leaves) : [];
    const updates = [...leaves].map(([path, weights], i) => {
      const moments = entries[i] ?? { count: 0 };
      return { key: `parameters${path}`, weights, gradient: arrays[paths.length + i]!, moments };
    });
    const step = entries.reduce((latest, entry) => Math.max(latest, entry.step), 0);
    this.step(updates, step);
    for (const entry of entries) entry.step = step + 1;
  }

  /**
   * Takes one step, overwriting the parameters, which it returns: an NDArray, or NDArrays in lists
   * and objects. The gradients have the same structure, as `valueAndGrad` gives them. Each array
   * has its own moments and its own place in the schedule, so models do not mix.
   */
  update<P>(parameters: P, gradients: Loose<P>): P;
  update<P>(parameters: P, gradients: Loose<P>, extra?: unknown): P {
    naming(this.kind, () =>
      scope(() => {
        checkOptions(extra, []);
        mapLeaves(parameters, (leaf, path) => {
          if (!(leaf instanceof NDArray))
            refuse(`an NDArray to overwrite at parameters${path}`, leaf);
        });
        const leaves = leavesOf(parameters, 'parameters');
        const matched = matchingLeaves([...leaves.keys()], gradients, 'gradients');
        const paths = [...leaves.keys()];
        const update = (arrays: NDArray[]) => this.#update(paths, arrays);
        const arrays = [...leaves.values(), ...matched];
        // One that each plain call makes afresh would keep its moments in a trace.
        if (this.#life.beganInTrace && this.#remembers) refuseInTrace('made');
        this.#life.noteUse();
        // Its options, schedule and step count are read in each run of a compiled function.
        if (native().isInterpreting())
          callInEachRun((given) => naming(this.kind, () => update(given)), arrays, paths.length);
        else update(arrays);
      }),
    );
    return parameters;
  }

  /** Frees what `update` remembers; a later call starts afresh. */
  dispose(): void {
    if (!this.#life.beganInTrace) refuseInTrace('disposed');
    this.#moments.clear();
    this.#life.end();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { kind: this.#kind, ...this.#options };
  }
}
