// Plays rounds of one target, each from its own seed. See play.js.
import assert from 'node:assert/strict';
import { workerData } from 'node:worker_threads';
import * as nd from 'nd4wasm';

const { target, first, end, deadline, shared, progress, input } = workerData;
await nd.init({ maxMemory: 64 << 20 });

const { Chance } = await import('../support/random-arrays.js');
const { FILE_TARGETS } = await import('./file-targets.js');
const { execTarget } = await import('./exec-target.js');
const { checkRandomProgram } = await import('../support/random-programs.js');
const programTarget = () => (chance) =>
  nd.scope(() => (checkRandomProgram(chance, { maxSize: 6000 }), true));
const playRound = await { ...FILE_TARGETS, exec: execTarget, program: programTarget }[target]({
  shared,
});

/** Keeps the round's input where it outlives this thread. */
function note(bytes) {
  progress[2] = Buffer.from(bytes).copy(input);
  return bytes;
}

const held = ({ arrays, bytes }) => ({ arrays, bytes });
const before = held(nd.memory());
for (progress[0] = first; progress[0] < end && Date.now() < deadline; progress[0]++) {
  const chance = new Chance(BigInt(progress[0] + 1) * 0x9e3779b97f4a7c15n);
  if (await playRound(chance, note)) progress[1]++;
  assert.deepEqual(held(nd.memory()), before);
  assert.equal(
    nd.scope(() => nd.sum([1, 2, 3]).item()),
    6,
  );
}
