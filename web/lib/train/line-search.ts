// A line search for the strong Wolfe conditions.

export interface Probe {
  readonly step: number;
  /** Not finite where the function is undefined. */
  readonly value: number;
  /** The derivative along the line. */
  readonly slope: number;
}

const SUFFICIENT_DECREASE = 1e-4;
const CURVATURE = 0.9;
const MAX_PROBES = 50;
const GROWTH = 4;

/** Where the cubic through two probes is least, kept off the interval's ends. */
function between(low: Probe, high: Probe): number {
  const width = high.step - low.step;
  const mixed = low.slope + high.slope - (3 * (high.value - low.value)) / width;
  const root = Math.sqrt(mixed * mixed - low.slope * high.slope);
  const share = 1 - (high.slope + root - mixed) / (high.slope - low.slope + 2 * root);
  return low.step + width * (Number.isFinite(share) ? Math.min(Math.max(share, 0.1), 0.9) : 0.25);
}

/**
 * Returns the probe to move to, or `start` if it finds none better. `noise` is the rounding error
 * of a value: near a minimum, differences sink below it while slopes still show the way.
 */
export function searchLine<P extends Probe>(
  probe: (step: number) => P,
  start: P,
  firstStep: number,
  noise: number,
): P {
  let [low, high]: [P, P | undefined] = [start, undefined];
  for (let count = 0, step = firstStep; count < MAX_PROBES; count++) {
    const trial = probe(step);
    const wanted = start.value + SUFFICIENT_DECREASE * step * start.slope;
    const descends = Number.isFinite(trial.value + trial.slope) && trial.value <= wanted + noise;
    if (descends && Math.abs(trial.slope) <= -CURVATURE * start.slope) return trial;
    if (descends && trial.slope < 0) low = trial;
    else high = trial;
    step = high ? between(low, high) : GROWTH * step;
  }
  return low.value < start.value ? low : start;
}
