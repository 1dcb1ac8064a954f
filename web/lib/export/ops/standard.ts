// Imported ONNX ops, which become the same node again. The parameters before an op's `*` are the
// node's inputs, and the others are its attributes.
import type { DType } from '../../core/dtype.js';
import type { Parameter } from '../../core/native.js';
import type { Call, OpRow } from '../call.js';
import { isFloat } from '../host.js';
import { flat, moveAxis, scalar } from '../onnx/arrays.js';
import { cast, node, onnxCodeOf, op } from '../onnx/builder.js';
import {
  type Attribute,
  type Attributes,
  constant,
  countOf,
  isFixed,
  shapeOf,
  unsupported,
  type Value,
} from '../onnx/values.js';

/** What the importer adds, and what no longer bears on a result. */
const NO_ATTRIBUTES = /^(opset|outputs|stream|output_sequence|broadcast|is_test|spatial|saturate)$/;

function attributeOf(call: Call, { name, type }: Parameter): Attribute | undefined {
  if (!call.given(name) || NO_ATTRIBUTES.test(name)) return undefined;
  if (type === 'dtype') return onnxCodeOf(call.text<DType>(name)!);
  if (name === 'activations') return { strings: call.text(name)!.split(',') };
  if (type === 'choice' || type === 'string') return call.text(name);
  if (type === 'float') return { float: call.number(name) };
  if (type === 'floats') return { floats: call.numbers(name)! };
  return type === 'ints' || type === 'shape' ? call.numbers(name) : call.number(name);
}

function inputsOf(call: Call, { name, type }: Parameter): (Value | undefined)[] {
  if (type === 'arrays') return call.values(name);
  if (!call.given(name)) return [undefined];
  if (type === 'array' || type === 'indices') return [call.value(name)];
  const x = call.value(name, type.startsWith('float') ? 'float32' : 'int64');
  return [/^(ints|shape|floats)$/.test(type) ? flat(x) : x];
}

interface Changes {
  readonly attributes?: Attributes;
  readonly inputs?: (given: (Value | undefined)[]) => (Value | undefined)[];
}

function sameNode(call: Call, changes: Changes = {}): Value[] {
  const { name, parameters } = call.op;
  const given = parameters.filter((p) => !p.namedOnly).flatMap((p) => inputsOf(call, p));
  const inputs = changes.inputs?.(given) ?? given;
  const entries = parameters
    .filter((p) => p.namedOnly)
    .map((p) => [p.name, attributeOf(call, p)] as const);
  const type = name.slice('onnx.'.length);
  const hasOptionalResults = /^(MaxPool|LayerNormalization|BatchNormalization)$/.test(type);
  const types = call
    .types()
    .slice(0, hasOptionalResults ? call.wanted.lastIndexOf(true) + 1 : undefined);
  // A result of the first input's dtype follows it into the dtype that the node computes in.
  const dtypes = types.map(({ dtype }, i) => {
    const isIndex = /^(Arg|NonZero|NonMax)/.test(type) || (i > 0 && /^(TopK|Unique)/.test(type));
    return dtype === inputs[0]?.dtype && !isIndex ? null : dtype;
  });
  return node(type, inputs, { ...Object.fromEntries(entries), ...changes.attributes }, dtypes);
}

/** The same, where the node means in opset 21 what it meant in its file. Any other is traced. */
const provided =
  (isSame: (call: Call) => unknown, changes?: Changes): OpRow =>
  (call) =>
    isSame(call) ? sameNode(call, changes) : undefined;

const since = (opset: number) => provided((call) => call.number('opset') >= opset);
const hasFloats = (call: Call) => call.inputs[0]!.dtype === 'float32';
const asScalar = (index: number): Changes => ({
  inputs: (given) => given.map((x, i) => (x && i === index ? scalar(x) : x)),
});

/** onnxruntime has only the layout in which time comes first, and wants the size stated. */
function recurrent(call: Call): Value[] {
  const isBatchFirst = call.number('layout');
  const hidden = shapeOf(call.value('R'))[2];
  if (!isFixed(hidden)) unsupported('the size of its state is open');
  const swapped = (x: Value, to = 0, rank = 3) => (isBatchFirst ? moveAxis(x, 1, to, rank) : x);
  const [y, ...states] = sameNode(call, {
    attributes: { layout: undefined, hidden_size: hidden },
    inputs: (given) =>
      given.map(
        (x, i) => x && (i === 4 ? cast(x, 'int32') : [0, 5, 6].includes(i) ? swapped(x) : x),
      ),
  });
  return [isBatchFirst ? moveAxis(y!, 2, 0, 4) : y!, ...states.map((state) => swapped(state))];
}

