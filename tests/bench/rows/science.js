import assert from 'node:assert/strict';
import createPffft from '@echogarden/pffft-wasm/simd';
import FFT from 'fft.js';
import { EVD, Matrix } from 'ml-matrix';
import * as nd from '../../support/nd.js';
import { inNumpyTs, np, ours } from '../peers.js';

const rng = new nd.Generator(1);
const normal = (shape, dtype) => nd.random.normal(shape, { dtype, rng });

/** Compares a few of the numbers with nd4wasm's, whose own tests judge them. */
const near = (expected, tolerance) => (values) =>
  [0, 1, 77, expected.length - 1].forEach((i) =>
    assert.ok(Math.abs(values[i] - expected[i]) < tolerance),
  );

function eig() {
  const a = normal([256, 256], 'float64');
  const [trace, matrix] = [nd.trace(a).item(), new Matrix(a.toArray())];
  return {
    check: (parts) => assert.ok(Math.abs(parts.reduce((sum, x) => sum + x) - trace) < 1e-8),
    contestants: {
      nd4wasm: {
        run: () => nd.linalg.eig(a),
        read: ([w]) => w.data(),
        free: (all) => all.forEach((x) => x.dispose()),
      },
      'ml-matrix': { run: () => new EVD(matrix), read: (found) => found.realEigenvalues },
    },
  };
}

/** Each peer has its plan made, and its input and output in place. */
const FFT_PEERS = {
  async float32(parts, count, n) {
    const pffft = await createPffft();
    const plan = pffft._pffft_new_setup(n, 1);
    const [x, y, work] = [count, count, 1].map((rows) => pffft._pffft_aligned_malloc(8 * n * rows));
    pffft.HEAPF32.set(parts, x / 4);
    function run() {
      for (let at = 0; at < 8 * n * count; at += 8 * n)
        pffft._pffft_transform_ordered(plan, x + at, y + at, work, 0);
      return pffft.HEAPF32.subarray(y / 4);
    }
    return { 'PFFFT with SIMD': { run } };
  },
  float64(parts, count, n) {
    const [plan, y] = [new FFT(n), new Float64Array(parts.length)];
    function run() {
      for (let at = 0; at < 2 * n * count; at += 2 * n)
        plan.transform(y.subarray(at, at + 2 * n), parts.subarray(at, at + 2 * n));
      return y;
    }
    return { 'fft.js': { run } };
  },
};

async function fft(dtype, count, n) {
  const z = nd.viewAsComplex(normal([count, n, 2], dtype));
  const peers = await FFT_PEERS[dtype](z.data(), count, n);
  return {
    check: near(nd.fft.fft(z).data(), 1e-2),
    contestants: { nd4wasm: ours(() => nd.fft.fft(z)), ...peers },
  };
}

function complexProduct() {
  const z = nd.viewAsComplex(normal([512, 512, 2], 'float64'));
  const theirs = np.array(
    z.toArray().map((row) => row.map(({ re, im }) => new np.Complex(re, im))),
  );
  return {
    check: near(z.matmul(z).data(), 1e-9),
    contestants: {
      nd4wasm: ours(() => z.matmul(z)),
      'numpy-ts': inNumpyTs(() => np.matmul(theirs, theirs)),
    },
  };
}

function colorMap() {
  const field = nd.random.uniform([512, 512], { rng });
  const options = { colorMap: 'viridis', range: [0, 1] };
  const into = nd.image.toPixels(field, options);
  const table = new Uint32Array(nd.image.toPixels([nd.linspace(0, 1, 256)], options).data.buffer);
  const [values, pixels] = [field.data(), new Uint32Array(field.size)];
  function loop() {
    for (let i = 0; i < values.length; i++)
      pixels[i] = table[Math.min(Math.max(values[i] * 256, 0), 255) | 0];
    return new Uint8Array(pixels.buffer);
  }
  return {
    check: near(into.data.slice(), 4),
    contestants: {
      nd4wasm: { run: () => nd.image.toPixels(field, { ...options, into }).data },
      'a plain loop': { run: loop },
    },
  };
}

function elements() {
  const x = nd.zeros([32, 32]);
  const readAndWrite = (read, write) => () => {
    for (let i = 0; i < 500; i++) write(i & 31, 7, read(i & 31, 5) + 1);
    return x.item(3, 7);
  };
  return {
    check: (value) => assert.equal(value, 1),
    contestants: {
      nd4wasm: {
        run: readAndWrite(
          (i, j) => x.item(i, j),
          (i, j, value) => x.setItem(i, j, value),
        ),
      },
      'by slices': {
        run: () =>
          nd.scope(
            readAndWrite(
              (i, j) => x.slice(i, j).item(),
              (i, j, value) => x.slice(i, j).assign(value),
            ),
          ),
      },
    },
  };
}

export const rows = [
  { name: 'eig float64, n = 256', floor: 2, goal: 5, prepare: eig },
  ...Object.entries({ complex64: 'float32', complex128: 'float64' }).flatMap(([name, dtype]) => [
    { name: `FFT ${name}, 2^20`, floor: 1, goal: 2, prepare: () => fft(dtype, 1, 2 ** 20) },
    {
      name: `FFT ${name}, 1,000 × 1,024`,
      floor: 1,
      goal: 2,
      prepare: () => fft(dtype, 1000, 1024),
    },
  ]),
  { name: 'matmul complex128, n = 512', floor: 1.5, goal: 3, prepare: complexProduct },
  { name: 'A colour map of 512²', floor: 1, goal: 2, prepare: colorMap },
  { name: '1,000 calls of item and setItem', isShare: true, prepare: elements },
];
