import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const normal = (shape, seed = 1) =>
  nd.random.normal(shape, 0, 1, { rng: new nd.Generator(seed), dtype: 'float64' });
const flat = (tree) => nd.concat([tree].flat(Infinity).map((y) => y.ravel().astype('float64')));

/** The same three as loops and branches of JavaScript's. */
const plain = {
  scan(f, start, xs, { length = xs.shape[0], reverse } = {}) {
    let carry = start;
    const ys = Array(length);
    for (let turn = 0; turn < length; turn++) {
      const i = reverse ? length - 1 - turn : turn;
      [carry, ys[i]] = f(carry, xs?.slice(i));
    }
    return [carry, nd.stack(ys)];
  },
  cond: (predicate, ifTrue, ifFalse) => (predicate.item() ? ifTrue() : ifFalse()),
  whileLoop(start, condition, body) {
    let values = start;
    while (condition(...values).item()) values = body(...values);
    return values;
  },
};

const doubled = nd.customGradient(
  (x) => x.copy(),
  (dy) => dy.multiply(2),
);

/** Each is a function of x [n], w [n, n] and xs [5, n], written with either kind of control flow. */
const FUNCTIONS = {
  'a recurrence': ({ scan }, x, w, xs) =>
    scan((h, input) => [nd.tanh(w.matmul(h).add(input)), h.sum()], x, xs),
  'one in reverse, over a view': ({ scan }, x, w, xs) =>
    scan(
      ([a, b], input) => [[b, a.multiply(input).add(w.T.slice(0))], a],
      [x, nd.sin(x)],
      xs.slice('::-1', '::-1'),
      { reverse: true },
    ),
  'nested scans': ({ scan }, x, w, xs) =>
    scan(
      (h, input) =>
        scan((g) => [nd.sin(g.multiply(input)).add(h), g.max()], h.add(w.slice(1)), null, {
          length: 2,
        }),
      x,
      xs,
    ),
  'a stopped and a custom gradient': ({ scan }, x, w, xs) =>
    scan(
      (h, input) => [
        doubled(h)
          .multiply(nd.stopGradient(input.add(w.slice(0))))
          .add(input),
        h,
      ],
      x,
      xs,
    ),
  'noise of its own': ({ scan }, x, w, xs) => {
    const rng = new nd.Generator(2);
    return scan(
      (h, input) => [
        nd.random.normal([], h, input.abs(), { rng, dtype: 'float64' }).multiply(w.slice(0)),
        nd.nn.dropout(h, 0.5, { rng }),
      ],
      x,
      xs,
    );
  },
  'a branch': ({ cond }, x, w, xs) =>
    cond(
      x.slice(0).greater(0),
      () => [w.matmul(nd.sqrt(x.abs())), x],
      () => [xs.slice(2), nd.exp(x)],
    ),
  'a branch that guards an error': ({ cond }, x, w) =>
    cond(
      x.slice(0).greater(0),
      () => nd.linalg.inv(w.multiply(nd.nn.relu(x.slice(0)))),
      () => w.square(),
    ),
  'branches in a scan': ({ scan, cond }, x, w, xs) =>
    scan(
      (h, input) => [
        cond(
          input.sum().less(0),
          () => nd.tanh(h.matmul(w)),
          () => nd.sort(h.add(input)),
        ),
        h,
      ],
      x,
      xs,
    ),
  'a while loop': ({ whileLoop }, x, w) =>
    whileLoop(
      [x, nd.array(0, { dtype: 'int32' })],
      (h) => h.square().sum().less(500),
      (h, i) => [h.multiply(nd.cos(w.slice(0)).add(2.1)), i.add(1)],
    ),
  'an array of its own that it writes': ({ scan }, x, w, xs) =>
    scan(
      (h, input) => {
        const mask = nd.zeros(h.shape);
        mask.slice(0).assign(mask.slice(0).add(2));
        return [h.add(input.multiply(mask)), w.slice(0)];
      },
      x,
      xs,
    ),
};

