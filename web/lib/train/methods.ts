// Each updater as settings, and as the coefficients of the one kernel in src/kernels/update.h.
import type { NumberRange } from '../core/options.js';

/** The kernel's Divisor, in its order. */
export const DIVISORS = ['root', 'peak', 'spread', 'largest', 'ratio'] as const;

export interface Coefficients {
  /** `[keep, gain]` of each moment that the method has. */
  readonly m?: readonly [number, number];
  readonly v?: readonly [number, number];
  /** Whether it has a third moment. */
  readonly u?: true;
  readonly divisor?: (typeof DIVISORS)[number];
  readonly weightKeep?: number;
  readonly gradientStep?: number;
  readonly momentStep?: number;
  readonly rootScale?: number;
}

export type Settings = Readonly<
  Record<'momentum' | 'beta1' | 'beta2' | 'decay' | 'rho' | 'epsilon' | 'weightDecay', number>
>;

interface Method {
  readonly learningRate: number;
  readonly settings: Partial<Record<keyof Settings, [NumberRange, fallback: number]>>;
  /** Another kind that has the same moments, so that each carries on from the other's. */
  readonly momentsOf?: string;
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

/** ND4J's Adam adds epsilon to the root before it corrects the bias. */
const nd4jAdam = (more?: Coefficients, epsilon = 1e-8): Method => ({
  learningRate: ADAM.learningRate,
  settings: { ...ADAM.settings, epsilon: ['positive', epsilon] },
  coefficients(rate, settings, count) {
    const { m, v, momentStep, rootScale } = ADAM.coefficients(rate, settings, count);
    return { m, v, momentStep: momentStep! / rootScale!, ...more };
  },
});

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
  adaMax: {
    learningRate: ADAM.learningRate,
    settings: { ...ADAM.settings, epsilon: ['positive', 1e-32] },
    coefficients: (...given) => ({ ...ADAM.coefficients(...given), divisor: 'largest' }),
  },
  amsGrad: nd4jAdam({ u: true, divisor: 'peak' }),
  adaBelief: nd4jAdam({ divisor: 'spread' }, 1e-14),
  nadam: {
    ...ADAM,
    coefficients(rate, settings, count) {
      const { m, v, momentStep: step } = ADAM.coefficients(rate, settings, count);
      return { m, v, gradientStep: step! * m![1], momentStep: step! * m![0] };
    },
  },
  adaDelta: {
    learningRate: 1,
    settings: { rho: ['fraction', 0.95], epsilon: ['positive', 1e-6] },
    coefficients: (rate, { rho }) => ({
      v: [rho, 1 - rho],
      u: true,
      divisor: 'ratio',
      gradientStep: rate,
    }),
  },
  // These two come only from ND4J's files.
  nd4jAdam: { ...nd4jAdam(), momentsOf: 'adam' },
  nd4jNesterovs: {
    learningRate: 0.1,
    settings: { momentum: ['fraction', 0.9] },
    // The velocity includes the rate and its sign.
    coefficients: (rate, { momentum }) => ({
      m: [momentum, -rate],
      gradientStep: rate,
      momentStep: -momentum,
    }),
  },
} satisfies Record<string, Method>;

export type UpdaterKind = keyof typeof TABLE;
export const METHODS: Record<UpdaterKind, Method> = TABLE;
