// The loops of interactive pages. Ours are written as a NumPy user would write them.
import * as nd from '../../support/nd.js';
import { agreeing, inJavaScript, inJax, inNd4wasm, noise } from '../compiled-rows.js';
import { jax } from '../peers.js';

const np = jax.numpy;

// jax-js has no compiled loop, and a call for each step is thousands of times slower, so it sits
// out the first two.
function lorenz() {
  const [STEPS, DT, SIGMA, RHO, BETA] = [1000, 0.005, 10, 28, 8 / 3];

  const slope = (state) => {
    const [x, y, z] = nd.unstack(state);
    return nd.stack([
      y.subtract(x).multiply(SIGMA),
      x.multiply(nd.subtract(RHO, z)).subtract(y),
      x.multiply(y).subtract(z.multiply(BETA)),
    ]);
  };
  const step = (s) => {
    const k1 = slope(s);
    const k2 = slope(s.add(k1.multiply(DT / 2)));
    const k3 = slope(s.add(k2.multiply(DT / 2)));
    const k4 = slope(s.add(k3.multiply(DT)));
    return s.add(
      k1
        .add(k2.add(k3).multiply(2))
        .add(k4)
        .multiply(DT / 6),
    );
  };
  const solve = nd.jit((s) => nd.scan((each) => [step(each), null], s, null, { length: STEPS })[0]);
  const start = nd.array([1, 1, 1]);

  const plainSlope = ([x, y, z]) => [SIGMA * (y - x), x * (RHO - z) - y, x * y - BETA * z];
  const ahead = (s, k, h) => [s[0] + h * k[0], s[1] + h * k[1], s[2] + h * k[2]];
  const plain = () => {
    let s = [1, 1, 1];
    for (let i = 0; i < STEPS; i++) {
      const k1 = plainSlope(s);
      const k2 = plainSlope(ahead(s, k1, DT / 2));
      const k3 = plainSlope(ahead(s, k2, DT / 2));
      const k4 = plainSlope(ahead(s, k3, DT));
      s = ahead(s, ahead(ahead(ahead(k1, k2, 2), k3, 2), k4, 1), DT / 6);
    }
    return s;
  };
  return {
    check: agreeing({ rtol: 1e-4 }),
    contestants: { nd4wasm: inNd4wasm(() => solve(start)), JavaScript: inJavaScript(plain) },
  };
}

/** Matrices as lists of rows. */
const lists = {
  product(a, b) {
    const result = [];
    for (const row of a) {
      const sums = [];
      for (let j = 0; j < b[0].length; j++) {
        let sum = 0;
        for (let k = 0; k < row.length; k++) sum += row[k] * b[k][j];
        sums.push(sum);
      }
      result.push(sums);
    }
    return result;
  },
  plus: (a, b, sign = 1) => a.map((row, i) => row.map((value, j) => value + sign * b[i][j])),
  transposed: (a) => a[0].map((_, j) => a.map((row) => row[j])),
  inverse([[a, b], [c, d]]) {
    const scale = 1 / (a * d - b * c);
    return [
      [d * scale, -b * scale],
      [-c * scale, a * scale],
    ];
  },
};

/** A point in the plane at a steady velocity, of which only the position is seen. */
function kalman() {
  const STEPS = 2000;
  const diagonal = (n, value) =>
    Array.from({ length: n }, (_, i) =>
      Array.from({ length: n }, (__, j) => (i === j ? value : 0)),
    );
  const motion = diagonal(4, 1);
  motion[0][2] = motion[1][3] = 0.1;
  const model = [
    motion,
    diagonal(4, 1).slice(0, 2),
    diagonal(4, 0.01),
    diagonal(2, 0.5),
    diagonal(4, 1),
  ];
  const errors = noise(2 * STEPS, 1, 1, Float64Array);
  const seen = Array.from({ length: STEPS }, (_, i) => [
    [0.1 * i + errors[2 * i]],
    [0.2 * i + errors[2 * i + 1]],
  ]);
  const origin = [[0], [0], [0], [0]];

  const ours = () => {
    const [F, H, Q, R, I, zs, start] = [...model, seen, origin].map((values) => nd.array(values));
    const step = ([before, spread], z) => {
      const x = F.matmul(before);
      const P = F.matmul(spread).matmul(F.T).add(Q);
      const K = P.matmul(H.T).matmul(nd.linalg.inv(H.matmul(P).matmul(H.T).add(R)));
      return [[x.add(K.matmul(z.subtract(H.matmul(x)))), I.subtract(K.matmul(H)).matmul(P)], null];
    };
    const filter = nd.jit((all) => nd.scan(step, [start, I], all)[0][0]);
    return inNd4wasm(() => filter(zs));
  };

  const { product, plus, transposed, inverse } = lists;
  const plain = () => {
    const [F, H, Q, R, I] = model;
    const [Ft, Ht] = [F, H].map(transposed);
    let [x, P] = [origin, I];
    for (const z of seen) {
      x = product(F, x);
      P = plus(product(product(F, P), Ft), Q);
      const cross = product(P, Ht);
      const K = product(cross, inverse(plus(product(H, cross), R)));
      x = plus(x, product(K, plus(z, product(H, x), -1)));
      P = product(plus(I, product(K, H), -1), P);
    }
    return x;
  };
  return {
    check: agreeing({ rtol: 1e-5 }),
    contestants: { nd4wasm: ours(), JavaScript: inJavaScript(plain) },
  };
}

