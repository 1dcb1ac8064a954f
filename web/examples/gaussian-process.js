// A Gaussian process through noise-free points, fitted by its marginal likelihood. With a jitter
// of 1e-8 the covariance is too ill-conditioned for float32: this needs float64 and its gradients.
import * as nd from 'nd4wasm';

await nd.init();

const JITTER = 1e-8;

/** @param {nd.NDArray} t */
const truth = (t) => nd.sin(t.multiply(3)).add(nd.cos(t.multiply(7)).multiply(0.5));

const x = nd.linspace(0, 4, 30);
const y = truth(x);

/** @typedef {{ logLength: nd.NDArray, logVariance: nd.NDArray }} Kernel */

/** @type {(kernel: Kernel, a: nd.NDArray) => nd.NDArray} */
function covarianceWithData({ logLength, logVariance }, a) {
  const distances = a.slice(':', null).subtract(x).divide(nd.exp(logLength));
  return nd.exp(logVariance.subtract(nd.square(distances).divide(2)));
}

/** @param {Kernel} kernel */
function factorOf(kernel) {
  return nd.linalg.cholesky(covarianceWithData(kernel, x).add(nd.eye(x.size).multiply(JITTER)));
}

/** @param {Kernel} kernel */
function negativeLogLikelihood(kernel) {
  const factor = factorOf(kernel);
  const misfit = y.matmul(nd.linalg.choleskySolve(factor, y)).divide(2);
  return misfit.add(nd.log(nd.diag(factor)).sum());
}

const start = { logLength: -1.5, logVariance: 0 };
export const fitted = nd.minimize(negativeLogLikelihood, start, { tolerance: 1e-4 });

const between = nd.linspace(0.5, 3.5, 101);
const weights = nd.linalg.choleskySolve(factorOf(fitted.x), y);
const predicted = covarianceWithData(fitted.x, between).matmul(weights);
export const largestError = nd
  .abs(predicted.subtract(truth(between)))
  .max()
  .item();

console.log(`length scale   ${nd.exp(fitted.x.logLength)}`);
console.log(`variance       ${nd.exp(fitted.x.logVariance)}`);
console.log(`largest error  ${largestError}`);
