// Arguments and results cross into WebAssembly as doubles in one block of its memory, the frame.
// bindings/frame.cpp is the other side, and gives each tag's layout.
import { Tag } from '../generated/enums.js';
import { describe, fail } from './error.js';
import { checked, loaded } from './native.js';

export { Tag };

/** A larger frame is given back at the next call, so that it does not split the heap. */
const USUAL_WORDS = 1024;

/** Fills the frame. Nothing else may call the module until the function that reads it has run. */
export function writeFrame(words: readonly number[]): void {
  const { module, heap, frameLocation } = loaded();
  if (Math.max(words.length, USUAL_WORDS) !== heap.words[frameLocation + 1]) {
    checked(module.resizeFrame(words.length));
  }
  const { doubles } = heap;
  const start = heap.words[frameLocation]! >>> 3;
  for (let i = 0; i < words.length; i++) doubles[start + i] = words[i]!;
}

export function frameWord(index: number): number {
  const { heap, frameLocation } = loaded();
  return heap.doubles[(heap.words[frameLocation]! >>> 3) + index]!;
}

/** The words that follow a count. */
export function frameList(countIndex: number): number[] {
  const words: number[] = [];
  const count = frameWord(countIndex);
  for (let i = 1; i <= count; i++) words.push(frameWord(countIndex + i));
  return words;
}

export const halvesOf = (word: bigint): number[] => [
  Number(word >> 32n),
  Number(word & 0xffff_ffffn),
];

const LONGEST_TEXT = 2 ** 20;

export function textWords(text: string): number[] {
  if (text.length > LONGEST_TEXT) fail('limit', `the text ${describe(text)} is too long`);
  const bytes = new TextEncoder().encode(text);
  return [Tag.text, bytes.length, ...bytes];
}
