// DL4J's activations. Several differ from those of the same name in nd.nn.
import type { SDVariable } from '../graph/sd-variable.js';
import { nn, shape, softplus, uniform, where } from './host.js';
import { ifTraining } from './noise.js';
import { Settings, type Table } from './settings.js';
import type { Site } from './site.js';

type Activation = (x: SDVariable, settings: Settings, site: Site, axis: number) => SDVariable;

const ACTIVATIONS: Table<Activation> = {
  Identity: (x) => x,
  Cube: (x) => x.square().multiply(x),
  ELU: (x, settings) => nn.elu(x, settings.number('alpha', 1)),
  GELU(x, settings) {
    if (!settings.flag('precise')) return x.multiply(x.multiply(1.702).sigmoid());
    // ND4J cubes the coefficient along with x.
    const inner = x.add(x.multiply(0.044715).pow(3));
    return x.multiply(inner.multiply(2 * Math.sqrt(2 / Math.PI)).sigmoid());
  },
  HardSigmoid: (x) => nn.hardSigmoid(x, { alpha: 0.2 }),
  HardTanH: (x) => nn.hardTanh(x),
  LReLU: (x, settings) => nn.leakyRelu(x, settings.number('alpha', 0.01)),
  Mish: (x) => nn.mish(x),
  RationalTanh(x) {
    const isNegative = x.less(0);
    const y = where(isNegative, x.negative(), x).multiply(2 / 3);
    const series = y.square().square().multiply(1.41645).add(y.square()).add(y).add(1);
    const size = series.pow(-1).multiply(-1.7159).add(1.7159);
    return where(isNegative, size.negative(), size);
  },
  RectifiedTanh: (x) => nn.relu(x.tanh()),
  ReLU(x, settings) {
    const [slope, threshold] = [
      settings.number('negativeSlope', 0),
      settings.number('threshold', 0),
    ];
    let y;
    if (threshold) y = where(x.less(threshold), x.subtract(threshold).multiply(slope), x);
    else y = slope ? nn.leakyRelu(x, slope) : nn.relu(x);
    return settings.has('max') ? y.minimum(settings.number('max')) : y;
  },
  ReLU6: (x) => nn.relu6(x),
  RReLU(x, settings, site) {
    const [low, high] = [settings.number('l'), settings.number('u')];
    const sloped = () => nn.prelu(x, uniform(shape(x), low, high).astype(x.dtype!));
    // Outside training, DL4J takes the mean slope for a floor.
    return ifTraining(site, sloped, () => x.maximum((low + high) / 2));
  },
  SELU: (x) => nn.selu(x),
  Sigmoid: (x) => x.sigmoid(),
  Softmax: (x, _settings, _site, axis) => nn.softmax(x, axis),
  SoftPlus: (x) => softplus(x),
  SoftSign: (x) => nn.softsign(x),
  Swish: (x) => nn.silu(x),
  TanH: (x) => x.tanh(),
  ThresholdedReLU: (x, settings) => where(x.greater(settings.number('theta')), x, 0),
};

/** A softmax is along `axis`. */
export const applyActivation = (x: SDVariable, activation: Settings, site: Site, axis = -1) =>
  activation.rowIn(ACTIVATIONS, 'activation')(x, activation, site, axis);

/** Applies the layer's own activation. A layer with a loss names what goes in, for fine-tuning. */
export function activate(x: SDVariable, layer: Settings, site: Site, axis = -1): SDVariable {
  const z = layer.has('lossFn') ? site.network.named(`${site.name}/logits`, x) : x;
  if (!layer.has('activation')) return applyActivation(z, layer.child('activationFn'), site, axis);
  // The layers that DL4J builds on SameDiff hold a name, and give LEAKYRELU a slope of 0.
  const name = layer.text('activation').replace('LEAKY', '');
  return applyActivation(z, new Settings({ '@class': name }, 'activation'), site, axis);
}
