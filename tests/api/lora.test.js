import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertRejects,
  assertSameArray,
} from '../support/assertions.js';
import { constNode, graphDef, placeholderNode, typeAttr } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor, TYPE_CODES } from '../support/onnx-model.js';

const rng = new nd.Generator(1);
const normal = (shape, std = 1) => nd.random.normal(shape, 0, std, { rng });
const namesOf = (values) => values.map(({ name }) => name);
const largest = (x) => nd.abs(x).max().item();
const assertNear = (got, want, share) => assertClose(got, want, { atol: share * largest(want) });

// Large enough for packing, and no multiple of a vector or a panel.
const SIZES = [48, 291, 253, 7];
const ROWS = 13;
const LAYERS = SIZES.slice(1).map((n, i) => ({ i, k: SIZES[i], n }));
const x = normal([ROWS, SIZES[0]]);
const target = normal([ROWS, SIZES.at(-1)]);

/** Weights that 4 bits hold exactly, so that every format has the same network. */
const STEP = 2 ** -6;
const LEVELS = LAYERS.map(({ k, n }) => nd.random.integers([k, n], -7, 8, { rng }).astype('int8'));
const WEIGHTS = LEVELS.map((levels) => levels.astype('float32').multiply(STEP));
const BIASES = LAYERS.map(({ n }) => normal([n], 0.125).astype('float16').astype('float32'));

const initializer = (name, array) => tensor(name, array.dtype, array.shape, { raw: array.bytes() });
const microsoft = (...args) => ({ ...node(...args), domain: 'com.microsoft' });
const cast = (from, to, dtype) => node('Cast', [from], [to], { to: { i: TYPE_CODES[dtype] } });
const scalar = (value, dtype = 'float32') => nd.array(value, { dtype });

/** `product` gives the nodes from one value to another, and `has` adds an initializer. */
function onnxNetwork(product, dtype = 'float32') {
  const initializers = [];
  const has = (name, array) => initializers.push(initializer(name, array)) && name;
  const nodes = LAYERS.flatMap((layer) => {
    const { i } = layer;
    const own = (name, array) => has(`onnx::${name}_${i}`, array);
    return [
      ...product(`h${i}`, `/layer.${i}/MatMul`, own, layer),
      node('Add', [`/layer.${i}/MatMul`, has(`bias${i}`, BIASES[i].astype(dtype))], [`sum${i}`]),
      node('Tanh', [`sum${i}`], [`h${i + 1}`]),
    ];
  });
  return nd.importOnnx(
    onnxModel({
      node: [cast('x', 'h0', dtype), ...nodes, cast(`h${LAYERS.length}`, 'y', 'float32')],
      initializer: initializers,
      input: [input('x', 'float32', ['rows', SIZES[0]])],
      output: ['y'],
    }),
  );
}

function inBlocks(bits, { i, k, n }) {
  const blocks = Math.ceil(k / 32);
  const padded = nd.concat([LEVELS[i].T, nd.zeros([n, 32 * blocks - k], 'int8')], 1);
  const levels = padded.astype('int32').add(2 ** (bits - 1));
  const bytes =
    bits === 8 ? levels : levels.slice(':', '1::2').multiply(16).add(levels.slice(':', '::2'));
  return [bytes.astype('uint8').reshape([n, blocks, -1]), nd.full([n * blocks], STEP, 'float32')];
}

const blockProduct = (bits) => (from, to, has, layer) => {
  const [levels, scales] = inBlocks(bits, layer);
  const settings = { K: { i: layer.k }, N: { i: layer.n }, bits: { i: bits } };
  const inputs = [from, has('MatMul', levels), has('scales', scales)];
  return [microsoft('MatMulNBits', inputs, [to], { ...settings, block_size: { i: 32 } })];
};

function builtNetwork(kind = 'constant', product = (h, w) => h.matmul(w), form = (w) => w) {
  const sd = new nd.SameDiff();
  let h = sd.placeholder('x', { dtype: 'float32', shape: [null, SIZES[0]] });
  for (const { i } of LAYERS) {
    h = nd.tanh(product(h, sd[kind](`w${i}`, form(WEIGHTS[i]))).add(BIASES[i]));
  }
  nd.identity(h, { name: 'y' });
  return sd;
}

