// nd4wasm/core is bundled from the same sources as nd4wasm. Where IS_CORE is true, the bundler drops
// whatever follows `if (IS_CORE) return needsFullEntry(…)`, and all that only that code imports.
import { NdError } from './error.js';

export const fullEntryError = (name: string): NdError =>
  new NdError('unsupported', `${name}: 'nd4wasm/core' leaves this out: import it from 'nd4wasm'`);

export const needsFullEntry = (name: string): Promise<never> =>
  Promise.reject(fullEntryError(name));
