// A graph holds text as indices into lists of labels. Apps give and get the text itself.
import { type InferenceSession, type SessionHandler, Tensor } from 'onnxruntime-common';
import { NdError, type SameDiff, type StatedValue } from '../index.js';
import { Session } from './session.js';
import { fill } from './tensors.js';

export class LabelledSession extends Session {
  readonly #textInputs: StatedValue[];
  readonly #labelledOutputs: StatedValue[];
  /** All the inputs share one list. */
  readonly #places: Map<unknown, number>;

  constructor(sd: SameDiff, options: InferenceSession.SessionOptions) {
    super(sd, options);
    const { inputs, outputs } = sd.signature!;
    this.#textInputs = inputs.filter(({ labels }) => labels);
    this.#labelledOutputs = outputs.filter(({ labels }) => labels);
    this.#places = new Map(this.#textInputs[0]?.labels!.map((word, i) => [word, i]));
  }

  override async run(
    feeds: SessionHandler.FeedsType,
    fetches: SessionHandler.FetchesType,
    options: InferenceSession.RunOptions,
  ): Promise<SessionHandler.ReturnType> {
    const newWords = new Map<string, number>();
    const indices = { ...feeds };
    for (const { name } of this.#textInputs) {
      indices[name] = this.#indicesOf(name, feeds[name]!, newWords);
    }
    const labelled = this.#labelledOutputs.filter(({ name }) => Object.hasOwn(fetches, name));
    const wanted = { ...fetches };
    for (const { name } of labelled) wanted[name] = null;

    const results = await super.run(indices, wanted, options);
    const others = [...newWords.keys()];
    for (const { name, labels = [] } of labelled) {
      const [result, target] = [results[name]!, fetches[name]];
      const wordAt = (i: bigint) => labels[Number(i)] ?? others[Number(i) - labels.length];
      const tensor =
        result.type === 'int64'
          ? new Tensor(Array.from(result.data as BigInt64Array, wordAt) as string[], result.dims)
          : Object.assign(result, { labels: [...labels] });
      results[name] = target ? fill(name, target, tensor) : tensor;
    }
    return results;
  }

  /** A word that the model does not know gets an index of its own, since an output may repeat it. */
  #indicesOf(name: string, tensor: Tensor, newWords: Map<string, number>): Tensor {
    if (tensor?.type !== 'string') {
      throw new NdError('dtype', `input '${name}': expected a Tensor of type string`);
    }
    const indices = BigInt64Array.from(tensor.data as string[], (word) => {
      const place = this.#places.get(word) ?? newWords.get(word);
      if (place !== undefined) return BigInt(place);
      const next = this.#places.size + newWords.size;
      newWords.set(word, next);
      return BigInt(next);
    });
    return new Tensor('int64', indices, tensor.dims);
  }
}
