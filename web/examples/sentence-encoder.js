// What surrounds an uncased BERT encoder: text to tokens, and its states to one vector a sentence.
import * as nd from 'nd4wasm';

/**
 * WordPiece: each word is cut into the longest pieces that the vocabulary has.
 * @param {string} vocabulary a piece on each line
 */
export function tokenizerOf(vocabulary) {
  const ids = new Map(vocabulary.split('\n').map((piece, id) => [piece, id]));

  /** @type {(word: string, prefix: string) => string[]} */
  function piecesOf(word, prefix) {
    if (word === '') return [];
    for (let end = word.length; end > 0; --end) {
      const piece = prefix + word.slice(0, end);
      if (ids.has(piece)) return [piece, ...piecesOf(word.slice(end), '##')];
    }
    return ['[UNK]'];
  }

  /** @param {string} sentence */
  function idsOf(sentence) {
    const plain = sentence.toLowerCase().normalize('NFD').replace(/\p{M}/gu, '');
    const words = plain.match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+|\S/gu) ?? [];
    const pieces = words.flatMap((word) => {
      const parts = piecesOf(word, '');
      return parts.includes('[UNK]') ? ['[UNK]'] : parts;
    });
    return ['[CLS]', ...pieces, '[SEP]'].map((piece) => ids.get(piece) ?? 0);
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
