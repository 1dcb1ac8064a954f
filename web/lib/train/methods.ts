// Each updater as settings, and as the coefficients of the one kernel in src/kernels/update.h.
import type { NumberRange } from '../core/options.js';

export interface Coefficients {
  /** `[keep, gain]` of each moment that the method has. */
  readonly m?: readonly [number, number];
  readonly v?: readonly [number, number];
  readonly weightKeep?: number;
  readonly gradientStep?: number;
  readonly momentStep?: number;
  readonly rootScale?: number;
}

export type Settings = Readonly<
  Record<'momentum' | 'beta1' | 'beta2' | 'decay' | 'epsilon' | 'weightDecay', number>
>;

interface Method {
  readonly learningRate: number;
  readonly settings: Partial<Record<keyof Settings, [NumberRange, fallback: number]>>;
  /** `count` is 1 in a weight's first update. */
  coefficients(rate: number, settings: Settings, count: number): Coefficients;
}

const ADAM: Method = {
  learningRate: 1e-3,
  settings: { beta1: ['fraction', 0.9], beta2: ['fraction', 0.999], epsilon: ['positive', 1e-8] },
  coefficients: (rate, { beta1, beta2 }, count) => ({
    m: [beta1, 1 - beta1],
    v: [beta2, 1 - beta2],
    momentStep: rate / (1 - beta1 ** count),
    rootScale: 1 / Math.sqrt(1 - beta2 ** count),
  }),
};

const TABLE = {
  sgd: {
    learningRate: 1e-2,
    settings: { momentum: ['fraction', 0] },
    coefficients: (rate, { momentum }) =>
      momentum === 0 ? { gradientStep: rate } : { m: [momentum, 1], momentStep: rate },
  },
  nesterov: {
    learningRate: 1e-2,
    settings: { momentum: ['fraction', 0.9] },
    coefficients: (rate, { momentum }) => ({
      m: [momentum, 1],
      gradientStep: rate,
      momentStep: rate * momentum,
    }),
  },
  adam: ADAM,
  adamW: {
    learningRate: ADAM.learningRate,
    settings: { ...ADAM.settings, weightDecay: ['non-negative', 1e-2] },
    coefficients: (rate, settings, count) => ({
      ...ADAM.coefficients(rate, settings, count),
      weightKeep: 1 - rate * settings.weightDecay,
    }),
  },
  adaGrad: {
    learningRate: 1e-2,
    settings: { epsilon: ['positive', 1e-8] },
    coefficients: (rate) => ({ v: [1, 1], gradientStep: rate }),
  },
  rmsProp: {
    learningRate: 1e-3,
    settings: { decay: ['fraction', 0.9], epsilon: ['positive', 1e-8] },
    coefficients: (rate, { decay }) => ({ v: [decay, 1 - decay], gradientStep: rate }),
  },
} satisfies Record<string, Method>;

export type UpdaterKind = keyof typeof TABLE;
export const METHODS: Record<UpdaterKind, Method> = TABLE;
