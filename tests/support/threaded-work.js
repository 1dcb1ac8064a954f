// Work of each kind that threads share, large enough to be shared. It runs in Node and in pages.

function checksum(x) {
  return x.bytes().reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 1);
}

function network(nd, normal) {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: 'float32' });
  const wide = nd.nn.relu6(nd.nn.conv2d(x, normal([1, 1, 24, 72]), normal([72])));
  const mixed = nd.nn.depthwiseConv2d(wide, normal([3, 3, 72, 1]), normal([72]), { stride: 2 });
  nd.nn.softmax(nd.nn.gelu(nd.nn.linear(mixed, normal([72, 200]))), -1, { name: 'y' });
  const { y } = sd.output({ x: normal([1, 57, 57, 24]) }, ['y']);
  sd.dispose();
  return y;
}

function inGraph(nd, x, layer) {
  const sd = new nd.SameDiff();
  nd.identity(layer(sd.placeholder('x', { dtype: x.dtype }), sd), { name: 'y' });
  const { y } = sd.output({ x }, ['y']);
  sd.dispose();
  return y;
}

function quantizedBlock(nd, normal) {
  const scale = nd.array(0.05, { dtype: 'float32' });
  const rounded = (x) => nd.nn.dequantize(nd.nn.quantize(x, scale), scale);
  const same = { padding: 'same' };
  const block = (x, sd) => {
    const weights = (shape) => rounded(sd.constant(`w${shape[2]}`, normal(shape).multiply(0.1)));
    const wide = rounded(nd.nn.conv2d(rounded(x), weights([3, 3, 21, 60]), undefined, same));
    const mixed = nd.nn.conv2d(wide, weights([3, 3, 1, 60]), undefined, { ...same, groups: 60 });
    return rounded(rounded(mixed).add(wide));
  };
  return inGraph(nd, normal([1, 57, 57, 21]), block);
}

/** A checksum of the bits of each result, by name. */
export function threadedWork(nd) {
  const rng = new nd.Generator(3);
  const normal = (shape, dtype = 'float32') => nd.random.normal(shape, 0, 1, { rng, dtype });
  const count = [300_001];
  const attention = (queries) =>
    nd.nn.scaledDotProductAttention(...[queries, 900, 900].map((n) => normal([12, n, 32])));
  const work = {
    matmul: () => normal([301, 403]).matmul(normal([403, 297])),
    wide: () => normal([3, 500], 'float64').matmul(normal([500, 2001], 'float64')),
    vector: () => normal([1001, 700]).matmul(normal([700])),
    transposed: () => normal([700]).matmul(normal([700, 1001])),
    batch: () => normal([500, 17, 9]).matmul(normal([500, 9, 13])),
    fewRows: () => normal([5, 700]).matmul(normal([700, 1001])),
    halfRow: () => normal([700]).matmul(normal([700, 1001], 'float16')),
    halfRows: () => normal([21, 300]).matmul(normal([300, 1001], 'bfloat16')),
    lu: () => nd.linalg.lu(normal([517, 517], 'float64'))[0],
    smallLus: () => nd.linalg.lu(normal([9001, 4, 4], 'float64'))[0],
    inverses: () => nd.linalg.inv(normal([9, 130, 130], 'float64')),
    solve: () => nd.linalg.solve(normal([300, 300]), normal([300, 111])),
    convolution: () => nd.nn.conv2d(normal([2, 33, 31, 9]), normal([3, 3, 9, 35])),
    gradient: () =>
      nd.grad((w) => nd.nn.conv2d(normal([4, 30, 30, 16]), w).sum())(normal([3, 3, 16, 16])),
    exp: () => nd.exp(normal(count)),
    strided: () => normal([701, 603]).T.add(normal([701], 'float64')),
    layerNorm: () => nd.nn.layerNorm(normal([999, 301])),
    poisson: () => nd.random.poisson(count, 7, { rng }),
    ownRates: () =>
      nd.random.poisson([], nd.exp(normal(count).multiply(3)), { rng, dtype: 'float64' }),
    bernoulli: () => nd.random.bernoulli(count, 0.3, { rng }),
    gamma: () => nd.random.gamma(count, 0.7, 1, { rng }),
    tensorflowPoisson: () => nd.random.poisson(count, 30, { seeds: [1, 2] }),
    tensorflowBernoulli: () => nd.random.bernoulli(count, 0.3, { seeds: [1, 2] }),
    network: () => network(nd, normal),
    winograd: () =>
      inGraph(nd, normal([2, 37, 41, 64]), (x) => nd.nn.conv2d(x, normal([3, 3, 64, 72]))),
    attention: () => attention(150),
    decoding: () => attention(1),
    quantized: () => quantizedBlock(nd, normal),
    compiled: () =>
      nd.jit((x) => nd.roll(x, 1, 1).multiply(x).add(1).sum(1).divide(x.square().sum()))(
        normal([1500, 700]),
      ),
  };
  return Object.fromEntries(
    Object.entries(work).map(([name, run]) => [name, nd.scope(() => checksum(run()))]),
  );
}
