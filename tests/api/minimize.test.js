import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

function rosenbrock(x) {
  const [head, tail] = [x.slice(':-1'), x.slice('1:')];
  const valley = nd.square(tail.subtract(nd.square(head))).multiply(100);
  return valley.add(nd.square(head.subtract(1))).sum();
}

describe('minimize', () => {
  it("finds Rosenbrock's minimum, and frees all but the answer", () => {
    const before = nd.memory().arrays;
    const { x, converged, evaluations } = nd.minimize(rosenbrock, [-1.2, 1]);
    assert.ok(converged && evaluations < 80, `${evaluations} evaluations`);
    assertClose(x, [1, 1], { atol: 1e-7 });
    assert.ok(nd.memory().arrays <= before + 1);
    assertClose(nd.minimize(rosenbrock, nd.zeros([30])).x, Array(30).fill(1), { atol: 1e-6 });
  });

  it('converges where rounding hides the change in value', () => {
    const { x, converged } = nd.minimize((v) => rosenbrock(v).add(1e9), [-1.2, 1]);
    assert.ok(converged);
    assertClose(x, [1, 1], { atol: 1e-6 });
  });

  it('keeps the structure and dtypes, and backs away from where f is undefined', () => {
    const f = ({ a, b }) =>
      a
        .multiply(50)
        .subtract(nd.log(a))
        .add(nd.square(b.subtract(2)).sum());
    const { x, converged } = nd.minimize(f, { a: 0.5, b: new Float32Array(2) });
    assert.ok(converged);
    assertType(x.b, 'float32', [2]);
    assertClose([x.a.item(), ...x.b.data()], [0.02, 2, 2], { rtol: 1e-3 });
  });

  it('compiles f, unless it reads its arrays or changes between calls', () => {
    let calls = 0;
    const { evaluations } = nd.minimize((x) => (calls++, rosenbrock(x)), [-1.2, 1]);
    assert.ok(calls <= 3 && evaluations > 20, `${calls} calls`);

    const seen = [];
    const logged = nd.minimize((x) => (seen.push(x.toArray()), rosenbrock(x)), [-1.2, 1]);
    assert.ok(seen.length >= logged.evaluations);

    calls = 0;
    const moving = nd.minimize((x) => rosenbrock(x.subtract(++calls < 3 ? 0 : 1)), [-1.2, 1]);
    assertClose(moving.x, [2, 2], { atol: 1e-6 });
  });

  it('says why it stopped short', () => {
    assert.equal(nd.minimize(rosenbrock, [-1.2, 1], { maxIterations: 3 }).reason, 'maxIterations');
    assert.equal(nd.minimize((x) => x.sum(), [0], { maxIterations: 20 }).converged, false);
    assertFails(() => nd.minimize((x) => nd.log(x), -1), 'diverged', /not finite at the start/);
  });
});
