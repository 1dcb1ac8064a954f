// The solvers, filter designs and splines, against what scripts/fixtures/science.py recorded.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const SCIPY = JSON.parse(
  readFileSync(new URL('../fixtures/science.json', import.meta.url), 'utf8'),
);
const within = (error) => ({ rtol: error, atol: error });
const camel = (options) =>
  Object.fromEntries(
    Object.entries(options).map(([key, value]) => [
      key.replace(/_(.)/g, (_, c) => c.toUpperCase()),
      value,
    ]),
  );

function assertNoLeak(body) {
  const { arrays } = nd.memory();
  nd.scope(() => void body());
  assert.equal(nd.memory().arrays, arrays);
}

describe('butter', () => {
  for (const { call, ba, sos } of SCIPY.designs) {
    it(JSON.stringify(call), () => {
      nd.butter(...call).forEach((terms, i) => assertClose(terms, ba[i], within(1e-11)));
      if (!sos) return;
      assertClose(nd.butter(call[0], call[1], { ...call[2], output: 'sos' }), sos, within(1e-11));
    });
  }

  it('refuses cutoffs outside the band', () => {
    assertFails(() => nd.butter(2, 50), 'argument', /Nyquist|fs/);
    assertFails(() => nd.butter(2, [0.4, 0.1], 'bandpass'), 'argument', /butter/);
    assertFails(() => nd.butter(2, 0.1, 'bandpass'), 'argument', /butter/);
  });
});

describe('cubicSpline', () => {
  for (const { x, y, bcType, at, values, integral } of SCIPY.splines) {
    it(`${x.length} knots, ${bcType}`, () =>
      assertNoLeak(() => {
        const spline = nd.cubicSpline(x, y, { bcType });
        values.forEach((expected, nu) => assertClose(spline(at, nu), expected, within(1e-9)));
        assertClose(spline.derivative()(at), values[1], within(1e-9));
        assertClose(spline.integrate(0.5, 11), integral, within(1e-9));
      }));
  }

  it('has gradients for its knots, values and points, and compiles', () => {
    const f = ([x, y, at]) => nd.cubicSpline(x, y)(at).square().sum();
    const point = [
      [0, 1, 2.5, 3, 5],
      [1, -1, 2, 0, 3],
      [0.4, 2.7, 6],
    ].map((x) => nd.array(x));
    assert.ok(nd.checkGradient(f, point).ok);
    assertClose(nd.jit(f)(point), f(point), within(1e-12));
  });

  it('gives NaN outside the knots if asked, and refuses knots out of order', () => {
    assertArray(nd.cubicSpline([0, 1], [0, 2], { extrapolate: false })([0.5, 2]), [1, NaN]);
    assertFails(() => nd.cubicSpline([0, 2, 1], [1, 2, 3]), 'argument', /strictly increasing/);
    assertFails(() => nd.cubicSpline([0, 1], [1, 2, 3]), 'shape', /as many values/);
  });
});

