// What onnxruntime-common's InferenceSession calls, once it has checked its arguments.
import {
  env,
  type InferenceSession,
  type InferenceSessionHandler,
  type SessionHandler,
  type Tensor,
} from 'onnxruntime-common';
import { type NDArray, NdError, type SameDiff, scope } from '../index.js';
import { HeldOutput } from './held-outputs.js';
import { checkOverrides, type Metadata, metadataOf, suits } from './metadata.js';
import { arrayOf, deferredTensor, fill, heldBehind, tensorOf } from './tensors.js';

type Feeds = SessionHandler.FeedsType;
type Fetches = SessionHandler.FetchesType;
type Results = SessionHandler.ReturnType;

/** An output with fewer elements is cheaper to copy than to keep track of. */
const MIN_HELD_SIZE = 256;

/** As in onnxruntime, a model that cannot run fails now, when an app may choose another. */
function checkSupported(sd: SameDiff): void {
  const types = [...new Set(sd.unsupported.map(({ op }) => op))];
  if (types.length === 0 || sd.outputs.every(({ dtype }) => dtype)) return;
  throw new NdError('unsupported', `the model needs what nd4wasm lacks: ${types.join(', ')}`);
}

export class Session implements InferenceSessionHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly Metadata[];
  readonly outputMetadata: readonly Metadata[];
  readonly #sd: SameDiff;
  readonly #hasOverrides: boolean;
  readonly #held = new Set<HeldOutput>();
  readonly #pausedRuns = new Set<Promise<unknown>>();
  #isReleased = false;

  constructor(sd: SameDiff, options: InferenceSession.SessionOptions) {
    checkSupported(sd);
    const overrides = checkOverrides(options.freeDimensionOverrides);
    const { inputs, outputs } = sd.signature!;
    this.#sd = sd;
    this.#hasOverrides = overrides.size > 0;
    this.inputNames = inputs.map(({ name }) => name);
    this.outputNames = outputs.map(({ name }) => name);
    this.inputMetadata = inputs.map((value) => metadataOf(sd, value, overrides));
    this.outputMetadata = outputs.map((value) => metadataOf(sd, value, overrides));
  }

  async run(
    feeds: Feeds,
    fetches: Fetches,
    options: InferenceSession.RunOptions,
  ): Promise<Results> {
    if (this.#isReleased) throw new NdError('disposed', 'the session has been released');
    if (options.terminate) throw new NdError('aborted', 'the run has the option terminate');
    const extra = Object.keys(feeds).find((name) => !this.inputNames.includes(name));
    if (extra !== undefined) throw new NdError('argument', `invalid input '${extra}'`);

    const fed = new Set(Object.values(feeds).flatMap((tensor) => heldBehind(tensor) ?? []));
    for (const held of this.#held) if (!fed.has(held)) held.evict();
    const names = Object.keys(fetches);
    const compute = () => this.#sd.output(this.#arraysOf(feeds), names);
    const arrays = env.wasm.proxy ? await this.#computeInTurns(feeds, names) : scope(compute);
    const kept: HeldOutput[] = [];
    const results = this.#resultsOf(arrays, fetches, kept);
    HeldOutput.linkCaches([...fed], kept);
    return results;
  }

  /** In the model's order, since a graph has a plan for each order of its feeds. */
  #arraysOf(feeds: Feeds): Record<string, NDArray> {
    const entries = this.inputMetadata.map((input) => {
      const { name } = input;
      const x = arrayOf(name, feeds[name]!);
      // The graph checks the sizes that the model itself fixes.
      const isChecked = this.#hasOverrides && input.isTensor && input.type === x.dtype;
      if (isChecked && !suits(input, x.dtype, x.shape)) {
        const sizes = `expected [${input.shape.join(', ')}], got [${x.shape.join(', ')}]`;
        throw new NdError('shape', `input '${name}': ${sizes}`);
      }
      return [name, x] as const;
    });
    return Object.fromEntries(entries);
  }

  /** An app asks for a proxy worker so that its page stays responsive, which this does too. */
  async #computeInTurns(feeds: Feeds, names: string[]): Promise<Record<string, NDArray>> {
    // Views, since some of the arrays belong to held outputs.
    const views = scope(() =>
      Object.entries(this.#arraysOf(feeds)).map(([name, x]) => [name, x.slice('...')] as const),
    );
    const run = this.#sd.outputAsync(Object.fromEntries(views), names);
    for (const [, view] of views) view.dispose();
    this.#pausedRuns.add(run);
    try {
      return await run;
    } finally {
      this.#pausedRuns.delete(run);
    }
  }

  /** Frees the arrays, but for those that it adds to `kept`. */
  #resultsOf(arrays: Record<string, NDArray>, fetches: Fetches, kept: HeldOutput[]): Results {
    const copied = new Set(Object.values(arrays));
    const resultOf = (name: string, target: Tensor | null): Tensor => {
      const x = arrays[name]!;
      if (target) return fill(name, target, tensorOf(name, x));
      if (!this.#mayBeFedBack(x)) return tensorOf(name, x);
      copied.delete(x);
      kept.push(new HeldOutput(x, this.#held));
      return deferredTensor(name, kept.at(-1)!);
    };
    try {
      const entries = Object.entries(fetches);
      return Object.fromEntries(entries.map(([name, target]) => [name, resultOf(name, target)]));
    } finally {
      for (const x of copied) x.dispose();
    }
  }

  #mayBeFedBack({ dtype, shape, size }: NDArray): boolean {
    const isWorthIt = size >= MIN_HELD_SIZE && !this.#isReleased;
    return isWorthIt && this.inputMetadata.some((input) => suits(input, dtype, shape));
  }

  /** Its outputs stay valid. */
  async dispose(): Promise<void> {
    this.#isReleased = true;
    await Promise.allSettled(this.#pausedRuns);
    for (const held of this.#held) held.evict();
    this.#sd.dispose();
  }

  // onnxruntime-web gives an app no way to read a profile either.
  startProfiling(): void {}
  endProfiling(): void {}
}
