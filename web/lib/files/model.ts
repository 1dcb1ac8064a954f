// What the importers of models share.
import { refuse } from '../core/error.js';
import { checked, type NativeGraph } from '../core/native.js';
import { SameDiff } from '../graph/samediff.js';
import { nativeOf } from '../graph/state.js';
import type { LoadOptions } from './loading.js';

export interface ImportOptions extends LoadOptions {
  /** The most iterations of any one of the model's loops. Default: a million. */
  maxIterations?: number;
}

export function iterationLimit({ maxIterations = 1e6 }: { maxIterations?: unknown }): number {
  if (!Number.isSafeInteger(maxIterations) || (maxIterations as number) < 0) {
    refuse('a whole number from 0 for maxIterations', maxIterations);
  }
  return maxIterations as number;
}

/** Gives `fill` a new graph, which is disposed if that fails. */
export function importModel(fill: (graph: NativeGraph, sd: SameDiff) => void): SameDiff {
  const sd = new SameDiff();
  try {
    checked(fill(nativeOf(sd), sd));
    return sd;
  } catch (error) {
    sd.dispose();
    throw error;
  }
}
