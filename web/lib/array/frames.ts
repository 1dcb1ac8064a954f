// Lists of arrays, into the frame and out of it.
import { frameList, writeFrame } from '../core/frame.js';
import { NDArray } from './ndarray.js';

export function writeArrays(...lists: (readonly NDArray[])[]): void {
  const words: number[] = [];
  for (const arrays of lists) {
    words.push(arrays.length);
    for (const x of arrays) words.push(NDArray.handleOf(x));
  }
  writeFrame(words);
}

export const takeArrays = (): NDArray[] => frameList(0).map(NDArray.adopt);
