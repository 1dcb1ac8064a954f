// All kinds of layer, and those that wrap another.
import type { SDVariable } from '../graph/sd-variable.js';
import { ATTENTION_LAYERS } from './attention-layers.js';
import { DENSE_LAYERS } from './dense-layers.js';
import { concat, fail, moveaxis, size, takeAlongAxis } from './host.js';
import { withDropout } from './noise.js';
import { RECURRENT_LAYERS } from './recurrent-layers.js';
import type { Settings, Table } from './settings.js';
import { inLayout, reshaped, sizesOf, timeFirst } from './shapes.js';
import { addKind, type Kind, type Site } from './site.js';
import { SPATIAL_LAYERS } from './spatial-layers.js';

export const innerOf = (wrapper: Settings): Settings =>
  wrapper.wrapped ?? wrapper.child('underlying');

const timeAxisOf = (layer: Settings): number => (layer.isChannelsLast ? 1 : 2);

const wrapper = (add: Kind['add']): Kind => ({ takes: (layer) => layerTakes(innerOf(layer)), add });

function bidirectional(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const [inner, time] = [layer.child('fwd'), timeAxisOf(layer)];
  const forward = addLayer(x, inner, { ...site, prefix: `${site.prefix}f` });
  const reversed = { ...site, prefix: `${site.prefix}b`, mask: site.mask?.flip(1) };
  const result = addLayer(x.flip(time), layer.child('bwd'), reversed);
  const isSequence = sizesOf(result).length === 3;
  const backward = isSequence ? result.flip(time) : result;
  const mode = layer.choice('mode', ['CONCAT', 'ADD', 'MUL', 'AVERAGE']);
  if (mode === 'CONCAT') return concat([forward, backward], isSequence ? 3 - time : 1);
  if (mode === 'MUL') return forward.multiply(backward);
  return mode === 'ADD' ? forward.add(backward) : forward.add(backward).multiply(0.5);
}

function lastTimeStep(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const y = timeFirst(addLayer(x, innerOf(layer), site), layer);
  // A MaskZeroLayer inside has left its mask in the site.
  if (!site.mask) return y.slice(':', -1);
  const last = size(y, 1).subtract(1).subtract(site.mask.flip(1).argmax(1));
  return takeAlongAxis(y, last.reshape([-1, 1, 1]), 1).squeeze(1);
}

function maskZero(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const { core } = layer;
  if (!core.is('LSTM GravesLSTM GravesBidirectionalLSTM SimpleRnn EmbeddingSequenceLayer')) {
    fail('unsupported', `a mask for ${core.type} is not supported`);
  }
  const features = core.isChannelsLast && !core.is('EmbeddingSequenceLayer') ? 2 : 1;
  site.mask = x.notEqual(layer.number('maskingValue', 0)).any(features).astype(site.network.dtype);
  return addLayer(x, innerOf(layer), site);
}

const LAYERS: Table<Kind> = {
  ...DENSE_LAYERS,
  ...SPATIAL_LAYERS,
  ...RECURRENT_LAYERS,
  ...ATTENTION_LAYERS,
  'FrozenLayer FrozenLayerWithBackprop': wrapper((x, layer, site) =>
    addLayer(x, innerOf(layer), { ...site, isFrozen: true }),
  ),
  Bidirectional: wrapper(bidirectional),
  LastTimeStep: wrapper(lastTimeStep),
  MaskZeroLayer: wrapper(maskZero),
  TimeDistributed: {
    takes(layer) {
      const sizes = layerTakes(innerOf(layer));
      if (typeof sizes !== 'object') return inLayout(layer, null, 1);
      const before = timeAxisOf(layer) - 1;
      return [...sizes.slice(0, before), null, ...sizes.slice(before)];
    },
    add(x, layer, site) {
      const steps = moveaxis(x, timeAxisOf(layer), 1);
      const [batch, time, ...sizes] = sizesOf(steps);
      const y = addLayer(reshaped(steps, -1, ...sizes), innerOf(layer), site);
      return moveaxis(reshaped(y, batch!, time!, ...sizesOf(y).slice(1)), 1, timeAxisOf(layer));
    },
  },
};

export const layerTakes = (layer: Settings) => layer.rowIn(LAYERS, 'layer').takes?.(layer);

export function addLayer(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const kind = layer.rowIn(LAYERS, 'layer');
  return addKind(kind, [kind.drops ? withDropout(x, layer, site) : x], layer, site);
}
