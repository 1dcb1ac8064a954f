// ND4J's ops, as Markdown.

/** @typedef {import('./registry.js').Op} Op */

const LOSS = 'Takes predictions, **weights**, labels.';

/**
 * What ND4J means by some names, where our op of that name, or NumPy's, means something else.
 * @type {Record<string, string>}
 */
const MEANINGS = {
  'absolute_difference_loss cosine_distance_loss hinge_loss huber_loss log_loss': LOSS,
  'log_poisson_loss mean_pairwssqerr_loss mean_sqerr_loss': LOSS,
  'sigm_cross_entropy_loss softmax_cross_entropy_loss': LOSS,
  sparse_softmax_cross_entropy_loss_with_logits: 'Takes labels first, and gives a loss for each.',
  'argmax argmin': 'Gives int64. Several axes count as one.',
  batchnorm: 'Takes x, mean, variance, gamma, beta, and never uses the batch’s statistics.',
  confusion_matrix: 'Takes labels, predictions and weights, and gives int64.',
  'conv1d conv2d conv3dnew depthwise_conv2d': 'Channels come first unless an iArg says otherwise.',
  crop_and_resize: 'Integer images are truncated, and not rounded.',
  'cumsum cumprod': 'Keeps the shape and the dtype. Several axes, or none, count as one.',
  diag: 'Of a matrix, gives an array with four axes.',
  'divide reversedivide floordiv': 'Integers give integers, rounded towards zero.',
  dot: 'The sum of products over the axes, and no matrix product.',
  dropout: 'Takes the probability of **keeping**, does not rescale, and acts in inference too.',
  eig: 'Gives real and imaginary parts along a last axis.',
  eye: 'Gives float32.',
  flatten: 'Joins the elements of all its inputs.',
  gelu: 'x × sigmoid(1.702x).',
  gru: 'Time comes first. Takes x, h, Wx, Wh and b, with the gates reset, update, candidate.',
  hammingdistance: 'The fraction of elements that differ.',
  hard_sigmoid: 'The slope is 0.2, and not 1/6.',
  layer_norm: 'The gain lies along axis 1 unless the bArg is false.',
  lstsq: 'Gives only the solution. The tArg is a ridge penalty, unless the bArg is false.',
  lu: 'Factors a singular matrix too.',
  mod: 'Integers take the sign of the dividend.',
  onehot: 'Gives float32 whatever the dtype of on and off.',
  pow: 'The exponent is one number, in the dtype of x. `Pow` takes an array.',
  prelu: 'alpha has the shape of one example, without the axes in iArgs.',
  qr: 'The signs of the factors may differ from ND4J’s.',
  random_poisson: 'Gives the rate’s dtype.',
  'relu relu6': 'The tArg is the lower bound.',
  round: 'Halves go away from zero.',
  'segment_sum segment_prod segment_mean': 'The ids must ascend.',
  'segment_max segment_min': 'The ids must ascend, and a segment without elements gives 0.',
  size: 'Gives int64.',
  slice: 'Takes a start and a size for each axis.',
  split: 'The iArg is the number of pieces, and a second input is the axis.',
  'sqrt rsqrt': 'Integers give float32.',
  squeeze: 'An axis whose size is not 1 stays.',
  'std var': 'Divides by n − 1 unless the second bArg is false.',
  svd: 'Gives S, U and V, and not U, S and Vh.',
  top_k: 'Gives int64 indices.',
  trace: 'Sums over the last two axes, and not the first two.',
};

/** By op. */
export const ND4J_MEANINGS = new Map(
  Object.entries(MEANINGS).flatMap(([names, meaning]) =>
    names.split(' ').map((name) => /** @type {const} */ ([name, meaning])),
  ),
);

/**
 * @param {Op[]} allOps
 * @param {Op[]} ops those that `exec` reaches
 */
export function nd4jOpsText(allOps, ops) {
  const ours = new Map(ops.flatMap((op) => [op.name, ...op.aliases].map((name) => [name, op])));
  const names = allOps.flatMap(({ name }) => /^nd4j\.(.*)/.exec(name)?.[1] ?? []);
  const rows = names
    .sort((a, b) => a.localeCompare(b, 'en'))
    .map((name) => {
      const meaning = ND4J_MEANINGS.get(name) ?? '';
      const path = ours.get(name)?.path;
      const shared = path === undefined ? '' : `\`${path}\`${meaning && ' **differs**'}`;
      return `| ${name} | ${shared} | ${meaning} |\n`;
    });
  return `# ND4J's ops

The ${names.length} ops that [\`nd.nd4j.exec\`](ops.md#nd4js-ops) runs and SameDiff files may hold, generated from
their table. The second column gives the [function](op-reference.md) that \`nd.exec\` runs for the
same name, if any. **differs** marks a name that means something else there, beyond taking options
for lists and promoting dtypes as NumPy does.

| Op | In \`nd.exec\` | In ND4J |
|---|---|---|
${rows.join('')}`;
}
