// Layers on one to three spatial axes. Each works with channels first.
import type { SDVariable } from '../graph/sd-variable.js';
import { activate } from './activations.js';
import { array, concat, einsum, extractPatches, fail, nn, pad } from './host.js';
import type { Settings, Table } from './settings.js';
import {
  channelsFirst,
  ensured,
  inLayout,
  product,
  reshaped,
  root,
  sizeOf,
  sizesOf,
} from './shapes.js';
import { biasOf, type Kind, parameter, type Site } from './site.js';

const layout = 'channelsFirst';

type Add = (x: SDVariable, layer: Settings, site: Site, axes: number) => SDVariable;

const spatial = (axes: number, add: Add, drops = false): Kind => ({
  takes: (layer) => inLayout(layer, layer.has('nIn') ? layer.nIn : null, axes),
  drops,
  add: (x, layer, site) => channelsFirst(x, layer, (first) => add(first, layer, site, axes)),
});

/** A softmax is along the last axis of the layer's own layout. */
const activated = (axes: number, add: Add): Kind =>
  spatial(
    axes,
    (x, layer, site) =>
      activate(add(x, layer, site, axes), layer, site, layer.isChannelsLast ? 1 : -1),
    true,
  );

const modeOf = (layer: Settings) =>
  layer.choice('convolutionMode', ['Strict', 'Truncate', 'Same', 'Causal'], 'Truncate');

const kernelOf = (layer: Settings, axes: number) => layer.integers('kernelSize', 1, axes);

export function windowOf(layer: Settings, axes: number) {
  return {
    stride: layer.integers('stride', 1, axes),
    dilation: layer.integers('dilation', 1, axes, 1),
    padding: modeOf(layer) === 'Same' ? ('same' as const) : layer.integers('padding', 0, axes),
    layout,
  } as const;
}

function refuseEarlierRelease({ network }: Site): void {
  if (!network.isOfEarlierRelease) return;
  fail(
    'unsupported',
    'DL4J 1.0.0-beta7 and 1.0.0-M1 order these weights differently, and the archive does not say ' +
      'which release wrote it: if that was M1 or later, load and save it with 1.0.0-M2.1',
  );
}

/** Since 1.0.0-M1, DL4J reads the elements of its [out, in, kernel, 1] as [kernel, in, out]. */
function weights1d(layer: Settings, site: Site): SDVariable {
  const [size, width] = kernelOf(layer, 2) as [number, number];
  const weights = parameter(site, 'W', [layer.nOut, layer.nIn, size, 1]);
  // The setting came with 1.0.0-beta7, and a kernel of [size, size] with 1.0.0-M2.
  if (!layer.has('rnnDataFormat')) return weights.squeeze(3);
  if (width === 1) refuseEarlierRelease(site);
  return weights.reshape([size, layer.nIn, layer.nOut]).T;
}

const convolution1d: Add = (x, layer, site) => {
  const [bias, window] = [biasOf(layer, site), windowOf(layer, 1)];
  const reach = (kernelOf(layer, 1)[0]! - 1) * window.dilation[0]!;
  const padding = modeOf(layer) === 'Causal' ? [[reach, 0]] : window.padding;
  return nn.conv1d(x, weights1d(layer, site), bias, { ...window, padding });
};

const convolution: Add = (x, layer, site, axes) => {
  const bias = biasOf(layer, site);
  const weights = parameter(site, 'W', [layer.nOut, layer.nIn, ...kernelOf(layer, axes)]);
  return (axes === 2 ? nn.conv2d : nn.conv3d)(x, weights, bias, windowOf(layer, axes));
};

const deconvolution: Add = (x, layer, site, axes) => {
  const [bias, kernel, window] = [
    biasOf(layer, site),
    kernelOf(layer, axes),
    windowOf(layer, axes),
  ];
  if (axes === 2) {
    const weights = parameter(site, 'W', [layer.nIn, layer.nOut, ...kernel]);
    return nn.convTranspose2d(x, weights, bias, window);
  }
  const weights = parameter(site, 'W', [...kernel, layer.nOut, layer.nIn]);
  return nn.convTranspose3d(x, weights.transpose([4, 3, 0, 1, 2]), bias, window);
};

const depthwise: Add = (x, layer, site) => {
  const [kernel, multiplier] = [kernelOf(layer, 2), layer.integer('depthMultiplier')];
  const bias = biasOf(layer, site, layer.nIn * multiplier);
  const weights = parameter(site, 'W', [...kernel, layer.nIn, multiplier]).transpose([2, 3, 0, 1]);
  return nn.depthwiseConv2d(x, weights.reshape([-1, 1, ...kernel]), bias, windowOf(layer, 2));
};

