// Small runs that between them use every path across the boundary. `open` makes a run's subject,
// which can be disposed; `run` gives plain values, and may be repeated.
import * as nd from 'nd4wasm';
import { writeSavedModel } from './checkpoint.js';
import { chainOfAdds } from './large-models.js';
import { input, node, onnxModel, tensor } from './onnx-model.js';

const ramp = (...shape) => {
  const length = shape.reduce((a, b) => a * b);
  return nd.array(
    Float32Array.from({ length }, (_, i) => Math.sin(i)),
    { shape },
  );
};

const plain = (body) => nd.scope(() => Object.values(body()).map((x) => x.toArray()));

const built = (build) => () => {
  const sd = new nd.SameDiff();
  nd.scope(() => build(sd));
  return sd;
};

/** Large enough to be fused, with constants to fold and weights to pack. */
const network = built((sd) => {
  const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 8, 8, 4] });
  const filters = sd.constant('filters', ramp(3, 3, 4, 32)).multiply(0.5);
  const features = nd.nn.relu(nd.nn.conv2d(x, filters).add(sd.variable('bias', ramp(32))));
  const logits = features.reshape([-1, 32]).matmul(sd.variable('w', ramp(32, 32)));
  nd.sum(nd.nn.softmax(nd.tanh(logits).multiply(2)), 0, { name: 'y' });
});

const predict = (optimize) => (sd) =>
  plain(() => sd.output({ x: ramp(2, 8, 8, 4) }, 'y', { optimize }));

const regression = built((sd) => {
  const predicted = sd.placeholder('x', { shape: [null, 2] }).matmul(sd.variable('w', [0, 0]));
  nd.square(predicted.add(sd.variable('b', 0)).subtract(1), { name: 'loss' });
});

const data = {
  x: [
    [1, 2],
    [3, 5],
    [0, 1],
  ],
};

async function trainToStep(sd, steps) {
  const options = { loss: 'loss', updater: nd.updaters.adam(), batchSize: 2, seed: 1 };
  while (nd.SameDiff.trainingOf(sd).steps < steps) await sd.fit(data, options);
  return plain(() => sd.output({}, ['w', 'b']));
}

function addLoop(sd) {
  const step = (i, p) => [
    i.add(1),
    sd.ifCond(
      i.less(1),
      () => p.multiply(p),
      () => p.add(1, { name: 'next' }),
    ),
  ];
  const start = sd.get('start');
  return sd.whileLoop([0, start], (i) => i.less(2), step, { name: 'a loop of two turns' });
}

async function outputsOf(opening, feeds) {
  const sd = await opening;
  try {
    return [sd.outputs, plain(() => sd.output(feeds))];
  } finally {
    sd.dispose();
  }
}

const cube = nd.customGradient(
  (x) => x.multiply(x).multiply(x),
  (dy, [x]) => dy.multiply(x).multiply(x).multiply(3),
);

const ONNX = onnxModel({
  node: [node('Mul', ['x', 'the weights'], ['product']), node('Relu', ['product'], ['結果'])],
  initializer: [tensor('the weights', 'float32', [2], { floats: [2, -3] })],
  input: [input('x', 'float32', ['rows', 2])],
  output: ['結果'],
});

export const SAMPLE_RUNS = {
  scope: {
    run: () =>
      plain(() => {
        const a = nd.array([
          [4, 3],
          [6, 3],
        ]);
        const out = nd.zeros([2, 2]);
        nd.add(a.T, [1, 2], { out }).T.withData((view) => (view[1] = 7));
        const joined = nd.concat([nd.einsum('ij,jk->ik', a, out), [[1, 2]]]).slice('::-1');
        const deep = nd.ones([1, 1, 1, 1, 1, 1, 2, 2]).multiply(a);
        return [
          ...nd.linalg.lu(a),
          nd.sort(joined),
          deep,
          nd.random.poisson([3], 20, { seeds: [1] }),
        ];
      }),
  },
  'op objects': {
    run: () =>
      plain(() => [
        ...nd.exec(new nd.Lu(ramp(2, 2)).addIArgument(10)),
        ...nd.exec(new nd.OneHot([1], 2, -1, 5n, 0n, 'int64')),
      ]),
  },
  decompositions: {
    run: () =>
      plain(() =>
        [nd.linalg.qr, nd.linalg.svd, (a) => nd.linalg.eigh(a, 'L')].flatMap((f) => f(ramp(3, 3))),
      ),
  },
  grad: {
    run: () => plain(() => nd.hessian(({ w }) => cube(w).matmul([1, 2]))({ w: [1, 2] }).w),
  },
  vjp: {
    run: () =>
      plain(() => {
        const [y, pullback] = nd.vjp((x) => nd.exp(x), [0, 1]);
        try {
          return [y, pullback([1, 2])];
        } finally {
          pullback.dispose();
        }
      }),
  },
  'an optimised output': { open: network, run: predict(true) },
  'a plain output': { open: network, run: predict(false) },
  'building and differentiating a loop': {
    open: built((sd) => sd.variable('start', 3)),
    run: (sd) => {
      if (nd.SameDiff.nativeOf(sd).nodeCount() === 1) addLoop(sd);
      return plain(() => sd.gradients({}, 'a loop of two turns:1'));
    },
  },
  fit: { open: regression, run: (sd) => trainToStep(sd, 2) },
  'save and load': {
    open: async () => {
      const sd = regression();
      await trainToStep(sd, 1);
      return sd;
    },
    run: async (sd) => outputsOf(nd.SameDiff.load(await sd.save()), data),
  },
  importTensorFlow: { run: () => outputsOf(nd.importTensorFlow(chainOfAdds(2)), { n0: [1] }) },
  importSavedModel: {
    run: () => outputsOf(nd.importSavedModel(writeSavedModel([Float32Array.of(1, 2)]))),
  },
  importOnnx: { run: () => outputsOf(nd.importOnnx(ONNX), { x: [[1, 2]] }) },
  '.npz files': {
    run: async () => {
      const arrays = Object.values(await nd.loadNpz(await nd.saveNpz({ a: [1, 2], b: [[3n]] })));
      try {
        return arrays.map(String);
      } finally {
        arrays.forEach((x) => x.dispose());
      }
    },
  },
};

export async function resultOf({ open, run }) {
  const subject = await open?.();
  const result = await run(subject);
  subject?.dispose();
  return result;
}
