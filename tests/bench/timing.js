// Times contestants in turns, so that whatever else the machine does slows all alike.
const WARM_UP_MS = 300;
const TURN_MS = 40;
const ROUNDS = 9;
/** A contestant with long turns that is this many times slower than another is timed only once. */
const OUTCLASSED = 4;
const LONG_TURN_MS = 500;

/** Milliseconds for one `run` and its `free`, averaged over `repeats`. */
export async function turn({ run, free = () => {}, isAsync, turn: ownTurn }, repeats) {
  if (ownTurn) return ownTurn(repeats);
  const start = performance.now();
  for (let i = 0; i < repeats; i++) free(isAsync ? await run() : run());
  return (performance.now() - start) / repeats;
}

/** Returns how many runs fill a turn. */
async function warmUp(contestant) {
  let [repeats, spent] = [1, 0];
  for (let turns = 0; spent < WARM_UP_MS || (turns < 2 && spent < LONG_TURN_MS); turns++) {
    const each = await turn(contestant, repeats);
    spent += each * repeats;
    repeats = Math.min(repeats * 10, Math.ceil(TURN_MS / each));
  }
  return repeats;
}

/** Each contestant's best turn, which leaves out the collector pauses that peers suffer more. */
export async function timeInTurns(contestants) {
  const repeats = [];
  for (const contestant of contestants) repeats.push(await warmUp(contestant));
  const best = contestants.map(() => Infinity);
  const isOutclassed = (time) => time > Math.max(LONG_TURN_MS, OUTCLASSED * Math.min(...best));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, contestant] of contestants.entries()) {
      if (round > 0 && isOutclassed(best[i])) continue;
      globalThis.gc?.();
      best[i] = Math.min(best[i], await turn(contestant, repeats[i]));
    }
  }
  return best;
}