const separable: Add = (x, layer, site) => {
  const [kernel, multiplier] = [kernelOf(layer, 2), layer.integer('depthMultiplier')];
  const bias = biasOf(layer, site);
  const weights = parameter(site, 'W', [multiplier, layer.nIn, ...kernel]).swapaxes(0, 1);
  const y = nn.depthwiseConv2d(x, weights.reshape([-1, 1, ...kernel]), null, windowOf(layer, 2));
  const pointwise = parameter(site, 'pW', [layer.nOut, layer.nIn * multiplier, 1, 1]);
  return nn.conv2d(y, pointwise, bias, { layout });
};

const subsampling: Add = (x, layer, _site, axes) => {
  const [kernel, window] = [kernelOf(layer, axes), windowOf(layer, axes)];
  if (axes === 1 && window.padding !== 'same' && layer.integers('padding', 0)[1]) {
    fail('unsupported', 'with padding on its second axis, DL4J pools nothing but that padding');
  }
  const type = layer.choice('poolingType', axes < 3 ? ['MAX', 'AVG', 'PNORM'] : ['MAX', 'AVG']);
  if (type === 'MAX')
    return [nn.maxPool1d, nn.maxPool2d, nn.maxPool3d][axes - 1]!(x, kernel, window);
  const average = (values: SDVariable, countIncludePad: boolean) =>
    [nn.avgPool1d, nn.avgPool2d, nn.avgPool3d][axes - 1]!(values, kernel, {
      ...window,
      countIncludePad,
    });
  // Releases without the setting counted the padding.
  if (type === 'AVG') return average(x, layer.flag('avgPoolIncludePadInDivisor', axes < 3));
  const p = layer.integer('pnorm');
  return root(average(x.abs().pow(p), true).multiply(product(kernel)), p);
};

function globalPooling(x: SDVariable, layer: Settings): SDVariable {
  const keepdims = !layer.flag('collapseDimensions', true);
  const hasAxes = layer.has('poolingDimensions');
  if (!x.shape && !hasAxes && !keepdims)
    x = ensured(reshaped(x, sizeOf(x, 0), sizeOf(x, 1), -1), [null, null]);
  const axes = hasAxes ? layer.integers('poolingDimensions', 0) : [...sizesOf(x).keys()].slice(2);
  const type = layer.choice('poolingType', ['MAX', 'AVG', 'SUM', 'PNORM']);
  if (type !== 'PNORM')
    return x[({ MAX: 'max', AVG: 'mean', SUM: 'sum' } as const)[type]](axes, { keepdims });
  const p = layer.integer('pnorm');
  return root(x.abs().pow(p).sum(axes, { keepdims }), p);
}

/** The [before, after] of each spatial axis. */
function bordersOf(layer: Settings, key: string, axes: number): number[][] {
  const sizes = layer.integers(key, 0, 2 * axes);
  return Array.from({ length: axes }, (_, axis) => sizes.slice(2 * axis, 2 * axis + 2));
}

const padded = (x: SDVariable, borders: number[][]) => pad(x, [[0, 0], [0, 0], ...borders]);

const zeroPadding: Add = (x, layer, _site, axes) => padded(x, bordersOf(layer, 'padding', axes));

const cropping: Add = (x, layer, _site, axes) => {
  const ranges = bordersOf(layer, 'cropping', axes).map(([a, b]) => `${a}:${b ? -b : ''}`);
  return x.slice(':', ':', ...ranges);
};

const upsampling: Add = (x, layer, _site, axes) =>
  layer.integers('size', 1, axes).reduce((y, count, axis) => y.repeat(count, 2 + axis), x);

/** [batch, channels, rows of blocks, rows of a block, columns of blocks, columns of a block]. */
function inBlocks(x: SDVariable, [height, width]: number[]): SDVariable {
  const count = (axis: number, block: number) => {
    const size = sizeOf(x, axis);
    return typeof size === 'number' ? Math.floor(size / block) : size.floorDivide(block);
  };
  return reshaped(
    x,
    sizeOf(x, 0),
    sizeOf(x, 1),
    count(2, height!),
    height!,
    count(3, width!),
    width!,
  );
}

const spaceToDepth: Add = (x, layer) => {
  const block = layer.integer('blockSize');
  const y = inBlocks(x, [block, block]).transpose([0, 3, 5, 1, 2, 4]);
  const channels = x.shape?.[1];
  return reshaped(
    y,
    sizeOf(y, 0),
    channels ? channels * block ** 2 : -1,
    sizeOf(y, 4),
    sizeOf(y, 5),
  );
};

const spaceToBatch: Add = (x, layer) => {
  const blocks = inBlocks(
    padded(x, bordersOf(layer, 'padding', 2)),
    layer.integers('blocks', 1, 2),
  );
  const y = blocks.transpose([3, 5, 0, 1, 2, 4]);
  return reshaped(y, -1, ...sizesOf(y).slice(3));
};

