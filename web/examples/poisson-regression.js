// Poisson regression by maximum likelihood, with standard errors from the Hessian.
import * as nd from 'nd4wasm';

await nd.init();

const ROWS = 500;
const TRUE_COEFFICIENTS = [0.5, -0.8, 0.3];

const rng = new nd.Generator(2024);
const features = nd.random.normal([ROWS, 2], 0, 1, { rng, dtype: 'float64' });
export const x = nd.concat([nd.ones([ROWS, 1]), features], 1);
const rates = nd.exp(x.matmul(TRUE_COEFFICIENTS));
export const counts = nd.random.poisson([], rates, { rng, dtype: 'float64' });

/** @param {nd.NDArray} coefficients */
function negativeLogLikelihood(coefficients) {
  const logRates = x.matmul(coefficients);
  return nd.exp(logRates).subtract(counts.multiply(logRates)).sum();
}

export const fitted = nd.minimize(negativeLogLikelihood, [0, 0, 0]);
const covariance = nd.linalg.inv(nd.hessian(negativeLogLikelihood)(fitted.x));
export const standardErrors = nd.sqrt(nd.diag(covariance));

console.log(`converged        ${fitted.converged}, in ${fitted.iterations} iterations`);
console.log(`true values      ${nd.array(TRUE_COEFFICIENTS)}`);
console.log(`estimates        ${fitted.x}`);
console.log(`standard errors  ${standardErrors}`);
