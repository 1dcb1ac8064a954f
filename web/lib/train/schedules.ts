// The namespace nd.schedules: learning rates that change with the number of steps taken.
import { naming } from '../core/error.js';
import { checkNumber, checkOptions, type NumberRange } from '../core/options.js';
import { readOnly } from '../core/read-only.js';

/** The rate for a step, counted from 0. Unlike a function of your own, it is saved with a graph. */
export interface Schedule {
  (step: number): number;
  readonly kind: 'step' | 'exponential' | 'cosine';
  readonly settings: Readonly<Record<string, number>>;
}

function schedule<Key extends string>(
  kind: Schedule['kind'],
  options: unknown,
  parameters: Record<Key, [NumberRange, fallback?: number]>,
  rateAt: (step: number, settings: Record<Key, number>) => number,
): Schedule {
  return naming(`schedules.${kind}`, () => {
    const given = checkOptions(options, Object.keys(parameters));
    const entries = Object.entries<[NumberRange, number?]>(parameters).map(
      ([key, [range, fallback]]) => [key, checkNumber(given[key] ?? fallback, key, range)],
    );
    const settings = readOnly(
      Object.fromEntries(entries) as Record<Key, number>,
      () => 'make another schedule',
    );
    return Object.assign((taken: number) => rateAt(taken, settings), { kind, settings });
  });
}

interface Decay {
  learningRate: number;
  factor: number;
  steps: number;
}

const DECAY: Record<keyof Decay, [NumberRange]> = {
  learningRate: ['non-negative'],
  factor: ['positive'],
  steps: ['counting'],
};

/** Multiplies the rate by `factor` after every `steps` steps. */
export const step = (options: Decay): Schedule =>
  schedule('step', options, DECAY, (t, s) => s.learningRate * s.factor ** Math.floor(t / s.steps));

/** The same, smoothly. */
export const exponential = (options: Decay): Schedule =>
  schedule('exponential', options, DECAY, (t, s) => s.learningRate * s.factor ** (t / s.steps));

/** Rises in a line for `warmupSteps`, then falls along half a cosine to `finalRate` at `steps`. */
export const cosine = (options: {
  learningRate: number;
  steps: number;
  finalRate?: number;
  warmupSteps?: number;
}): Schedule =>
  schedule(
    'cosine',
    options,
    {
      learningRate: ['non-negative'],
      steps: ['counting'],
      finalRate: ['non-negative', 0],
      warmupSteps: ['whole', 0],
    },
    (t, { learningRate, steps, finalRate, warmupSteps }) => {
      if (t < warmupSteps) return (learningRate * (t + 1)) / warmupSteps;
      const done = t >= steps ? 1 : (t - warmupSteps) / (steps - warmupSteps);
      return finalRate + ((learningRate - finalRate) * (1 + Math.cos(Math.PI * done))) / 2;
    },
  );
