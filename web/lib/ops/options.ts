// The options that all ops share. This file has no code.
import type { NDArray } from '../array/ndarray.js';
import type { Generator } from '../generator.js';
import type { SameDiff } from '../graph/samediff.js';

export interface EagerOptions<Out = NDArray> {
  /** Receives the result, and is returned. It must match in shape and dtype. */
  out?: Out;
  graph?: undefined;
}

export interface NodeOptions {
  /** The node's name. */
  name?: string;
  /** The graph to add to, needed only if no argument is an SDVariable. */
  graph?: SameDiff;
}

export interface StreamOptions {
  /** The fast stream's generator. Without it or `seeds`, the default generator draws. */
  rng?: Generator;
  /** `[seed, seed2]`: draws the values that TensorFlow's CPU kernel gives for that pair. */
  seeds?: readonly (number | bigint)[];
}