function tensorFlowNetwork() {
  const attr = { T: typeAttr('float32') };
  const constant = (name, w) => constNode(name, 'float32', w.shape, { content: w.bytes() });
  const nodes = LAYERS.flatMap(({ i }) => [
    constant(`w${i}`, WEIGHTS[i].T),
    constant(`b${i}`, BIASES[i]),
    { name: `w${i}/read`, op: 'Identity', input: [`w${i}`], attr },
    {
      name: `product${i}`,
      op: 'MatMul',
      input: [i ? `h${i}` : 'x', `w${i}/read`],
      attr: { ...attr, transpose_b: { b: true } },
    },
    { name: `sum${i}`, op: 'BiasAdd', input: [`product${i}`, `b${i}`], attr },
    { name: i < 2 ? `h${i + 1}` : 'y', op: 'Tanh', input: [`sum${i}`], attr },
  ]);
  return nd.importTensorFlow(graphDef([placeholderNode('x', 'float32', [null, 48]), ...nodes]));
}

const EXACT = 2e-5;
const ROUNDED = 0.04;

/** How to open each, and how near its gradients come to the float network's. */
const NETWORKS = {
  'a built graph': [() => builtNetwork(), EXACT],
  'a built graph of variables': [() => builtNetwork('variable', nd.nn.linear), EXACT],
  'transposed weights': [
    () =>
      builtNetwork(
        'constant',
        (h, w) => h.matmul(w.T),
        (w) => w.T,
      ),
    EXACT,
  ],
  TensorFlow: [tensorFlowNetwork, EXACT],
  MatMul: [
    () =>
      onnxNetwork((from, to, has, { i }) => [
        node('MatMul', [from, has('MatMul', WEIGHTS[i])], [to]),
      ]),
    EXACT,
  ],
  Gemm: [
    () =>
      onnxNetwork((from, to, has, { i }) => [
        node('Gemm', [from, has('MatMul', WEIGHTS[i].T)], [to], { transB: { i: 1 } }),
      ]),
    EXACT,
  ],
  float16: [
    () =>
      onnxNetwork(
        (from, to, has, { i }) => [
          node('MatMul', [from, has('MatMul', WEIGHTS[i].astype('float16'))], [to]),
        ],
        'float16',
      ),
    0.005,
  ],
  'MatMulNBits of 4 bits': [() => onnxNetwork(blockProduct(4)), EXACT],
  'MatMulNBits of 8 bits': [() => onnxNetwork(blockProduct(8)), EXACT],
  MatMulInteger: [
    () =>
      onnxNetwork((from, to, has, { i, n }) => {
        const [q, step, zero, both, sums, real] = [...'abcdef'].map((part) => from + part);
        const zeros = nd.arange(n).remainder(9).add(100).astype('uint8');
        const levels = has('MatMul', LEVELS[i].astype('int32').add(zeros).astype('uint8'));
        return [
          node('DynamicQuantizeLinear', [from], [q, step, zero]),
          node('Mul', [step, has('scales', nd.full([n], STEP, 'float32'))], [both]),
          node('MatMulInteger', [q, levels, zero, has('zeros', zeros)], [sums]),
          cast(sums, real, 'float32'),
          node('Mul', [real, both], [to]),
        ];
      }),
    ROUNDED,
  ],
  QDQ: [
    () =>
      onnxNetwork((from, to, has, { i }) => {
        const range = [has('step', scalar(i ? 1 / 127 : 1 / 32)), has('zero', scalar(0, 'int8'))];
        return [
          node('QuantizeLinear', [from, ...range], [`${from}q`]),
          node('DequantizeLinear', [`${from}q`, ...range], [`${from}d`]),
          node(
            'DequantizeLinear',
            [has('MatMul', LEVELS[i]), has('scale', scalar(STEP))],
            [`w${i}`],
          ),
          node('MatMul', [`${from}d`, `w${i}`], [to]),
        ];
      }),
    ROUNDED,
  ],
  'quantize to 16 bits': [() => nd.quantize(builtNetwork(), { bits: 16 }), EXACT],
  'quantize to 8 bits': [() => nd.quantize(builtNetwork(), { bits: 8 }), ROUNDED],
};

