// nd.layers: the functions of nd.nn, with float32 variables that they make for themselves.
import { array } from './array/create.js';
import type { NDArray } from './array/ndarray.js';
import type { Integers } from './array/operand.js';
import { scope } from './array/ownership.js';
import { isFloat } from './core/dtype.js';
import { fail, naming, refuse } from './core/error.js';
import { checkNumber, checkOptions, isList, type Options } from './core/options.js';
import { xavierNormal, xavierUniform } from './generated/initializers.js';
import { concat, full, shape as shapeOf } from './generated/root.js';
import type { Generator } from './generator.js';
import { nameFor } from './graph/control-flow.js';
import { SDVariable } from './graph/sd-variable.js';
import { building } from './graph/state.js';
import { callByName } from './ops/call.js';

const ACTIVATIONS = [
  ...(['relu', 'relu6', 'leakyRelu', 'elu', 'selu', 'celu', 'gelu', 'silu', 'swish'] as const),
  ...(['mish', 'sigmoid', 'tanh', 'softplus', 'softsign', 'logSigmoid', 'hardSigmoid'] as const),
  ...(['hardSwish', 'hardTanh', 'softmax', 'logSoftmax'] as const),
];

export type Activation = (typeof ACTIVATIONS)[number] | ((x: SDVariable) => SDVariable);

export interface LayerOptions {
  /** The result's name, with which its variables' names begin. */
  name?: string;
  /** Draws the first weights. Without it, the default generator does. */
  rng?: Generator;
}

export interface DenseOptions extends LayerOptions {
  activation?: Activation;
  /** Default: true. */
  bias?: boolean;
}

export interface ConvOptions extends DenseOptions {
  stride?: Integers;
  padding?: 'valid' | 'same' | 'sameLower' | Integers | readonly Integers[];
  dilation?: Integers;
  groups?: number;
  layout?: 'channelsLast' | 'channelsFirst';
}

export interface NormOptions extends Omit<DenseOptions, 'bias' | 'rng'> {
  axis?: number;
  epsilon?: number;
}

export interface RecurrentOptions extends LayerOptions {
  hidden?: SDVariable;
  lengths?: SDVariable;
  timeMajor?: boolean;
  reverse?: boolean;
}

export interface AttentionOptions extends Omit<DenseOptions, 'activation'> {
  /** What the keys and values are made from. Default: x. */
  context?: SDVariable;
  /** [batch, keys] or [batch, queries, keys]: true, or not 0, where a query may attend. */
  mask?: SDVariable;
  causal?: boolean;
  dropout?: number;
}

const call = (op: string, ...args: unknown[]) => callByName(op, args) as SDVariable;
const inSnakeCase = (name: string) => name.replace(/[A-Z]/g, (each) => `_${each.toLowerCase()}`);

function asFloats(x: unknown, role: string): SDVariable {
  if (!(x instanceof SDVariable)) refuse(`an SDVariable for ${role}`, x);
  return x.dtype === 'float32' ? x : x.astype('float32');
}

function sizeOf({ name, shape }: SDVariable, axis: unknown): number {
  if (!Number.isInteger(axis)) refuse('one whole number for axis', axis);
  const size = shape?.at(axis as number);
  return size ?? fail('shape', `the weights need the size of axis ${axis as number} of '${name}'`);
}

/** One call of a layer's function. */
class Layer {
  readonly name: string;
  /** The options that are the op's own. */
  readonly rest: Options;
  readonly #x: SDVariable;
  readonly #options: DenseOptions;

  constructor(kind: string, x: SDVariable, options: Options) {
    const { name, rng, activation, bias = true, ...rest } = options;
    if (typeof bias !== 'boolean') refuse('true or false for bias', bias);
    const isNamed = ACTIVATIONS.includes(activation as never);
    if (activation !== undefined && typeof activation !== 'function' && !isNamed) {
      refuse(`a function, or one of ${ACTIVATIONS.join(', ')}, for activation`, activation);
    }
    this.name = nameFor(x.graph, name, kind);
    this.rest = rest;
    this.#x = x;
    this.#options = { rng, activation, bias } as DenseOptions;
  }

