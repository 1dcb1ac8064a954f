import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects, assertSameArray } from '../support/assertions.js';
import { constNode, graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';

const GRAPH = new URL('../../web/examples/core-ops.pb', import.meta.url);
const bytes = readFileSync(GRAPH);
const open = (...nodes) => nd.importTensorFlow(graphDef(nodes));
const identity = (name, ...input) => ({ name, op: 'Identity', input });

describe('importTensorFlow', () => {
  it("gives TensorFlow's results, run after run, from every kind of source", async () => {
    const recording = readFileSync(new URL('../fixtures/core-ops.json', import.meta.url), 'utf8');
    const { feeds, runs } = JSON.parse(recording);
    const buffer = Uint8Array.from(bytes).buffer;
    for (const source of [bytes, buffer, new Blob([bytes]), new Response(bytes), GRAPH]) {
      const sd = await nd.importTensorFlow(source);
      for (const run of runs) {
        const results = sd.output(feeds, Object.keys(run));
        for (const [name, { dtype, values }] of Object.entries(run)) {
          assertSameArray(results[name], nd.array(values, { dtype }));
        }
      }
    }
  });

  it('reads constants in each of their encodings', async () => {
    const { repeated, empty, half, flag, long } = (
      await open(
        constNode('repeated', 'float32', [3], { floats: [1, 2] }),
        constNode('empty', 'int8', [2], {}),
        constNode('half', 'float16', [], { halves: [0x3e00] }),
        constNode('flag', 'bool', [2], { bools: [false, true] }),
        constNode('long', 'int64', [], { longs: ['9007199254740993'] }),
      )
    ).output({}, ['repeated', 'empty', 'half', 'flag', 'long']);
    assertArray(repeated, [1, 2, 2]);
    assertArray(empty, [0, 0], 'int8');
    assertArray(half, 1.5, 'float16');
    assertArray(flag, [false, true]);
    assertArray(long, 2n ** 53n + 1n);
  });

  it('takes nodes in any order, with control inputs', async () => {
    const x = placeholderNode('x', 'int32', null);
    const sd = await open(identity('y', 'x:0', '^wait'), { name: 'wait', op: 'NoOp' }, x);
    assertArray(sd.output({ x: [4] }).y, [4], 'int32');
  });

  it('lists unsupported nodes, and runs whatever does not need them', async () => {
    const odd = { name: 'odd', op: 'NoSuchOp', input: ['c'] };
    const sd = await open(constNode('c', 'int32', [], { ints: [3] }), odd, identity('y', 'odd'));
    assert.deepEqual(sd.unsupported, [{ node: 'odd', op: 'NoSuchOp' }]);
    assertArray(sd.get('c').value(), 3);
    assertFails(() => sd.output({ odd: [1] }), 'dtype', /feed 'odd'.*give an NDArray/);
    assertArray(sd.output({ odd: Int8Array.of(1) }).y, [1], 'int8');
    assertFails(() => sd.output({}, ['y']), 'unsupported', /NoSuchOp \(node 'odd'\)/);
  });

  it('names what is wrong with a graph', async () => {
    await assertRejects(open(identity('a', 'b')), 'format', /'b', which is not in the graph/);
    await assertRejects(open(identity('a', 'b'), identity('b', 'a')), 'format', /depends on it/);
    await assertRejects(open(identity('a'), identity('a')), 'format', /two nodes/);
    const short = constNode('c', 'int32', [2], { content: new Uint8Array(4) });
    await assertRejects(open(short), 'format', /node 'c'/);
  });

  it('names what is wrong with a file', async () => {
    const refused = (source, code, message) =>
      assertRejects(nd.importTensorFlow(source), code, message);
    await refused(bytes.subarray(0, 100), 'format', /^importTensorFlow: .*cut short/);
    await refused(new Uint8Array(0), 'format', /empty|no nodes/);
    await refused(Buffer.from('node {\n  name: "x"\n  op: "Const"\n}\n'), 'format', /text/);
    await refused('model.pb', 'argument', /Uint8Array, ArrayBuffer, Blob, Response or URL/);
    await refused(new Response('', { status: 404 }), 'io', /404/);
    await refused(new URL('absent.pb', GRAPH), 'io', /absent\.pb/);
  });

  it('refuses a length that would wrap around in 32 bits', async () => {
    const wrapping = Buffer.from('12faffffff0f0000', 'hex');
    await assertRejects(nd.importTensorFlow(wrapping), 'format', /damaged/);
  });

  it('survives damage to any one byte, and leaks nothing', async () => {
    const before = nd.memory().bytes;
    for (let i = 0; i < bytes.length; i++) {
      const damaged = Uint8Array.from(bytes).with(i, bytes[i] ^ (1 << (i % 8)));
      await nd.importTensorFlow(damaged).then(
        (sd) => sd.dispose(),
        (error) => assert.ok(error instanceof nd.NdError && error.code !== 'internal', error),
      );
    }
    assert.ok(nd.memory().bytes <= before);
  });
});
