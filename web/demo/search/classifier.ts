import * as nd from 'nd4wasm';

/** MiniLM with adapters on its attention, and a new head that gives 'probabilities' and 'loss'. */
export async function newClassifier(file: Blob, classes: number): Promise<nd.SameDiff> {
  const [sd, rng] = [await nd.importOnnx(file), new nd.Generator(1)];
  sd.addLora({ rank: 8, alpha: 16, targets: ['query', 'value'], rng });
  const mask = sd.get('attention_mask').astype('float32').expandDims(-1);
  const pooled = sd.get('last_hidden_state').multiply(mask).sum(1).divide(mask.sum(1));
  const logits = nd.layers.dense(pooled, classes, { rng });
  nd.nn.softmax(logits, { name: 'probabilities' });
  const labels = sd.placeholder('labels', { dtype: 'int32', shape: [null] });
  nd.loss.sparseSoftmaxCrossEntropy(logits, labels, { name: 'loss' });
  return sd;
}
