import { describe, it } from 'node:test';
import { assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { describeRecordedCalls } from '../support/recorded-calls.js';

const { fft } = nd;

const noise = (shape) =>
  nd.random.uniform(shape, -1, 1, { dtype: 'float64', rng: new nd.Generator(1) });

/** The definition, on interleaved pairs. */
function summed(z, terms) {
  const n = z.length / 2;
  return terms.map((k) => {
    const total = [0, 0];
    for (let j = 0; j < n; j++) {
      const angle = (-2 * Math.PI * ((j * k) % n)) / n;
      total[0] += z[2 * j] * Math.cos(angle) - z[2 * j + 1] * Math.sin(angle);
      total[1] += z[2 * j] * Math.sin(angle) + z[2 * j + 1] * Math.cos(angle);
    }
    return total;
  });
}

describeRecordedCalls('fft');

describe('Fourier transforms', () => {
  const lengths = [
    ...Array.from({ length: 70 }, (_, i) => i + 1),
    343,
    400,
    1009,
    2310,
    40_009,
    65_536,
  ];

  it('match the definition at every kind of length, and invert', () => {
    for (const n of lengths) {
      nd.scope(() => {
        const z = noise([n, 2]);
        const terms = Array.from({ length: Math.min(n, 70) }, (_, i) => (i * 7919) % n);
        const spectrum = fft.fft(z);
        const tolerance = { atol: 1e-14 * (n + 10) };
        assertClose(nd.take(spectrum, terms, 0), summed(z.data(), terms), tolerance);
        assertClose(fft.ifft(spectrum), z, { atol: 1e-14 });

        const x = z.slice(':', 0);
        const half = fft.rfft(x);
        const whole = fft.fft(z.multiply([1, 0]));
        assertClose(half, whole.slice(`:${(n >> 1) + 1}`), tolerance);
        assertClose(fft.irfft(half, n), x, { atol: 1e-14 });
      });
    }
  });

  it('round once to the dtype of floats, and give float64 for integers', () => {
    for (const dtype of ['float16', 'float32']) {
      const x = noise([3, 48]).astype(dtype);
      assertClose(fft.rfft(x), fft.rfft(x.astype('float64')).astype(dtype), {});
      assertType(fft.rfft2(x), dtype, [3, 25, 2]);
    }
    assertType(fft.rfft(Int8Array.of(1, 2, 3)), 'float64', [2, 2]);
    assertType(fft.rfft(nd.zeros([0, 4])), 'float64', [0, 3, 2]);
  });

  it('infer shapes in a graph', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [2, null] });
    assertType(fft.rfft(x), 'float32', [2, null, 2]);
    assertType(fft.irfft(fft.rfft(x, 8)), 'float32', [2, 8]);
    assertType(fft.stft(x, fft.window('hann', 8), 4), 'float32', [2, null, 5, 2]);
    sd.dispose();
  });

  it('refuse what has no transform', () => {
    assertFails(() => fft.fft([1, 2, 3]), 'shape', /pairs .* rfft takes real/);
    assertFails(() => fft.rfft([]), 'shape', /length of 1 or more/);
    assertFails(() => fft.rfft2([1, 2]), 'argument', /axis/);
    assertFails(() => fft.rfftn([[1, 2]], [2], [0, 1]), 'argument', /a size in s for each/);
    assertFails(() => fft.stft([1, 2], [1, 1, 1], 1), 'argument', /frames of 1 to 2/);
    assertFails(() => fft.stft([1, 2], [1], 0), 'argument', /step/);
  });
});
