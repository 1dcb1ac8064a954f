// Preprocessors, which reshape between vectors, images and sequences. A sequence becomes rows that
// hold the whole batch at the first step, then at the second, and so on.
import type { SDVariable } from '../graph/sd-variable.js';
import type { Settings, Table } from './settings.js';
import { flattened, inLayout, product, reshaped, sizeOf, timeFirst } from './shapes.js';
import type { Kind, Site } from './site.js';

const spaceOf = (settings: Settings): number[] =>
  ['inputDepth', 'inputHeight', 'inputWidth']
    .slice(settings.has('inputDepth') ? 0 : 1)
    .map((key) => settings.integer(key));

function imageOf(settings: Settings, isLast = !settings.flag('ncdhw', true)): number[] {
  const channels = settings.integer('numChannels');
  return isLast ? [...spaceOf(settings), channels] : [channels, ...spaceOf(settings)];
}

/** DL4J takes the sizes from the first input if all are 0. */
const flatImageOf = (settings: Settings): number[] | undefined =>
  settings.get('numChannels') === 0 ? undefined : imageOf(settings, settings.isChannelsLast);

function toRows(x: SDVariable, settings: Settings): SDVariable {
  const steps = timeFirst(x, settings).swapaxes(0, 1);
  return reshaped(steps, -1, sizeOf(steps, 2));
}

function toSequence(rows: SDVariable, settings: Settings, { network }: Site): SDVariable {
  const [first] = network.inputs.values();
  const steps = reshaped(rows, -1, sizeOf(first!, 0), sizeOf(rows, 1));
  return timeFirst(steps.swapaxes(0, 1), settings);
}

function toImages(x: SDVariable, settings: Settings): SDVariable {
  const sizes = imageOf(settings);
  return x.shape?.length === sizes.length + 1 ? x : reshaped(x, sizeOf(x, 0), ...sizes);
}

/** Keras leaves out the batch's axis. */
function permutationOf(settings: Settings): number[] {
  const axes = settings.integers('permutationIndices', 0);
  return axes.includes(0) ? axes : [0, ...axes];
}

/** As in DL4J, most pass on an input that already has the rank of their result. */
const PREPROCESSORS: Table<Kind> = {
  CnnToFeedForward: {
    takes: (settings) => flatImageOf(settings) ?? [null, null, null],
    passes: (settings) => [product(flatImageOf(settings) ?? [0])],
    add(x, settings) {
      if (x.shape?.length === 2) return x;
      const sizes = flatImageOf(settings);
      return sizes ? flattened(x, sizes) : reshaped(x, sizeOf(x, 0), -1);
    },
  },
  // After a layer, the layout that DL4J records here may be the wrong one.
  Cnn3DToFeedForward: {
    takes: () => [null, null, null, null],
    add: (x, settings) => reshaped(x, sizeOf(x, 0), product(imageOf(settings))),
  },
  'FeedForwardToCnn FeedForwardToCnn3D': {
    takes: (settings) => [product(imageOf(settings))],
    passes: (settings) => imageOf(settings),
    add: toImages,
  },
  RnnToFeedForward: {
    takes: (settings) => inLayout(settings, null, 1),
    add: (x, settings) => (x.shape?.length === 2 ? x : toRows(x, settings)),
  },
  FeedForwardToRnn: { takes: () => [null], add: toSequence },
  RnnToCnn: {
    takes: (settings) => inLayout(settings, product(imageOf(settings)), 1),
    add: (x, settings) => toImages(toRows(x, settings), settings),
  },
  CnnToRnn: {
    takes: (settings) => imageOf(settings),
    add: (x, settings, site) => toSequence(flattened(x, imageOf(settings)), settings, site),
  },
  // These three stand for Keras's Reshape, Flatten and Permute.
  Reshape: {
    add(x, settings, { network }) {
      const [first] = network.inputs.values();
      const target = settings.integers('targetShape', -1);
      const sizes = settings.flag('hasMiniBatchDimension') ? target.slice(1) : target;
      return reshaped(x, sizeOf(first!, 0), ...sizes);
    },
  },
  KerasFlattenRnn: {
    add: (x, settings) =>
      reshaped(x, sizeOf(x, 0), settings.integer('depth') * settings.integer('tsLength')),
  },
  Permute: {
    takes: (settings) =>
      permutationOf(settings)
        .slice(1)
        .map(() => null),
    add: (x, settings) => x.transpose(permutationOf(settings)),
  },
  ComposableInput: {
    takes(settings) {
      const [first] = settings.children('inputPreProcessors');
      return first && preprocessorTakes(first);
    },
    add: (x, settings, site) =>
      settings.children('inputPreProcessors').reduce((y, each) => preprocess(y, each, site), x),
  },
};

export const preprocessorTakes = (settings: Settings) =>
  settings.rowIn(PREPROCESSORS, 'preprocessor').takes?.(settings);

export const preprocessorPasses = (settings: Settings) =>
  settings.rowIn(PREPROCESSORS, 'preprocessor').passes?.(settings);

export function preprocess(x: SDVariable, settings: Settings, site: Site): SDVariable {
  site.network.checkSize();
  return settings.rowIn(PREPROCESSORS, 'preprocessor').add(x, settings, site, [x]);
}