  get rng(): Generator | undefined {
    return this.#options.rng;
  }

  variable(role: string, initial: NDArray): SDVariable {
    return this.#x.graph.variable(`${this.name}.${role}`, initial);
  }

  filled(role: string, size: number, value: number): SDVariable {
    return this.variable(role, full([size], value, 'float32'));
  }

  weights(role: string, shape: number[], fans?: { fanIn: number; fanOut: number }): SDVariable {
    return this.variable(role, xavierUniform(shape, { ...fans, rng: this.rng }));
  }

  bias(size: number, role = 'bias'): SDVariable | null {
    return this.#options.bias ? this.filled(role, size, 0) : null;
  }

  /** Calls the op and then the activation, the last of which takes the layer's name. */
  finish(op: string, ...operands: unknown[]): SDVariable {
    const [{ name, rest }, { activation }] = [this, this.#options];
    const y = call(op, ...operands, { ...rest, name: activation ? `${name}/${op}` : name });
    if (!activation) return y;
    if (typeof activation === 'string') return call(inSnakeCase(activation), y, { name });
    const result: unknown = activation(y);
    if (!(result instanceof SDVariable)) refuse('an SDVariable from activation', result);
    return call('identity', result, { name });
  }
}

/** `known` names its options beside `name`. If it fails, it adds nothing. */
function build<T>(
  kind: string,
  x: unknown,
  options: unknown,
  known: string,
  add: (layer: Layer) => T,
): T {
  return naming(`layers.${kind}`, () => {
    if (!(x instanceof SDVariable)) refuse('an SDVariable, such as a placeholder', x);
    const given = checkOptions(options, ['name', ...known.split(' ').filter(Boolean)]);
    return building(x.graph, () => scope(() => add(new Layer(kind, x, given))));
  });
}

const count = (value: unknown, role: string) => checkNumber(value, role, 'counting');

/** x [..., in] times weights [in, units], plus a bias. */
export const dense = (x: SDVariable, units: number, options?: DenseOptions): SDVariable =>
  build('dense', x, options, 'rng activation bias', (layer) => {
    const weights = layer.weights('weights', [sizeOf(x, -1), count(units, 'units')]);
    return layer.finish('linear', asFloats(x, 'x'), weights, layer.bias(units));
  });

const WINDOW = 'rng activation bias stride padding dilation layout';

function convolution<Own extends ConvOptions>(stem: string, axes: number, known: string) {
  const kind = `${stem}${axes}d`;
  return (x: SDVariable, filters: number, size: Integers, options?: Own): SDVariable =>
    build(kind, x, options, `${WINDOW} ${known}`, (layer) => {
      const isFirst = layer.rest.layout === 'channelsFirst';
      const channels = sizeOf(x, isFirst ? 1 : -1);
      const isDepthwise = stem === 'depthwiseConv';
      const outputs = count(filters, 'filters');
      const groups = isDepthwise ? channels : count(layer.rest.groups ?? 1, 'groups');
      if (channels % groups || outputs % groups) {
        fail('shape', `${channels} channels and ${outputs} filters do not form ${groups} groups`);
      }
      const sizes = isList(size) ? (size as unknown[]) : Array<unknown>(axes).fill(size);
      if (sizes.length !== axes) refuse(`one size or ${axes}`, size);
      const window = sizes.map((each) => count(each, 'size'));
      const area = window.reduce((a, b) => a * b);
      const [from, to] = stem === 'convTranspose' ? [outputs, channels] : [channels, outputs];
      const last = isDepthwise ? [from, to / groups] : [from / groups, to];
      const shape = isFirst ? [to, from / groups, ...window] : [...window, ...last];
      const fans = { fanIn: (area * channels) / groups, fanOut: (area * outputs) / groups };
      const weights = layer.weights('weights', shape, fans);
      return layer.finish(inSnakeCase(kind), asFloats(x, 'x'), weights, layer.bias(outputs));
    });
}

type Depthwise = Omit<ConvOptions, 'groups'>;
type Transposed = ConvOptions & { outputPadding?: Integers };

/** A convolution of x [N, L, C] that gives `filters` channels. */
export const conv1d = /* @__PURE__ */ convolution('conv', 1, 'groups');
/** A convolution of x [N, H, W, C] that gives `filters` channels. */
export const conv2d = /* @__PURE__ */ convolution('conv', 2, 'groups');
/** A convolution of x [N, D, H, W, C] that gives `filters` channels. */
export const conv3d = /* @__PURE__ */ convolution('conv', 3, 'groups');
/** `conv2d` with a group for each channel. `filters` is a multiple of the channels. */
export const depthwiseConv2d = /* @__PURE__ */ convolution<Depthwise>('depthwiseConv', 2, '');
/** The transpose of `conv1d`, which a stride lengthens. */
export const convTranspose1d = /* @__PURE__ */ convolution<Transposed>(
  'convTranspose',
  1,
  'groups outputPadding',
);
/** The transpose of `conv2d`, which a stride enlarges. */
export const convTranspose2d = /* @__PURE__ */ convolution<Transposed>(
  'convTranspose',
  2,
  'groups outputPadding',
);

/** Each variable is named with the value that it starts at. */
function normalize(
  kind: string,
  [x, ...settings]: [SDVariable, ...number[]],
  options: unknown,
  starts: Record<string, number>,
): SDVariable {
  const known = `activation axis epsilon ${'mean' in starts ? 'momentum training' : ''}`;
  return build(kind, x, options, known, (layer) => {
    const size = sizeOf(x, layer.rest.axis ?? -1);
    const variables = Object.entries(starts).map(([role, value]) =>
      layer.filled(role, size, value),
    );
    return layer.finish(inSnakeCase(kind), asFloats(x, 'x'), ...settings, ...variables);
  });
}

/** Standardises each channel: by the batch in `fit`, and otherwise by the means that it kept. */
export const batchNorm = (
  x: SDVariable,
  options?: NormOptions & { momentum?: number; training?: boolean },
): SDVariable =>
  normalize('batchNorm', [x], options, { scale: 1, offset: 0, mean: 0, variance: 1 });

/** Standardises along one axis, by default the last. */
export const layerNorm = (x: SDVariable, options?: NormOptions): SDVariable =>
  normalize('layerNorm', [x], options, { scale: 1, offset: 0 });

/** Divides by the root mean square along one axis, by default the last. */
export const rmsNorm = (x: SDVariable, options?: NormOptions): SDVariable =>
  normalize('rmsNorm', [x], options, { scale: 1 });

/** Standardises each example within groups of channels. */
export const groupNorm = (x: SDVariable, groups: number, options?: NormOptions): SDVariable =>
  normalize('groupNorm', [x, groups], options, { scale: 1, offset: 0 });

/** A learnt vector of that size for each index below `rows`. */
export const embedding = (
  indices: SDVariable,
  rows: number,
  size: number,
  options?: LayerOptions,
): SDVariable =>
  build('embedding', indices, options, 'rng', (layer) => {
    const shape = [count(rows, 'rows'), count(size, 'size')];
    const table = xavierNormal(shape, { fanIn: size, fanOut: size, rng: layer.rng });
    return layer.finish('embedding', layer.variable('table', table), indices);
  });

function recurrent(kind: 'lstm' | 'gru', x: SDVariable, units: number, options: unknown) {
  const known = `rng hidden lengths timeMajor reverse ${kind === 'lstm' ? 'cell' : ''}`;
  return build(kind, x, options, known, (layer) => {
    const width = count(units, 'units') * (kind === 'lstm' ? 4 : 3);
    const weights = [
      layer.weights('inputWeights', [sizeOf(x, -1), width]),
      layer.weights('recurrentWeights', [units, width]),
    ];
    // A forget gate that starts open lets gradients reach early steps.
    const isOpen = (i: number) => kind === 'lstm' && Math.floor(i / units) === 1;
    const bias = layer.variable(
      'bias',
      array(Float32Array.from({ length: width }, (_, i) => +isOpen(i))),
    );
    const own: Record<string, unknown> = { ...layer.rest, name: layer.name };
    for (const state of ['hidden', 'cell'])
      if (own[state]) own[state] = asFloats(own[state], state);
    if (kind === 'gru') own.recurrentBias = layer.bias(width, 'recurrentBias');
    return callByName(kind, [asFloats(x, 'x'), ...weights, bias, own]);
  });
}

/** An LSTM over x [batch, time, in]. */
export const lstm = (
  x: SDVariable,
  units: number,
  options?: RecurrentOptions & { cell?: SDVariable },
) =>
  recurrent('lstm', x, units, options) as [
    outputs: SDVariable,
    lastHidden: SDVariable,
    lastCell: SDVariable,
  ];

/** A GRU over x [batch, time, in]. */
export const gru = (x: SDVariable, units: number, options?: RecurrentOptions) =>
  recurrent('gru', x, units, options) as [outputs: SDVariable, lastHidden: SDVariable];

/** Keeps the first axes, whose sizes may be unknown, and gives the rest those sizes. */
const reshapedFrom = (x: SDVariable, axis: number, sizes: number[]): SDVariable =>
  x.reshape(concat([shapeOf(x).slice(`:${axis}`), array(sizes, { dtype: shapeOf(x).dtype! })]));

/** Multi-head attention over x [batch, length, features], with its four projections. */
export const attention = (x: SDVariable, heads: number, options?: AttentionOptions): SDVariable =>
  build('attention', x, options, 'rng bias context mask causal dropout', (layer) => {
    const { context = x, mask, ...own } = layer.rest;
    const features = sizeOf(x, -1);
    if (features % count(heads, 'heads')) {
      fail('shape', `${features} features do not form ${heads} heads`);
    }
    const project = (role: string, from: SDVariable, name: string) => {
      if (from.shape?.length !== 3)
        fail('shape', `expected [batch, length, features], got ${String(from)}`);
      const weights = layer.weights(`${role}.weights`, [sizeOf(from, -1), features]);
      return call('linear', from, weights, layer.bias(features, `${role}.bias`), { name });
    };
    const queries = asFloats(x, 'x');
    const source = context === x ? queries : asFloats(context, 'context');
    const parts = Object.entries({ query: queries, key: source, value: source }).map(
      ([role, from]) => {
        const y = project(role, from, `${layer.name}/${role}`);
        return reshapedFrom(y, 2, [heads, features / heads]).swapaxes(1, 2);
      },
    );
    let allowed: SDVariable | undefined;
    if (mask !== undefined) {
      const rank = mask instanceof SDVariable && !isFloat(mask.dtype!) && mask.shape?.length;
      if (rank !== 2 && rank !== 3) {
        refuse('bool or integers [batch, keys] or [batch, queries, keys] for mask', mask);
      }
      allowed = (mask as SDVariable).astype('bool').expandDims(rank === 2 ? [1, 2] : 1);
    }
    const settings = { ...own, mask: allowed, rng: layer.rng };
    const mixed = call('scaled_dot_product_attention', ...parts, settings);
    return project('output', reshapedFrom(mixed.swapaxes(1, 2), 2, [features]), layer.name);
  });

/** x as [batch, features], for a dense layer to follow. */
export const flatten = (x: SDVariable, options?: { name?: string }): SDVariable =>
  build('flatten', x, options, '', ({ name }) => {
    const axes = x.shape?.slice(1) ?? [null];
    const size = axes.reduce((total: number, _, i) => total * sizeOf(x, i + 1), 1);
    return call('reshape', x, [-1, size], { name });
  });
