// onnxruntime's op types and 4-bit tensors, beyond the results that the recordings hold.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertRejects } from '../support/assertions.js';
import { assertCaseSlopes } from '../support/case-slopes.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { describeOptimized } from '../support/optimized-case.js';
import { readFixture } from '../support/shared-cases.js';

const RECORDINGS = readFixture('onnx/microsoft.jsonl.gz').filter(({ error }) => !error);

const microsoft = (...parts) => ({ ...node(...parts), domain: 'com.microsoft' });

describe('gradients, against central differences', () => {
  // Differences across a rounding or a jump say nothing of the slope.
  const isSmooth = ({ name, outputs }) =>
    outputs.out0?.dtype === 'float32' && !/^DynamicQuantize|Clip|Thresholded/.test(name);

  for (const recording of RECORDINGS.filter(isSmooth)) {
    it(recording.name, () =>
      assertCaseSlopes(recording, { dtype: 'float32', step: 1 / 256, tolerance: 2e-3 }),
    );
  }
});

describe('optimised against plain', () => describeOptimized(RECORDINGS));

describe('DynamicQuantizeLSTM', () => {
  it('has nearly the gradient of the LSTM that it stands for', async () => {
    const rng = new nd.Generator(2);
    const levels = (rows) => nd.random.uniform([1, rows, 8], -99, 99, { rng }).astype('int8');
    const [w, r, x] = [levels(3), levels(2), nd.random.normal([4, 2, 3], 0, 1, { rng })];
    const gradientOf = async (layer, dtype, arrange) => {
      const sd = await nd.importOnnx(
        onnxModel({
          node: [layer],
          initializer: [
            tensor('s', 'float32', [1], { floats: [0.01] }),
            tensor('z', 'int8', [1], { ints: [0] }),
          ],
          input: [input('x', 'float32', x.shape), input('w', dtype), input('r', dtype)],
          output: ['y'],
        }),
      );
      return sd.gradients({ x, w: arrange(w), r: arrange(r) }, 'y', ['x']).x;
    };
    const inputs = ['x', 'w', 'r', '', '', '', '', '', 's', 'z', 's', 'z'];
    assertClose(
      await gradientOf(microsoft('DynamicQuantizeLSTM', inputs, ['y']), 'int8', (m) => m),
      await gradientOf(node('LSTM', ['x', 'w', 'r'], ['y']), 'float32', (m) =>
        m.astype('float32').multiply(0.01).transpose([0, 2, 1]),
      ),
      { atol: 0.01 },
    );
  });
});

describe('GroupQueryAttention', () => {
  const heads = { num_heads: { i: 4 }, kv_num_heads: { i: 2 }, local_window_size: { i: 3 } };
  const decoder = (attributes = {}) =>
    nd.importOnnx(
      onnxModel({
        node: [
          microsoft(
            'GroupQueryAttention',
            ['qkv', '', '', 'key', 'value', 'last', 'total'],
            ['y', 'nextKey', 'nextValue'],
            { ...heads, ...attributes },
          ),
        ],
        input: [
          input('qkv', 'float32', [1, 'length', 32]),
          input('key', 'float32', [1, 2, 'past', 4]),
          input('value', 'float32', [1, 2, 'past', 4]),
          input('last', 'int32', [1]),
          input('total', 'int32', []),
        ],
        output: ['y', 'nextKey', 'nextValue'],
      }),
    );
  const cacheOf = (room) => nd.zeros([1, 2, room, 4], { dtype: 'float32' });
  const tokens = nd.random.normal([1, 6, 32], 0, 1, { rng: new nd.Generator(3) });

  it('infers the sizes that do not depend on the lengths', async () => {
    const sd = await decoder();
    assert.deepEqual(sd.get('y').shape, [1, null, 16]);
    assert.deepEqual(sd.get('nextKey').shape, [1, 2, null, 4]);
  });

  for (const room of [0, 6]) {
    it(`decodes as it reads a prompt, from a cache of ${room}`, async () => {
      const sd = await decoder();
      let [key, value] = [cacheOf(room), cacheOf(room)];
      const { y: whole } = sd.output({ qkv: tokens, key, value, last: [5], total: 6 });
      for (let t = 0; t < 6; t++) {
        const at = `:, ${t}:${t + 1}`;
        const results = sd.output({ qkv: tokens.slice(at), key, value, last: [t], total: t + 1 });
        assertClose(results.y, whole.slice(at), { atol: 1e-6 });
        [key, value] = [results.nextKey, results.nextValue];
      }
    });
  }

  it('gives the tokens of a padded prompt what they have alone', async () => {
    const [sd, key] = [await decoder(), cacheOf(0)];
    const run = (qkv) => sd.output({ qkv, key, value: key, last: [3], total: qkv.shape[1] }).y;
    assertClose(run(tokens).slice(':, :4'), run(tokens.slice(':, :4')), { atol: 1e-6 });
  });

  it('refuses lengths that the cache does not hold', async () => {
    const sd = await decoder();
    const [key, qkv] = [cacheOf(2), tokens.slice(':, :1')];
    const run = async (last, total) => sd.output({ qkv, key, value: key, last: [last], total });
    await assertRejects(run(3, 4), 'argument', /total_sequence_length from 1 to 3, got 4/);
    await assertRejects(run(3, 3), 'argument', /seqlens_k from 0 to 2, got 3/);
    await assertRejects(run(-1, 3), 'argument', /seqlens_k from 0 to 2, got -1/);
  });

  it('refuses a quantised cache by name', async () => {
    const { unsupported } = await decoder({ k_quant_type: { s: 'PER_TENSOR' } });
    assert.match(unsupported[0].op, /GroupQueryAttention with k_quant_type 'PER_TENSOR'/);
    const [sd, key] = [await decoder({ kv_cache_bit_width: { i: 8 } }), cacheOf(0)];
    const run = async () => sd.output({ qkv: tokens, key, value: key, last: [5], total: 6 });
    await assertRejects(run(), 'unsupported', /quantised cache/);
  });
});

