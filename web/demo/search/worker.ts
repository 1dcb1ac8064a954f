import * as nd from 'nd4wasm';
import { embeddingsOf, tokenizerOf } from '../../examples/sentence-encoder.js';
import type { Progress } from '../shared/activity.js';
import { fromHub } from '../shared/hub.js';
import { serve } from '../shared/serve.js';
import { newClassifier } from './classifier.js';

export interface Lesson {
  sentences: string[];
  /** For each sentence, the place of its label among the classes, or -1. */
  labels: number[];
  classes: number;
}

const REPOSITORY = 'Xenova/all-MiniLM-L6-v2';
const EPOCHS = 12;

let [file, encoder, tuned]: [Blob?, nd.SameDiff?, nd.SameDiff?] = [];
let tokenize: ReturnType<typeof tokenizerOf>;
let training = new AbortController();
const vectors = new Map<string, Float32Array>();

/** One at a time: in a quantised model, a sentence's numbers depend a little on the rest of its batch. */
function vectorOf(sentence: string): Float32Array {
  return (
    vectors.get(sentence) ??
    nd.scope(() => {
      const feeds = tokenize([sentence]);
      const states = encoder!.output(feeds, ['last_hidden_state']).last_hidden_state;
      const vector = embeddingsOf(states, feeds.attention_mask).astype('float32').data();
      vectors.set(sentence, vector);
      return vector;
    })
  );
}

const predict = (sentences: string[]): number[][] =>
  sentences.map((sentence) =>
    nd.scope(() => {
      const { probabilities } = tuned!.output(tokenize([sentence]), ['probabilities']);
      return [...probabilities.astype('float32').data()];
    }),
  );

const tasks = {
  async load(_: undefined, report: (progress: Progress) => void): Promise<void> {
    tokenize = await fromHub(REPOSITORY, 'tokenizer.json', report, async (json) =>
      tokenizerOf(await json.text()),
    );
    encoder = await fromHub(REPOSITORY, 'onnx/model_quantized.onnx', report, (model) =>
      nd.importOnnx((file = model)),
    );
  },

  /** The cosine of each sentence with the query. */
  search: ({ query, sentences }: { query: string; sentences: string[] }): number[] =>
    nd.scope(() => [
      ...nd
        .matmul(nd.stack(sentences.map(vectorOf)), vectorOf(query))
        .astype('float32')
        .data(),
    ]),

  predict,

  async tune(
    { sentences, labels, classes }: Lesson,
    report: (progress: Progress & { chances: number[][] }) => void,
  ) {
    const { signal } = (training = new AbortController());
    const next = await newClassifier(file!, classes);
    tuned?.dispose();
    tuned = next;
    const data = nd.scope(() => tokenize(sentences.filter((_, i) => labels[i]! >= 0)));
    const onProgress = ({ epoch, epochEnded, loss }: nd.FitProgress) => {
      const text = `Epoch ${epoch}: loss ${loss.toFixed(3)}`;
      if (epochEnded) report({ text, fraction: epoch / EPOCHS, chances: predict(sentences) });
    };
    const updater = nd.updaters.adam({ learningRate: 0.003 });
    const options = { loss: 'loss', updater, epochs: EPOCHS, batchSize: 8, onProgress, signal };
    try {
      await tuned.fit({ ...data, labels: labels.filter((label) => label >= 0) }, options);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      for (const x of Object.values(data)) x.dispose();
    }
    return { wasStopped: signal.aborted };
  },

  stop: () => training.abort(),

  export: () =>
    nd.exportOnnx(tuned!, {
      inputs: ['input_ids', 'attention_mask', 'token_type_ids'],
      outputs: ['probabilities'],
    }),
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
