import { ZipPassThrough } from 'fflate/browser';

/** CRC-32, as zip and zlib have it. */
export function checksumOf(content: Uint8Array): number {
  const entry = new ZipPassThrough('');
  entry.ondata = () => undefined;
  entry.push(content, true);
  return entry.crc >>> 0;
}
