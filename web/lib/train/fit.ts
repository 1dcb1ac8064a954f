import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail, inContext, naming } from '../core/error.js';
import { checked } from '../core/native.js';
import { Pacer } from '../core/pacer.js';
import { runGradients } from '../graph/run.js';
import type { SameDiff } from '../graph/samediff.js';
import { SDVariable } from '../graph/sd-variable.js';
import { nativeOf, running } from '../graph/state.js';
import { type ArrayFeeds, type Batch, type Batches, batchesOf, rowsOf } from './batches.js';
import { digestWith } from './digest.js';
import {
  checkFitOptions,
  type FitHistory,
  type FitProgress,
  type FitSettings,
} from './fit-options.js';
import { trainingOf, type Place, type TrainingState } from './state.js';
import { meanOf, Validator } from './validation.js';

const EPOCH_START = { batchesDone: 0, rowsDone: 0, lossSum: 0, digest: 0 };

class Fit {
  readonly #sd: SameDiff;
  readonly #settings: FitSettings;
  readonly #state: TrainingState;
  readonly #pacer: Pacer;
  readonly #started = performance.now();
  #stepsTaken = 0;
  #batchesPerEpoch: number | undefined;

  constructor(sd: SameDiff, settings: FitSettings) {
    this.#sd = sd;
    this.#settings = settings;
    this.#state = trainingOf(sd);
    this.#pacer = new Pacer(settings.signal);
  }

