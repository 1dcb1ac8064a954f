// Holds one contestant, since each library fixes its thread count when it loads.
import { answerWith } from './host.js';
import { turn } from './timing.js';
import { LOADERS, WORKLOADS } from './workloads.js';

let contestant;

await answerWith({
  async load(library, work, threads) {
    contestant = await LOADERS[library](await WORKLOADS[work](), threads);
  },
  result: async () => contestant.read(await contestant.run()),
  turn: (repeats) => turn(contestant, repeats),
});