describe('solveIvp', () => {
  const predators = (_, y) => {
    const [prey, hunters] = nd.unstack(y);
    const meetings = prey.multiply(hunters);
    return nd.stack([
      prey.multiply(1.5).subtract(meetings),
      meetings.subtract(hunters.multiply(3)),
    ]);
  };
  const inNumbers = (_, y) => {
    const [prey, hunters] = y.toArray();
    return [1.5 * prey - prey * hunters, prey * hunters - 3 * hunters];
  };

  for (const { span, options, t, y, nfev } of SCIPY.initial_values.predators) {
    it(`takes SciPy's steps with ${JSON.stringify(options)}`, () => {
      for (const f of [predators, inNumbers]) {
        assertNoLeak(() => {
          const solution = nd.solveIvp(f, span, [10, 5], camel(options));
          assertClose(solution.t, t, within(1e-8));
          assertClose(solution.y, y, within(1e-7));
          // One more call finds how fast a disturbance changes.
          assert.deepEqual([solution.success, solution.nfev], [true, nfev + 1]);
        });
      }
    });
  }

  it('finds events, and stops at a terminal one', () => {
    const ground = Object.assign((_, y) => y.slice(0), { terminal: true, direction: -1 });
    const events = [ground, (_, y) => y.slice(1)];
    const found = nd.solveIvp((_, y) => [y.slice(1), -0.5], [0, 99], [0, 10], { events });
    const { t, tEvents, yEvents } = SCIPY.initial_values.ball;
    assert.equal(found.status, 1);
    assertClose(found.t, t, within(1e-9));
    tEvents.forEach((times, i) => assertClose(found.tEvents[i], times, within(1e-9)));
    yEvents.forEach((states, i) => assertClose(found.yEvents[i], states, within(1e-9)));
  });

  const precise = { rtol: 1e-9, atol: 1e-12 };
  const decayed = (rate, options) =>
    nd
      .solveIvp((_, y) => y.multiply(rate).negative(), [0, 2], [3], { ...precise, ...options })
      .y.slice(0, -1);

  it('has gradients, and works inside jit and vmap', () => {
    const slope = -6 * Math.exp(-1.4);
    assertClose(nd.grad((rate) => decayed(rate))(0.7), slope, within(1e-7));
    const atEnd = (rate) => decayed(rate, { tEval: [1, 2] });
    assertClose(nd.jit(nd.grad(atEnd))(nd.array(0.7)), slope, within(1e-7));
    const rates = nd.array([0.1, 4]);
    assertClose(nd.vmap(atEnd)(rates), nd.exp(rates.multiply(-2)).multiply(3), within(1e-7));
  });

  it('has the right gradients for a solution that rests', () => {
    const end = (f, span, y0, options) => nd.solveIvp(f, span, y0, options).y.slice(0, -1);
    for (const rate of [1, 40]) {
      const settled = (u) => end((_, y) => u.subtract(y).multiply(rate), [0, 50], [0]);
      assertClose(nd.grad(settled)(0), 1, within(1e-3));
    }
    const swinging = (_, y) => nd.stack([y.slice(1), y.slice(0).negative()]);
    const slopes = nd.grad((y0) => end(swinging, [0, 20], y0, precise))([0, 0]);
    assertClose(slopes, [Math.cos(20), Math.sin(20)], within(1e-7));
    const driven = (u) => end((t) => nd.sin(t).multiply(u), [0, 30], [0]);
    assertClose(nd.grad(driven)(0), 1 - Math.cos(30), within(1e-3));
  });

  it('has gradients for complex parameters', () => {
    const grown = (a) =>
      nd.solveIvp((_, y) => y.multiply(a), [0, 1], nd.complex([1]), precise).y.slice(0, -1);
    assertClose(nd.grad((a) => nd.abs(grown(a)))(nd.complex(0, 1)), [1, 0], within(1e-7));
  });

  it('gives the solution between its steps, also for a complex state', () => {
    const turning = (_, z) => z.multiply(nd.complex(0, 1));
    const { sol } = nd.solveIvp(turning, [0, 3], nd.complex([1]), {
      ...precise,
      denseOutput: true,
    });
    assertClose(sol(1.234), [Math.cos(1.234), Math.sin(1.234)], within(1e-7));
  });

  it('says when it cannot go on', () => {
    const blown = nd.solveIvp((_, y) => y.square(), [0, 2], [1], { tEval: [0.5, 1.5] });
    assert.deepEqual([blown.success, blown.t.toArray()], [false, [0.5]]);
    assert.match(blown.message, /too small/);
    assert.equal(nd.solveIvp((_, y) => y.multiply(NaN), [0, 1], [1]).success, false);
    const stiff = nd.solveIvp((_, y) => y.multiply(-1e7), [0, 1], [1], { maxSteps: 100 });
    assert.match(stiff.message, /stiff/);
    assertFails(() => nd.solveIvp(() => [1, 2, 3], [0, 1], [1, 2]), 'shape', /as y0 is/);
    assertFails(() => nd.solveIvp(predators, [0, 1], [1, 2], { tEval: [2] }), 'argument', /tEval/);
  });
});

describe('fitting', () => {
  const { x, y, curves, robust } = SCIPY.fits;
  const decay = (t, a, b, c) => nd.exp(nd.multiply(t, b).negative()).multiply(a).add(c);

  for (const [options, parameters, covariance] of curves) {
    it(`curveFit with [${Object.keys(options)}]`, () =>
      assertNoLeak(() => {
        const [p, cov] = nd.curveFit(decay, x, y, camel(options));
        assertClose(p, parameters, within(1e-6));
        assertClose(cov, covariance, { rtol: 1e-4 });
      }));
  }

  for (const [loss, [parameters, cost]] of Object.entries(robust)) {
    it(`leastSquares with the loss ${loss}`, () => {
      const errors = (p) => decay(x, ...nd.unstack(p)).subtract(y);
      const inNumbers = (p) =>
        x.map((t, i) => p.item(0) * Math.exp(-p.item(1) * t) + p.item(2) - y[i]);
      for (const f of [errors, inNumbers]) {
        const found = nd.leastSquares(f, [2, 1, 0.4], { loss, fScale: 0.1 });
        assert.ok(found.success);
        assertClose(found.x, parameters, within(1e-5));
        assertClose([found.cost], [cost], within(1e-9));
      }
    });
  }

  it('gives an infinite covariance for parameters that the data do not decide', () => {
    const [, cov] = nd.curveFit((t, a, b) => t.multiply(a.add(b)), x, y);
    assertArray(cov.ravel(), Array(4).fill(Infinity));
  });

  it('fits the parameters of a differential equation', () => {
    const model = (t, rate, start) =>
      nd
        .solveIvp((_, u) => u.multiply(rate).negative(), [0, 4], [start], {
          tEval: t,
          rtol: 1e-8,
          atol: 1e-10,
        })
        .y.slice(0);
    assertClose(nd.curveFit(model, x, decay(x, 2, 0.6, 0))[0], [0.6, 2], within(1e-6));
  });

  it('finds small parameters beside a huge one', () => {
    const now = 1.7e12;
    const times = nd.linspace(0, 10, 30).add(now);
    const bell = (t, a, middle, width) =>
      nd.exp(t.subtract(middle).divide(width).square().multiply(-0.5)).multiply(a);
    const [found] = nd.curveFit(bell, times, bell(times, 3, now + 5, 1), [1, now + 4, 2]);
    assertClose(nd.abs(found.subtract([0, now, 0])), [3, 5, 1], within(1e-3));
  });

  it('backs away from a bound at which the slope is not finite', () => {
    const [found] = nd.curveFit((t, a) => t.multiply(nd.sqrt(a)), [1, 2, 3], [0.5, 1, 1.5], {
      p0: [4],
      bounds: [0, 10],
    });
    assertClose(found, [0.25], within(1e-8));
    const lifetime = (t, a, tau) => nd.exp(t.divide(tau).negative()).multiply(a);
    const times = nd.linspace(0.1, 10.1, 30);
    const options = { p0: [2, 50], bounds: [0, 100] };
    assertClose(
      nd.curveFit(lifetime, times, lifetime(times, 2, 2), options)[0],
      [2, 2],
      within(1e-8),
    );
  });

  it('refuses data with gaps, and says when it has not converged', () => {
    assertFails(() => nd.curveFit(decay, x, y.with(3, NaN)), 'argument', /y to be finite/);
    assertFails(() => nd.curveFit(decay, x, y, { maxNfev: 2 }), 'diverged', /maxNfev/);
  });
});