describe('scan, cond and whileLoop', () => {
  for (const [name, body] of Object.entries(FUNCTIONS)) {
    for (const n of [3, 70]) {
      it(`agree with JavaScript's under every transform: ${name}, of ${n}`, () =>
        nd.scope(() => {
          const point = (seed) => [
            normal([n], seed)
              .abs()
              .multiply(seed % 2 ? 1 : -1),
            normal([n, n], 7).divide(n).add(nd.eye(n).astype('float64')),
            normal([5, n], seed + 20),
          ];
          const points = [1, 2, 3].map(point);
          const stacked = (lists) => lists[0].map((_, i) => nd.stack(lists.map((list) => list[i])));
          const transforms = (flow) => {
            const f = (args) => flat(body(flow, ...args));
            const total = (args) => nd.arcsinh(f(args)).sum();
            const gradient = (args) => flat(nd.grad(total)(args));
            return [
              f,
              gradient,
              (args) => nd.jvp(f, args, point(9))[1],
              (args) => flat(nd.grad((a) => nd.sin(gradient(a)).sum())(args)),
            ];
          };
          transforms(nd).forEach((f, i) => {
            const expected = points.map(transforms(plain)[i]);
            const compiled = nd.jit(f);
            for (const actual of [
              points.map((p) => f(p)),
              points.map((p) => compiled(p)),
              nd.vmap(f)(stacked(points)),
            ]) {
              assertClose(flat(actual), flat(expected), { rtol: 1e-7, atol: 1e-9 });
            }
            compiled.dispose();
          });
        }));
    }
  }

  it('take trees, numbers, nulls and no turns', () => {
    const [carry, ys] = nd.scan(
      ({ a }, { x }) => [{ n: 7, a: a.add(x) }, { twice: x.multiply(2) }],
      { a: 0, n: nd.zeros([], 'int8') },
      { x: [1, 2, 3] },
    );
    assert.deepEqual(
      [carry.a.item(), carry.n.dtype, carry.n.item(), ys.twice.toArray()],
      [6, 'int8', 7, [2, 4, 6]],
    );
    assert.equal(nd.scan((c) => [c, null], null, null, { length: 2 })[0], null);
    assertType(nd.scan((c, x) => [c, x], 0, nd.zeros([0, 4]))[1], 'float64', [0, 4]);
    const [i, total] = nd.whileLoop(
      [0, 1],
      (k) => k.less(5),
      (k, t) => [k.add(1), t.multiply(2)],
    );
    assert.deepEqual([i.item(), total.item()], [5, 32]);
    assertArray(
      nd.whileLoop(
        { v: 3 },
        ({ v }) => v.less(0),
        ({ v }) => ({ v: v.add(1) }),
      ).v,
      3,
    );
    assertArray(
      nd.cond(
        false,
        () => assert.fail(),
        () => 4,
      ),
      4,
    );
  });

  it('run a long loop of tiny arrays without allocating', () => {
    const loop = nd.jit((x, limit) =>
      nd.whileLoop(
        [x, 0],
        (_, i) => i.less(limit),
        (v, i) => [
          nd.cond(
            i.less(9),
            () => nd.cumsum(v),
            () => nd.sin(v).add(1),
          ),
          i.add(1),
        ],
      ),
    );
    const args = [nd.ones([3]), nd.array(1e5)];
    loop(...args);
    // The call itself may allocate a few times, but its turns may not.
    nd.NDArray.failAllocations(50, 1);
    loop(...args);
    assert.equal(nd.NDArray.failAllocations(0, 0), 1);
  });

  it('train inside a scan, as a loop of steps does', () => {
    const train = (flow) => {
      const [w, adam] = [nd.ones([3]), nd.updaters.adam({ learningRate: 0.1 })];
      const step = (p, x) => [
        adam.update(p, nd.grad((q) => q.subtract(x).square().sum())(p)),
        p.sum(),
      ];
      return flat([1, 2].map((seed) => flow.scan(step, w, normal([4, 3], seed))[1]));
    };
    assertClose(train(nd), train(plain), { rtol: 1e-12 });
  });

  it('build nodes from the values of a graph', () => {
    const sd = new nd.SameDiff();
    const [y] = nd.whileLoop(
      [sd.placeholder('x')],
      (v) => v.less(9),
      (v) =>
        nd.cond(
          v.less(2),
          () => v.add(1),
          () => v.square(),
        ),
    );
    assertArray(y.value({ x: 0 }), 16);
  });

  it('name what is wrong', () => {
    const [x, count] = [nd.ones([2]), nd.zeros([2])];
    const unknown = (f) => () => nd.jit(f)(nd.array(true));
    const writing = (v) =>
      nd.scan((c) => (count.assign(1), [c.square(), null]), v, null, { length: 2 })[0].sum();
    for (const [call, code, message] of [
      [() => nd.scan((c) => [c.sum(), null], x, x), 'shape', /stay float64 \[2\]/],
      [() => nd.scan((c) => [c.astype('int32'), null], x, x), 'dtype', /stay float64/],
      [() => nd.scan((c) => c, x, x), 'argument', /\[carry, y\]/],
      [
        () => nd.scan(({ a }) => [{ b: a }, null], { a: x }, x),
        'argument',
        /carry\.b was not expected/,
      ],
      [() => nd.scan((c) => [c, null], x, [x, nd.ones([3])]), 'shape', /xs\[1\] to have 2 slices/],
      [() => nd.scan((c) => [c, null], x, null), 'argument', /length/],
      [() => nd.scan((c) => [c.item(), null], 0, x), 'trace', /cond/],
      [
        () => nd.scan((c, i) => [c, x.take(i)], 0, nd.arange(3).astype('int32')),
        'argument',
        /take: index 2/,
      ],
      [
        () =>
          nd.whileLoop(
            [x],
            (v) => v.less(2),
            (v) => v,
          ),
        'shape',
        /one bool/,
      ],
      [
        () =>
          nd.whileLoop(
            [0],
            () => true,
            (v) => v,
            { maxIterations: 9 },
          ),
        'limit',
        /maxIterations, 9/,
      ],
      [
        () =>
          nd.cond(
            x.sum(),
            () => x,
            () => x,
          ),
        'dtype',
        /one bool/,
      ],
      [
        unknown((p) =>
          nd.cond(
            p,
            () => x,
            () => x.sum(),
          ),
        ),
        'shape',
        /branches give/,
      ],
      [() => nd.grad(writing)(x), 'gradient', /overwrites/],
    ]) {
      assertFails(call, code, message);
    }
  });
});
