// What surrounds an uncased BERT encoder: text to tokens, and its states to one vector a sentence.
import { Tokenizer } from '@huggingface/tokenizers';
import * as nd from 'nd4wasm';

/** The model learnt from no longer texts. */
const MAX_TOKENS = 256;

/** @param {string} json the text of tokenizer.json */
export function tokenizerOf(json) {
  const tokenizer = new Tokenizer(JSON.parse(json), {});

  /** @param {string} sentence */
  function idsOf(sentence) {
    const { ids } = tokenizer.encode(sentence);
    // The last token marks the end, and so stays.
    return ids.toSpliced(MAX_TOKENS - 1, Math.max(ids.length - MAX_TOKENS, 0));
  }

  /** @param {string[]} sentences */
  return (sentences) => {
    const rows = sentences.map(idsOf);
    const length = Math.max(...rows.map((row) => row.length));
    const padded = rows.map((row) => Array.from({ length }, (_, i) => row[i] ?? 0));
    const tokens = nd.array(padded, { dtype: 'int64' });
    return {
      input_ids: tokens,
      attention_mask: tokens.notEqual(0).astype('int64'),
      token_type_ids: nd.zerosLike(tokens),
    };
  };
}

/**
 * The mean of each sentence's states, scaled to unit length.
 * @param {nd.NDArray} states [sentences, tokens, features]
 * @param {nd.NDArray} mask [sentences, tokens]
 */
export function embeddingsOf(states, mask) {
  const sums = states.multiply(mask.astype('float32').expandDims(-1)).sum(1);
  return sums.divide(nd.sqrt(nd.square(sums).sum(1, { keepdims: true })));
}
