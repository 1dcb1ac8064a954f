import { snappyUncompressor } from 'hysnappy';

/**
 * Gives a function that fills a target from a Snappy block, and says whether the block was valid.
 * The module calls it, so it must not throw. The decoder's memory goes with the function.
 */
export function snappyReader(): (block: Uint8Array, target: Uint8Array) => boolean {
  let uncompress: ReturnType<typeof snappyUncompressor> | undefined;
  return (block, target) => {
    try {
      uncompress ??= snappyUncompressor();
      target.set(uncompress(block, target.length));
      return true;
    } catch {
      return false;
    }
  };
}
