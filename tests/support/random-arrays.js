// Seeded inputs for property tests.
import * as nd from './nd.js';

export const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);

/** A small seeded source that owes nothing to the samplers under test. */
export class Chance {
  constructor(seed) {
    this.state = BigInt(seed);
  }

  /** Uniform in [0, 1). */
  next() {
    this.state = BigInt.asUintN(64, this.state * 6364136223846793005n + 1442695040888963407n);
    return Number(this.state >> 11n) / 2 ** 53;
  }

  /** From `least` to `most`, both included. */
  integer(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick(items) {
    return items[this.integer(0, items.length - 1)];
  }

  permutation(count) {
    const keys = Array.from({ length: count }, () => this.next());
    return [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
  }

  shape({ axes = [0, 4], sizes = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 9, 18] } = {}) {
    return Array.from({ length: this.integer(...axes) }, () => this.pick(sizes));
  }

  /** Small values that every dtype holds exactly; quarters for floats. */
  array(shape, dtype = 'float64') {
    const draw = () => {
      if (dtype === 'bool') return this.integer(0, 1);
      if (dtype.includes('float')) return this.integer(-40, 40) / 4;
      return this.integer(dtype.startsWith('u') ? 0 : -9, 9);
    };
    return nd.array(Array.from({ length: sizeOf(shape) }, draw), { dtype, shape });
  }

  /** An array equal to x, with its axes stored in a random order, direction and spacing. */
  view(x) {
    const order = this.permutation(x.ndim);
    const steps = order.map(() => this.pick([1, 1, 1, -1, 2, -2]));
    const stored = nd.zeros(
      order.map((axis, i) => x.shape[axis] * Math.abs(steps[i])),
      x.dtype,
    );
    const spaced = stored.slice(...steps.map((step) => `::${step}`));
    return spaced.transpose(order.map((_, axis) => order.indexOf(axis))).assign(x);
  }
}

/** Runs `body` with each of `count` seeds, in a scope, and names the seed of a failure. */
export function forSeeds(count, body) {
  for (let seed = 1; seed <= count; seed++) {
    try {
      nd.scope(() => void body(new Chance(seed * 7919)));
    } catch (cause) {
      throw new Error(`seed ${seed}: ${cause.message}`, { cause });
    }
  }
}
