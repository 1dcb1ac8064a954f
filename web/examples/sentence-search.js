// Ranks sentences by meaning with all-MiniLM-L6-v2, a published ONNX model. The first run downloads
// its 90 MB, or 23 MB with --quantized.
import * as nd from 'nd4wasm';
import { readMiniLm } from '../../scripts/lib/minilm.js';
import { embeddingsOf, tokenizerOf } from './sentence-encoder.js';

const QUESTION = 'How do I make bread?';
const ANSWERS = [
  'The train to Zürich leaves at noon.',
  'Knead the dough, let it rise, and bake it for an hour.',
  'A singular matrix has no inverse.',
];

await nd.init();
const tokenize = tokenizerOf((await readMiniLm('tokenizer')).toString());
const file = await readMiniLm(process.argv.includes('--quantized') ? 'quantized' : 'model');
const sd = await nd.importOnnx(file);

const feeds = tokenize([QUESTION, ...ANSWERS]);
const { last_hidden_state: states } = sd.output(feeds, ['last_hidden_state']);
const embeddings = embeddingsOf(states, feeds.attention_mask);
const similarities = embeddings.slice('1:').matmul(embeddings.slice('0')).data();
sd.dispose();

console.log(QUESTION);
const ranked = ANSWERS.map((answer, i) => ({ answer, score: Number(similarities[i]) }));
for (const { answer, score } of ranked.sort((a, b) => b.score - a.score)) {
  console.log(`${score.toFixed(2).padStart(6)}  ${answer}`);
}
