import { naming, refuse } from '../core/error.js';
import { checked } from '../core/native.js';
import { checkOptions } from '../core/options.js';
import { SameDiff } from './samediff.js';
import { nativeOf, rulesOf, setSignature, signatureOf } from './state.js';

export interface QuantizeOptions {
  /** For each weight. 16 gives float16, and the others give integers with a scale for each block. */
  bits: 2 | 4 | 8 | 16;
}

/** A smaller copy of a graph, for inference, in which the large weights are rounded. */
export function quantize(sd: SameDiff, options: QuantizeOptions): SameDiff {
  return naming('quantize', () => {
    const { bits } = checkOptions(options, ['bits']);
    const source = nativeOf(sd);
    if (bits !== 2 && bits !== 4 && bits !== 8 && bits !== 16)
      refuse('2, 4, 8 or 16 for bits', bits);
    const copy = new SameDiff();
    try {
      checked(source.quantizeInto(nativeOf(copy), bits));
    } catch (error) {
      copy.dispose();
      throw error;
    }
    for (const rule of rulesOf(sd)) rulesOf(copy).add(rule);
    setSignature(copy, signatureOf(sd));
    return copy;
  });
}
