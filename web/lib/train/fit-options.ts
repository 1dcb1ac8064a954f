// What fit takes, reports and returns.
import { isFloat } from '../core/dtype.js';
import { fail, refuse } from '../core/error.js';
import { checked } from '../core/native.js';
import { checkFunction, checkNumber, checkOptions, isList, toWord64 } from '../core/options.js';
import { checkSignal } from '../core/pacer.js';
import type { SameDiff, ValueRef } from '../graph/samediff.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { nativeOf } from '../graph/state.js';
import type { Dataset } from './batches.js';
import { trainingOf, type LastFit } from './state.js';
import { withoutStatistics } from './statistics.js';
import { Updater } from './updater.js';

export interface FitOptions {
  /** The value whose mean is minimised. Without it, the last fit's loss and variables carry on. */
  loss?: ValueRef;
  /** Without it, the graph's last updater carries on. */
  updater?: Updater;
  /** How many further epochs to run; one that was interrupted counts as the first. Default: 1. */
  epochs?: number;
  /** For arrays. Default: the last one, or 32; with the updater of a SameDiff file, all rows. */
  batchSize?: number;
  /** For arrays. Default: the last choice, or true. */
  shuffle?: boolean;
  /** With the epoch's number, it gives the order of the rows. Default: the last one, or 0. */
  seed?: number | bigint;
  /**
   * The variables to train. Default: all that the loss has a gradient for, except a batch
   * norm's mean and variance, which are never trained.
   */
  variables?: readonly ValueRef[];
  /** Evaluated after each epoch, in inference mode. */
  validation?: Dataset;
  /** Further values to evaluate on the validation data: a mean, or a score such as F1 of it all. */
  metrics?: readonly ValueRef[];
  /** Called after each batch. Training waits for a promise that it returns. */
  onProgress?: (progress: FitProgress) => unknown;
  signal?: AbortSignal;
}

export interface FitProgress {
  /** Counted from 1 within this call. */
  readonly epoch: number;
  readonly epochs: number;
  /** The batches done in this epoch, and how many it has, once that is known. */
  readonly batch: number;
  readonly batches: number | undefined;
  /** The updater's steps in all. */
  readonly step: number;
  /** The mean over this epoch so far. */
  readonly loss: number;
  /** An estimate, once the number of batches is known. */
  readonly secondsLeft: number | undefined;
  /** True in one further call after each epoch, which has the validation's results. */
  readonly epochEnded: boolean;
  readonly validationLoss?: number;
  readonly metrics?: Record<string, number>;
}

/** A number for each epoch. */
export interface FitHistory {
  readonly loss: number[];
  readonly validationLoss: number[];
  readonly metrics: Record<string, number[]>;
}

export interface FitSettings extends Pick<FitOptions, 'onProgress' | 'signal'> {
  readonly loss: SDVariable;
  readonly updater: Updater;
  readonly epochs: number;
  /** Undefined for all the rows at once. */
  readonly batchSize: number | undefined;
  readonly shuffle: boolean;
  readonly seed: string | undefined;
  readonly variables: SDVariable[];
  readonly remembered: LastFit;
  readonly validation: unknown;
  readonly metrics: SDVariable[];
}

const NAMES = [
  ...['loss', 'updater', 'epochs', 'batchSize', 'shuffle', 'seed', 'variables', 'validation'],
  ...['metrics', 'onProgress', 'signal'],
];

function valuesNamed(sd: SameDiff, refs: unknown, role: string): SDVariable[] {
  if (!isList(refs)) refuse(`a list of names for ${role}`, refs);
  return refs.map((ref) => sd.get(ref as string));
}

function variablesToTrain(sd: SameDiff, refs: unknown): SDVariable[] {
  const all = checked(nativeOf(sd).variables());
  const floats = all.filter(({ dtype }) => isFloat(dtype!)).map(({ name }) => name);
  const variables = valuesNamed(sd, refs ?? floats, 'variables');
  const trainable = new Set(floats);
  const wrong = variables.find(({ name }) => !trainable.has(name));
  if (wrong) fail('argument', `'${wrong.name}' is not a float variable`);
  return withoutStatistics(sd, variables);
}

export function checkFitOptions(sd: SameDiff, options: unknown): FitSettings {
  const given = checkOptions(options, NAMES);
  const { updater: lastUpdater, lastFit: last, nd4j } = trainingOf(sd);
  const { updater = lastUpdater, shuffle = last?.shuffle ?? true, seed, signal } = given;
  const { loss = last?.loss, validation, metrics = [], onProgress } = given;
  const chosen = given.variables ?? (given.loss === undefined ? last?.variables : undefined);
  const fault = (!loss && nd4j?.lossFault) || (!updater && nd4j?.updaterFault);
  if (fault) fail('unsupported', fault);
  if (loss === undefined) fail('argument', 'the option loss is missing');
  if (!(updater instanceof Updater)) refuse('an updater, such as nd.updaters.adam()', updater);
  if (typeof shuffle !== 'boolean') refuse('true or false for shuffle', shuffle);
  if (given.metrics && !validation) fail('argument', 'metrics need validation data');
  const value = sd.get(loss as string);
  const variables = variablesToTrain(sd, chosen);
  // ND4J takes one step on a whole DataSet.
  const isFromFile = nd4j !== undefined && updater === lastUpdater;
  const size = given.batchSize ?? last?.batchSize ?? (isFromFile ? undefined : 32);
  const batchSize = size === undefined ? size : checkNumber(size, 'batchSize', 'counting');
  const names = chosen === undefined ? undefined : variables.map(({ name }) => name);
  return {
    loss: value,
    updater,
    epochs: checkNumber(given.epochs ?? 1, 'epochs', 'whole'),
    batchSize,
    shuffle,
    seed: seed === undefined ? undefined : String(toWord64(seed, 'seed')),
    variables,
    remembered: { loss: value.name, variables: names, batchSize, shuffle },
    validation,
    metrics: valuesNamed(sd, metrics, 'metrics'),
    onProgress: onProgress === undefined ? undefined : checkFunction(onProgress),
    signal: checkSignal(signal),
  };
}
