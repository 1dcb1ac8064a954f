import { NDArray } from '../array/ndarray.js';
import { keep, scope } from '../array/ownership.js';
import { leavesOf, type Loose, mapLeaves, matchingLeaves } from '../array/tree.js';
import '../core/dispose-symbol.js';
import { fail, naming, refuse } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import { checked, native } from '../core/native.js';
import { checkNumber, checkOptions } from '../core/options.js';
import { zerosLike } from '../generated/root.js';
import { METHODS, type Settings, type UpdaterKind } from './methods.js';

export interface UpdaterOptions {
  /** A number, one of `nd.schedules`, or a function of the number of steps taken. */
  learningRate?: number | ((step: number) => number);
  /** Scales the gradients down together, so that their norm is at most this. */
  clipNorm?: number;
  /** Then limits each element's magnitude to this. */
  clipValue?: number;
}

/** What an updater remembers of one array of weights. */
export interface Moments {
  count: number;
  m?: NDArray;
  v?: NDArray;
}

export class UpdaterState {
  steps = 0;
  readonly moments = new Map<string, Moments>();

  clear(): void {
    for (const { m, v } of this.moments.values()) for (const x of [m, v]) x?.dispose();
    this.moments.clear();
    this.steps = 0;
  }
}

export interface Update {
  /** Names the weights, in their state and in errors. */
  readonly key: string;
  readonly weights: NDArray;
  readonly gradient: NDArray;
}

const handleOf = (x: NDArray | undefined): number => (x ? NDArray.handleOf(x) : 0);

/** A method of gradient descent, made by one of `nd.updaters`. */
export class Updater {
  readonly kind: UpdaterKind;
  /** Every option, with its default filled in. */
  readonly options: Readonly<UpdaterOptions & Partial<Settings>>;
  readonly #state = new UpdaterState();

  /** @internal */
  constructor(kind: UpdaterKind, options: unknown) {
    const method = METHODS[kind];
    const names = ['learningRate', ...Object.keys(method.settings), 'clipNorm', 'clipValue'];
    const given = checkOptions(options, names);
    const { learningRate = method.learningRate } = given;
    const filled: Record<string, unknown> = { learningRate };
    if (typeof learningRate !== 'function')
      checkNumber(learningRate, 'learningRate', 'non-negative');
    for (const [name, [range, fallback]] of Object.entries(method.settings)) {
      filled[name] = checkNumber(given[name] ?? fallback, name, range);
    }
    for (const name of ['clipNorm', 'clipValue']) {
      if (given[name] !== undefined) filled[name] = checkNumber(given[name], name, 'positive');
    }
    this.kind = kind;
    this.options = Object.freeze(filled);
  }

  /** @internal The gradients are first multiplied by `scale`. A refused step changes nothing. */
  step(state: UpdaterState, updates: readonly Update[], scale = 1): void {
    const { learningRate, clipNorm = Infinity, clipValue = Infinity, epsilon = 0 } = this.options;
    const scheduled = typeof learningRate === 'function' ? learningRate(state.steps) : learningRate;
    const rate = checkNumber(scheduled, `the learning rate at step ${state.steps}`, 'non-negative');
    const method = METHODS[this.kind];

    let squares = 0;
    const steps = updates.map(({ key, weights, gradient }) =>
      naming(key, () => {
        squares += checked(native().checkUpdate(handleOf(weights), handleOf(gradient)));
        if (!Number.isFinite(squares)) fail('diverged', 'its gradient is NaN or infinite');
        const moments = state.moments.get(key) ?? { count: 0 };
        state.moments.set(key, moments);
        const rule = method.coefficients(rate, this.options as Settings, moments.count + 1);
        for (const name of ['m', 'v'] as const) {
          const moment = rule[name] && (moments[name] ??= keep(zerosLike(weights)));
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
    for (const { weights, gradient, moments, rule } of steps) {
      const { m, v, weightKeep = 1, gradientStep = 0, momentStep = 0, rootScale = 1 } = rule;
      const handles = [weights, gradient, m && moments.m, v && moments.v].map(handleOf);
      const decays = [...(m ?? [0, 0]), ...(v ?? [0, 0]), weightKeep];
      writeFrame([
        gradientScale,
        clipValue,
        ...decays,
        gradientStep,
        momentStep,
        rootScale,
        epsilon,
      ]);
      checked(native().applyUpdate(...(handles as [number, number, number, number])));
      moments.count++;
    }
    state.steps++;
  }

  /**
   * Takes one step, overwriting the parameters, which it returns: an NDArray, or NDArrays in lists
   * and objects. The gradients have the same structure, as `valueAndGrad` gives them.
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
        const updates = [...leaves].map(([path, weights], i) => {
          return { key: `parameters${path}`, weights, gradient: matched[i]! };
        });
        this.step(this.#state, updates);
      }),
    );
    return parameters;
  }

  /** Frees what `update` remembers; a later call starts afresh. */
  dispose(): void {
    this.#state.clear();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
