import * as nd from 'nd4wasm';
import type { Progress } from '../shared/activity.js';
import { serve } from '../shared/serve.js';
import { type FeedChoice, feedFor } from './feeds.js';
import { openModel, signaturesOf, type Source } from './open.js';
import { likelyShape } from './sizes.js';

export interface Description extends Pick<nd.SameDiff, 'nodes' | 'inputs' | 'unsupported'> {
  likelyShapes: number[][];
  /** A blocked output needs an unsupported node. */
  outputs: (nd.ValueInfo & { isBlocked: boolean })[];
}

const REPEATS = { most: 5, ms: 2000 };

let model: nd.SameDiff | undefined;

function describe(sd: nd.SameDiff): Description {
  const { nodes, inputs, outputs, unsupported } = sd;
  const blockedNodes = new Set(unsupported.map(({ node }) => node));
  const blockedValues = new Set<string>();
  for (const node of nodes) {
    if (node.inputs.some((input) => blockedNodes.has(input))) blockedNodes.add(node.name);
    if (blockedNodes.has(node.name)) for (const { name } of node.outputs) blockedValues.add(name);
  }
  const marked = outputs.map((info) => ({ ...info, isBlocked: blockedValues.has(info.name) }));
  const likelyShapes = inputs.map((input) => likelyShape(sd, input));
  return { nodes, inputs, likelyShapes, unsupported, outputs: marked };
}

/** A first run also compiles code and packs weights, so the median of a few is reported. */
function repeated<T>(run: () => T): T[] {
  const [end, results] = [performance.now() + REPEATS.ms, [run()]];
  while (results.length < REPEATS.most && performance.now() < end) results.push(run());
  return results;
}

const median = (values: number[]): number =>
  values.sort((a, b) => a - b)[(values.length - 1) >> 1]!;

function measure(sd: nd.SameDiff, feeds: nd.Feeds, report: (progress: Progress) => void) {
  const runnable = describe(sd).outputs.filter(({ isBlocked }) => !isBlocked);
  // If none can run, asking for all gives the error that says why.
  const fetches = runnable.length > 0 ? runnable.map(({ name }) => name) : undefined;
  report({ text: 'Timing each node', fraction: 0 });
  const profiles = repeated(() => nd.scope(() => sd.profile(feeds, fetches).times));
  const byNode = profiles.map((times) => new Map(times.map(({ node, ms }) => [node, ms])));
  const times = profiles[0]!.map((time) => {
    return { ...time, ms: median(byNode.flatMap((run) => run.get(time.node) ?? [])) };
  });
  report({ text: 'Running', fraction: 0.5 });
  let outputs: Record<string, nd.NDArray> = {};
  const runs = repeated(() => {
    for (const x of Object.values(outputs)) x.dispose();
    const start = performance.now();
    outputs = sd.output(feeds, fetches);
    return performance.now() - start;
  });
  return { ms: median(runs), outputs, times };
}

const tasks = {
  signaturesOf,

  async open(source: Source): Promise<Description> {
    model?.dispose();
    model = undefined;
    return describe((model = await openModel(source)));
  },

  async run(job: { source: Source; choices: FeedChoice[] }, report: (progress: Progress) => void) {
    // A worker that replaces a stopped one has no model yet.
    const sd = (model ??= await openModel(job.source));
    const owned: nd.NDArray[] = [];
    const own = (x: nd.NDArray) => (owned.push(x), x);
    try {
      const feeds = new Map<string, nd.NDArray>();
      for (const [i, input] of sd.inputs.entries()) {
        feeds.set(input.name, own(await feedFor(input, job.choices[i]!)));
      }
      const { ms, times, outputs } = measure(sd, Object.fromEntries(feeds), report);
      // NumPy has no bfloat16.
      const arrays = Object.entries(outputs).map(
        ([name, x]) => [name, own(x).dtype === 'bfloat16' ? own(x.astype('float32')) : x] as const,
      );
      const previews = arrays.map(([name, x]) => {
        return { name, dtype: x.dtype, shape: x.shape, text: x.toString() };
      });
      return { ms, times, previews, npz: await nd.saveNpz(Object.fromEntries(arrays)) };
    } finally {
      for (const x of owned) x.dispose();
    }
  },
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
