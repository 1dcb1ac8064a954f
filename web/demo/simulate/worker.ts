import * as nd from 'nd4wasm';
import { serve } from '../shared/serve.js';
import { plainStep } from './plain-step.js';
import { compiledStep, step } from './step.js';

export type Engine = keyof typeof ENGINES;

export interface Request {
  engine: Engine;
  feed: number;
  kill: number;
  steps: number;
  /** Its opaque pixels are painted in. */
  paint: ImageData | undefined;
}

const SIDE = 384;
/** Processors are very slow on numbers near float32's least, to which v would otherwise decay. */
const LEAST_V = 1e-10;

type Fields = [u: nd.NDArray, v: nd.NDArray];
let fields: Fields | undefined;

const withArrays =
  (f: typeof step) =>
  (start: Fields, { steps, feed, kill }: Request) => {
    let state = start;
    for (let i = 0; i < steps; i++) {
      const next = nd.scope(() => f(...state, feed, kill)) as Fields;
      for (const x of state) x.dispose();
      state = next;
    }
    return state;
  };

const ENGINES = {
  jit: withArrays(compiledStep),
  eager: withArrays(step),
  plain(start: Fields, { steps, feed, kill }: Request) {
    let from: Float32Array[] = start.map((x) => x.data() as Float32Array);
    let to: Float32Array[] = from.map((values) => values.slice());
    for (let i = 0; i < steps; i++, [from, to] = [to, from]) plainStep(from, to, SIDE, feed, kill);
    return from.map((values) => nd.array(values, { shape: [SIDE, SIDE] })) as Fields;
  },
};

const seeded = ([u, v]: Fields, isPainted: nd.NDArray): Fields => [
  nd.where(isPainted, 0.5, u),
  nd.where(isPainted, 0.3, v),
];

function newFields(): Fields {
  const spots = nd.random.uniform([SIDE / 12, SIDE / 12]).less(0.04);
  const full = nd.ones([SIDE, SIDE], 'float32');
  return seeded([full, nd.zerosLike(full)], nd.repeat(nd.repeat(spots, 12, 0), 12, 1));
}

const tasks = {
  frame: (request: Request) =>
    nd.scope(() => {
      let [u, v] = fields ?? newFields();
      if (request.paint) {
        const ink = nd.image.fromPixels(request.paint, { channels: 4 }).slice('...', 3);
        [u, v] = seeded([u, v], ink.greater(0.5));
      }
      const start: Fields = [u.copy(), nd.maximum(v, LEAST_V)];
      const began = performance.now();
      const next = ENGINES[request.engine](start, request);
      const ms = performance.now() - began;
      tasks.reset();
      fields = nd.keep(next);
      return { ms, image: nd.image.toPixels(next[1], { colorMap: 'magma', range: [0, 0.42] }) };
    }),

  reset(): void {
    fields?.forEach((x) => x.dispose());
    fields = undefined;
  },
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
