import * as nd from 'nd4wasm';

await nd.init(); // every op is synchronous after this

// A scope frees the arrays that are made inside it.
nd.scope(() => {
  const a = nd.array([2, 1, 4, 4]).reshape([2, 2]);
  const x = nd.linalg.solve(a, [4, 12]);
  const slope = nd.grad((v) => v.square().sum())(x);
  console.log(x.toArray(), `${slope}`); // [ 1, 2 ] [2. 4.]
});
