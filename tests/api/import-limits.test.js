// Small files that ask for much: each is refused with its cause, or runs within the 1 MB stack.
import assert from 'node:assert/strict';
import { afterEach, describe, it } from 'node:test';
import { delimited, writeMessage } from '../fuzz/message.js';
import { assertFails, assertRejects } from '../support/assertions.js';
import { constNode, functionDef, graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { graph, input, node, onnxModel, tensor } from '../support/onnx-model.js';

const times = (length, item) => Array.from({ length }, (_, i) => item(i));
const MEGABYTE = new Uint8Array(1 << 20);

afterEach(() =>
  assert.equal(
    nd.scope(() => nd.sum([1, 2]).item()),
    3,
  ),
);

/** Checks `y` for an `x` of 2, by every kind of run, also after save and load. */
async function assertRuns(importing, value, slope) {
  const imported = await importing;
  for (const sd of [imported, await nd.SameDiff.load(await imported.save())]) {
    assert.equal(sd.output({ x: 2 }, ['y']).y.item(), value);
    assert.equal(sd.output({ x: 2 }, ['y'], { optimize: false }).y.item(), value);
    assert.equal(sd.gradients({ x: 2 }, 'y', ['x']).x.item(), slope);
    sd.dispose();
  }
}

describe('limits of a GraphDef', () => {
  const open = (nodes, functions) => nd.importTensorFlow(graphDef(nodes, functions));
  const x = placeholderNode('x', 'float32', []);
  const call = (name, callee, argument) => ({
    name,
    op: 'PartitionedCall',
    input: [argument],
    attr: { f: { func: { name: callee } } },
  });
  const square = { name: 'c', op: 'Square', input: ['a'] };

  /** `y` calls down through `depth` functions, each of which has the nodes that `calls` gives. */
  const nested = (depth, calls, innermost = [square]) =>
    open(
      [x, call('y', `f${depth - 1}`, 'x')],
      times(depth, (i) => functionDef(`f${i}`, i ? calls(`f${i - 1}`) : innermost, 'c:y:0')),
    );
  const once = (callee) => [call('c', callee, 'a')];
  const twice = (callee) => [call('b', callee, 'a'), call('c', callee, 'b:output:0')];

  it('runs calls nested 64 deep, and refuses more', async () => {
    await assertRuns(nested(64, once), 4, 4);
    await assertRejects(nested(65, once), 'limit', /nest at most 64 deep/);
    await assertRejects(nested(20_000, once), 'limit', /nest at most 64 deep/);
  });

  it('refuses recursion, also through another function', async () => {
    await assertRejects(nested(1, once, once('f0')), 'limit', /recursively/);
    await assertRejects(nested(3, once, once('f2')), 'limit', /recursively/);
  });

  it('refuses calls that multiply nodes, constants, inputs or names', async () => {
    await assertRejects(nested(40, twice), 'limit', /expand to more than/);
    for (const innermost of [
      [constNode('c', 'uint8', [MEGABYTE.length], { content: MEGABYTE })],
      [{ name: 'c', op: 'Identity', input: ['a', ...times(50_000, () => '^a')] }],
      [
        { ...square, name: 'n'.repeat(1 << 20) },
        { ...square, input: [`${'n'.repeat(1 << 20)}:y:0`] },
      ],
    ]) {
      await assertRejects(nested(14, twice, innermost), 'limit', /expand to more than \d+ bytes/);
    }
  });

  it('refuses a constant that repeats one value too often, and takes a plausible one', async () => {
    const filled = (name, shape) => constNode(name, 'float32', shape, { floats: [1] });
    await assertRejects(open([filled('c', [1 << 28])]), 'limit', /'c'.*expand to more than/);
    await assertRejects(open(times(99, (i) => filled(`c${i}`, [1 << 22]))), 'limit', /expand/);
    await assertRejects(open([filled('c', [1 << 16, 1 << 16])]), 'limit', /'c'.*too large/);
    await assertRejects(
      open([
        filled(
          'c',
          times(33, () => 1),
        ),
      ]),
      'limit',
      /'c'.*32 axes/,
    );
    const sd = await open([filled('c', [2048, 2048])]);
    assert.deepEqual(sd.get('c').shape, [2048, 2048]);
    sd.dispose();
  });

  it('names a node of a cycle, and one with a dangling input, in functions too', async () => {
    const reads = (name, source) => ({ name, op: 'Neg', input: [source] });
    const ring = times(50_000, (i) => reads(`n${i}`, `n${(i + 1) % 50_000}`));
    await assertRejects(open(ring), 'format', /node 'n\d+'.*depends on it/);
    await assertRejects(nested(1, once, [reads('c', 'c:y:0')]), 'format', /node 'c'/);
    await assertRejects(nested(1, once, [reads('c', 'gone:y:0')]), 'format', /node 'c'.*'gone'/);
  });

  it('runs, differentiates and frees a chain of 50,000 nodes', async () => {
    const names = ['x', ...times(49_999, (i) => `n${i}`), 'y'];
    const chain = times(50_000, (i) => ({ name: names[i + 1], op: 'Neg', input: [names[i]] }));
    await assertRuns(open([x, ...chain.reverse()]), 2, 1);
  });
});

describe('limits of an ONNX model', () => {
  const open = (parts, options) => nd.importOnnx(onnxModel(parts, options));
  const x = input('x', 'float32', []);
  const known = [
    tensor('yes', 'bool', [], { ints: [1] }),
    tensor('one', 'int64', [], { longs: [1] }),
  ];

  const branch = (inner, output, level) =>
    node('If', ['yes'], [output], {
      then_branch: { g: graph({ node: [inner], output: inner.output }) },
      else_branch: {
        g: graph({ node: [node('Neg', ['x'], [`e${level}`])], output: [`e${level}`] }),
      },
    });
  const loop = (inner, output, level) => {
    const inputs = ['i', 'go', 'v'].map((name) => ({ name: name + level }));
    const g = graph({ input: inputs, node: [inner], output: [`go${level}`, ...inner.output] });
    return node('Loop', ['one', '', 'x'], [output], { body: { g } });
  };

  /** Each level is a function's body, since protobufjs refuses to nest messages deeply. */
  function nested(depth, wrap) {
    const functions = times(depth, (i) => ({
      name: `F${i}`,
      input: ['x', 'yes', 'one'],
      output: ['r'],
      node: [
        wrap(
          i ? node(`F${i - 1}`, ['x', 'yes', 'one'], ['t']) : node('Mul', ['x', 'x'], ['t']),
          'r',
          i,
        ),
      ],
    }));
    const top = node(`F${depth - 1}`, ['x', 'yes', 'one'], ['y']);
    return open({ input: [x], initializer: known, node: [top], output: ['y'] }, { functions });
  }

  for (const [name, wrap] of Object.entries({ branches: branch, loops: loop })) {
    it(`runs ${name} and calls nested 64 deep, and refuses more`, async () => {
      await assertRuns(nested(32, wrap), 4, 4);
      await assertRejects(nested(33, wrap), 'limit', /nest at most 64 deep/);
    });
  }

  it('refuses messages nested 5,000 deep', async () => {
    let body = Buffer.of();
    for (let i = 0; i < 5000; i++) {
      const attribute = writeMessage([delimited(6, body)]);
      body = writeMessage([
        delimited(1, writeMessage([delimited(4, 'If'), delimited(5, attribute)])),
      ]);
    }
    const model = Buffer.concat([onnxModel({ output: [] }), writeMessage([delimited(7, body)])]);
    await assertRejects(nd.importOnnx(model), 'limit', /nest at most 64 deep/);
  });

  it('refuses constants that are sparse, inlined or read from outside too often', async () => {
    const values = tensor('s', 'float32', [0], {});
    const sparse = [{ values, indices: tensor('', 'int64', [0], {}), dims: [1 << 28] }];
    await assertRejects(open({ sparse, output: ['s'] }), 'limit', /'s'.*expand to more than/);

    const value = { t: tensor('', 'int8', [MEGABYTE.length], { raw: MEGABYTE }) };
    const functions = [
      { name: 'F', output: ['c'], node: [node('Constant', [], ['c'], { value })] },
    ];
    const calls = times(5000, (i) => node('F', [], [`c${i}`]));
    await assertRejects(open({ node: calls, output: ['c0'] }, { functions }), 'limit', /expand/);

    const outside = { place: 1, external: [{ key: 'location', value: 'w' }] };
    const initializer = times(5000, (i) => tensor(`w${i}`, 'int8', [MEGABYTE.length], outside));
    const model = onnxModel({ initializer, output: ['w0'] });
    await assertRejects(nd.importOnnx(model, { externalData: { w: MEGABYTE } }), 'limit', /expand/);
  });

  it('leaves a huge fill to the run that needs it, which refuses it', async () => {
    const sd = await open({
      initializer: [tensor('shape', 'int64', [2], { longs: [1 << 20, 1 << 20] })],
      node: [node('ConstantOfShape', ['shape'], ['y'])],
      output: ['y'],
    });
    assertFails(() => sd.output({}), 'limit', /node 'y'.*too large/);
    sd.dispose();
  });

  it('names a node of a cycle, and one with a dangling input', async () => {
    const ring = times(50_000, (i) => node('Neg', [`n${(i + 1) % 50_000}`], [`n${i}`]));
    await assertRejects(open({ node: ring, output: ['n0'] }), 'format', /node 'n\d+'.*cycle/);
    const dangling = { node: [node('Neg', ['gone'], ['y'])], output: ['y'] };
    await assertRejects(open(dangling), 'format', /node 'y' reads 'gone'/);
  });
});
