// The vertices of a ComputationGraph. Those on sequences take [batch, features, time].
import type { SDVariable } from '../graph/sd-variable.js';
import { attention } from './attention-layers.js';
import { arange, concat, fail, size } from './host.js';
import { addLayer, innerOf, layerTakes } from './layers.js';
import { preprocess, preprocessorTakes } from './preprocessors.js';
import type { Settings, Table } from './settings.js';
import { reshaped, root, shapeOf, sizeOf } from './shapes.js';
import { addKind, type Kind, same, type Site } from './site.js';

const rank = () => 'rank' as const;
const sequences = () => [null, null];

function exactly(count: number, inputs: SDVariable[]): SDVariable[] {
  if (inputs.length === count) return inputs;
  fail('format', `it takes ${count} inputs, got ${inputs.length}`);
}

/** The Euclidean length of each example. */
const lengths = (x: SDVariable) => root(reshaped(x, sizeOf(x, 0), -1).square().sum(1), 2);

function elementWise(_: SDVariable, vertex: Settings, _site: Site, inputs: SDVariable[]) {
  const METHODS = {
    Add: 'add',
    Average: 'add',
    Subtract: 'subtract',
    Product: 'multiply',
    Max: 'maximum',
  } as const;
  const op = vertex.choice('op', Object.keys(METHODS) as (keyof typeof METHODS)[]);
  if (op === 'Subtract') exactly(2, inputs);
  const y = inputs.reduce((a, b) => a[METHODS[op]](b));
  return op === 'Average' ? y.divide(inputs.length) : y;
}

/** The vertices that hold no layer and no other vertex. */
const VERTICES: Table<Kind> = {
  MergeVertex: {
    takes: rank,
    add: (_x, vertex, _site, inputs) => concat(inputs, vertex.integer('mergeAxis', -4, 1)),
  },
  ElementWiseVertex: { takes: rank, add: elementWise },
  SubsetVertex: {
    takes: rank,
    add(x, vertex) {
      const [from, to] = [vertex.integer('from', 0), vertex.integer('to', 0)];
      // Unlike a slice, this refuses an input that is too narrow.
      return x.take(arange(from, to + 1, 1, 'int32', { graph: x.graph }), 1);
    },
  },
  StackVertex: { takes: same, add: (_x, _vertex, _site, inputs) => concat(inputs) },
  UnstackVertex: {
    takes: same,
    add(x, vertex) {
      const [index, count] = [vertex.integer('from', 0), vertex.integer('stackSize')];
      const step = size(x, 0).floorDivide(count);
      return x.take(arange(0, step, 1, 'int32').add(step.multiply(index)), 0);
    },
  },
  ScaleVertex: { takes: same, add: (x, vertex) => x.multiply(vertex.number('scaleFactor')) },
  ShiftVertex: { takes: same, add: (x, vertex) => x.add(vertex.number('shiftFactor')) },
  L2Vertex: {
    add: (x, _vertex, _site, inputs) => lengths(x.subtract(exactly(2, inputs)[1]!)).expandDims(1),
  },
  L2NormalizeVertex: {
    takes: same,
    add(x, vertex) {
      const least = vertex.number('eps');
      const axes = vertex.has('dimension') ? vertex.integers('dimension', 1) : [];
      if (axes.length === 0) return x.T.divide(lengths(x).maximum(least)).T;
      return x.divide(root(x.square().sum(axes, { keepdims: true }), 2).maximum(least));
    },
  },
  PoolHelperVertex: { takes: () => [null, null, null], add: (x) => x.slice(':', ':', '1:', '1:') },
  ReshapeVertex: {
    add(x, vertex) {
      const shape = vertex.integers('newShape', -1);
      const order = vertex.choice('reshapeOrder', ['c', 'f'], 'c');
      return order === 'c' ? x.reshape(shape) : x.T.reshape(shape.reverse()).T;
    },
  },
  LastTimeStepVertex: { takes: sequences, add: (x) => x.slice('...', -1) },
  ReverseTimeSeriesVertex: { takes: sequences, add: (x) => x.flip(2) },
  DuplicateToTimeSeriesVertex: {
    takes: () => [null],
    add(x, vertex, { network }) {
      const name = vertex.text('inputName');
      const series = network.inputs.get(name) ?? fail('format', `there is no input '${name}'`);
      return x.expandDims(2).broadcastTo(shapeOf(sizeOf(x, 0), sizeOf(x, 1), sizeOf(series, 2)));
    },
  },
  AttentionVertex: {
    takes: sequences,
    add(_x, vertex, site, inputs) {
      const [queries, ...others] = exactly(3, inputs).map((each) => each.swapaxes(1, 2));
      const sizes = ['Queries', 'Keys', 'Values'].map((each) => vertex.integer(`nIn${each}`, 0));
      return attention(others, sizes, vertex, site)(queries!).swapaxes(1, 2);
    },
  },
};

/** What a vertex does, in this order. A MultiLayerNetwork is a chain of these. */
export interface Vertex {
  readonly name: string;
  readonly inputs: readonly string[];
  readonly isFrozen?: boolean;
  readonly preprocessor?: Settings | undefined;
  readonly layer?: Settings | undefined;
  /** Any vertex that has neither. */
  readonly other?: Settings;
}

export function vertexOf(name: string, inputs: string[], settings: Settings): Vertex {
  if (settings.is('FrozenVertex')) {
    return { ...vertexOf(name, inputs, innerOf(settings)), isFrozen: true };
  }
  if (settings.is('PreprocessorVertex')) {
    return { name, inputs, preprocessor: settings.child('preProcessor') };
  }
  if (!settings.is('LayerVertex')) return { name, inputs, other: settings };
  const preprocessor = settings.has('preProcessor') ? settings.child('preProcessor') : undefined;
  return { name, inputs, preprocessor, layer: settings.child('layerConf').child('layer') };
}

export function vertexTakes({ preprocessor, layer, other }: Vertex) {
  if (other) return other.rowIn(VERTICES, 'vertex').takes?.(other);
  return preprocessor ? preprocessorTakes(preprocessor) : layerTakes(layer!);
}

/**
 * DL4J permutes the input of a layer whose layout differs from that of the layer before it, if
 * both are in one of these families. The permutations are for a layer with channels first, or last.
 */
const FAMILIES: [types: string, toFirst: number[], toLast: number[]][] = [
  ['Convolution1D Subsampling1D Pooling1D SimpleRnn LSTM EmbeddingSequence', [0, 2, 1], [0, 2, 1]],
  [
    'SpaceToBatch SpaceToDepth Upsampling2D ZeroPadding Cropping2D SeparableConvolution2D ' +
      'Deconvolution2D DepthwiseConvolution2D',
    [0, 2, 3, 1],
    [0, 3, 1, 2],
  ],
];

/** `before` is the layer that runs just before it, if that is its input. */
export function addVertex(inputs: SDVariable[], vertex: Vertex, site: Site, before?: Settings) {
  const { preprocessor, layer, other } = vertex;
  if (other) return addKind(other.rowIn(VERTICES, 'vertex'), inputs, other, site);
  let x = exactly(1, inputs)[0]!;
  if (preprocessor) x = preprocess(x, preprocessor, site);
  if (!layer) return x;
  for (const [types, toFirst, toLast] of FAMILIES) {
    const differs =
      before?.is(types) && layer.is(types) && before.isChannelsLast !== layer.isChannelsLast;
    if (differs) x = x.transpose(layer.isChannelsLast ? toLast : toFirst);
  }
  return addLayer(x, layer, site);
}
