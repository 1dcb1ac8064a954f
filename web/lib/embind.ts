// nd4wasm/embind: the C++ classes without the wrapper. Whoever makes an object deletes it.
import type { Classes } from './core/class-types.js';
import { classes } from './core/classes.js';
import { naming } from './core/error.js';
import { checked, native } from './core/native.js';
import { toWord64 } from './core/options.js';
import { type InitOptions, init as load } from './runtime.js';

export type { Data, DynamicCustomOp, NDArray, SameDiff, SDVariable } from './core/class-types.js';
export type { DType } from './core/dtype.js';
export { type ErrorCode, NdError } from './core/error.js';
export type { InitOptions };

export interface Module extends Classes {
  /** Seeds the samplers that are given no seeds of their own. */
  readonly setSeed: (seed: number | bigint) => void;
  /** The size of the elements that arrays, ops and graphs keep alive. */
  readonly liveBytes: () => number;
  /** The size of all the module's allocations, with the tables that it builds on first use. */
  readonly allocatedBytes: () => number;
}

function setSeed(seed: number | bigint): void {
  const bits = naming('setSeed', () => toWord64(seed, 'the seed'));
  const generator = checked(native().Generator.global());
  try {
    checked(generator.seed(bits));
  } finally {
    generator.delete();
  }
}

/** Loads the module, with the options of the wrapper's `init`. Further calls give the same classes. */
export async function init(options?: InitOptions): Promise<Module> {
  await load(options);
  const module = native();
  return {
    ...classes(),
    setSeed,
    liveBytes: () => module.liveBytes(),
    allocatedBytes: () => module.allocatedBytes(),
  };
}

export default init;