describe('minimize with bounds', () => {
  const rosenbrock = (x) => {
    const [a, b] = [x.slice(':-1'), x.slice('1:')];
    return b.subtract(a.square()).square().multiply(100).add(a.subtract(1).square()).sum();
  };

  for (const [bounds, minimum] of SCIPY.minima) {
    it(JSON.stringify(bounds), () => {
      const found = nd.minimize(rosenbrock, nd.zeros([3]), { bounds });
      assert.ok(found.converged, found.reason);
      assertClose(found.x, minimum, within(1e-6));
    });
  }

  it('never looks outside them', () => {
    const entropy = (p) =>
      nd
        .sqrt(p)
        .add(p)
        .sum()
        .add(nd.array(p.min().item() < 0 ? NaN : 0));
    const found = nd.minimize(entropy, nd.ones([4]), { bounds: { lower: 0.25 } });
    assertArray(found.x, Array(4).fill(0.25));
    const crossed = { bounds: { lower: 2, upper: 1 } };
    assertFails(() => nd.minimize(entropy, nd.ones([4]), crossed), 'argument', /bound/);
  });
});

describe('toPixels with a colour map', () => {
  const { toPixels } = nd.image;
  const bytesOf = (...args) => Array.from(toPixels(...args).data);

  for (const [colorMap, colors] of Object.entries(SCIPY.colors.maps)) {
    it(`is near Matplotlib's ${colorMap}`, () => {
      for (const dtype of ['float32', 'float64']) {
        const matrix = nd.array([SCIPY.colors.at], { dtype });
        assertClose(bytesOf(matrix, { colorMap, range: [0, 1] }), colors, { atol: 4 });
      }
    });
  }

  it('spans the finite values by default, and leaves NaN transparent', () => {
    const colorMap = [
      [1, 0, 0],
      [0, 0, 1],
    ];
    const [red, blue] = [
      [255, 0, 0, 255],
      [0, 0, 255, 255],
    ];
    const shown = bytesOf([[5, 7, NaN, Infinity, -Infinity]], { colorMap });
    assert.deepEqual(shown, [red, blue, [0, 0, 0, 0], blue, red].flat());
  });

  it('fills the pixels that it is given', () => {
    const into = { data: new Uint8ClampedArray(8), width: 1, height: 2 };
    assert.equal(toPixels(nd.array([[-1, 3]]).T, { range: [-1, 3], into }), into);
    assert.deepEqual([...into.data], [0, 0, 0, 255, 255, 255, 255, 255]);
    assertFails(() => toPixels([[1, 2]], { into }), 'shape', /2 × 1 pixels/);
    assertFails(() => toPixels([[1]], { colorMap: 'jetty' }), 'argument', /viridis/);
    assertFails(() => toPixels([[1]], { range: [1, 1] }), 'argument', /two different/);
  });
});

it('integrates and differentiates over times in nanoseconds', () => {
  const times = nd.array([0n, 1000n, 3000n].map((time) => time + 1_700_000_000_000_000_000n));
  assertArray(nd.trapezoid([1, 1, 1], times), 3000);
  assertClose(nd.gradient([0, 1000, 3000], times), [1, 1, 1], within(1e-12));
});

it("takes -1 among a transform's sizes for the whole axis", () => {
  assert.deepEqual(nd.fft.fftn(nd.ones([2, 3]), { s: [-1, 4], axes: [0, 1] }).shape, [2, 4]);
  assert.deepEqual(nd.fft.rfft2(nd.ones([2, 6]), { s: [3, -1] }).shape, [3, 4]);
});
