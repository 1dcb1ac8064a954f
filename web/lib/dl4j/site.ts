// What a layer has to work with while it adds its nodes.
import type { NDArray } from '../array/ndarray.js';
import type { StoredArray } from '../files/nd4j-array.js';
import type { SameDiff } from '../graph/samediff.js';
import {
  bitsOf,
  fail,
  identity,
  nativeOf,
  scope,
  SDVariable,
  toArray,
  unusedName,
} from './host.js';
import type { Settings } from './settings.js';
import { ensured, product, type Sizes } from './shapes.js';

const MAX_NODES = 500_000;

/** The graph that is being built, and the archive's vector of parameters. */
export class Network {
  readonly sd: SameDiff;
  readonly inputs = new Map<string, SDVariable>();
  readonly #coefficients: StoredArray;
  #position = 0;

  constructor(sd: SameDiff, coefficients: StoredArray) {
    this.sd = sd;
    this.#coefficients = coefficients;
  }

  get dtype() {
    return this.#coefficients.dtype;
  }

  /** Releases before 1.0.0-M2.1 stored the parameters as a matrix of one row. */
  get isOfEarlierRelease(): boolean {
    return this.#coefficients.shape.length === 2;
  }

  /** How many parameters no layer has taken yet. */
  get remaining(): number {
    return (this.#coefficients.elements.length - this.#position) / (bitsOf(this.dtype) / 8);
  }

  /** Passes over the next parameters, and gives their bytes. */
  skip(count: number): Uint8Array {
    if (count > this.remaining) {
      fail(
        'format',
        `it needs ${count} parameters, and coefficients.bin has ${this.remaining} left`,
      );
    }
    const start = this.#position;
    this.#position += (count * bitsOf(this.dtype)) / 8;
    return this.#coefficients.elements.subarray(start, this.#position);
  }

  take(shape: number[], order: 'c' | 'f'): NDArray {
    const axes = order === 'c' ? [...shape.keys()] : [...shape.keys()].reverse();
    return toArray({ dtype: this.dtype, shape, axes, elements: this.skip(product(shape)) });
  }

  checkSize(nodesToAdd = 1): void {
    if (nativeOf(this.sd).nodeCount() + nodesToAdd <= MAX_NODES) return;
    fail('limit', `the network needs more than ${MAX_NODES} nodes`);
  }

  unusedName(name: string): string {
    this.checkSize();
    return unusedName(this.sd, name);
  }

  named(name: string, x: SDVariable): SDVariable {
    return identity(x, { name: this.unusedName(name) });
  }
}

/** One layer or vertex. A wrapper gives the layer in it a changed copy. */
export interface Site {
  readonly network: Network;
  readonly name: string;
  /** What the names of its parameters begin with. */
  readonly prefix: string;
  /** A frozen layer has no weights to train, and no dropout. */
  readonly isFrozen?: boolean;
  /** [batch, time]: 0 for the steps that a MaskZeroLayer leaves out, and otherwise 1. */
  mask?: SDVariable | undefined;
}

/** The next parameters, under DL4J's key for them. Statistics are taken with `isFrozen`. */
export function parameter(
  { network, prefix, isFrozen }: Site,
  key: string,
  shape: number[],
  order: 'c' | 'f' = 'c',
): SDVariable {
  const { sd } = network;
  const name = network.unusedName(prefix + key);
  const constant = scope(() => sd.constant(name, network.take(shape, order)));
  if (!isFrozen) nativeOf(sd).markWeight(SDVariable.valueIn(sd, constant).node);
  return constant;
}

/** The next parameters as a bias, if the layer has one. */
export const biasOf = (layer: Settings, site: Site, size = layer.nOut): SDVariable | undefined =>
  layer.flag('hasBias', true) ? parameter(site, 'b', [size]) : undefined;

/** A kind of layer, vertex or preprocessor. */
export interface Kind {
  /**
   * The sizes of its input after the batch, from which a network's inputs get their shapes: an
   * archive does not store them. 'same' if they are those of its result, and 'rank' if only their
   * number is.
   */
  readonly takes?: (settings: Settings) => Sizes | 'same' | 'rank' | undefined;
  /** The other sizes that a preprocessor takes, which it passes on as they are. */
  readonly passes?: (settings: Settings) => Sizes;
  /** Whether DL4J applies the layer's dropout to its input. The others ignore that setting. */
  readonly drops?: boolean;
  readonly add: (x: SDVariable, settings: Settings, site: Site, all: SDVariable[]) => SDVariable;
}

export const same = () => 'same' as const;

export function addKind(kind: Kind, inputs: SDVariable[], settings: Settings, site: Site) {
  const x = inputs[0] ?? fail('format', 'it has no input');
  site.network.checkSize(inputs.length);
  const sizes = kind.takes?.(settings);
  return kind.add(typeof sizes === 'object' ? ensured(x, sizes) : x, settings, site, inputs);
}
