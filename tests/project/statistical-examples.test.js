import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { it } from 'node:test';
import { assertClose } from '../support/assertions.js';

const scipy = JSON.parse(readFileSync('tests/fixtures/statistical-models.json', 'utf8'));

it("gives SciPy's Poisson regression and standard errors", async () => {
  const { fitted, standardErrors } = await import('../../web/examples/poisson-regression.js');
  assert.ok(fitted.converged);
  assertClose(fitted.x, scipy.poisson.coefficients, { rtol: 1e-8 });
  assertClose(standardErrors, scipy.poisson.standardErrors, { rtol: 1e-8 });
});

it("fits SciPy's Gaussian process at a jitter of 1e-8", async () => {
  const { fitted, largestError } = await import('../../web/examples/gaussian-process.js');
  assert.ok(fitted.converged, fitted.reason);
  assertClose(Object.values(fitted.x).map(Number), scipy.gaussianProcess.logs, { atol: 5e-3 });
  assertClose(fitted.value, scipy.gaussianProcess.value, { atol: 1e-4 });
  assert.ok(largestError < 1e-4, `the largest error is ${largestError}`);
});
