import { ZipPassThrough } from 'fflate/browser';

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
