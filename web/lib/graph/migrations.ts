// What makes the nodes of an earlier format mean today what they meant when they were saved.
// No op knows of earlier formats. tests/api/saved-ops.test.js fails if a step is missing here.
import type { DType } from '../core/dtype.js';
import type { SavedArgument, SavedOp } from './saved-format.js';

/** The dtype of an argument that is an array, if it is known. */
export type DTypeOfArgument = (argument: SavedArgument | undefined) => DType | null;

type Migration = (node: SavedOp, dtypeOf: DTypeOfArgument) => SavedOp;

/** An argument that the node has is kept. */
const withDefaults = (node: SavedOp, defaults: SavedOp['arguments']): SavedOp => ({
  ...node,
  arguments: { ...defaults, ...node.arguments },
});

const namesIn = (text: string) => new Set(text.trim().split(/\s+/));

const MAY_OVERFLOW = namesIn(`
  abs absolute add cross cumprod cumsum diff dot einsum floor_divide fmod histogram kron
  left_shift linalg_cross linalg_trace linear matmul matrix_power mod multiply nansum negative
  outer pow power prod put_along_axis reciprocal remainder round scatter scatter_nd segment_prod
  segment_sum square subtract sum tensordot trace truncate_divide vecdot`);

const wrapIntegers: Migration = (node) =>
  MAY_OVERFLOW.has(node.op) ? withDefaults(node, { overflow: { text: 'wrap' } }) : node;

const sumBoolsInInt64: Migration = (node, dtypeOf) => {
  const isSum = ['sum', 'nansum', 'cumsum', 'trace', 'linalg_trace'].includes(node.op);
  if (!isSum || dtypeOf(node.arguments.x) !== 'bool') return node;
  const op = node.op === 'nansum' ? 'sum' : node.op;
  return withDefaults({ ...node, op }, { dtype: { dtype: 'int64' } });
};

const passNumbersOn: Migration = (node) =>
  node.op === 'identity' && !('edges' in (node.arguments.x ?? {})) ? { ...node, op: 'copy' } : node;

const TAKES_PIXELS = namesIn(`
  adjust_contrast adjust_hue adjust_saturation crop_and_resize hsv_to_rgb resize rgb_to_grayscale
  rgb_to_hsv rgb_to_yuv yuv_to_rgb`);

const takePixelsAsNumbers: Migration = (node) =>
  TAKES_PIXELS.has(node.op) ? withDefaults(node, { integers: { text: 'numbers' } }) : node;

const CONTINUOUS_SAMPLER =
  /^(stateless_)?(uniform|(truncated_|log_)?normal|exponential|gamma|beta)$/;

const skipValidation: Migration = (node) =>
  CONTINUOUS_SAMPLER.test(node.op) ||
  ['scaled_dot_product_attention', 'searchsorted'].includes(node.op)
    ? withDefaults(node, { validate: { bool: false } })
    : node;

const LOWER_TRIANGLE = new Map<string, SavedOp['arguments']>([
  ['triangular_solve', { lower: { bool: true } }],
  ['cholesky', { upper: { bool: false } }],
  ['cholesky_solve', { upper: { bool: false } }],
  ['eigh', { uplo: { text: 'L' } }],
  ['eigvalsh', { uplo: { text: 'L' } }],
]);

const nameLowerTriangle: Migration = (node) =>
  withDefaults(node, LOWER_TRIANGLE.get(node.op) ?? {});

const keepPairs: Migration = (node) => {
  if (node.op === 'stft') return { ...node, op: 'pairs_stft' };
  const [, transform, axes] = /^(i?r?fft)([2n]?)$/.exec(node.op) ?? [];
  if (!transform) return node;
  return withDefaults(
    { ...node, op: axes ? 'pairs_fftn' : 'pairs_fft' },
    { transform: { text: transform }, ...(axes === '2' && { axes: { numbers: ['-2', '-1'] } }) },
  );
};

/**
 * Item i takes a node from version i + 1 to the next. Steps name their ops as that version did,
 * and never ask the registry, where an op may since have been renamed.
 */
const MIGRATIONS: readonly (readonly Migration[])[] = [
  [
    wrapIntegers,
    sumBoolsInInt64,
    passNumbersOn,
    takePixelsAsNumbers,
    skipValidation,
    nameLowerTriangle,
  ],
  [keepPairs],
];

export const migrate = (node: SavedOp, version: number, dtypeOf: DTypeOfArgument): SavedOp =>
  MIGRATIONS.slice(version - 1)
    .flat()
    .reduce((migrated, migration) => migration(migrated, dtypeOf), node);
