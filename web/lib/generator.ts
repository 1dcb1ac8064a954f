// The fast random stream's generators.
import { Collector } from './core/collector.js';
import { naming, refuse } from './core/error.js';
import { checked, native, type NativeGenerator } from './core/native.js';
import { opaque } from './core/opaque.js';
import { toWord64 } from './core/options.js';
import { refuseSetting } from './core/read-only.js';

const STATE = /^nd1-([\da-f]{16})-([\da-f]{16})-([\da-f]{16})$/;
const MAX_SPAWN = 2 ** 20;

const collector = new Collector<NativeGenerator>((generator) => {
  if (!generator.isDeleted()) generator.delete();
});

const makeOpaque = opaque<Generator>(
  'A Generator lives in WebAssembly memory: store or post its state, and set that on another',
  (generator) => generator.state,
);

/** A seeded source for the samplers' `rng` option. Each call that uses it advances it. */
export class Generator {
  #native: NativeGenerator;

  /** The same seed always gives the same values. Without one, system entropy seeds it. */
  constructor(seed?: number | bigint) {
    this.#native = naming('Generator', () => {
      const made = native().Generator;
      return checked(
        seed === undefined ? made.fromEntropy() : made.fromSeed(toWord64(seed, 'the seed')),
      );
    });
    collector.register(this, this.#native);
    makeOpaque(this);
  }

  /** @internal */
  static addressOf(generator: Generator): number {
    return generator.#native.address();
  }

  /** @internal Frees one that nothing will use again, without waiting for the collector. */
  static free(generator: Generator): void {
    generator.#native.delete();
  }

  /** Generators independent of each other and of this one, as for workers. */
  spawn(count: number): Generator[] {
    return naming('spawn', () => {
      if (!Number.isInteger(count) || count < 0 || count > MAX_SPAWN) {
        refuse(`a count from 0 to ${MAX_SPAWN}`, count);
      }
      return Array.from({ length: count }, () => {
        const child = new Generator();
        Generator.free(child);
        child.#native = checked(this.#native.spawn());
        collector.register(child, child.#native);
        return child;
      });
    });
  }

  /** Its position in the stream, as text that can be stored, or posted to a worker, and set. */
  get state(): string {
    const hex = (i: number) =>
      BigInt.asUintN(64, checked(this.#native.stateWord(i)))
        .toString(16)
        .padStart(16, '0');
    return `nd1-${hex(0)}-${hex(1)}-${hex(2)}`;
  }

  set state(state: string) {
    const match = typeof state === 'string' ? STATE.exec(state.trim()) : null;
    if (!match) refuse("a Generator's state, as text read from one", state);
    const word = (i: number) => BigInt(`0x${match[i]!}`);
    checked(this.#native.setState(word(1), word(2), word(3)));
  }

  get [Symbol.toStringTag](): string {
    return 'Generator';
  }
}

refuseSetting(Generator.prototype, { seed: 'make a new Generator(seed), or set its state' });

/** Resets the default generator, which then draws as `new Generator(value)` would. */
export function seed(value: number | bigint): void {
  naming('seed', () => {
    const word = toWord64(value, 'the seed');
    const generator = checked(native().Generator.global());
    generator.seed(word);
    checked(generator.delete());
  });
}
