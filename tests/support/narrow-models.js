// Graphs of one product by quantised weights. Each takes `x` and gives `y`.
import { input, node, onnxModel, tensor } from './onnx-model.js';

const CODES = { float32: 1, uint8: 2, int8: 3, float16: 10 };

function modelOf(nodes, weights) {
  const initializer = Object.entries(weights)
    .filter(([, array]) => array)
    .map(([name, array]) => ({
      ...tensor(name, 'float32', array.shape, { raw: array.bytes() }),
      dtype: CODES[array.dtype],
    }));
  return onnxModel({ node: nodes, initializer, input: [input('x', 'float32')], output: ['y'] });
}

const microsoft = (op, weights, attributes) => {
  const names = Object.keys(weights).filter((name) => weights[name]);
  const only = { ...node(op, ['x', ...names], ['y'], attributes), domain: 'com.microsoft' };
  return modelOf([only], weights);
};

export function blockModel({ levels, scales, zeros }, { k, bits, block, level }) {
  const settings = { K: k, N: levels.shape[0], bits, block_size: block, accuracy_level: level };
  const attributes = Object.entries(settings).map(([name, i]) => [name, { i }]);
  return microsoft('MatMulNBits', { levels, scales, zeros }, Object.fromEntries(attributes));
}

export const fusedDynamicModel = ({ levels, scales, zeros }) =>
  microsoft('DynamicQuantizeMatMul', { levels, scales, zeros });

/** As onnxruntime's quantize_dynamic writes it. */
export const dynamicModel = ({ levels, scales, zeros }) =>
  modelOf(
    [
      node('DynamicQuantizeLinear', ['x'], ['q', 'step', 'zero']),
      node('Mul', ['step', 'scales'], ['both']),
      node('MatMulInteger', ['q', 'levels', 'zero', zeros ? 'zeros' : ''], ['sums']),
      node('Cast', ['sums'], ['real'], { to: { i: CODES.float32 } }),
      node('Mul', ['real', 'both'], ['y']),
    ],
    { levels, scales, zeros },
  );
