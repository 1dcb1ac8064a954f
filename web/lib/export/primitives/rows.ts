// How each primitive is written in ONNX, by the name in its traits.
import type { PrimitiveRow } from '../tracing/step.js';
import { ELEMENTWISE } from './elementwise.js';
import { INDEXING } from './indexing.js';
import { LAYERS } from './layers.js';
import { LINEAR_ALGEBRA } from './linalg.js';
import { REDUCTIONS } from './reductions.js';
import { SHAPES } from './shapes.js';
import { WINDOWS } from './windows.js';

export const PRIMITIVES: Record<string, PrimitiveRow | undefined> = {
  ...ELEMENTWISE,
  ...SHAPES,
  ...INDEXING,
  ...REDUCTIONS,
  ...LAYERS,
  ...WINDOWS,
  ...LINEAR_ALGEBRA,
};
