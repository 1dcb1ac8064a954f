// Ops take and give arrays, and some of an array's own members call ops. Those calls go up through
// this one object, which ops/call.ts fills in as the package loads.
import type { OpResult } from '../ops/call.js';
import type { NDArray } from './ndarray.js';

export interface Upcalls {
  readonly callByName: (name: string, args: unknown[]) => OpResult;
  readonly assign: (target: NDArray, source: unknown) => void;
}

export const upcalls = {} as Upcalls;
