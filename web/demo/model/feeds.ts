// Makes the array that is fed to an input.
import * as nd from 'nd4wasm';
import { reasonOf } from '../shared/format.js';

/** A .npy file, or the shape of random values as it was typed. */
export type FeedChoice = File | string;

const isFloat = (dtype: nd.DType): boolean => dtype.includes('float');

function randomFeed(text: string, dtype: nd.DType): nd.NDArray {
  const sizes = text.split(/[\s,x×()[\]]+/).filter(Boolean);
  if (!sizes.every((size) => /^\d+$/.test(size))) {
    throw new Error(`“${text}” is not a shape: write whole numbers, as in 1, 3, 224, 224.`);
  }
  const shape = sizes.map(Number);
  // 0 and 1 are the integers most likely to be valid as indices and masks.
  return (isFloat(dtype) ? nd.random.uniform(shape) : nd.random.bernoulli(shape, 0.5)).astype(
    dtype,
  );
}

/** NumPy's defaults are wider than most models' dtypes, so a file may be rounded, but not cut. */
function converted(x: nd.NDArray, dtype: nd.DType): nd.NDArray {
  const result = x.astype(dtype);
  if (isFloat(dtype) || nd.arrayEqual(result, x)) return result;
  throw new Error(`it takes ${dtype}, which cannot hold the file's ${x.dtype} values.`);
}

export async function feedFor({ name, dtype }: nd.ValueInfo, choice: FeedChoice) {
  try {
    if (typeof choice === 'string') return nd.scope(() => randomFeed(choice, dtype ?? 'float32'));
    const loaded = await nd.loadNpy(choice);
    try {
      return nd.scope(() => converted(loaded, dtype ?? loaded.dtype));
    } finally {
      loaded.dispose();
    }
  } catch (cause) {
    throw new Error(`Input “${name}”: ${reasonOf(cause)}`, { cause });
  }
}