const addLoss = (sd) => nd.loss.meanSquaredError(sd.get('y'), target, { name: 'loss' });
const resultOf = (sd) => sd.output({ x }, 'y').y;
const fit = (sd, epochs = 5) =>
  sd.fit(
    { x },
    { loss: 'loss', updater: nd.updaters.adam({ learningRate: 0.003 }), epochs, shuffle: false },
  );

const RANK = 3;
const FACTORS = LAYERS.flatMap(({ k, n }) => [normal([k, RANK], 0.1), normal([RANK, n], 0.03)]);

/** The same network in arrays, with alpha / rank = 2. */
function resultFor(factors) {
  return LAYERS.reduce((h, { i }) => {
    const weights = WEIGHTS[i].add(factors[2 * i].matmul(factors[2 * i + 1]).multiply(2));
    return nd.tanh(h.matmul(weights).add(BIASES[i]));
  }, x);
}
const GRADIENTS = nd.grad((each) => nd.loss.meanSquaredError(resultFor(each), target))(FACTORS);

for (const [name, [open, nearness]] of Object.entries(NETWORKS)) {
  describe(`adapters on ${name}`, () => {
    it("start as no change, and have the float network's gradients", async () => {
      const sd = await open();
      const before = resultOf(sd);
      const added = sd.addLora({ rank: RANK, alpha: 2 * RANK, rng });
      assert.deepEqual(namesOf(sd.variables), added);
      assert.deepEqual(namesOf(sd.outputs), ['y']);
      assertNear(resultOf(sd), before, name === 'QDQ' ? nearness : EXACT);

      added.forEach((variable, i) => sd.get(variable).assign(FACTORS[i]));
      assertNear(resultOf(sd), resultFor(FACTORS), nearness);
      addLoss(sd);
      for (let run = 0; run < 2; run++) {
        const gradients = sd.gradients({ x }, 'loss');
        added.forEach((variable, i) => assertNear(gradients[variable], GRADIENTS[i], nearness));
      }
    });

    it('train, and merge after saving and loading', async () => {
      const first = await open();
      addLoss(first);
      first.addLora({ rng });
      const { loss } = await fit(first);
      assert.ok(loss.at(-1) < 0.95 * loss[0], String(loss));

      const sd = await nd.SameDiff.load(await first.save({ training: false }));
      assert.equal(sd.mergeLora().length, LAYERS.length);
      assert.deepEqual(sd.variables, []);
      assert.deepEqual(
        namesOf(sd.nodes).filter((each) => /lora|identity/.test(each)),
        [],
      );
      assert.deepEqual(namesOf(sd.outputs), namesOf(first.outputs));
      // A last bit may move an activation to the next level.
      assertNear(resultOf(sd), resultOf(first), /QDQ|Integer|float16/.test(name) ? 0.005 : EXACT);

      sd.addLora({ rng });
      const again = await fit(sd);
      assert.ok(again.loss.at(-1) < again.loss[0]);
    });
  });
}

