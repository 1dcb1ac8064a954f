// Decoding token by token, with the keys and values of all earlier tokens as a cache.
import * as nd from 'nd4wasm';

/** A prompt is read in pieces, since each of its tokens gets a score for every word. */
const PIECE = 64;
const [TOP_K, TEMPERATURE, REPEAT_PENALTY] = [40, 0.3, 0.5];

export class Conversation {
  readonly tokens: number[] = [];
  readonly #model: nd.SameDiff;
  #cache: Record<string, nd.NDArray> = {};

  constructor(model: nd.SameDiff, headSize: number) {
    this.#model = model;
    for (const { name, dtype, shape } of model.inputs) {
      if (name.startsWith('past_key_values'))
        this.#cache[name] = nd.zeros([1, shape![1]!, 0, headSize], dtype);
    }
  }

  /** Gives the scores of the token that follows. */
  #read(tokens: number[]): nd.NDArray {
    const [start, end] = [this.tokens.length, this.tokens.length + tokens.length];
    const [scores, cache] = nd.scope(() => {
      const feeds: nd.Feeds = {
        ...this.#cache,
        input_ids: [tokens],
        attention_mask: nd.ones([1, end], 'int64'),
        ...(this.#model.inputs.some(({ name }) => name === 'position_ids') && {
          position_ids: nd.arange(start, end, 1, 'int64').reshape([1, -1]),
        }),
      };
      const results = this.#model.output(feeds);
      const present = Object.keys(this.#cache).map(
        (name) => [name, results[name.replace('past_key_values', 'present')]!] as const,
      );
      return [results.logits!.slice(0, -1), Object.fromEntries(present)] as const;
    });
    this.dispose();
    this.#cache = cache;
    this.tokens.push(...tokens);
    return scores;
  }

  /** Reads the tokens, and draws the next. One among `said` is less likely. */
  next(tokens: number[], said: number[]): number {
    for (; tokens.length > PIECE; tokens = tokens.slice(PIECE))
      this.#read(tokens.slice(0, PIECE)).dispose();
    const scores = this.#read(tokens);
    const token = nd.scope(() => {
      const [best, words] = nd.topK(scores, TOP_K);
      const weighed = best.subtract(nd.isin(words, [-1, ...said]).multiply(REPEAT_PENALTY));
      return words.item(nd.random.categorical([], weighed.divide(TEMPERATURE)).item());
    });
    scores.dispose();
    return token;
  }

  dispose(): void {
    for (const x of Object.values(this.#cache)) x.dispose();
  }
}
