// Tells whether the batches that an interrupted epoch has done are the ones given again.
import { NDArray } from '../array/ndarray.js';
import type { ArrayFeeds } from './batches.js';

/** Every step pays for the digest, so it takes a word at a time where a CRC would take a byte. */
function mixed(start: number, words: Int32Array): number {
  let sum = start;
  for (let i = 0; i < words.length; i++) {
    sum = Math.imul(((sum << 13) | (sum >>> 19)) ^ words[i]!, 0x9e3779b1);
  }
  return sum;
}

function withBytes(digest: number, bytes: Uint8Array): number {
  const { buffer, byteOffset, length } = bytes.byteOffset % 4 === 0 ? bytes : bytes.slice();
  const sum = mixed(digest ^ length, new Int32Array(buffer, byteOffset, length >>> 2));
  return mixed(sum, Int32Array.from(bytes.subarray(length - (length % 4))));
}

/** The digest of an epoch so far, with one more batch. It is saved, so it must never change. */
export function digestWith(digest: number, feeds: ArrayFeeds): number {
  const names = Object.keys(feeds).sort();
  return names.reduce(
    (sum, name) => NDArray.withBytes(feeds[name]!, (bytes) => withBytes(sum, bytes)),
    digest,
  );
}
