// Tunes all-MiniLM-L6-v2 to sort support messages, with LoRA and a new head. It then exports the
// model, and checks it in onnxruntime-web. The first run downloads 90 MB, or 23 MB with --quantized.
import * as nd from 'nd4wasm';
import * as ort from 'onnxruntime-web';
import { readMiniLm } from '../../scripts/lib/minilm.js';
import { tokenizerOf } from './sentence-encoder.js';

/** The last two of each team's messages are held out. */
const MESSAGES = {
  billing: [
    'I was charged twice this month.',
    'Can I get a copy of my invoice?',
    'The refund has not reached my card.',
    'Why did the price go up?',
    'Please change my payment method.',
    'The discount code took nothing off.',
    'My bank shows a fee that I do not recognise.',
    'I would like my money back.',
  ],
  delivery: [
    'My parcel has not arrived.',
    'The tracking number shows nothing.',
    'Can you ship to another address?',
    'The courier left the box in the rain.',
    'When will my order be dispatched?',
    'Only half of the items came.',
    'The package went to my neighbour.',
    'It has been stuck at the depot for a week.',
  ],
  account: [
    'I forgot my password.',
    'How do I change my email address?',
    'The sign-in code never comes.',
    'Please delete my profile.',
    'Someone else has logged in as me.',
    'I want a different user name.',
    'I am locked out after three tries.',
    'How do I turn on two-step verification?',
  ],
};
const TEAMS = Object.keys(MESSAGES);
const isQuantized = process.argv.includes('--quantized');

await nd.init();
nd.random.seed(1);
const tokenize = tokenizerOf((await readMiniLm('tokenizer')).toString());

/** @type {(start: number, end?: number) => { texts: string[], labels: number[] }} */
function examples(start, end) {
  const groups = Object.values(MESSAGES).map((texts) => texts.slice(start, end));
  return { texts: groups.flat(), labels: groups.flatMap((texts, team) => texts.map(() => team)) };
}

// The model, with adapters on its attention and a head on the mean of its states.
const sd = await nd.importOnnx(await readMiniLm(isQuantized ? 'quantized' : 'model'));
sd.addLora({ rank: 8, alpha: 16, targets: ['query', 'value'] });
const mask = sd.get('attention_mask').astype('float32').expandDims(-1);
const pooled = sd.get('last_hidden_state').multiply(mask).sum(1).divide(mask.sum(1));
const logits = nd.layers.dense(pooled, TEAMS.length, { name: 'logits' });
const labels = sd.placeholder('labels', { dtype: 'int32', shape: [null] });
const loss = nd.loss.sparseSoftmaxCrossEntropy(logits, labels);

const training = examples(0, -2);
export const history = await sd.fit(
  { ...tokenize(training.texts), labels: training.labels },
  {
    loss,
    updater: nd.updaters.adam({ learningRate: 0.001 }),
    epochs: 12,
    batchSize: 6,
    onProgress: ({ epoch, epochEnded, loss }) =>
      epochEnded && console.log(`epoch ${epoch}: loss ${loss.toFixed(4)}`),
  },
);

const test = examples(-2);
const feeds = tokenize(test.texts);
const ours = logits.value(feeds);
export const accuracy = Number(nd.metrics.accuracy(ours, test.labels).item());
for (const [i, team] of ours.argmax(1).data().entries()) {
  console.log(`${TEAMS[Number(team)]?.padStart(9)}  ${test.texts[i]}`);
}

// A standard ONNX file, with the adapters merged into its weights.
sd.mergeLora();
const file = await nd.exportOnnx(sd, { inputs: Object.keys(feeds), outputs: ['logits'] });
sd.dispose();

ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(file);
const tensors = Object.entries(feeds).map(([name, x]) => [
  name,
  new ort.Tensor('int64', /** @type {BigInt64Array} */ (x.data()), x.shape),
]);
const results = await session.run(Object.fromEntries(tensors));
const theirs = nd.array(/** @type {Float32Array} */ (results.logits?.data));
await session.release();

export const difference = Number(nd.abs(ours.ravel().subtract(theirs)).max().item());
const size = (file.length / 1e6).toFixed(1);
console.log(`Exported ${size} MB. onnxruntime differs by at most ${difference.toExponential(1)}.`);
// In the int8 model, a last bit can move an activation to the next level.
if (!(difference <= (isQuantized ? 0.5 : 1e-4))) throw new Error('onnxruntime disagrees');
