import { ZipPassThrough } from 'fflate/browser';
import type { Pacer } from '../core/pacer.js';

/** CRC-32, as zip and zlib have it. The function takes each part, and gives the sum so far. */
export function runningChecksum(): (part: Uint8Array) => number {
  const entry = new ZipPassThrough('');
  entry.ondata = () => undefined;
  return (part) => {
    entry.push(part, true);
    return entry.crc >>> 0;
  };
}

export const checksumOf = (content: Uint8Array): number => runningChecksum()(content);

export async function pacedChecksum(content: Uint8Array, pacer: Pacer): Promise<number> {
  const add = runningChecksum();
  let sum = 0;
  await pacer.inParts(content, 2 ** 18, (part) => (sum = add(part)));
  return sum;
}
