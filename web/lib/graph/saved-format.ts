// What a saved graph's metadata holds. docs/saved-format.md is its specification.
import type { DType } from '../core/dtype.js';
import type {
  ArrayType,
  Declared,
  EdgePair,
  NativeArgument,
  RegionDescription,
  Signature,
} from '../core/native.js';
import type { SavedTraining } from '../train/state.js';

export const VERSION = 3;
export const KEYS = {
  version: 'nd4wasm.version',
  graph: 'nd4wasm.graph',
  checksum: 'nd4wasm.crc32',
} as const;

/** A number as text, since JSON has no NaN, infinities or -0. */
export const numberText = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));

export type SavedArgument =
  | Exclude<NativeArgument, { number: number } | { numbers: number[] }>
  | { number: string }
  | { numbers: string[] };

export type SavedNode = { readonly name: string } & (
  | { kind: 'placeholder' | 'parameter'; dtype: DType | null; shape: ArrayType['shape'] }
  | { kind: 'constant' | 'variable'; tensor: string; weight?: true }
  | { kind: 'op'; op: string; arguments: Record<string, SavedArgument> }
  | { kind: 'forward' | 'merge'; inputs: EdgePair[]; after: EdgePair[] }
  | { kind: 'unsupported'; op: string; inputs: EdgePair[] }
  | {
      kind: 'if' | 'while' | 'gradient';
      inputs: EdgePair[];
      regions: [number, number];
      maxIterations?: number;
    }
);

export type SavedOp = SavedNode & { kind: 'op' };

export interface SavedStructure {
  readonly nodes: SavedNode[];
  readonly regions: RegionDescription[];
  readonly declared?: Declared;
}

export interface SavedGraph extends SavedStructure {
  readonly signature?: Signature;
  readonly training: SavedTraining;
  readonly tensors: { name: string; dtype: DType; shape: readonly number[]; crc32: number }[];
}
