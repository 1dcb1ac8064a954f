// Holds one contestant, since each library fixes its thread count when it loads.
import { answerWith } from './host.js';
import { LOADERS } from './libraries.js';
import { turn } from './timing.js';
import { workload } from './workloads.js';

let contestant;

await answerWith({
  async load(library, work, threads) {
    contestant = await LOADERS[library](await workload(work), threads);
  },
  async result() {
    contestant.restart?.();
    return contestant.read(await contestant.run());
  },
  turn: (repeats) => turn(contestant, repeats),
});