describe('the domain com.microsoft', () => {
  const parts = (op) => ({
    node: [microsoft(op, ['x'], ['y'])],
    input: [input('x', 'float32', [2])],
    output: ['y'],
  });

  it('has unsupported types, named in full', async () => {
    const sd = await nd.importOnnx(onnxModel(parts('Relu')));
    assert.deepEqual(sd.unsupported, [{ node: 'y', op: 'com.microsoft.Relu' }]);
  });

  it("yields to the model's own function", async () => {
    const own = { name: 'Gelu', domain: 'com.microsoft', input: ['a'], output: ['b'] };
    const functions = [{ ...own, node: [node('Neg', ['a'], ['b'])] }];
    const sd = await nd.importOnnx(onnxModel(parts('Gelu'), { functions }));
    assert.deepEqual([...sd.output({ x: [1, 2] }).y.data()], [-1, -2]);
  });
});

describe('4-bit tensors', () => {
  const importWith = (nodes, raw = [0x8f, 0x07]) =>
    nd.importOnnx(
      onnxModel({
        node: nodes,
        initializer: [tensor('w', 'int4', [3], { raw }), tensor('u', 'uint4', [3], { raw })],
        input: [input('x', 'float32', [3])],
        output: ['y'],
      }),
    );
  const cast = [node('Identity', ['w'], ['v']), node('Cast', ['v'], ['y'], { to: { i: 1 } })];

  it('stay packed, and read as bytes', async () => {
    const values = (await importWith(cast)).output({}, ['y', 'w', 'u', 'w/packed']);
    assert.deepEqual(values.y.data(), Float32Array.of(-1, -8, 7));
    assert.deepEqual(values.w.data(), Int8Array.of(-1, -8, 7));
    assert.deepEqual(values.u.data(), Uint8Array.of(15, 8, 7));
    assert.deepEqual(values['w/packed'].data(), Uint8Array.of(0x8f, 0x07));
  });

  it('are refused where bytes would give another result', async () => {
    const sd = await importWith([
      node('Identity', ['w'], ['v']),
      node('QuantizeLinear', ['x', 'x', 'v'], ['y'], { axis: { i: 0 } }),
      node('CastLike', ['x', 'u'], ['z']),
    ]);
    assert.deepEqual(
      sd.unsupported.map(({ op }) => op),
      ['QuantizeLinear with a 4-bit input', 'CastLike with a 4-bit input'],
    );
  });

  it('need as many bytes as their shape says', () =>
    assertRejects(importWith(cast, [1, 2, 3]), 'format', /initializer 'w.*needs 2 bytes/));
});
