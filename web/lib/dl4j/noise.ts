// DL4J's kinds of dropout, which act on a layer's input in training only.
import type { SameDiff } from '../graph/samediff.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { bernoulli, callGeneric, dropout, normal, ones, shape, where } from './host.js';
import type { Settings, Table } from './settings.js';
import { shapeOf, sizeOf } from './shapes.js';
import type { Site } from './site.js';

/** Dropping everything tells a run's mode. */
const isTraining = (graph: SameDiff) => dropout(ones([], 'float32', { graph }), 1).equal(0);

export function ifTraining(site: Site, ifSo: () => SDVariable, ifNot: () => SDVariable) {
  const { sd } = site.network;
  return site.isFrozen ? ifNot() : sd.ifCond(isTraining(sd), ifSo, ifNot);
}

const gaussian = (x: SDVariable, mean: number, deviation: number) =>
  normal(shape(x), mean, deviation).astype(x.dtype!);

/** A `p` is the probability of keeping an element. */
const NOISES: Table<(x: SDVariable, noise: Settings, site: Site) => SDVariable> = {
  Dropout: (x, noise) => dropout(x, 1 - noise.number('p')),
  SpatialDropout(x, noise) {
    const all = ones(shapeOf(sizeOf(x, 0), sizeOf(x, 1)), x.dtype, { graph: x.graph });
    const kept = dropout(all, 1 - noise.number('p'));
    return x.T.multiply(kept.T).T;
  },
  GaussianDropout(x, noise, site) {
    const rate = noise.number('rate');
    const noisy = () => x.multiply(gaussian(x, 1, Math.sqrt(rate / (1 - rate))));
    return ifTraining(site, noisy, () => x);
  },
  GaussianNoise(x, noise, site) {
    const noisy = () => x.add(gaussian(x, 0, noise.number('stddev')));
    return ifTraining(site, noisy, () => x);
  },
  AlphaDropout(x, noise, site) {
    const [p, low] = [noise.number('p'), -noise.number('lambda') * noise.number('alpha')];
    const gain = (p + low * low * p * (1 - p)) ** -0.5;
    const noisy = () =>
      where(bernoulli(shape(x), p), x, low)
        .subtract((1 - p) * low)
        .multiply(gain);
    return ifTraining(site, noisy, () => x);
  },
};

/** Predictions go on working, and a run in training fails with the name. */
function refusedInTraining(x: SDVariable, what: string): SDVariable {
  const training = isTraining(x.graph);
  const attrs = { message: `${what} is not supported in training` };
  const [passed] = callGeneric('tf.Assert', { inputs: [training.logicalNot(), training], attrs });
  return x.multiply(passed!);
}

export function withDropout(x: SDVariable, layer: Settings, site: Site): SDVariable {
  if (site.isFrozen) return x;
  if (layer.has('weightNoise')) return refusedInTraining(x, layer.child('weightNoise').type);
  if (!layer.has('iDropout')) {
    // Early releases held the probability itself, with 0 for none.
    const kept = layer.number('dropOut', 0);
    return kept ? dropout(x, 1 - kept) : x;
  }
  const noise = layer.child('iDropout');
  const isScheduled = ['p', 'rate', 'stddev'].some((key) => noise.has(`${key}Schedule`));
  const add = isScheduled ? undefined : noise.find(NOISES);
  const what = noise.type + (isScheduled ? ' with a schedule' : '');
  return add ? add(x, noise, site) : refusedInTraining(x, what);
}
