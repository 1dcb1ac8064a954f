// What NumPy's recordings in numpy-recordings.test.js cannot show of complex arrays.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import { reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';

for (const dtype of ['complex64', 'complex128']) {
  describe(dtype, () => {
    const z = nd
      .complex(
        [
          [1, -2.5],
          [0, 4],
        ],
        [
          [2, 0],
          [-1, 0.5],
        ],
      )
      .astype(dtype);

    it('interleaves its parts, and is made again from them', () => {
      assert.deepEqual([...z.T.data()], [1, 2, 0, -1, -2.5, 0, 4, 0.5]);
      assertSameArray(nd.fromBytes(z.bytes(), { dtype, shape: [2, 2] }), z);
      assertSameArray(nd.array(z.toArray(), { dtype }), z);
      assertSameArray(nd.viewAsComplex(nd.viewAsReal(z)), z);
    });

    it('reads and writes single elements', () => {
      const copy = z.copy();
      copy.setItem(1, 0, { re: 7, im: 8 });
      nd.imag(copy).setItem(0, 1, 3);
      assert.deepEqual(
        [copy.item(1, 0), copy.item(0, 1)],
        [
          { re: 7, im: 8 },
          { re: -2.5, im: 3 },
        ],
      );
    });

    it('prints as in NumPy', () => {
      assert.equal(`${z}`, '[[ 1. +2.j  -2.5+0.j ]\n [ 0. -1.j   4. +0.5j]]');
    });

    it('comes back from .npy files and saved graphs', async () => {
      assertSameArray(await nd.loadNpy(await nd.saveNpy(z.T)), z.T);
      const sd = new nd.SameDiff();
      sd.variable('w', z).matmul(sd.placeholder('x', { dtype, shape: [2] }), { name: 'y' });
      const x = z.slice(0);
      for (const graph of await reloaded(sd)) assertClose(graph.output({ x }).y, z.matmul(x), {});
    });

    it('is never taken for real numbers', () => {
      const misuses = [nd.max, nd.sort, nd.floor, nd.erf, nd.argmax, nd.nn.relu, nd.nn.softmax];
      misuses.push(
        (x) => x.less(1),
        (x) => x.astype('float64'),
        (x) => nd.zeros([2, 2]).assign(x),
      );
      for (const misuse of misuses) assertFails(() => misuse(z), 'dtype', /complex/);
    });

    it('has gradients that point uphill', () => {
      assertClose(nd.grad((w) => nd.abs(w).square().sum())(z), z.multiply(2), { rtol: 1e-6 });
      assertFails(() => nd.grad((w) => w.sum())(z), 'dtype', /real|complex/);
    });
  });
}

it('a product of spectra is a convolution', () => {
  const [a, b] = [
    [1, 2, 3, 0],
    [0, 1, 0.5, 0],
  ].map((x) => nd.fft.rfft(x));
  assertArray(nd.fft.irfft(a.multiply(b)).round(9), [1.5, 1, 2.5, 4]);
});
