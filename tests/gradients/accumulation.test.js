import { describe, it } from 'node:test';
import { assertClose } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const range = (length) => Array.from({ length }, (_, i) => i);
const total = (terms) => terms.reduce((sum, term) => sum.add(term));

describe('long sums', () => {
  const COUNT = 2 ** 24 + 2 ** 10;

  it('of the gradient of take count past 2^24', () =>
    nd.scope(() => {
      const indices = nd.zeros([COUNT], 'uint8');
      const gradient = nd.grad((x) => x.take(indices).sum())(nd.ones([2], 'float32'));
      assertClose(gradient, [COUNT, 0], {});
    }));

  it('of cumsum count past 2^24', () =>
    nd.scope(() => {
      assertClose(nd.cumsum(nd.ones([COUNT], 'float32')).slice(-1), [COUNT], {});
    }));

  // In float32 and in sequence, 10^5 tenths are off by 1e-4.
  const n = 1e5;
  const zeros = (...shape) => nd.zeros(shape, 'int32');
  const tenths = (...shape) => nd.full(shape, 0.1, 'float32');
  const reads = {
    take: (x) => x.take(zeros(n), 0),
    gatherNd: (x) => nd.gatherNd(x, zeros(n, 1)),
    takeAlongAxis: (x) => nd.takeAlongAxis(x, zeros(n, 1), 0),
    embedding: (x) => nd.nn.embedding(x, zeros(n)),
    repeat: (x) => nd.repeat(x.slice(':2'), [n, 0], 0),
    pad: (x) =>
      nd.pad(
        x.slice(':1'),
        [
          [n - 1, 0],
          [0, 0],
        ],
        { mode: 'edge' },
      ),
  };
  for (const [name, read] of Object.entries(reads)) {
    it(`of the gradient of ${name} keep their digits, in small and large tables`, () => {
      for (const rows of [2, 5 * n]) {
        nd.scope(() => {
          const gradient = nd.grad((x) => read(x).multiply(0.1).sum())(tenths(rows, 2));
          assertClose(gradient.slice(':2'), [n / 10, n / 10, 0, 0], { rtol: 2e-7 });
        });
      }
    });
  }

  it('of scatter keep their digits, also in place among other updates', () =>
    nd.scope(() => {
      const table = nd.ones([2, 5 * n], 'float32');
      const indices = nd.concat([nd.array([7, 3], { dtype: 'int32' }), zeros(n).add(2)]);
      nd.scatter(table, indices, 0.1, { axis: 1, reduce: 'add', out: table });
      const row = [1, 1, 1 + n / 10, 1.1, 1, 1, 1, 1.1, 1];
      assertClose(table.slice(':', ':9'), [...row, ...row], { rtol: 2e-7 });
    }));

  it('of cumsum keep their digits down columns', () =>
    nd.scope(() => {
      const sums = nd.cumsum(tenths(n, 5), 0, { reverse: true }).slice(0);
      assertClose(sums, nd.full([5], n / 10), { rtol: 2e-7 });
    }));

  it('of the terms of a value that is used often keep their digits', () => {
    for (const [dtype, term, rtol] of [
      ['bfloat16', 1, 0],
      ['float16', 1, 0],
      ['float32', 0.1, 5e-7],
    ]) {
      const direct = (x) => total(range(4096).map(() => x.multiply(term)));
      const handedOn = (x) => total(range(4096).map(() => (x = nd.identity(x)).multiply(term)));
      for (const f of [direct, handedOn]) {
        assertClose(nd.grad(f)(nd.array(1, { dtype })), [4096 * term], { rtol });
      }
    }
  });
});

describe('gradients of many small reads', () => {
  const READS = {
    slice: (x, i) => x.slice(i),
    'slice with steps': (x, i) => x.slice(`${i + 2}:${i}:-1`, '::-2'),
    take: (x, i) => x.take([i, 0, i], 0),
    'take of columns': (x, i) => x.T.take([i], 1),
    'take of elements': (x, i) => x.take([i, 3 * i]),
    gatherNd: (x, i) =>
      nd.gatherNd(x, [
        [i, 1],
        [i, -1],
      ]),
    split: (x, i) => nd.split(x, [i, i + 1])[1],
    'a transposed view': (x, i) => x.T.slice(':', i),
    'a reshaped view': (x, i) => x.reshape([-1, 2]).slice(i),
    'a reshaped copy': (x, i) => x.T.reshape([-1, 2]).slice(i),
    'a flipped view': (x, i) => nd.flip(x).slice('1:').slice(i),
    'a broadcast view': (x, i) => nd.broadcastTo(x.expandDims(1), [2, 40, 3, 4]).slice(':', i),
    'a diagonal': (x, i) => nd.diagonal(x.reshape([16, 10]), (i % 5) - 2).slice(i % 7),
    'a gathered copy': (x, i) => x.take(range(40).reverse(), 0).slice(i),
  };
  const x = () => nd.cos(nd.arange(160)).reshape([40, 4]);

  for (const [name, read] of Object.entries(READS)) {
    it(`through ${name} are the sums of each read's, at both orders`, () =>
      nd.scope(() => {
        const terms = range(90).map((i) => (v) => nd.sin(read(v, i % 37).add(i)).sum());
        terms.splice(45, 0, (v) => v.square().sum());
        const first = (f) => nd.grad(f)(x());
        const second = (f) => first((v) => nd.grad(f)(v).multiply(x()).sum());
        for (const derivative of [first, second]) {
          const together = derivative((v) => total(terms.map((term) => term(v))));
          assertClose(together, total(terms.map(derivative)), { rtol: 1e-12, atol: 1e-12 });
        }
      }));
  }
});
