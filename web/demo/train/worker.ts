import * as nd from 'nd4wasm';
import { loadDigits } from '../../examples/digit-models.js';
import { reasonOf } from '../shared/format.js';
import { serve } from '../shared/serve.js';
import { digitize } from './digitize.js';
import { newNetwork } from './network.js';
import { strokeDigits } from './strokes.js';

export interface Evaluation {
  loss: number;
  accuracy: number;
  /** 10 × 10, with a row for each true digit. */
  confusion: number[];
}

export interface Losses {
  /** Since the network was new, checkpoints included. */
  epoch: number;
  training: number;
  test: number;
}

export interface Standing {
  epochs: number;
  curve: Losses[];
  heldOut: Evaluation;
}

const ADDED_DIGITS = 900;
/** A checkpoint holds the losses of this many epochs, in a variable that the loss does not read. */
const [CURVE, LONGEST_CURVE] = ['curve', 3000];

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

function standingOf(sd: nd.SameDiff): Standing {
  const rows = nd.scope(() => sd.get(CURVE).value().astype('float64').toArray(2));
  const curve = rows.flatMap(([training = 0, test = 0], i) =>
    test > 0 ? { epoch: i + 1, training, test } : [],
  );
  return { epochs: sd.training.epochs, curve, heldOut: evaluate(sd) };
}

function recordLosses(training: number): void {
  const { epochs } = network.training;
  if (epochs > LONGEST_CURVE) return;
  nd.scope(() => {
    const curve = network.get(CURVE).value();
    curve.slice(epochs - 1).assign([training, evaluate(network).loss]);
    network.get(CURVE).assign(curve);
  });
}

async function prepare(): Promise<void> {
  await nd.init();
  digits = await loadDigits();
  const { images, labels } = digits.training;
  digits.training = nd.scope(() => {
    const added = strokeDigits(ADDED_DIGITS);
    return {
      images: nd.concat([images, added.images]).astype('float32'),
      labels: nd.concat([labels, added.labels]),
    };
  });
}

const tasks = {
  /** From a checkpoint, or else afresh. A bad file leaves the network as it was. */
  async start(checkpoint?: File): Promise<Standing> {
    let next: nd.SameDiff | undefined;
    try {
      next = checkpoint ? await nd.SameDiff.load(checkpoint) : newNetwork();
      if (!next.variables.some(({ name }) => name === CURVE)) {
        nd.scope(() => next!.variable(CURVE, nd.zeros([LONGEST_CURVE, 2], 'float32')));
      }
      const standing = standingOf(next);
      [network, next] = [next, network];
      return standing;
    } catch (cause) {
      if (!checkpoint) throw cause;
      const problem = `“${checkpoint.name}” is not a checkpoint of this network`;
      throw new Error(`${problem}. ${reasonOf(cause)}`, { cause });
    } finally {
      next?.dispose();
    }
  },

  async train(epochs: number, report: (progress: Standing & { fraction: number }) => void) {
    const { signal } = (training = new AbortController());
    const onProgress = ({ epoch, epochEnded, loss }: nd.FitProgress) => {
      if (!epochEnded) return;
      recordLosses(loss);
      report({ ...standingOf(network), fraction: epoch / epochs });
    };
    const updater = nd.updaters.adam({ learningRate: 1e-3 });
    try {
      await network.fit(digits.training, { loss: 'loss', updater, epochs, onProgress, signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return { wasStopped: signal.aborted, ...standingOf(network) };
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
serve(tasks, prepare);
