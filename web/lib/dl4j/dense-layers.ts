// Layers on vectors, and those that work on each element or channel of any input.
import type { SDVariable } from '../graph/sd-variable.js';
import { activate, applyActivation } from './activations.js';
import { batchNorm, embedding, exp, fail, isnan, layerNorm, linear, prelu, where } from './host.js';
import type { Settings, Table } from './settings.js';
import { ensured, inLayout, reshaped, sizeOf, timeFirst } from './shapes.js';
import { biasOf, type Kind, parameter, same, type Site } from './site.js';

/** ND4J adds 1e-12 to the standard deviation. */
export const LAYER_NORM = { epsilon: 1e-24 };

export const matrix = (site: Site, key: string, rows: number, columns: number): SDVariable =>
  parameter(site, key, [rows, columns], 'f');

function affine(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const [weights, bias] = [matrix(site, 'W', layer.nIn, layer.nOut), biasOf(layer, site)];
  if (!layer.flag('hasLayerNorm')) return linear(x, weights, bias);
  return layerNorm(linear(x, weights), parameter(site, 'g', [layer.nOut]), bias, LAYER_NORM);
}

const vectors = (layer: Settings) => [layer.nIn];

/** `unused` counts the parameters that follow, which only DL4J's training reads. */
const dense = (unused: (layer: Settings) => number, drops = true): Kind => ({
  takes: vectors,
  drops,
  add(x, layer, site) {
    const y = activate(affine(x, layer, site), layer, site);
    site.network.skip(unused(layer));
    return y;
  },
});

/** Applies the activation to the channels of each position. */
const lossOver = (axes: number): Kind => ({
  takes: (layer) => inLayout(layer, null, axes),
  add: (x, layer, site) => activate(x, layer, site, layer.isChannelsLast ? -1 : 1),
});

function lookUp(indices: SDVariable, layer: Settings, site: Site): SDVariable {
  const table = matrix(site, 'W', layer.nIn, layer.nOut);
  // NaN would become the index 0, and -1 is refused.
  const whole = where(isnan(indices), -1, indices).astype('int32');
  const [rows, bias] = [embedding(table, whole), biasOf(layer, site)];
  return bias ? rows.add(bias) : rows;
}

/** How many outputs a variational autoencoder's decoder has for so many values. */
function decodedSize(distribution: Settings, size: number): number {
  const SIZES: Table<() => number> = {
    Gaussian: () => 2 * size,
    'Bernoulli Exponential LossFunctionWrapper': () => size,
    Composite() {
      const parts = distribution.children('reconstructionDistributions');
      const sizes = distribution.integers('distributionSizes', 1, parts.length);
      return parts.reduce((sum, part, i) => sum + decodedSize(part, sizes[i]!), 0);
    },
  };
  return distribution.rowIn(SIZES, 'distribution')();
}

/** In a network, its output is the mean of the code. */
function variationalAutoencoder(x: SDVariable, layer: Settings, site: Site): SDVariable {
  let size = layer.nIn;
  const project = (key: string, next: number) => {
    x = linear(x, matrix(site, `${key}W`, size, next), parameter(site, `${key}b`, [next]));
    size = next;
    return x;
  };
  layer.integers('encoderLayerSizes', 1).forEach((next, i) => {
    x = activate(project(`e${i}`, next), layer, site);
  });
  const logVarianceSize = (size + 1) * layer.nOut;
  const mean = project('pZXMean', layer.nOut);
  site.network.skip(logVarianceSize);
  const last = decodedSize(layer.child('outputDistribution'), layer.nIn);
  for (const next of [...layer.integers('decoderLayerSizes', 1), last]) {
    site.network.skip((size + 1) * next);
    size = next;
  }
  return applyActivation(mean, layer.child('pzxActivationFn'), site);
}

