import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertRejects,
  assertSameArray,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { runFresh } from '../support/subprocess.js';

/** The compiled function, whose `traces` counts the calls of f. */
function counted(f) {
  const compiled = nd.jit((...args) => (compiled.traces++, f(...args)));
  return Object.assign(compiled, { traces: 0 });
}

const ints = (values) => nd.array(values, { dtype: 'int32' });
const normal = (shape, seed = 1, dtype = 'float64') =>
  nd.random.normal(shape, 0, 1, { rng: new nd.Generator(seed), dtype });

function errorOf(body) {
  try {
    nd.scope(body);
  } catch ({ code, message }) {
    return { code, message };
  }
  assert.fail('it did not throw');
}

describe('a compiled function', () => {
  it('is traced once for each set of dtypes, shapes and plain values', () => {
    const f = counted(({ x }, factor, name) => ({ [name]: x.multiply(factor), factor }));
    const calls = [
      [nd.array([1, 2]), 2, 'a'],
      [nd.array([1, 2, 3]), 2, 'a'],
      [nd.array([1, 2], { dtype: 'float32' }), 2, 'a'],
      [nd.array([1, 2]), 0, 'a'],
      [nd.array([1, 2]), -0, 'a'],
      [nd.array([1, 2]), 2, 'b'],
    ];
    for (const [x, factor, name] of [...calls, ...calls]) {
      assert.deepEqual(f({ x }, factor, name), { [name]: x.multiply(factor), factor });
    }
    assert.equal(f.traces, calls.length);
  });

  it('takes views at any offset, TypedArrays, and plain lists as they are', () => {
    const f = counted((x, shape) => nd.add(x, 1).reshape(shape));
    const rows = nd.array([
      [1, 2],
      [3, 4],
    ]);
    assertArray(f(rows.slice(1), [2, 1]), [[4], [5]]);
    assertArray(f(rows.slice(0), [2, 1]), [[2], [3]]);
    assertArray(f(Float64Array.of(7, 8), [2, 1]), [[8], [9]]);
    assert.equal(f.traces, 1);
    assertArray(f(rows.slice('::-1', 0), [1, 2]), [[4, 2]]);
  });

  it('gives its own arguments, captures and views back as the plain one does', () => {
    const [x, w] = [nd.array([1, 2]), nd.array([5])];
    const f = nd.jit((a) => [a, w, a.slice('1:'), a.copy(), nd.zeros([1])]);
    const [same, captured, view, copy, constant] = f(x);
    assert.ok(same === x && captured === w);
    for (const y of [view, copy, constant]) y.assign(9);
    assertArray(x, [1, 9]);
    assertArray(f(x)[4], [0]);
  });

  it('reads a captured array at each call, and notices when one is replaced or read', () => {
    let w = nd.array([1, 2]);
    const count = nd.array(1);
    const f = counted((x) => nd.tile(x.multiply(w.add(1)), [count.item()]));
    const x = nd.array([10, 10]);
    assertArray(f(x), [20, 30]);
    w.assign([3, 4]);
    assertArray(f(x), [40, 50]);
    assert.equal(f.traces, 1);
    count.assign(2);
    assertArray(f(x), [40, 50, 40, 50]);
    w.dispose();
    assertFails(() => f(x), 'disposed', /disposed/);
    w = nd.array([0, 0]);
    assertArray(f(x), [10, 10, 10, 10]);
  });

  it('writes arguments, captures and its own arrays in order', () => {
    const total = nd.zeros([2]);
    const f = nd.jit((x) => {
      const [before, own] = [x.add(total), nd.zeros([2])];
      own.slice(0).assign(own.slice(0).add(x.slice(1)));
      nd.add(total, x, { out: total });
      x.assign(0);
      return before.add(own).add(x);
    });
    for (const expected of [
      [3, 2],
      [4, 4],
    ]) {
      const x = nd.array([1, 2]);
      assertArray(f(x), expected);
      assertArray(x, [0, 0]);
    }
    assertArray(total, [2, 4]);
  });

  it('draws afresh, the same values as eagerly', () => {
    const draws = (rng) => (x) => [
      nd.random.normal([3], x, 1, { rng }),
      nd.random.poisson([2], x.abs(), { rng }),
      nd.nn.dropout(x, 0.5, { rng }),
      nd.random.uniform([2]),
      nd.random.uniform([2], 0, 1, { rng: new nd.Generator(5) }),
      nd.random.uniform([2], 0, 1, { rng: rng.spawn(1)[0] }),
      nd.grad((s) => nd.random.normal([4], 0, s, { rng }).sum())(x.abs()),
    ];
    const [eager, compiled] = [(f) => f, nd.jit].map((wrap) => {
      nd.random.seed(3);
      const f = wrap(draws(new nd.Generator(4)));
      return [1, 2, 3].map(() => f(nd.array([1, 2])));
    });
    assert.deepEqual(compiled, eager);
    assert.notDeepEqual(compiled[0][0], compiled[1][0]);
  });

  it('fails as the plain one does, even in a step whose result is unused', () => {
    for (const [f, good, bad] of [
      [(i) => nd.take(nd.ones([3]), i), ints([1]), ints([3])],
      [(x) => (x.multiply(x), x), ints([3]), ints([50_000])],
      [(x) => x.sum(0, { dtype: 'int32' }), ints([1, 1]), ints([2e9, 2e9])],
      [(a) => nd.linalg.inv(a), nd.eye(2), nd.zeros([2, 2])],
      [(p) => nd.random.bernoulli([2], p), nd.array(0.5), nd.array(2)],
      [(x) => x.add(nd.ones([3])), nd.ones([3]), nd.ones([2])],
    ]) {
      const compiled = nd.jit(f);
      compiled(good);
      assert.deepEqual(
        errorOf(() => compiled(bad)),
        errorOf(() => f(bad)),
      );
      compiled(good);
    }
  });

  it('refuses what only its first call would do', () => {
    const x = nd.array([1]);
    let [state, leaked] = [];
    const lazy = (a) => (state ??= nd.zeros([1])).assign(state.add(a)).copy();
    for (const [f, code, message] of [
      [(a) => a.item(), 'trace', /cond.*whileLoop/],
      [(a) => a.add(1).toArray(), 'trace', /cond.*whileLoop/],
      [(a) => a > 0, 'trace', /cond.*whileLoop/],
      [(a) => a.withData(() => 0), 'trace', /cond.*whileLoop/],
      [(a) => a.greater(0).any(), 'trace', /keepdims/],
      [(a) => nd.keep(a.add(1)), 'trace', /return it/],
      [(a) => new Map([[0, a.add(1)]]), 'trace', /lists and plain objects/],
      [(a, held) => (held.a = a.add(1)), 'trace', /changes a list or object/],
      [() => new nd.Generator(1).state, 'trace', /state/],
      [async (a) => a, 'argument', /synchronous/],
      [lazy, 'disposed', /disposed/],
    ]) {
      assertFails(() => nd.jit(f)(x, { a: x }), code, message);
    }
    nd.jit((a) => void (leaked = a.add(1)))(x);
    assertFails(() => leaked.item(), 'disposed', /disposed/);
    assertArray(x.add(1), [2]);
  });

  it('reads what follows from constants and captures', () => {
    const w = nd.array([2, 3]);
    const f = nd.jit((x) => x.multiply(nd.arange(3000).sum().item() + w.multiply(2).max().item()));
    assertArray(f(nd.array(1)), 4498506);
    w.assign(0);
    assertArray(f(nd.array(1)), 4498500);
  });

  it('bounds its traces, frees them, and works when no two calls are alike', () => {
    const f = counted((x, k) => x.multiply(k).add(nd.ones([40])));
    const x = nd.ones([40]);
    const call = (k) =>
      assert.equal(
        nd.scope(() => f(x, k).sum().item()),
        40 * (k + 1),
      );
    const before = nd.memory();
    for (let k = 0; k < 1000; k++) call(k);
    const allocated = nd.NDArray.allocatedBytes();
    for (let k = 1000; k < 5000; k++) call(k);
    assert.ok(nd.NDArray.allocatedBytes() < allocated + 20_000);
    for (let i = 0; i < 40; i++) call(0.5);
    const { traces } = f;
    call(0.5);
    assert.equal(f.traces, traces);
    f.dispose();
    assert.ok(nd.NDArray.allocatedBytes() < allocated - 20_000);
    assert.deepEqual([nd.memory().arrays, nd.memory().bytes], [before.arrays, before.bytes]);
    call(0.5);
  });

  it('explains what fused, without running', () => {
    const calls = nd.zeros([]);
    const f = nd.jit((x, w) => {
      calls.assign(calls.add(1));
      const h = nd.nn.relu(x.matmul(w).add(1));
      return nd.roll(h, 1, 1).multiply(h).sum(1);
    });
    const text = f.explain(nd.ones([50, 64]), nd.ones([64, 64]));
    assert.match(text, /matmul \(matmul, add, relu\) -> float64 \[50, 64\]/);
    assert.match(text, /fused loop of 50 rows of 64 \(roll, multiply, sum\)/);
    assertArray(calls, 0);
  });

  it('compiles a whole training step, with its updater and schedule', () => {
    const [x, labels] = [normal([40, 6]), nd.arange(40).remainder(3).astype('int32')];
    const train = (wrap) => {
      const params = { w: normal([6, 50], 2), b: nd.zeros([50]), v: normal([50, 3], 3) };
      const adam = nd.updaters.adam({ learningRate: (step) => 0.1 / (1 + step), clipNorm: 1 });
      const loss = ({ w, b, v }, input) =>
        nd.loss.sparseSoftmaxCrossEntropy(nd.tanh(nd.nn.linear(input, w, b)).matmul(v), labels);
      const step = wrap((p, input) => {
        const { value, grad } = nd.valueAndGrad(loss)(p, input);
        adam.update(p, grad);
        return value;
      });
      const losses = [1, 2, 3, 4].map(() => step(params, x));
      assertFails(() => step(params, x.multiply(NaN)), 'diverged', /NaN/);
      adam.learningRate = 0.5;
      return nd.concat([...losses, step(params, x), params.w].map((y) => y.ravel()));
    };
    assertClose(
      train(nd.jit),
      train((f) => f),
      { rtol: 1e-9 },
    );
  });

  it('gives zero for a zero cotangent, and refuses a lost gradient', () => {
    const d = nd.tile(nd.array([[4, 0, -1]]), [40, 1]);
    const bad = nd.concat([nd.ones([39, 3]), nd.full([1, 3], -Infinity)]);
    for (const f of [
      (x) => nd.where(x.greater(0), nd.sqrt(x), 0).sum(),
      (x) => nd.matmul(bad, x.T).slice(':39').sum(),
      (x) => nd.nn.softmax(x.add(bad)).slice(':39', 0).sum(),
    ]) {
      assertClose(nd.jit(nd.grad(f))(d), nd.grad(f)(d), { rtol: 1e-12 });
      assert.ok(nd.isfinite(nd.grad(f)(d)).all());
    }
    assertFails(() => nd.jit(nd.grad(() => d.sum()))(d), 'gradient', /not its own argument/);
  });

  it('nests with the other transforms in any order', () => {
    const f = (x) => nd.sin(x).multiply(x.sum()).sum();
    const rows = normal([4, 3]);
    const expected = nd.stack([...rows].map((x) => nd.grad(f)(x)));
    const { jit, grad, vmap } = nd;
    const summed = (g) => (x) => g(x).sum();
    for (const g of [
      jit(vmap(grad(f))),
      vmap(jit(grad(f))),
      vmap(grad(jit(f))),
      jit(jit(vmap(grad(jit(f))))),
      grad(summed(vmap(f))),
      grad(summed(jit(vmap(f)))),
      jit(grad(summed(vmap(jit(f))))),
    ]) {
      assertClose(g(rows), expected, { rtol: 1e-12 });
    }
    const inner = counted(f);
    for (let i = 0; i < 3; i++) grad(inner)(rows);
    assert.equal(inner.traces, 1);
  });

  it('runs a graph, with its variables, branches and loops', () => {
    const sd = new nd.SameDiff();
    const [x, w] = [sd.placeholder('x', { shape: [] }), sd.variable('w', 2)];
    const [grown] = sd.whileLoop(
      [x],
      (v) => v.less(20),
      (v) =>
        sd.ifCond(
          v.less(5),
          () => v.multiply(w),
          () => v.add(7),
        ),
    );
    const plain = (value) => sd.output({ x: value }, [grown])[grown.name];
    const [f, slope] = [plain, nd.grad(plain)].map((g) => nd.jit(g));
    for (const weight of [2, 3]) {
      w.assign(weight);
      for (const start of [1, 6, 30].map((value) => nd.array(value))) {
        assertSameArray(f(start), plain(start));
        assertSameArray(slope(start), nd.grad(plain)(start));
      }
    }
  });

  it('is interpreted where the engine forbids compiling', () => {
    const output = runFresh(`
      await nd.init();
      let tries = 0;
      WebAssembly.Module = function () { tries++; throw new WebAssembly.CompileError('forbidden'); };
      const f = nd.jit((x) => x.multiply(2).add(1).square().sum());
      const x = nd.ones([1e6]);
      console.log([1, 2, 3].map(() => f(x).item()).join(), tries);`);
    assert.equal(output, '9000000,9000000,9000000 1');
  });
});

describe('runAsync', () => {
  const nested = nd.jit(
    (limit) =>
      nd.scan(
        (total) => [
          nd.whileLoop(
            [total, 0],
            (_, i) => i.less(limit),
            (t, i) => [t.add(1), i.add(1)],
          )[0],
          null,
        ],
        0,
        null,
        { length: 1000 },
      )[0],
  );

  it('gives what a call gives, and lets timers run meanwhile', async () => {
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    const results = await Promise.all([3000, 2].map((limit) => nested.runAsync([nd.array(limit)])));
    clearInterval(timer);
    assert.deepEqual(
      results.map((y) => y.item()),
      [3e6, 2000],
    );
    assert.ok(ticks > 0);
  });

  it('obeys its signal inside nested loops', async () => {
    await assertRejects(
      nested.runAsync([nd.array(1e6)], { signal: AbortSignal.timeout(30) }),
      'aborted',
      /runAsync/,
    );
    await assertRejects(
      nested.runAsync([nd.array(1)], { signal: AbortSignal.abort() }),
      'aborted',
      /signal/,
    );
    await assertRejects(nested.runAsync(nd.array(1)), 'argument', /list of arguments/);
    assertArray(nested(nd.array(1)), 1000);
  });
});