const responseNormalization: Add = (x, layer) => {
  const size = 2 * Math.floor(layer.number('n') / 2) + 1;
  const [alpha, beta, k] = [size * layer.number('alpha'), layer.number('beta'), layer.number('k')];
  return nn.localResponseNorm(x, size, { alpha, beta, k, axis: 1 });
};

/** DL4J's dilation changes the number of these windows, but does not spread them. */
const locallyConnected: Add = (x, layer, site, axes) => {
  if (axes === 2) refuseEarlierRelease(site);
  const [kernel, sizes] = [
    layer.integers('kernel', 1, axes),
    layer.integers('outputSize', 1, axes),
  ];
  const before = layer.integers('padding', 0, axes);
  const isSame = layer.text('cm') === 'Same';
  const after = isSame ? layer.integers(axes === 1 ? 'paddingR' : 'paddingBr', 0, axes) : before;
  const borders = before.map((size, axis) => [size, after[axis]!]);
  const options = { stride: layer.integers('stride', 1, axes), layout } as const;
  const patches = extractPatches(padded(x, borders), kernel, options);
  const [count, area] = [product(sizes), product(kernel)];
  // In two dimensions DL4J numbers the windows by column, and their results by row.
  const windows = patches.slice(':', ':', ...sizes.map((size) => `:${size}`)).swapaxes(2, -1);
  const weights = parameter(site, 'W', [count, layer.nIn * area, layer.nOut]);
  const y = einsum('nkcp,pcko->npo', [
    windows.reshape([-1, area, layer.nIn, count]),
    weights.reshape([count, layer.nIn, area, -1]),
  ]);
  const bias = biasOf(layer, site);
  return (bias ? y.add(bias) : y).swapaxes(1, 2).reshape([-1, layer.nOut, ...sizes]);
};

const local = (axes: number): Kind => ({
  takes: (layer) => inLayout(layer, layer.nIn, layer.integers('inputSize', 1, axes)),
  add: activated(axes, locallyConnected).add,
});

/** The early betas wrote an array's buffer and its order. */
function priorsOf(boxes: Settings): number[] {
  boxes.choice('orderingField', ['c'], 'c');
  return boxes.list(boxes.has('dataBuffer') ? 'dataBuffer' : 'data') as number[];
}

/** Each box has a centre, a size relative to its prior, a confidence and the classes. */
const yolo: Add = (x, layer) => {
  const priors = array(priorsOf(layer.child('boundingBoxes')), {
    dtype: x.dtype!,
    shape: [-1, 2, 1, 1],
  });
  const [batch, channels, height, width] = sizesOf(x);
  const boxes = reshaped(x, batch!, priors.shape[0]!, -1, height!, width!);
  const part = (range: string) => boxes.slice(':', ':', range);
  const parts = [
    part(':2').sigmoid(),
    part('2:4').exp().multiply(priors),
    part('4:5').sigmoid(),
    nn.softmax(part('5:'), 2),
  ];
  return reshaped(concat(parts, 2), batch!, channels!, height!, width!);
};

export const SPATIAL_LAYERS: Table<Kind> = {
  Convolution1DLayer: activated(1, convolution1d),
  'ConvolutionLayer Convolution2D': activated(2, convolution),
  Convolution3D: activated(3, convolution),
  Deconvolution2D: activated(2, deconvolution),
  Deconvolution3D: activated(3, deconvolution),
  DepthwiseConvolution2D: activated(2, depthwise),
  SeparableConvolution2D: activated(2, separable),
  LocallyConnected1D: local(1),
  LocallyConnected2D: local(2),
  'Subsampling1DLayer Pooling1D': spatial(1, subsampling),
  'SubsamplingLayer Pooling2D': spatial(2, subsampling),
  Subsampling3DLayer: spatial(3, subsampling, true),
  GlobalPoolingLayer: { add: globalPooling },
  ZeroPadding1DLayer: spatial(1, zeroPadding),
  ZeroPaddingLayer: spatial(2, zeroPadding),
  ZeroPadding3DLayer: spatial(3, zeroPadding),
  Cropping1D: spatial(1, cropping),
  Cropping2D: spatial(2, cropping),
  Cropping3D: spatial(3, cropping),
  Upsampling1D: spatial(1, upsampling, true),
  Upsampling2D: spatial(2, upsampling, true),
  Upsampling3D: spatial(3, upsampling, true),
  SpaceToDepthLayer: spatial(2, spaceToDepth, true),
  SpaceToBatchLayer: spatial(2, spaceToBatch, true),
  LocalResponseNormalization: spatial(2, responseNormalization),
  Yolo2OutputLayer: spatial(2, yolo),
};