function grayScott() {
  const [N, DU, DV, FEED, KILL] = [512, 0.16, 0.08, 0.035, 0.065];
  const fields = [1, 2].map((seed) => noise(N * N, seed).map((value) => value + 0.5));

  const laplacian = (a) =>
    nd
      .roll(a, 1, 0)
      .add(nd.roll(a, -1, 0))
      .add(nd.roll(a, 1, 1))
      .add(nd.roll(a, -1, 1))
      .subtract(a.multiply(4));
  const step = nd.jit((u, v) => {
    const reaction = u.multiply(v).multiply(v);
    return [
      u.add(laplacian(u).multiply(DU)).subtract(reaction).add(nd.subtract(1, u).multiply(FEED)),
      v
        .add(laplacian(v).multiply(DV))
        .add(reaction)
        .subtract(v.multiply(FEED + KILL)),
    ];
  });
  const arrays = fields.map((values) => nd.array(values, { shape: [N, N] }));

  const [nextU, nextV] = fields.map((values) => values.slice());
  const plain = (u, v) => {
    for (let i = 0; i < N; i++) {
      const [row, above, below] = [i * N, ((i + N - 1) % N) * N, ((i + 1) % N) * N];
      for (let j = 0; j < N; j++) {
        const left = row + (j === 0 ? N - 1 : j - 1);
        const right = row + (j === N - 1 ? 0 : j + 1);
        const a = u[row + j];
        const b = v[row + j];
        const reaction = a * b * b;
        nextU[row + j] =
          a +
          DU * (u[above + j] + u[below + j] + u[left] + u[right] - 4 * a) -
          reaction +
          FEED * (1 - a);
        nextV[row + j] =
          b +
          DV * (v[above + j] + v[below + j] + v[left] + v[right] - 4 * b) +
          reaction -
          (FEED + KILL) * b;
      }
    }
    return [nextU, nextV];
  };

  const jaxLaplacian = (a) =>
    np
      .roll(a.ref, 1, 0)
      .add(np.roll(a.ref, -1, 0))
      .add(np.roll(a.ref, 1, 1))
      .add(np.roll(a.ref, -1, 1))
      .sub(a.mul(4));
  const jaxStep = jax.jit((u, v) => {
    const reaction = u.ref.mul(v.ref).mul(v.ref);
    return [
      u.ref.add(jaxLaplacian(u.ref).mul(DU)).sub(reaction.ref).add(u.neg().add(1).mul(FEED)),
      v.ref
        .add(jaxLaplacian(v.ref).mul(DV))
        .add(reaction)
        .sub(v.mul(FEED + KILL)),
    ];
  });
  const [jaxU, jaxV] = fields.map((values) => np.array(values, { shape: [N, N] }));
  return {
    check: agreeing({ atol: 1e-5 }),
    contestants: {
      nd4wasm: inNd4wasm(() => step(...arrays)),
      JavaScript: inJavaScript(() => plain(...fields)),
      'jax-js': inJax(() => jaxStep(jaxU.ref, jaxV.ref)),
    },
  };
}

/** The acceleration of each body by all the others. */
function bodies() {
  const [N, SOFTENING] = [256, 0.01];
  const [positions, masses] = [noise(3 * N, 1, 2), noise(N, 2).map((value) => value + 1)];

  const accelerate = nd.jit((p, m) => {
    const apart = nd.expandDims(p, 0).subtract(nd.expandDims(p, 1));
    const pull = nd.power(apart.square().sum(-1).add(SOFTENING), -1.5).multiply(m);
    return apart.multiply(nd.expandDims(pull, -1)).sum(1);
  });
  const arrays = [nd.array(positions, { shape: [N, 3] }), nd.array(masses)];

  const result = new Float32Array(3 * N);
  const plain = (p, m) => {
    for (let i = 0; i < N; i++) {
      let [ax, ay, az] = [0, 0, 0];
      for (let j = 0; j < N; j++) {
        const dx = p[3 * j] - p[3 * i];
        const dy = p[3 * j + 1] - p[3 * i + 1];
        const dz = p[3 * j + 2] - p[3 * i + 2];
        const squared = dx * dx + dy * dy + dz * dz + SOFTENING;
        const pull = m[j] / (squared * Math.sqrt(squared));
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      result[3 * i] = ax;
      result[3 * i + 1] = ay;
      result[3 * i + 2] = az;
    }
    return result;
  };

  const jaxAccelerate = jax.jit((p, m) => {
    const apart = p.ref.reshape([1, N, 3]).sub(p.reshape([N, 1, 3]));
    const squared = np.square(apart.ref).sum(-1).add(SOFTENING);
    return apart.mul(m.div(squared.ref.mul(np.sqrt(squared))).reshape([N, N, 1])).sum(1);
  });
  const [jaxP, jaxM] = [np.array(positions, { shape: [N, 3] }), np.array(masses)];
  return {
    check: agreeing({ rtol: 1e-4, atol: 1e-3 }),
    contestants: {
      nd4wasm: inNd4wasm(() => accelerate(...arrays)),
      JavaScript: inJavaScript(() => plain(positions, masses)),
      'jax-js': inJax(() => jaxAccelerate(jaxP.ref, jaxM.ref)),
    },
  };
}

export const rows = [
  { name: 'Lorenz by RK4, 1,000 steps', floor: 0.5, goal: 3, prepare: lorenz },
  { name: '4 × 4 Kalman filter, 2,000 steps', floor: 1.5, goal: 5, prepare: kalman },
  { name: 'Gray-Scott step, 512 × 512 float32', floor: 2.5, goal: 5, prepare: grayScott },
  { name: '256 bodies as [n, 3] float32', floor: 0.7, goal: 2, prepare: bodies },
];