describe('addLora', () => {
  const exported = NETWORKS.MatMul[0];
  const adapted = async (targets) => (await exported()).addLora({ targets });
  const SECOND = ['onnx::MatMul_1.lora_a', 'onnx::MatMul_1.lora_b'];

  it('finds a weight by its name, or by that of the node that reads it', async () => {
    const byReader = (_, { readers }) => readers.some(({ name }) => name.includes('layer.1'));
    const byName = (name) => name.includes('layer.1');
    const choices = ['onnx::MatMul_1', ['layer.1'], /layer\.1/g, '/layer.1/MatMul'];
    for (const targets of [...choices, byReader, byName, (name) => name.endsWith('_1')]) {
      assert.deepEqual(await adapted(targets), SECOND);
    }
  });

  it('shares its filters with makeTrainable', async () => {
    const seen = [];
    const sd = await exported();
    sd.makeTrainable((_, weight) => !seen.push(weight));
    assert.deepEqual(seen[0], {
      name: 'onnx::MatMul_0',
      dtype: 'float32',
      shape: [48, 291],
      readers: [{ name: '/layer.0/MatMul', op: 'matmul' }],
    });
    assert.deepEqual(sd.makeTrainable(/layer\.1/), ['onnx::MatMul_1']);
  });

  it('passes through quantised layers that have no adapter', async () => {
    for (const name of ['MatMulInteger', 'QDQ', 'MatMulNBits of 4 bits']) {
      const sd = await NETWORKS[name][0]();
      const [a, b] = sd.addLora({ rank: RANK, alpha: 2 * RANK, targets: 'layer.0' });
      sd.get(a).assign(FACTORS[0]);
      addLoss(sd);
      const factors = FACTORS.map((each, i) => (i % 2 ? nd.zerosLike(each) : each));
      const [, expected] = nd.grad((f) => nd.loss.meanSquaredError(resultFor(f), target))(factors);
      assertNear(sd.gradients({ x }, 'loss')[b], expected, ROUNDED);
    }
  });

  it('passes nothing where a quantiser saturates', () => {
    for (const scale of [0.5, [0.5, 0.5, 0.5]]) {
      const sd = new nd.SameDiff();
      const h = sd
        .constant('x', nd.ones([1, 1], 'float32'))
        .matmul(sd.variable('w', scalar([[-1, 3, 200]])));
      const levels = nd.nn.quantize(h, scalar(scale), null, { dtype: 'uint8' });
      nd.nn.dequantize(levels, scalar(scale), null, { name: 'y' });
      const [a, b] = sd.addLora({ rank: 1, targets: 'w' });
      sd.get(a).assign([[1]]);
      assertArray(sd.output({}, 'y').y, [[0, 3, 127.5]]);
      assertArray(sd.gradients({}, 'y')[b], [[0, 1, 0]]);
    }
  });

  it('leaves a new head to be trained whole, and keeps names and handles', async () => {
    const sd = builtNetwork();
    const [w, y] = [sd.get('w1'), sd.get('y')];
    const head = nd.layers.dense(y, 7, { name: 'head', rng });
    nd.loss.meanSquaredError(head, target, { name: 'loss' });
    const added = sd.addLora({ rng });
    assert.deepEqual(namesOf(sd.variables), ['head.weights', 'head.bias', ...added]);
    await fit(sd);
    assertSameArray(w.value(), WEIGHTS[1]);
    const update = sd.get('w1.lora_a').value().matmul(sd.get('w1.lora_b').value());
    const [gone, tuned] = [sd.get(added[0]), head.value({ x })];

    assert.deepEqual(sd.mergeLora(), ['w0', 'w1', 'w2']);
    assertNear(w.value(), WEIGHTS[1].add(update), 1e-6);
    assertNear(head.value({ x }), tuned, EXACT);
    assertFails(() => gone.value(), 'argument', /mergeLora/);
    const stored = Object.keys(await nd.loadSafetensors(await sd.save()));
    assert.deepEqual(
      stored.filter((name) => name.includes('lora')),
      [],
    );
    await sd.fit({ x });
    assert.deepEqual(sd.mergeLora(), []);
  });

  it('adapts filters, einsum and left factors through their weights', () => {
    const layers = [
      [[3, 3, 4, 6], [2, 5, 5, 4], (h, w) => nd.nn.conv2d(h, w)],
      [[4, 3, 6], [2, 4], (h, w) => nd.einsum('bi,ihd->bhd', h, w)],
      [[6, 4], [4, 2], (h, w) => w.matmul(h)],
    ];
    for (const [shape, given, layer] of layers) {
      const [sd, w, h] = [new nd.SameDiff(), normal(shape), normal(given)];
      const y = layer(sd.placeholder('x', { dtype: 'float32', shape: given }), sd.constant('w', w));
      const [a, b] = sd.addLora({ rank: 2, targets: 'w' }).map((name) => sd.get(name));
      b.assign(normal(b.shape));
      const expected = layer(h, w.add(a.value().matmul(b.value()).reshape(shape)));
      assertNear(y.value({ x: h }), expected, EXACT);
      assert.deepEqual(sd.mergeLora(), ['w']);
      assertNear(y.value({ x: h }), expected, EXACT);
      assert.equal(sd.nodes.length, 3);
    }
  });

  it('reaches into branches and loops, where tied layers share an adapter', () => {
    const sd = new nd.SameDiff();
    const [w, start] = [normal([4, 4]).astype('float64'), normal([2, 4]).astype('float64')];
    const [weights, h] = [sd.constant('w', w), sd.placeholder('x', { shape: [2, 4] })];
    const step = (i, state) => [
      i.add(1),
      sd.ifCond(
        i.less(1),
        () => state.matmul(weights),
        () => state,
      ),
    ];
    const [, state] = sd.whileLoop([0, h], (i) => i.less(2), step);
    const y = state.matmul(weights).add(weights.take([0, 1], 0));
    const [a, b, ...others] = sd.addLora({ rank: 2 }).map((name) => sd.get(name));
    assert.deepEqual([others, a.dtype], [[], 'float64']);
    b.assign(normal([2, 4]).astype('float64'));
    const tuned = w.add(a.value().matmul(b.value()));
    const expected = start.matmul(tuned).matmul(tuned).add(w.slice(':2'));
    assertNear(y.value({ x: start }), expected, 1e-12);
    assert.deepEqual(sd.mergeLora(), ['w/merged']);
    assertNear(y.value({ x: start }), expected, 1e-12);
  });

  it('merges after the adapted graph has been quantised', () => {
    const sd = builtNetwork();
    sd.addLora({ rank: RANK, alpha: 2 * RANK }).forEach((name, i) =>
      sd.get(name).assign(FACTORS[i]),
    );
    const small = nd.quantize(sd, { bits: 4 });
    const before = resultOf(small);
    small.mergeLora();
    assertNear(resultOf(small), before, EXACT);
  });

  it('refuses what it cannot do, and changes nothing', async () => {
    const sd = await NETWORKS.MatMulInteger[0]();
    const nodes = sd.nodes;
    assertFails(() => sd.addLora({ rank: 0 }), 'argument', /for rank/);
    assertFails(() => sd.addLora({ alpha: NaN }), 'argument', /for alpha/);
    assertFails(() => sd.addLora({ target: 'x' }), 'argument', /did you mean 'targets'/);
    assertFails(() => sd.addLora({ targets: ['layer.0', 'query'] }), 'argument', /match query/);
    assertFails(() => sd.addLora({ targets: () => false }), 'argument', /match the filter/);
    assertFails(() => sd.addLora({ targets: [3] }), 'argument', /for targets/);
    assertFails(() => sd.addLora({ rng: 1 }), 'argument', /rng/);
    assertFails(() => new nd.SameDiff().addLora(), 'argument', /no dense layer/);
    assert.deepEqual(sd.nodes, nodes);

    sd.addLora({ targets: 'layer.0' });
    assertFails(() => sd.addLora({ targets: 'layer.0' }), 'argument', /an adapter already/);
    assert.equal(sd.addLora({ targets: 'layer.2' }).length, 2);
    addLoss(sd);
    const onProgress = () => sd.mergeLora();
    const options = { loss: 'loss', updater: nd.updaters.adam(), onProgress };
    await assertRejects(sd.fit({ x }, options), 'argument', /being fitted/);
  });
});