const UNCHANGED =
  'ArgMax ArgMin AveragePool CenterCropPad Col2Im Conv ConvInteger ConvTranspose DepthToSpace ' +
  'DynamicQuantizeLinear Expand Flatten GatherElements Gelu GlobalLpPool InstanceNormalization ' +
  'LpPool MatMulInteger MaxPool MaxRoiPool MaxUnpool NonZero QLinearConv QLinearMatMul Reshape ' +
  'ReverseSequence ScatterElements ScatterND Selu Shape Size Slice SpaceToDepth ThresholdedRelu Tile ' +
  'Unique Unsqueeze AffineGrid Div DeformConv';

const ROWS: Record<string, OpRow> = {
  ...Object.fromEntries(UNCHANGED.split(' ').map((type) => [type, (call) => sameNode(call)])),
  Cast: (call) => cast(call.value('input'), call.dtype),
  CastLike: (call) => cast(call.value('input'), call.dtype),
  Squeeze: (call) =>
    sameNode(call, { inputs: ([x, axes]) => [x, axes && countOf(axes) > 0 ? axes : undefined] }),
  Split: (call) => {
    const hasSizes = call.given('split') && countOf(call.value('split')) > 0;
    return sameNode(call, {
      attributes: { num_outputs: hasSizes ? undefined : call.wanted.length },
      inputs: (given) => given.slice(0, hasSizes ? 2 : 1),
    });
  },
  Pad: (call) =>
    sameNode(call, {
      attributes: { value: undefined },
      inputs: ([x, pads, value, axes]) => {
        const border = value ? scalar(value) : constant(call.number('value'), x!.dtype);
        return [x, pads, border, axes];
      },
    }),
  TopK: (call) => sameNode(call, { inputs: ([x, k]) => [x, flat(k!)] }),
  CumSum: (call) => sameNode(call, asScalar(1)),
  Trilu: (call) => sameNode(call, asScalar(1)),
  Range: (call) =>
    sameNode(call, {
      attributes: { stash_type: undefined },
      inputs: (given) => given.map((x) => scalar(x!)),
    }),
  ConstantOfShape: (call) =>
    op('Expand', [
      scalar(call.optional('value') ?? constant(0, 'float32')),
      call.value('input', 'int64'),
    ]),
  Pow: (call) => {
    const [x, exponent] = call.inputs as [Value, Value];
    return isFloat(x.dtype) ? op('Pow', [x, cast(exponent, x.dtype)]) : undefined;
  },
  Gemm: provided(hasFloats),
  PRelu: provided((call) => call.number('opset') >= 7 && hasFloats(call)),
  LRN: provided((call) => call.number('size') % 2 === 1 && call.inputs[0]!.shape?.length === 4),
  LayerNormalization: provided(hasFloats),
  BatchNormalization: provided(
    (call) =>
      call.number('opset') >= 9 &&
      !call.number('training_mode') &&
      call.number('outputs') === 1 &&
      call.inputs.every(({ dtype }) => dtype === 'float32'),
  ),
  QuantizeLinear: provided((call) => hasFloats(call) && !call.given('precision')),
  DequantizeLinear: provided(
    (call) => call.dtype === 'float32' && call.value('x_scale').dtype === 'float32',
    { attributes: { output_dtype: undefined } },
  ),
  RoiAlign: since(16),
  GridSample: (call) =>
    sameNode(call, { attributes: { mode: call.text('mode')!.replace('bi', '') } }),
  NonMaxSuppression: (call) =>
    sameNode(call, { inputs: (given) => given.map((x, i) => (x && i > 1 ? flat(x) : x)) }),
  Resize: (call) => {
    if (call.text('coordinate_transformation_mode') === 'tf_half_pixel_for_nn') return undefined;
    return sameNode(call, {
      attributes: { mode: call.text('mode')!.replace('bi', '') },
      inputs: (given) => given.map((x, i) => (i > 0 && x && countOf(x) === 0 ? undefined : x)),
    });
  },
  Upsample: (call) => {
    const factors = [1, 1, call.number('height_scale'), call.number('width_scale')];
    const scales = call.optional('scales', 'float32') ?? constant(factors, 'float32');
    return op('Resize', [call.value('X'), undefined, scales], {
      mode: call.text('mode')!.replace('bi', ''),
      coordinate_transformation_mode: 'asymmetric',
      nearest_mode: 'floor',
    });
  },
  RNN: recurrent,
  GRU: recurrent,
  LSTM: recurrent,
  ...Object.fromEntries(
    ['Sum', 'Prod', 'Mean', 'Max', 'Min'].map((fold) => [
      `Reduce${fold}`,
      provided((call) => call.inputs[0]!.dtype !== 'bool' && (fold !== 'Mean' || hasFloats(call))),
    ]),
  ),
};

export const STANDARD = Object.fromEntries(
  Object.entries(ROWS).map(([type, row]) => [`onnx.${type}`, row]),
);
