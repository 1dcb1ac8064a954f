// ND4J's updaters, schedules and regularisation, from the JSON in which it describes them.
import { fail } from '../core/error.js';
import { checkNumber, type Options } from '../core/options.js';
import type { UpdaterKind } from './methods.js';
import type { StepTerms } from './updater.js';

/** What a graph keeps of an imported file's training, beside its updater. It is saved as it is. */
export interface Nd4jTraining {
  readonly lossVariables: string[];
  readonly features: string[];
  readonly labels: string[];
  /** The value that is the sum of the losses, if the file has any. */
  readonly loss?: string;
  /** As ND4J describes them. */
  readonly regularization: Options[];
  readonly momentumSchedule?: unknown;
  readonly maximize: boolean;
  /** Why the file's loss, or its updater, cannot be used. */
  readonly lossFault?: string;
  readonly updaterFault?: string;
}

export interface Nd4jSchedule {
  (step: number, epoch?: number): number;
  readonly kind: 'nd4j';
  readonly settings: unknown;
}

type Time = readonly [iteration: number, epoch: number];

/** The row for a Java object. A class from outside ND4J is not ND4J's class of the same name. */
function rowFor<Row>(json: unknown, role: string, rows: Record<string, Row>): Row {
  const name = String((json as Options | null)?.['@class']);
  const key = /^org\.nd4j\.linalg\.[a-z.]+(\w+)$/.exec(name)?.[1] ?? '';
  if (Object.hasOwn(rows, key)) return rows[key]!;
  fail('unsupported', `the ${role} ${name} is not supported`);
}

type ScheduleFields = Record<
  | 'value'
  | 'initialValue'
  | 'gamma'
  | 'power'
  | 'maxIter'
  | 'decayRate'
  | 'step'
  | 'stepSize'
  | 'initialLearningRate'
  | 'maxLearningRate'
  | 'cycleLength'
  | 'annealingLength'
  | 'annealingDecay'
  | 'numIter',
  number
> & { scheduleType: string; values?: Record<string, number>; baseSchedule: unknown };

const SCHEDULES: Record<string, (s: ScheduleFields, t: number, time: Time) => number> = {
  FixedSchedule: (s) => s.value,
  ExponentialSchedule: (s, t) => s.initialValue * s.gamma ** t,
  InverseSchedule: (s, t) => s.initialValue / (1 + s.gamma * t) ** s.power,
  // It rises until it stops, as ND4J's does.
  PolySchedule: (s, t) => (t < s.maxIter ? s.initialValue * (1 + t / s.maxIter) ** s.power : 0),
  SigmoidSchedule: (s, t) => s.initialValue / (1 + Math.exp(-s.gamma * (t - s.stepSize))),
  StepSchedule: (s, t) => s.initialValue * s.decayRate ** Math.floor(t / s.step),
  // An object lists whole numbers in ascending order.
  MapSchedule: (s, t) =>
    Object.entries(s.values ?? {}).reduce(
      (last, [key, value]) => (+key >= 0 && +key <= t ? value : last),
      NaN,
    ),
  CycleSchedule({ initialLearningRate: low, maxLearningRate: high, ...s }, t) {
    const place = t % s.cycleLength;
    if (place < 2 * s.stepSize) return high - (high - low) * Math.abs(place / s.stepSize - 1);
    return low * s.annealingDecay ** (place - s.cycleLength + s.annealingLength);
  },
  RampSchedule: (s, t, time) =>
    valueAt(s.baseSchedule, time) * (t + 1 < s.numIter ? (t + 1) / s.numIter : 1),
};

function valueAt(schedule: unknown, time: Time): number {
  const row = rowFor(schedule, 'schedule', SCHEDULES);
  const fields = schedule as ScheduleFields;
  const value = row(fields, time[fields.scheduleType === 'EPOCH' ? 1 : 0], time);
  return checkNumber(value, "the value of the file's schedule", 'non-negative');
}

export const nd4jSchedule = (settings: unknown): Nd4jSchedule =>
  Object.assign((step: number, epoch = 0) => valueAt(settings, [step, epoch]), {
    kind: 'nd4j' as const,
    settings,
  });

const BETAS = { beta1: 'beta1', beta2: 'beta2' };
const EPSILON = { epsilon: 'epsilon' };
const ADAM = { ...BETAS, ...EPSILON };

/** Our kind; ND4J's name for each of our settings; and its keys for the moments m, v and u. */
type UpdaterRow = [UpdaterKind, Record<string, string>, ...string[]];

const UPDATERS: Record<string, UpdaterRow> = {
  Sgd: ['sgd', {}],
  NoOp: ['sgd', {}],
  Nesterovs: ['nd4jNesterovs', { momentum: 'momentum' }, 'V'],
  Adam: ['nd4jAdam', ADAM, 'M', 'V'],
  // ND4J does not use its epsilon.
  AdaMax: ['adaMax', BETAS, 'M', 'V'],
  AMSGrad: ['amsGrad', ADAM, 'M', 'V', 'V_HAT'],
  Nadam: ['nadam', ADAM, 'M', 'V'],
  AdaBelief: ['adaBelief', ADAM, 'M', 'S'],
  AdaDelta: ['adaDelta', { rho: 'rho', ...EPSILON }, '', 'msg', 'msdx'],
  AdaGrad: ['adaGrad', EPSILON, '', 'grad'],
  RmsProp: ['rmsProp', { decay: 'rmsDecay', ...EPSILON }, '', 'G'],
};

/** An IUpdater, with its options as a graph saves them, and ND4J's keys for m, v and u. */
export function nd4jUpdater(json: unknown): {
  kind: UpdaterKind;
  options: Options;
  keys: string[];
} {
  const [kind, names, ...keys] = rowFor(json, 'updater', UPDATERS);
  const fields = { ...(json as Options) };
  const { learningRate = 1, learningRateSchedule: settings, momentumISchedule } = fields;
  if (momentumISchedule) fields.momentum = undefined;
  const entries = Object.entries(names).map(([ours, theirs]) => [ours, fields[theirs]] as const);
  const rate = settings ? { kind: 'nd4j', settings } : learningRate;
  return { kind, options: { learningRate: rate, ...Object.fromEntries(entries) }, keys };
}

const PENALTIES = { L1Regularization: 'l1', L2Regularization: 'l2', WeightDecay: 'coeff' } as const;

/** What the file adds to a step. Its regularisation and direction belong to its own loss. */
export function nd4jTerms(
  file: Nd4jTraining,
  loss: string,
  kind: UpdaterKind,
  time: Time,
): StepTerms {
  const schedule = kind === 'nd4jNesterovs' && file.momentumSchedule;
  const settings = schedule ? { momentum: valueAt(schedule, time) } : undefined;
  if (file.loss && file.loss !== loss && !file.lossVariables.includes(loss)) return { settings };
  const sums = { l1: 0, l2: 0, decay: 0, decayPerRate: 0 };
  for (const penalty of file.regularization) {
    const field = rowFor(penalty, 'regularisation', PENALTIES);
    const term = field !== 'coeff' ? field : penalty.applyLR ? 'decayPerRate' : 'decay';
    sums[term] += valueAt(penalty[field], time);
  }
  return { settings, ...sums, maximize: file.maximize };
}