/** DL4J ignores this layer's activation. */
function batchNormalization(x: SDVariable, layer: Settings, site: Site): SDVariable {
  if (x.shape?.length === 3 && !layer.isChannelsLast) {
    fail('unsupported', 'DL4J normalises a sequence [batch, features, time] along its batch');
  }
  const sizes = [layer.nOut];
  const isLocked = layer.flag('lockGammaBeta');
  const [scale, offset] = isLocked ? [] : ['gamma', 'beta'].map((k) => parameter(site, k, sizes));
  const statistic = (key: string) => parameter({ ...site, isFrozen: true }, key, sizes);
  const mean = statistic('mean');
  const variance = layer.flag('useLogStd')
    ? exp(statistic('log10stdev').multiply(2 * Math.LN10))
    : statistic('var');
  const options = { axis: layer.isChannelsLast ? -1 : 1, epsilon: layer.number('eps') };
  const y = batchNorm(x, scale, offset, mean, variance, { ...options, training: false });
  // DL4J applies the locked values only if both differ from their defaults.
  const [gamma, beta] = [layer.number('gamma', 1), layer.number('beta', 0)];
  return isLocked && gamma !== 1 && beta !== 0 ? y.multiply(gamma).add(beta) : y;
}

function preluShape(layer: Settings, shared: 1 | null) {
  const axes = layer.has('sharedAxes') ? layer.integers('sharedAxes', 1) : [];
  return layer.integers('inputShape', 1).map((size, i) => (axes.includes(i + 1) ? shared : size));
}

export const DENSE_LAYERS: Table<Kind> = {
  'DenseLayer OutputLayer': dense(() => 0),
  CenterLossOutputLayer: dense((layer) => layer.nIn * layer.nOut),
  AutoEncoder: dense((layer) => layer.nIn, false),
  VariationalAutoencoder: { takes: vectors, add: variationalAutoencoder },
  OCNNOutputLayer: {
    takes: vectors,
    drops: true,
    add(x, layer, site) {
      const size = layer.integer('hiddenSize');
      const [w, v] = [parameter(site, 'w', [size]), matrix(site, 'v', layer.nIn, size)];
      site.network.skip(1);
      return applyActivation(linear(x, v), layer.child('activationFn'), site).matmul(w);
    },
  },
  ElementWiseMultiplicationLayer: {
    takes: vectors,
    drops: true,
    add(x, layer, site) {
      const scaled = x.multiply(parameter(site, 'W', [layer.nIn]));
      return activate(scaled.add(parameter(site, 'b', [layer.nIn])), layer, site);
    },
  },
  RnnOutputLayer: {
    takes: (layer) => inLayout(layer, layer.nIn, 1),
    drops: true,
    add(x, layer, site) {
      const z = timeFirst(affine(timeFirst(x, layer), layer, site), layer);
      return activate(z, layer, site, layer.isChannelsLast ? -1 : 1);
    },
  },
  'ActivationLayer LossLayer': { takes: same, add: (x, layer, site) => activate(x, layer, site) },
  RnnLossLayer: lossOver(1),
  CnnLossLayer: lossOver(2),
  Cnn3DLossLayer: lossOver(3),
  DropoutLayer: { takes: same, drops: true, add: (x) => x },
  'MaskLayer IdentityLayer': { takes: same, add: (x) => x },
  BatchNormalization: { takes: same, add: batchNormalization },
  PReLULayer: {
    takes: (layer) => preluShape(layer, null),
    drops: true,
    add: (x, layer, site) => prelu(x, parameter(site, 'W', preluShape(layer, 1) as number[], 'f')),
  },
  EmbeddingLayer: {
    takes: () => [1],
    add: (x, layer, site) => activate(lookUp(x.squeeze(1), layer, site), layer, site),
  },
  // It takes [batch, time] or [batch, 1, time].
  EmbeddingSequenceLayer: {
    add(x, layer, site) {
      const indices = ensured(reshaped(x, sizeOf(x, 0), sizeOf(x, -1)), [null]);
      const rows = lookUp(indices, layer, site);
      const y = activate(rows, layer, site, layer.isChannelsLast ? -1 : 1);
      return timeFirst(site.mask ? y.multiply(site.mask.expandDims(2)) : y, layer);
    },
  },
};
