// The dtypes for which onnxruntime has kernels. Any other is computed in the nearest of them.
import type { DType } from '../../core/dtype.js';
import { isFloat } from '../host.js';
import { unsupported } from './values.js';

const FLOATS: DType[] = ['float32', 'float64'];
const NUMBERS: DType[] = ['int32', 'int64', ...FLOATS];
const BYTES: DType[] = ['int8', 'uint8'];
const MOVED: DType[] = ['bool', 'uint8', 'uint32', 'uint64', ...NUMBERS];

/** The dtypes that some ops have, and which of their inputs are of that dtype, unless all are. */
const ROWS: [types: string, dtypes: DType[], inputs?: number[]][] = [
  [
    'Acos Acosh Asin Asinh Atan Atanh AveragePool Celu Conv ConvTranspose Cos Cosh Det Elu Erf Gelu ' +
      'GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish Hardmax ' +
      'InstanceNormalization LeakyRelu LpPool LRN MaxRoiPool Mean PRelu Selu Sinh Tan ThresholdedRelu ' +
      'DeformConv Gemm DynamicQuantizeLinear',
    ['float32'],
  ],
  ['AffineGrid Col2Im MaxUnpool Multinomial QuantizeLinear', ['float32'], [0]],
  ['RoiAlign NonMaxSuppression', ['float32'], [0, 1]],
  ['GRU LSTM RNN', ['float32'], [0, 1, 2, 3, 5, 6, 7]],
  ['Resize', ['float32', 'int32', ...BYTES], [0]],
  [
    'BatchNormalization Ceil Exp Floor IsInf IsNaN LayerNormalization Log LogSoftmax ' +
      'LpNormalization Reciprocal Relu Round Sigmoid Sin Softmax Sqrt Sum Tanh',
    FLOATS,
  ],
  ['DFT', FLOATS, [0]],
  ['STFT', FLOATS, [0, 2]],
  ['MaxPool', [...FLOATS, ...BYTES]],
  ['Abs Add Einsum MatMul Mul Neg Pow Range Sub', NUMBERS],
  ['Clip Div Greater GreaterOrEqual Less LessOrEqual Max Min Mod Sign', ['uint64', ...NUMBERS]],
  ['Equal', ['bool', ...NUMBERS]],
  [
    'ArgMax ArgMin CumSum ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ' +
      'ReduceSumSquare TopK',
    NUMBERS,
    [0],
  ],
  ['Trilu', ['bool', 'int64', ...FLOATS], [0]],
  ['SplitToSequence', NUMBERS, [0]],
  ['Where', ['uint8', ...NUMBERS], [1, 2]],
  ['Pad', ['int8', ...MOVED], [0, 2]],
  ['Expand Tile Size', ['int8', 'int16', 'uint16', ...MOVED], [0]],
  ['DepthToSpace SpaceToDepth', FLOATS],
  ['Unique', ['int64', ...FLOATS]],
  ['BitShift', ['uint8', 'uint32', 'uint64']],
];

/** These would take the upper half of uint64 for negative numbers. */
const ORDERING = /^(Arg|ReduceM|TopK|Unique)/;

const rows = new Map(
  ROWS.flatMap(([types, ...row]) => types.split(' ').map((type) => [type, row] as const)),
);

function standIns(dtype: DType): DType[] {
  if (isFloat(dtype)) return ['float32'];
  if (dtype.endsWith('64')) return ['int64', 'float64', 'float32'];
  const wider: DType[] = ['uint32', 'int64', 'float64', 'float32'];
  return dtype.endsWith('32') ? wider.slice(1) : ['int32', ...wider];
}

/** The dtype in which an op computes for that one. */
export function kernelDType(type: string, dtype: DType): DType {
  const [dtypes] = rows.get(type) ?? [[dtype]];
  if (dtypes.includes(dtype)) return dtype;
  if (dtype === 'uint64' && ORDERING.test(type)) unsupported('onnxruntime cannot order uint64');
  return standIns(dtype).find((other) => dtypes.includes(other)) ?? dtype;
}

/** Whether that input of an op has the dtype that it computes in. */
export const isOperand = (type: string, index: number): boolean =>
  rows.get(type)?.[1]?.includes(index) ?? true;
