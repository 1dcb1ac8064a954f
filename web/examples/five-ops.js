// The five core ops, eagerly and in an imported TensorFlow graph.
import * as nd from 'nd4wasm';

await nd.init();

/** @type {(title: string, value: unknown) => void} */
const show = (title, value) => console.log(`${title}\n${value}\n`);

// The scope frees every array that is made inside it.
nd.scope(() => {
  const hot = nd.oneHot([2, 0, 1], 3);
  show('oneHot([2, 0, 1], 3)', hot);
  show('its rank', nd.rank(hot));

  const [lu, p] = nd.linalg.lu([
    [4, 3],
    [6, 3],
  ]);
  show('lu([[4, 3], [6, 3]]): the factors', lu);
  show('and the permutation', p);

  const rng = new nd.Generator(42);
  show('bernoulli([10], 0.3)', nd.random.bernoulli([10], 0.3, { rng }));
  show('poisson([3], [1, 100])', nd.random.poisson([3], [1, 100], { rng }));
});

const sd = await nd.importTensorFlow(new URL('core-ops.pb', import.meta.url));
console.log('A TensorFlow graph with the inputs', sd.inputs);
nd.scope(() => {
  const matrix = nd.array([1, 2, 4, 2], { shape: [2, 2] });
  const results = sd.output({ labels: [2, 0], matrix }, ['hot', 'rank', 'lu', 'lu:1', 'counts']);
  for (const [name, value] of Object.entries(results)) show(`gives ${name}`, value);
});
sd.dispose();
