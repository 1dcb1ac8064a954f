import * as nd from 'nd4wasm';
import type { Progress } from '../shared/activity.js';
import { serve } from '../shared/serve.js';
import { type FeedChoice, feedFor } from './feeds.js';
import { openModel, type Source } from './open.js';

export interface Description extends Pick<nd.SameDiff, 'nodes' | 'inputs' | 'unsupported'> {
  /** A blocked output needs an unsupported node. */
  outputs: (nd.ValueInfo & { isBlocked: boolean })[];
}

let model: nd.SameDiff | undefined;

function describe({ nodes, inputs, outputs, unsupported }: nd.SameDiff): Description {
  const blockedNodes = new Set(unsupported.map(({ node }) => node));
  const blockedValues = new Set<string>();
  for (const node of nodes) {
    if (node.inputs.some((input) => blockedNodes.has(input))) blockedNodes.add(node.name);
    if (blockedNodes.has(node.name)) for (const { name } of node.outputs) blockedValues.add(name);
  }
  const marked = outputs.map((info) => ({ ...info, isBlocked: blockedValues.has(info.name) }));
  return { nodes, inputs, unsupported, outputs: marked };
}

function measure(sd: nd.SameDiff, feeds: nd.Feeds, report: (progress: Progress) => void) {
  const runnable = describe(sd).outputs.filter(({ isBlocked }) => !isBlocked);
  // If none can run, asking for all gives the error that says why.
  const fetches = runnable.length > 0 ? runnable.map(({ name }) => name) : undefined;
  report({ text: 'Warming up', fraction: 0 });
  nd.scope(() => void sd.output(feeds, fetches));
  report({ text: 'Timing each node', fraction: 1 / 3 });
  const times = nd.scope(() => sd.profile(feeds, fetches).times);
  report({ text: 'Running', fraction: 2 / 3 });
  const start = performance.now();
  const outputs = sd.output(feeds, fetches);
  return { ms: performance.now() - start, outputs, times };
}

const tasks = {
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
serve(tasks, nd.init());
