import * as nd from 'nd4wasm';
import { reasonOf } from '../shared/format.js';
import { serve } from '../shared/serve.js';
import { type Library, type Peer, PEERS, type Runner, type Work } from './peers.js';
import { type Row, ROWS } from './rows.js';
import type { RowName } from './titles.js';

export interface Lap {
  library: string;
  ms: number;
}

const [WARM_UP_MS, ROUND_MS, ROUNDS] = [200, 60, 5];

const ours: Library = ({ row, graph, values }) => ({
  run: () =>
    nd.scope(
      () =>
        graph
          .output({ x: nd.array(values[0]!, { shape: row.shapes[0]! }) })
          .y!.data() as Float32Array,
    ),
  release: () => graph.dispose(),
});

const workOf = (row: Row): Work =>
  nd.scope(() => {
    const arrays = row.shapes.map((shape) => nd.random.uniform(shape).astype('float32'));
    const graph = new nd.SameDiff();
    const x = graph.placeholder('x', { dtype: 'float32', shape: row.shapes[0]! });
    const weights = arrays.slice(1).map((w, i) => graph.constant(`w${i}`, w));
    nd.identity(row.ours(x, ...weights), { name: 'y' });
    return { row, graph, values: arrays.map((array) => array.data()) };
  });

/** The mean time of as many runs as fit. */
async function timeOf(runner: Runner, ms: number): Promise<number> {
  const start = performance.now();
  for (let runs = 1; ; runs++) {
    await runner.run();
    const elapsed = performance.now() - start;
    if (elapsed >= ms) return elapsed / runs;
  }
}

const tasks = {
  async race({ name, peers }: { name: RowName; peers: Peer[] }): Promise<Lap[]> {
    const work = workOf(ROWS[name]);
    const entrants = [{ library: 'nd4wasm', runner: await ours(work), times: [] as number[] }];
    try {
      for (const library of peers) {
        const prepared = PEERS[library]().then((prepare) => prepare(work));
        const runner = await prepared.catch((cause: unknown) => {
          throw new Error(`Could not load ${library}: ${reasonOf(cause)}`, { cause });
        });
        entrants.push({ library, runner, times: [] });
      }
      const expected = await entrants[0]!.runner.run();
      for (const { library, runner } of entrants) {
        if (!nd.allclose(await runner.run(), expected, { rtol: 1e-3 }))
          throw new Error(`${library} and nd4wasm disagree.`);
        await timeOf(runner, WARM_UP_MS);
      }
      for (let round = 0; round < ROUNDS; round++) {
        for (const { runner, times } of entrants) times.push(await timeOf(runner, ROUND_MS));
      }
      return entrants.map(({ library, times }) => ({
        library,
        ms: times.sort((a, b) => a - b)[ROUNDS >> 1]!,
      }));
    } finally {
      for (const { runner } of entrants) await runner.release();
    }
  },
};

export type Tasks = typeof tasks;
serve(tasks, nd.init);
