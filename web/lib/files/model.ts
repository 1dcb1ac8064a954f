// What the importers of models share.
import { upload } from '../array/create.js';
import { refuse } from '../core/error.js';
import { checked, type Handle, native, type NativeGraph } from '../core/native.js';
import { SameDiff } from '../graph/samediff.js';
import { nativeOf } from '../graph/state.js';

export interface ImportOptions {
  /** The most iterations of any one of the model's loops. Default: a million. */
  maxIterations?: number;
}

export function iterationLimit({ maxIterations = 1e6 }: { maxIterations?: unknown }): number {
  if (!Number.isSafeInteger(maxIterations) || (maxIterations as number) < 0) {
    refuse('a whole number from 0 for maxIterations', maxIterations);
  }
  return maxIterations as number;
}

/** Gives `fill` a new graph, and a way to lend it files for as long as it runs. */
export function importModel(
  fill: (graph: NativeGraph, lend: (file: Uint8Array) => Handle, sd: SameDiff) => void,
): SameDiff {
  const sd = new SameDiff();
  const lent: Handle[] = [];
  const lend = (file: Uint8Array): Handle => {
    lent.push(upload(file, 'uint8', [file.length]));
    return lent.at(-1)!;
  };
  try {
    checked(fill(nativeOf(sd), lend, sd));
    return sd;
  } catch (error) {
    sd.dispose();
    throw error;
  } finally {
    for (const file of lent) native().release(file);
  }
}
