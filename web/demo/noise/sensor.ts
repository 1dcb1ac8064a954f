// A sensor that counts photons, and the distribution that its counts should follow.
import * as nd from 'nd4wasm';

const GAMMA = 2.2;
const MOST_BINS = 64;

export interface Settings {
  /** The mean count where the photo is white. */
  photons: number;
  deadFraction: number;
}

export interface Bin {
  from: number;
  to: number;
  observed: number;
  exact: number;
}

export class Sensor {
  /** [height, width, 3], proportional to the light. */
  readonly #light: nd.NDArray;
  /** The share of the photo at each of the 256 levels. */
  readonly #levelShares: nd.NDArray;

  constructor(photo: ImageData) {
    [this.#light, this.#levelShares] = nd.scope(() => {
      const levels = nd.image.fromPixels(photo, { dtype: 'uint8' }).reshape([-1]);
      const shares = nd.bincount(levels, { minlength: 256 }).divide(levels.size);
      return [nd.power(nd.image.fromPixels(photo), GAMMA), shares] as const;
    });
  }

  /** The probability of each count below `limit`. */
  #exactShares({ photons, deadFraction }: Settings, limit: number): nd.NDArray {
    const light = nd.power(nd.linspace(0, 1, 256), GAMMA).reshape([256, 1]);
    // Black's rate is not quite 0, so that its 0 × log(rate) is.
    const rates = nd.maximum(light.multiply(photons), Number.MIN_VALUE);
    const counts = nd.arange(limit, { dtype: 'float64' });
    const logs = counts
      .multiply(nd.log(rates))
      .subtract(rates)
      .subtract(nd.lgamma(counts.add(1)));
    const live = this.#levelShares.matmul(nd.exp(logs)).multiply(1 - deadFraction);
    return live.add(nd.where(counts.equal(0), deadFraction, 0));
  }

  #histogram(counts: nd.NDArray, settings: Settings): Bin[] {
    const reach = settings.photons + 3 * Math.sqrt(settings.photons) + 2;
    const width = Math.ceil(reach / MOST_BINS);
    const limit = width * Math.ceil(reach / width);
    const tally = nd.bincount(counts.astype('int32').reshape([-1]), { minlength: limit });
    const binned = (shares: nd.NDArray) =>
      shares.reshape([-1, width]).sum(1).astype('float64').data();
    const observed = binned(tally.slice(`:${limit}`).divide(counts.size));
    return Array.from(binned(this.#exactShares(settings, limit)), (exact, i) => {
      return { from: i * width - 0.5, to: (i + 1) * width - 0.5, observed: observed[i]!, exact };
    });
  }

  expose(settings: Settings) {
    return nd.scope(() => {
      const [height = 0, width = 0] = this.#light.shape;
      const rates = this.#light.multiply(settings.photons);
      // The same seed in every frame, since dead pixels stay where they are.
      const rng = new nd.Generator(1);
      const start = performance.now();
      const arrived = nd.random.poisson([], rates);
      const alive = nd.random.bernoulli([height, width, 1], 1 - settings.deadFraction, { rng });
      const samplingMs = performance.now() - start;
      const counts = arrived.multiply(alive);
      return {
        image: nd.image.toPixels(nd.power(counts.divide(settings.photons), 1 / GAMMA)),
        bins: this.#histogram(counts, settings),
        samples: arrived.size + alive.size,
        samplingMs,
      };
    });
  }

  dispose(): void {
    this.#light.dispose();
    this.#levelShares.dispose();
  }
}
