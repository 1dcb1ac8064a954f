// Attention and capsules, which DL4J builds on SameDiff.
import type { SDVariable } from '../graph/sd-variable.js';
import { activate } from './activations.js';
import {
  conv2d,
  einsum,
  fail,
  leakyRelu,
  linear,
  scaledDotProductAttention,
  softmax,
  where,
  zerosLike,
} from './host.js';
import { overTime, sequential } from './recurrent-layers.js';
import type { Settings, Table } from './settings.js';
import { reshaped, root, shapeOf, sizeOf } from './shapes.js';
import { biasOf, type Kind, parameter, type Site } from './site.js';
import { windowOf } from './spatial-layers.js';

/**
 * Takes the projections' parameters, and gives the function that attends to the keys and values.
 * All are [batch, time, features], and `sizes` has the features of the queries, keys and values.
 */
export function attention(
  [keys, values]: SDVariable[],
  sizes: number[],
  layer: Settings,
  site: Site,
): (queries: SDVariable) => SDVariable {
  if (!layer.flag('projectInput'))
    return (queries) => scaledDotProductAttention(queries, keys!, values!);
  const [heads, depth] = [layer.integer('nHeads'), layer.integer('headSize')];
  const weights = ['Wq', 'Wk', 'Wv'].map((key, i) =>
    parameter(site, key, [heads, depth, sizes[i]!]),
  );
  const output = parameter(site, 'Wo', [heads * depth, layer.nOut]).reshape([heads, depth, -1]);
  const project = (x: SDVariable, i: number) => einsum('ntf,hdf->nhtd', [x, weights[i]!]);
  const [k, v] = [project(keys!, 1), project(values!, 2)];
  return (queries) =>
    einsum('nhtd,hdo->nto', [scaledDotProductAttention(project(queries, 0), k, v), output]);
}

const toItself = (x: SDVariable, layer: Settings, site: Site, querySize = layer.nIn) =>
  attention([x, x], [querySize, layer.nIn, layer.nIn], layer, site);

function recurrentAttention(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const units = layer.nOut;
  const weights = parameter(site, 'W', [layer.nIn, units]);
  const recurrent = parameter(site, 'RW', [units, units]);
  const attend = toItself(x, layer, site, units);
  return overTime(
    linear(x, weights, biasOf(layer, site)),
    units,
    1,
    site,
    (input, [last], time) => {
      const context = attend(last!.expandDims(1)).squeeze(1).matmul(recurrent);
      return [activate(where(time.greater(0), input.add(context), input), layer, site)];
    },
  );
}

function squashed(x: SDVariable): SDVariable {
  const square = x.square().sum(-1, { keepdims: true });
  return x.multiply(square).divide(square.add(1).multiply(square.add(1e-5).sqrt()));
}

function primaryCapsules(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const depth = layer.integer('capsuleDimensions');
  const channels = depth * layer.integer('channels');
  const shape = [...layer.integers('kernelSize', 1, 2), layer.integer('inputChannels'), channels];
  const weights = parameter(site, 'weight', shape).transpose([3, 2, 0, 1]);
  const bias = layer.flag('hasBias') ? parameter(site, 'bias', [channels]) : null;
  const z = conv2d(x, weights, bias, windowOf(layer, 2));
  const y = layer.flag('useRelu') ? leakyRelu(z, layer.number('leak')) : z;
  return squashed(reshaped(y, sizeOf(y, 0), layer.integer('capsules'), depth));
}

const capsulesIn = (layer: Settings) =>
  [layer.integer('inputCapsules'), layer.integer('inputCapsuleDimensions')] as [number, number];

const MAX_ROUTINGS = 100;

/** Dynamic routing by agreement. */
function capsules(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const [count, depth] = capsulesIn(layer);
  const sizes = [layer.integer('capsules'), layer.integer('capsuleDimensions')];
  const weights = parameter(site, 'weight', [count, ...sizes, depth]);
  const bias = layer.flag('hasBias') ? parameter(site, 'bias', sizes) : 0;
  const votes = einsum('nif,icdf->nicd', [x, weights]);
  let agreement = zerosLike(votes.slice('...', ':1'));
  let left = layer.integer('routings');
  if (left > MAX_ROUTINGS)
    fail('limit', `it has ${left} routings, and the limit is ${MAX_ROUTINGS}`);
  for (;;) {
    const y = squashed(softmax(agreement, 2).multiply(votes).sum(1).add(bias));
    if (--left === 0) return y;
    agreement = agreement.add(votes.multiply(y.expandDims(1)).sum(3, { keepdims: true }));
  }
}

export const ATTENTION_LAYERS: Table<Kind> = {
  SelfAttentionLayer: sequential((x, layer, site) => toItself(x, layer, site)(x)),
  LearnedSelfAttentionLayer: sequential((x, layer, site) => {
    const sizes = [layer.integer('nQueries'), layer.nIn];
    const queries = parameter(site, 'Q', [1, sizes[1]!, sizes[0]!]).swapaxes(1, 2);
    return toItself(x, layer, site)(queries.broadcastTo(shapeOf(sizeOf(x, 0), ...sizes)));
  }),
  RecurrentAttentionLayer: sequential(recurrentAttention),
  PrimaryCapsules: {
    takes: (layer) => [layer.integer('inputChannels'), null, null],
    add: primaryCapsules,
  },
  CapsuleLayer: { takes: capsulesIn, add: capsules },
  CapsuleStrengthLayer: { takes: () => [null, null], add: (x) => root(x.square().sum(2), 2) },
};
