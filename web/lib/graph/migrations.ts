// What makes the nodes of an earlier format mean today what they meant when they were saved.
import type { DType } from '../core/dtype.js';
import { opNamed } from '../ops/schema.js';
import type { SavedArgument, SavedOp } from './saved-format.js';

/** The dtype of an argument that is an array, if it is known. */
export type DTypeOfArgument = (argument: SavedArgument | undefined) => DType | null;

type Migration = (node: SavedOp, dtypeOf: DTypeOfArgument) => SavedOp;

/** An argument that the node has is kept. */
const withDefaults = (node: SavedOp, defaults: SavedOp['arguments']): SavedOp => ({
  ...node,
  arguments: { ...defaults, ...node.arguments },
});

const wrapIntegers: Migration = (node) =>
  opNamed(node.op).parameterOf.has('overflow')
    ? withDefaults(node, { overflow: { text: 'wrap' } })
    : node;

const sumBoolsInInt64: Migration = (node, dtypeOf) => {
  const isSum = ['sum', 'nansum', 'cumsum', 'trace', 'linalg_trace'].includes(node.op);
  if (!isSum || dtypeOf(node.arguments.x) !== 'bool') return node;
  const op = node.op === 'nansum' ? 'sum' : node.op;
  return withDefaults({ ...node, op }, { dtype: { dtype: 'int64' } });
};

const passNumbersOn: Migration = (node) =>
  node.op === 'identity' && !('edges' in (node.arguments.x ?? {})) ? { ...node, op: 'copy' } : node;

const takePixelsAsNumbers: Migration = (node) =>
  opNamed(node.op).parameterOf.has('integers')
    ? withDefaults(node, { integers: { text: 'numbers' } })
    : node;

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

/** Item i takes a node from version i + 1 to the next. */
const MIGRATIONS: readonly (readonly Migration[])[] = [
  [
    wrapIntegers,
    sumBoolsInInt64,
    passNumbersOn,
    takePixelsAsNumbers,
    skipValidation,
    nameLowerTriangle,
  ],
];

export const migrate = (node: SavedOp, version: number, dtypeOf: DTypeOfArgument): SavedOp =>
  MIGRATIONS.slice(version - 1)
    .flat()
    .reduce((migrated, migration) => migration(migrated, dtypeOf), node);
