import * as nd from 'nd4wasm';

type Field = nd.NDArray;

const laplacian = (x: Field) =>
  nd
    .add(nd.roll(x, 1, 0), nd.roll(x, -1, 0))
    .add(nd.roll(x, 1, 1))
    .add(nd.roll(x, -1, 1))
    .subtract(x.multiply(4));

export function step(u: Field, v: Field, feed: number, kill: number) {
  const eaten = u.multiply(v).multiply(v);
  const fed = nd.subtract(1, u).multiply(feed);
  const lost = v.multiply(feed + kill);
  return [
    u.add(laplacian(u).multiply(0.2)).subtract(eaten).add(fed),
    v.add(laplacian(v).multiply(0.1)).add(eaten).subtract(lost),
  ];
}

export const compiledStep = nd.jit(step);