  #step(feeds: ArrayFeeds): void {
    const { loss, variables } = this.#settings;
    const { place } = this.#state;
    const digest = digestWith(place.digest ?? 0, feeds);
    const mode = { training: true, zeros: false };
    const [value, ...gradients] = runGradients(this.#sd, feeds, loss, variables, mode);
    const mean = meanOf(value!);
    if (!Number.isFinite(mean)) {
      const advice = 'look for NaN in the data, or lower the learning rate';
      fail('diverged', `the loss is ${mean}, so this step was not taken: ${advice}`);
    }
    const graph = nativeOf(this.#sd);
    const updates = variables.flatMap((variable, i) => {
      const gradient = gradients[i];
      if (!gradient) return [];
      const weights = NDArray.adopt(graph.shareValue(SDVariable.valueIn(this.#sd, variable).node));
      return [{ key: variable.name, weights, gradient }];
    });
    if (updates.length === 0) fail('gradient', `'${loss.name}' has a gradient for no variable`);
    checked(graph.checkStatistics());
    this.#state.step(updates, 1 / value!.size);
    checked(graph.commitStatistics());
    place.digest = digest;
    place.batchesDone++;
    place.rowsDone += rowsOf(feeds);
    place.lossSum += mean * rowsOf(feeds);
    this.#stepsTaken++;
  }

  #report(epoch: number, place: Place, data: Batches, ended?: Partial<FitProgress>): unknown {
    const { epochs, onProgress } = this.#settings;
    if (!onProgress) return undefined;
    const perEpoch = data.countFrom({ ...place, ...EPOCH_START }) ?? this.#batchesPerEpoch;
    const left = ended ? 0 : (data.countFrom(place) ?? (perEpoch ?? NaN) - place.batchesDone);
    const stepsLeft = Math.max(left, 0) + (epochs - epoch) * (perEpoch ?? NaN);
    const secondsLeft = (stepsLeft * (performance.now() - this.#started)) / this.#stepsTaken / 1000;
    return onProgress({
      epoch,
      epochs,
      batch: place.batchesDone,
      batches: Number.isNaN(left) ? undefined : place.batchesDone + Math.max(left, 0),
      step: this.#state.steps,
      loss: place.lossSum / place.rowsDone,
      secondsLeft: Number.isFinite(secondsLeft) ? secondsLeft : undefined,
      epochEnded: ended !== undefined,
      ...ended,
    });
  }

  /** Skips the batches that were done only if they come again. Otherwise the epoch starts over. */
  async *#restOfEpoch(data: Batches): AsyncIterable<Batch> {
    const { place } = this.#state;
    // An iterator keeps its own place.
    if (place.batchesDone > 0 && !data.isOneShot) {
      let [toSkip, rows, digest, isSame] = [place.batchesDone, 0, 0, false];
      for await (const batch of data.from(place)) {
        if (isSame) {
          yield batch;
          continue;
        }
        await this.#pacer.pause();
        scope(() => {
          const feeds = batch();
          rows += rowsOf(feeds);
          digest = digestWith(digest, feeds);
        });
        if (--toSkip > 0) continue;
        isSame = rows === place.rowsDone && digest === (place.digest ??= digest);
        if (!isSame) break;
      }
      if (isSame) return;
      Object.assign(place, EPOCH_START);
    }
    yield* data.from(place);
  }

  async #runEpoch(epoch: number, data: Batches): Promise<void> {
    const { place } = this.#state;
    for await (const batch of this.#restOfEpoch(data)) {
      await this.#pacer.pause();
      naming(`epoch ${epoch}, batch ${place.batchesDone + 1}`, () =>
        scope(() => {
          const feeds = batch();
          running(this.#sd, () => this.#step(feeds));
        }),
      );
      await this.#report(epoch, place, data);
    }
    if (place.batchesDone === 0) fail('argument', `the data gave no batches in epoch ${epoch}`);
    this.#batchesPerEpoch = place.batchesDone;
  }

  async run(data: Batches, validation: Batches | undefined): Promise<FitHistory> {
    const { epochs, updater, seed, loss, metrics } = this.#settings;
    const validator = new Validator(this.#sd, loss, metrics);
    if (epochs > 1 && (data.isOneShot || validation?.isOneShot)) {
      fail(
        'argument',
        'an iterator can be read once: give a function that makes one for each epoch',
      );
    }
    const { place } = this.#state;
    this.#state.use(updater);
    this.#state.checkSchedule();
    this.#state.lastFit = this.#settings.remembered;
    if (place.rows !== data.rows) Object.assign(place, EPOCH_START, { rows: data.rows });
    place.seed = seed ?? place.seed;

    const byMetric = <T>(value: (i: number) => T) =>
      Object.fromEntries(metrics.map(({ name }, i) => [name, value(i)]));
    const history: FitHistory = { loss: [], validationLoss: [], metrics: byMetric(() => []) };
    for (let epoch = 1; epoch <= epochs; epoch++) {
      await this.#runEpoch(epoch, data);
      const finished = { ...place };
      Object.assign(place, EPOCH_START, { epoch: place.epoch + 1 });
      history.loss.push(finished.lossSum / finished.rowsDone);
      let results = {};
      if (validation) {
        const [validationLoss, ...means] = await validator.run(validation.from(place), this.#pacer);
        history.validationLoss.push(validationLoss!);
        metrics.forEach(({ name }, i) => history.metrics[name]!.push(means[i]!));
        results = { validationLoss, metrics: byMetric((i) => means[i]) };
      }
      await this.#report(epoch, finished, data, results);
    }
    return history;
  }
}

export async function fit(sd: SameDiff, data: unknown, options: unknown): Promise<FitHistory> {
  const state = trainingOf(sd);
  if (state.isFitting) fail('argument', 'fit: this graph is being fitted already');
  const opened: Batches[] = [];
  state.isFitting = true;
  try {
    const settings = checkFitOptions(sd, options);
    const { batchSize, shuffle, validation } = settings;
    opened.push(batchesOf(sd, data, batchSize, shuffle));
    if (validation !== undefined) {
      opened.push(naming('validation', () => batchesOf(sd, validation, batchSize, false)));
    }
    return await new Fit(sd, settings).run(opened[0]!, opened[1]);
  } catch (error) {
    throw inContext('fit', error);
  } finally {
    state.isFitting = false;
    for (const batches of opened) batches.dispose();
  }
}
