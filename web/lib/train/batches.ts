// The batches of one epoch, from arrays or from an iterable.
import { NDArray } from '../array/ndarray.js';
import { keep, scope } from '../array/ownership.js';
import { fail, refuse } from '../core/error.js';
import { isList, isPlainObject } from '../core/options.js';
import { permutation } from '../generated/random.js';
import { identity, slice, take } from '../generated/root.js';
import { Generator } from '../generator.js';
import { feedArrays } from '../graph/run.js';
import type { Feeds, SameDiff } from '../graph/samediff.js';
import type { Place } from './state.js';

type BatchList = Iterable<Feeds> | AsyncIterable<Feeds>;

/** Arrays with a row for each example; or ready batches, or a function giving each epoch's. */
export type Dataset = Feeds | BatchList | (() => BatchList);

export type ArrayFeeds = Record<string, NDArray>;

/** Makes a batch's arrays, in the caller's scope. */
export type Batch = () => ArrayFeeds;

export interface Batches {
  /** The rows in an epoch; 0 if only reading tells. */
  readonly rows: number;
  /** Whether it can be read only once. */
  readonly isOneShot: boolean;
  /** The batches in the rest of the epoch, if that is known. */
  countFrom(place: Place): number | undefined;
  /** The whole of the place's epoch. */
  from(place: Place): Iterable<Batch> | AsyncIterable<Batch>;
  dispose(): void;
}

/** The length of the first feed that has one. A scalar goes to every batch as it is. */
export const rowsOf = (feeds: ArrayFeeds): number =>
  Object.values(feeds).find((x) => x.ndim > 0)?.shape[0] ?? 1;

const mapFeeds = (feeds: ArrayFeeds, map: (x: NDArray) => NDArray): ArrayFeeds =>
  Object.fromEntries(Object.entries(feeds).map(([name, x]) => [name, map(x)]));

const EPOCH_STRIDE = 0x9e3779b97f4a7c15n;

function orderOf(rows: number, epoch: number, seed: string): NDArray {
  const rng = new Generator(BigInt.asUintN(64, BigInt(seed) + BigInt(epoch) * EPOCH_STRIDE));
  try {
    return permutation(rows, { rng });
  } finally {
    Generator.free(rng);
  }
}

/** Without a batch size, the arrays are one batch as they are, whatever their first axes mean. */
function fromArrays(
  sd: SameDiff,
  data: Feeds,
  batchSize: number | undefined,
  shuffle: boolean,
): Batches {
  const arrays = scope(() => {
    const views = mapFeeds(feedArrays(sd, data), (x) => identity(x));
    for (const [name, { shape }] of Object.entries(views)) {
      if (!batchSize || shape.length === 0 || shape[0] === rowsOf(views)) continue;
      fail(
        'shape',
        `'${name}' has ${shape[0]} rows, but the feeds before it have ${rowsOf(views)}`,
      );
    }
    if (rowsOf(views) === 0) fail('shape', 'there are no rows');
    return keep(views);
  });
  const rows = rowsOf(arrays);
  return {
    rows,
    isOneShot: false,
    countFrom: ({ rowsDone }) => Math.ceil((rows - rowsDone) / (batchSize ?? rows)),
    *from({ epoch, seed }) {
      if (!batchSize) {
        yield () => arrays;
        return;
      }
      const order = shuffle ? keep(orderOf(rows, epoch, seed)) : undefined;
      try {
        for (let start = 0; start < rows; start += batchSize) {
          const range = `${start}:${start + batchSize}`;
          const pick = (x: NDArray) => (order ? take(x, slice(order, range), 0) : slice(x, range));
          yield () => mapFeeds(arrays, (x) => (x.ndim === 0 ? x : pick(x)));
        }
      } finally {
        order?.dispose();
      }
    },
    dispose: () => Object.values(arrays).forEach((x) => x.dispose()),
  };
}

const isBatchList = (value: unknown): value is BatchList =>
  typeof value === 'object' &&
  value !== null &&
  !(value instanceof NDArray || ArrayBuffer.isView(value)) &&
  (Symbol.iterator in value || Symbol.asyncIterator in value);

function fromIterable(sd: SameDiff, data: BatchList | (() => unknown)): Batches {
  const isOneShot = 'next' in data || 'getReader' in data;
  return {
    rows: 0,
    isOneShot,
    countFrom: ({ batchesDone }) => (isList(data) ? data.length - batchesDone : undefined),
    async *from() {
      const list = typeof data === 'function' ? await data() : data;
      if (!isBatchList(list)) refuse('the function to give an iterable of batches', list);
      for await (const feeds of list) yield () => feedArrays(sd, feeds);
    },
    dispose: () => undefined,
  };
}

export function batchesOf(
  sd: SameDiff,
  data: unknown,
  size: number | undefined,
  shuffle: boolean,
): Batches {
  if (isBatchList(data)) return fromIterable(sd, data);
  if (typeof data === 'function') return fromIterable(sd, data as () => unknown);
  if (isPlainObject(data)) return fromArrays(sd, data as Feeds, size, shuffle);
  refuse('arrays by name, or an iterable of batches', data);
}
