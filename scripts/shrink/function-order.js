// An order of a module's functions in which each resembles those just before it. gzip finds only
// repeats that lie within 32 kB, so this order takes a twentieth off the download.

/** The length in bytes of the runs by which functions are compared. */
const RUN = 5;
/** A run that is in more functions than this is always within gzip's reach. */
const MAX_SHARERS = 400;
/** After this many bytes, a run counts for 1/e of what it did. */
const MEMORY = 24_000;

/** @typedef {{ sharers: Candidate[], freshness: number }} Run */
/** @typedef {{ index: number, size: number, runs: Run[], total: number, score: number }} Candidate */

/** @param {Run} run */
const rarity = ({ sharers }) => 1 / Math.sqrt(sharers.length);

/**
 * Each function with the runs that it shares with a few others, and their total rarity.
 * @param {Uint8Array[]} bodies
 */
function candidatesOf(bodies) {
  /** @type {Map<number, Run>} */
  const byHash = new Map();
  const candidates = bodies.map((body, index) => {
    /** @type {Candidate} */
    const candidate = { index, size: body.length, runs: [], total: 0, score: 0 };
    for (let start = 0; start + RUN <= body.length; start++) {
      let hash = 0;
      for (let i = 0; i < RUN; i++) hash = Math.imul(hash ^ (body[start + i] ?? 0), 0x9e3779b1) + 1;
      let run = byHash.get(hash >> 2);
      if (!run) byHash.set(hash >> 2, (run = { sharers: [], freshness: 0 }));
      if (run.sharers.at(-1) === candidate) continue;
      run.sharers.push(candidate);
      candidate.runs.push(run);
    }
    return candidate;
  });
  for (const each of candidates) {
    each.runs = each.runs.filter(({ sharers: { length } }) => length > 1 && length <= MAX_SHARERS);
    // The power favours long functions a little, which would otherwise all be left to the end.
    each.total = each.runs.reduce((sum, run) => sum + rarity(run), 0) ** 0.75;
  }
  return candidates;
}

/**
 * The bodies' indices. Each next one is that whose runs, weighted by rarity, were seen most lately.
 * @param {Uint8Array[]} bodies
 */
export function orderBySimilarity(bodies) {
  const left = candidatesOf(bodies);
  const order = [];
  let position = 0;
  while (left.length > 0) {
    const next = left.reduce((best, each) => (each.score > best.score ? each : best));
    left.splice(left.indexOf(next), 1);
    order.push(next.index);
    position += next.size;
    // Instead of every older run fading, each newer one counts for more.
    const freshness = Math.exp(position / MEMORY);
    for (const run of next.runs) {
      const gain = (freshness - run.freshness) * rarity(run);
      run.freshness = freshness;
      for (const sharer of run.sharers) sharer.score += gain / sharer.total;
    }
  }
  return order;
}
