import { assertClose } from '../../support/assertions.js';
import * as nd from '../../support/nd.js';
import { Chance } from '../../support/random-arrays.js';
import { inNumpyTs, inTfjs, np, ours, tf } from '../peers.js';

const SIDE = 1000;

/** Times the op of that name in each library, on float32 arrays of the shapes. */
const comparing = (name, reference, shapes) => () => {
  const chance = new Chance(1);
  const data = shapes.map((shape) =>
    Float32Array.from({ length: SIDE ** shape.length }, () => 8 * chance.next() - 4),
  );
  const expected = Array.from(data[0], (_, i) => reference(...data.map((x) => x[i % x.length])));
  const [arrays, tensors, numpyArrays] = [
    (values, shape) => nd.array(values, { shape }),
    (values, shape) => tf.tensor(values, shape),
    (values, shape) => np.array(Array.from(values), 'float32').reshape(...shape),
  ].map((make) => data.map((values, i) => make(values, shapes[i])));
  return {
    check: (y) => assertClose(Array.from(y), expected, { rtol: 1e-5, atol: 1e-6 }),
    contestants: {
      nd4wasm: ours(() => nd[name](...arrays)),
      'tfjs wasm': inTfjs(() => tf[name](...tensors)),
      'numpy-ts': inNumpyTs(() => np[name](...numpyArrays)),
    },
  };
};

/** Times an op on int32 arrays, with its check for overflow and without. */
const checking = (name, reference) => () => {
  const values = Int32Array.from({ length: SIDE * SIDE }, (_, i) => (i % 2001) - 1000);
  const [a, b] = [nd.array(values), nd.array(values)];
  const expected = Array.from(values, (value) => reference(value, value));
  return {
    check: (y) => assertClose(Array.from(y), expected, {}),
    contestants: {
      nd4wasm: ours(() => nd[name](a, b)),
      'nd4wasm, wrapping': ours(() => nd[name](a, b, { overflow: 'wrap' })),
    },
  };
};

const [MATRIX, ROW] = [[SIDE, SIDE], [SIDE]];
const add = (a, b) => a + b;

export const rows = [
  {
    name: 'add, 1e6 float32',
    floor: 0.9,
    goal: 1.2,
    prepare: comparing('add', add, [MATRIX, MATRIX]),
  },
  {
    name: 'add a row, 1000 × 1000 float32',
    floor: 1,
    goal: 2,
    prepare: comparing('add', add, [MATRIX, ROW]),
  },
  {
    name: 'add with its overflow check, 1e6 int32',
    floor: 0.77,
    goal: 1,
    prepare: checking('add', add),
  },
  { name: 'exp, 1e6 float32', floor: 1.5, goal: 3, prepare: comparing('exp', Math.exp, [MATRIX]) },
  {
    name: 'tanh, 1e6 float32',
    floor: 1.5,
    goal: 3,
    prepare: comparing('tanh', Math.tanh, [MATRIX]),
  },
];
