import * as nd from 'nd4wasm';
import { loadDigits } from '../../examples/digit-models.js';
import { reasonOf } from '../shared/format.js';
import { serve } from '../shared/serve.js';
import { digitize } from './digitize.js';
import { newNetwork } from './network.js';

export interface Evaluation {
  loss: number;
  accuracy: number;
  /** 10 × 10, with a row for each true digit. */
  confusion: number[];
}

export interface EpochReport {
  /** Since the network was new, checkpoints included. */
  epoch: number;
  trainingLoss: number;
  heldOut: Evaluation;
  fraction: number;
}

let digits: Awaited<ReturnType<typeof loadDigits>>;
let network: nd.SameDiff;
let training = new AbortController();

const evaluate = (sd: nd.SameDiff): Evaluation =>
  nd.scope(() => {
    const { logits, loss } = sd.output(digits.test, ['logits', 'loss']);
    const { labels } = digits.test;
    return {
      loss: Number(loss.item()),
      accuracy: Number(nd.metrics.accuracy(logits, labels).item()),
      confusion: [...nd.metrics.confusionMatrix(logits, labels, { numClasses: 10 }).data()],
    };
  });

const tasks = {
  /** From a checkpoint, or else afresh. A bad file leaves the network as it was. */
  async start(checkpoint?: File): Promise<Evaluation> {
    let next: nd.SameDiff | undefined;
    try {
      next = checkpoint ? await nd.SameDiff.load(checkpoint) : newNetwork();
      const evaluation = evaluate(next);
      [network, next] = [next, network];
      return evaluation;
    } catch (cause) {
      if (!checkpoint) throw cause;
      const problem = `“${checkpoint.name}” is not a checkpoint of this network`;
      throw new Error(`${problem}. ${reasonOf(cause)}`, { cause });
    } finally {
      next?.dispose();
    }
  },

  async train(epochs: number, report: (progress: EpochReport) => void) {
    const { signal } = (training = new AbortController());
    const onProgress = ({ epoch, epochEnded, step, batch, loss }: nd.FitProgress) => {
      if (!epochEnded) return;
      const heldOut = evaluate(network);
      report({ epoch: step / batch, trainingLoss: loss, heldOut, fraction: epoch / epochs });
    };
    const updater = nd.updaters.adam({ learningRate: 1e-3 });
    try {
      await network.fit(digits.training, { loss: 'loss', updater, epochs, onProgress, signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return { wasStopped: signal.aborted, heldOut: evaluate(network) };
  },

  stop: () => training.abort(),

  save: () => network.save(),

  read: (drawing: ImageData) =>
    nd.scope(() => {
      const images = digitize(drawing);
      if (!images) return undefined;
      const chances = nd.nn.softmax(network.output({ images }, ['logits']).logits);
      const listed = (x: nd.NDArray) => [...x.astype('float32').data()];
      return { seen: listed(images), chances: listed(chances) };
    }),
};

export type Tasks = typeof tasks;
serve(
  tasks,
  nd.init().then(async () => (digits = await loadDigits())),
);
