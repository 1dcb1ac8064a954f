import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { arrayOf, assertTensors } from '../support/graph-case.js';
import { openSavedGraph, sealSavedGraph } from '../support/saved-graph.js';
import { readFixture } from '../support/shared-cases.js';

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

/** Version 1 wrote a transform's node as today's is written, but held complex numbers as pairs. */
async function asVersion1(name, pairs, rest) {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: pairs.dtype, shape: pairs.shape });
  const y = fft[name](x, ...rest);
  const parts = openSavedGraph(await sd.save());
  parts.header.__metadata__['nd4wasm.version'] = '1';
  const old = await nd.SameDiff.load(sealSavedGraph(parts));
  const again = await nd.SameDiff.load(await old.save());
  return again.output({ x: pairs }, y.name)[y.name];
}

describe('recorded calls of nd.fft', () => {
  for (const { path, x, y, arguments: rest, atol } of readFixture('image-signal.jsonl.gz')) {
    const [space, name] = path.split('.');
    if (space !== 'fft') continue;
    const check = (result) => assertTensors({ y: result }, { y }, { kind: 'close', atol });
    it(`${name} ${JSON.stringify(rest)}`, async () => {
      const takesComplex = /^(i?fft|irfft)[2n]?$/.test(name);
      const leading = x ? [takesComplex ? nd.viewAsComplex(arrayOf(x)) : arrayOf(x)] : [];
      const result = fft[name](...leading, ...rest);
      check(result.dtype.startsWith('complex') ? nd.viewAsReal(result) : result);
      if (/fft[2n]?$|stft/.test(name)) check(await asVersion1(name, arrayOf(x), rest));
    });
  }
});

describe('Fourier transforms', () => {
  const lengths = [
    ...Array.from({ length: 70 }, (_, i) => i + 1),
    128,
    256,
    343,
    512,
    2048,
    8192,
    2 ** 16,
    2 ** 17,
    2 ** 18,
    400,
    1009,
    2310,
    40_009,
    65_536,
  ];

  it('match the definition at every kind of length, and invert', () => {
    for (const n of lengths) {
      nd.scope(() => {
        const z = nd.viewAsComplex(noise([n, 2]));
        const terms = Array.from({ length: Math.min(n, 70) }, (_, i) => (i * 7919) % n);
        const spectrum = fft.fft(z);
        const tolerance = { atol: 1e-14 * (n + 10) };
        assertClose(nd.take(spectrum, terms, 0), summed(z.data(), terms), tolerance);
        assertClose(fft.ifft(spectrum), z, { atol: 1e-14 });

        const x = nd.real(z);
        const half = fft.rfft(x);
        assertClose(half, fft.fft(x).slice(`:${(n >> 1) + 1}`), tolerance);
        assertClose(fft.irfft(half, n), x, { atol: 1e-14 });
      });
    }
  });

  it('give complex64 for narrow floats, and complex128 for integers', () => {
    for (const dtype of ['float16', 'float32']) {
      for (const n of [48, 1024]) {
        const x = noise([3, n]).astype(dtype);
        assertClose(fft.rfft(x), fft.rfft(x.astype('float64')), { atol: 4e-7 * Math.sqrt(n) });
        assertType(fft.rfft2(x), 'complex64', [3, n / 2 + 1]);
      }
    }
    assertType(fft.rfft(Int8Array.of(1, 2, 3)), 'complex128', [2]);
    assertType(fft.rfft(nd.zeros([0, 4])), 'complex128', [0, 3]);
  });

  it('convolve by a product of spectra, and find a tone by its magnitude', () => {
    const [a, b] = [noise([20]), noise([33]).slice('20:')];
    assertClose(fft.irfft(fft.rfft(a, 32).multiply(fft.rfft(b, 32))), nd.convolve(a, b), {
      atol: 1e-13,
    });
    const tone = nd.sin(nd.arange(256).multiply((2 * Math.PI * 19) / 256));
    assert.equal(nd.abs(fft.rfft(tone)).argmax().item(), 19);
  });

  it('invert the short-time transform', () => {
    const [x, window] = [noise([2, 64]), fft.window('hamming', 16)];
    assertClose(fft.istft(fft.stft(x, window, 4), window, 4), x, { atol: 1e-13 });
  });

  it('infer shapes in a graph', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [2, null] });
    assertType(fft.rfft(x), 'complex64', [2, null]);
    assertType(fft.irfft(fft.rfft(x, 8)), 'float32', [2, 8]);
    assertType(fft.stft(x, fft.window('hann', 8), 4), 'complex64', [2, null, 5]);
    sd.dispose();
  });

  it('refuse what has no transform', () => {
    assertFails(() => fft.rfft(nd.complex([1, 2])), 'dtype', /complex/);
    assertFails(() => fft.rfft([]), 'shape', /length of 1 or more/);
    assertFails(() => fft.rfft2([1, 2]), 'argument', /axis/);
    assertFails(() => fft.rfftn([[1, 2]], [2], [0, 1]), 'argument', /a size in s for each/);
    assertFails(() => fft.stft([1, 2], [1, 1, 1], 1), 'argument', /frames of 1 to 2/);
    assertFails(() => fft.stft([1, 2], [1], 0), 'argument', /step/);
  });
});
