import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel } from '../support/onnx-model.js';

const namesOf = (values) => values.map(({ name }) => name);
const x = [1, 2];

function chain() {
  const sd = new nd.SameDiff();
  const given = sd.placeholder('x', { shape: [null] });
  const h = given.multiply(sd.constant('w', [2, 3]), { name: 'h' });
  return { sd, given, h, y: h.add(1, { name: 'y' }) };
}

describe('replace', () => {
  it('gives earlier readers a value that is computed from the old one', async () => {
    const { sd, h, y } = chain();
    assertArray(y.value({ x }), [3, 7]);
    const shift = sd.variable('shift', [10, 20]);
    sd.replace('h', h.add(shift));
    assertArray(y.value({ x }), [13, 27]);
    assertArray(h.value({ x }), [2, 6]);
    assertArray(sd.gradients({ x }, y).shift, [1, 1]);
    assert.deepEqual(namesOf(sd.outputs), ['y']);
    shift.assign([0, 1]);
    assertArray((await nd.SameDiff.load(await sd.save())).output({ x }).y, [3, 8]);
  });

  it('makes no output of a value that nothing reads any more', () => {
    const { sd, given } = chain();
    sd.replace('h', sd.constant('fixed', [5, 5]));
    assertArray(sd.output().y, [6, 6]);
    nd.negative(given, { name: 'other' });
    assert.deepEqual(namesOf(sd.outputs), ['y', 'other']);
  });

  it('replaces weights and inputs, and infers what follows anew', () => {
    const { sd, y } = chain();
    const folded = sd.get('w').multiply(2);
    const sizes = sd.constant('sizes', [1, 2], { dtype: 'int32' });
    const shaped = y.reshape(sizes);
    sd.replace('w', sd.variable('v', [1, 1]));
    sd.replace('x', sd.placeholder('bytes', { dtype: 'uint8', shape: [2] }).astype('float64'));
    sd.replace(sizes, sd.constant('others', [2, 1], { dtype: 'int32' }));
    assert.deepEqual(shaped.shape, [2, 1]);
    assertArray(shaped.value({ bytes: x }), [[2], [3]]);
    assertArray(folded.value(), [2, 2]);
    assert.deepEqual(namesOf(sd.inputs), ['x', 'bytes']);
  });

  it('reaches the readers in branches, loops and gradients', () => {
    const { sd, h } = chain();
    const add = (i, total) => [
      i.add(1),
      total.add(
        sd
          .ifCond(
            i.less(1),
            () => h,
            () => h.negative(),
          )
          .sum(),
      ),
    ];
    const [, total] = sd.whileLoop([0, 0], (i) => i.less(3), add);
    const slope = nd.grad((v) => v.multiply(h).sum())(sd.get('w'));
    const scaled = sd.ifCond(
      true,
      () => h.multiply(10),
      () => h,
    );
    sd.replace(h, scaled);
    assertArray(total.value({ x }), -80);
    assertArray(slope.value({ x }), [20, 60]);
  });

  it("keeps the name of a model's output", async () => {
    const nodes = [node('Neg', ['x'], ['y']), node('Abs', ['y'], ['z'])];
    const parts = { node: nodes, input: [input('x', 'float64', [2])], output: ['y', 'z'] };
    const sd = await nd.importOnnx(onnxModel(parts));
    sd.replace('y', sd.get('y').multiply(3));
    assert.deepEqual(namesOf(sd.outputs), ['y', 'z']);
    assertArray(sd.output({ x }).y, [-3, -6]);
    assertArray(sd.output({ x }).z, [3, 6]);
  });

  it("keeps random streams, custom gradients and the updater's state", async () => {
    const build = () => {
      const { sd, y } = chain();
      const noise = nd.random.normal([2], 0, 1, { graph: sd, rng: new nd.Generator(1) });
      const doubled = nd.customGradient(
        (v) => v,
        (dy) => dy.multiply(2),
      );
      y.add(noise)
        .multiply(doubled(sd.variable('v', [1, 1])))
        .square()
        .sum({ name: 'loss' });
      return sd;
    };
    const [edited, plain] = [build(), build()];
    for (const sd of [edited, plain]) {
      await sd.fit({ x }, { loss: 'loss', updater: nd.updaters.adam(), shuffle: false });
      if (sd === edited) sd.replace('h', nd.identity(sd.get('h')));
      await sd.fit({ x });
    }
    assertSameArray(edited.get('v').value(), plain.get('v').value());
  });

  it('ends the traces and the paused runs of the old graph', async () => {
    const { sd, h, y } = chain();
    const compiled = nd.jit((each) => y.value({ x: each }));
    assertArray(compiled(nd.array(x)), [3, 7]);
    const [count] = sd.whileLoop(
      [h.sum()],
      (i) => i.less(1e9),
      (i) => i.add(1),
      { maxIterations: 1e9 },
    );
    const run = sd.outputAsync({ x }, count);
    sd.replace(h, h.negative());
    await assertRejects(run, 'argument', /edited during this run/);
    assertArray(compiled(nd.array(x)), [-1, -5]);
  });

  it('refuses what would not run, and changes nothing', () => {
    const { sd, given, h, y } = chain();
    const [single, long] = [h.astype('float32'), sd.constant('long', [1, 2, 3])];
    const [nodes, foreign] = [sd.nodes, chain().h];
    assertFails(() => sd.replace(h, single), 'dtype', /'h' is float64 \[2\], but .* float32/);
    assertFails(() => sd.replace(h, long), 'shape', /'long' is float64 \[3\]/);
    assertFails(() => sd.replace(given, long), 'shape', /node 'h'/);
    assertFails(() => sd.replace(y, y), 'argument', /nothing reads 'y'/);
    assertFails(() => sd.replace('hh', y), 'argument', /no value named 'hh'/);
    assertFails(() => sd.replace(h, foreign), 'argument', /another graph/);
    assertFails(() => sd.replace(h, nd.zeros([2])), 'argument', /a name or an SDVariable/);
    assertFails(
      () =>
        sd.ifCond(
          true,
          () => sd.replace(h, given),
          () => h,
        ),
      'argument',
      /being built/,
    );
    assertFails(() => nd.grad((v) => sd.replace(h, given) ?? v)(1), 'trace', /inside grad/);
    assert.deepEqual(sd.nodes, nodes);
    assertArray(y.value({ x }), [3, 7]);
  });
});

describe('save without training', () => {
  it('keeps the weights, and starts the updater afresh', async () => {
    const { sd, y } = chain();
    y.multiply(sd.variable('v', [1, 1])).sum({ name: 'loss' });
    await sd.fit({ x }, { loss: 'loss', updater: nd.updaters.adam(), epochs: 2 });
    const bytes = await sd.save({ training: false });
    const names = Object.keys(await nd.loadSafetensors(bytes));
    assert.deepEqual(
      names.filter((name) => name.startsWith('updater')),
      [],
    );
    const again = await nd.SameDiff.load(bytes);
    assertSameArray(again.get('v').value(), sd.get('v').value());
    assert.deepEqual(again.training, new nd.SameDiff().training);
    assert.equal(sd.training.steps, 2);
    await assertRejects(sd.save({ training: 0 }), 'argument', /true or false/);
  });
});
