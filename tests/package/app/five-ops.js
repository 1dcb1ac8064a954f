// The same work for Node and for a page. It returns plain data.
export async function runFiveOps(nd, bare, graphUrl) {
  await nd.init();
  const sd = await nd.importTensorFlow(graphUrl);
  const rng = new nd.Generator(42);
  const matrix = nd.array([1, 2, 4, 2], { shape: [2, 2] });
  const [lu, p] = nd.linalg.lu(matrix);
  const arrays = {
    hot: nd.oneHot([2], 3),
    rank: nd.rank(matrix),
    lu,
    p,
    bernoulli: nd.random.bernoulli([100], 0.3, { rng }),
    poisson: nd.random.poisson([50], [0.5, 40, 1e4], { rng }),
    imported: sd.output({}, ['counts']).counts,
  };
  const results = Object.fromEntries(Object.entries(arrays).map(([k, x]) => [k, x.toArray()]));
  const { NDArray, Lu } = await bare.init();
  const op = new Lu(new NDArray(Float32Array.of(1, 2, 4, 2), [2, 2]));
  results.bare = op.exec().map((x) => Array.from(x.data()));
  try {
    nd.linalg.lu([[0]]);
  } catch (error) {
    results.error = error instanceof nd.NdError && error.code;
  }
  return results;
}