describe('the gradients through frozen weights', () => {
  it('are those of the plain run, for any number of rows and bits', () => {
    for (const bits of [undefined, 2, 4, 16]) {
      const sd = bits ? nd.quantize(builtNetwork(), { bits }) : builtNetwork();
      for (const rows of [1, 3, 40]) {
        const h = normal([rows, SIZES[0]]);
        const expected = nd.grad((z) => sd.output({ x: z }, 'y').y.sum())(h);
        assertNear(sd.gradients({ x: h }, 'y', 'x').x, expected, EXACT);
      }
    }
  });

  it('still reach a constant that is asked for, after it has been packed', () => {
    const sd = builtNetwork(
      'constant',
      (h, w) => h.matmul(w.T),
      (w) => w.T,
    );
    sd.gradients({ x }, 'y', 'x');
    const expected = builtNetwork('variable').gradients({ x }, 'y').w1.T;
    assertNear(sd.gradients({ x }, 'y', 'w1').w1, expected, EXACT);
  });
});

it('keeps its adapters through quantize', () => {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 256] });
  x.matmul(sd.constant('w', nd.random.normal([256, 256])));
  const adapters = sd.addLora();
  assert.deepEqual(
    nd.quantize(sd, { bits: 4 }).variables.map(({ name }) => name),
    adapters,
  );
});
