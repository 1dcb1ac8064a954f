// Times contestants in turns, so that whatever else the machine does slows all alike.
const WARM_UP_MS = 300;
const TURN_MS = 40;
const ROUNDS = 9;

/** Milliseconds for one `run` and its `free`, averaged over `repeats`. */
function turn({ run, free = () => {} }, repeats) {
  const start = performance.now();
  for (let i = 0; i < repeats; i++) free(run());
  return (performance.now() - start) / repeats;
}

/** Returns how many runs fill a turn. */
function warmUp(contestant) {
  let [repeats, spent] = [1, 0];
  for (let turns = 0; turns < 2 || spent < WARM_UP_MS; turns++) {
    const each = turn(contestant, repeats);
    spent += each * repeats;
    repeats = Math.min(repeats * 10, Math.ceil(TURN_MS / each));
  }
  return repeats;
}

/** Each contestant's best turn, which leaves out the collector pauses that peers suffer more. */
export function timeInTurns(contestants) {
  const repeats = contestants.map(warmUp);
  const best = contestants.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    contestants.forEach((contestant, i) => {
      globalThis.gc?.();
      best[i] = Math.min(best[i], turn(contestant, repeats[i]));
    });
  }
  return best;
}
