// MiniLM with adapters of rank 8 on its queries and values, and a new head.
import * as nd from '../support/nd.js';

const TOKENS = 32;

/** A batch of that many sentences. */
export const sentences = (count) =>
  nd.scope(() => {
    const ids = nd.random.integers([count, TOKENS], 1000, 20000).astype('int64');
    return { input_ids: ids, attention_mask: nd.onesLike(ids), token_type_ids: nd.zerosLike(ids) };
  });

/** Gives a function that takes one step on the batch, and gives its loss. */
export function adapt(sd, batch) {
  sd.addLora({ rank: 8, targets: ['query', 'value'] });
  const logits = nd.layers.dense(sd.get('last_hidden_state').mean(1), 3);
  const labels = sd.get('input_ids').slice(':', 0).remainder(3);
  const loss = nd.loss.sparseSoftmaxCrossEntropy(logits, labels);
  const options = { loss, updater: nd.updaters.adam({ learningRate: 1e-5 }) };
  return async () => (await sd.fit([batch], options)).loss[0];
}
