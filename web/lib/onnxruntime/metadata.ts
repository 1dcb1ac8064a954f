// A session's inputs and outputs, as onnxruntime describes them.
import type { InferenceSession, Tensor } from 'onnxruntime-common';
import { NdError, type SameDiff, type StatedValue } from '../index.js';

export type Metadata = InferenceSession.ValueMetadata;
export type SizeOverrides = Readonly<Record<string, number>>;

const CONTAINERS = ['sequence', 'map', 'optional'];
/** A size that is neither known nor named. */
const UNKNOWN = -1;

export function checkOverrides(overrides: SizeOverrides = {}): Map<string, number> {
  for (const [name, size] of Object.entries(overrides)) {
    if (Number.isSafeInteger(size) && size >= 0) continue;
    const expected = `expected a whole number from 0 for '${name}', got ${size}`;
    throw new NdError('argument', `freeDimensionOverrides: ${expected}`);
  }
  return new Map(Object.entries(overrides));
}

/** What the file states, completed by inference. An unknown rank shows as no sizes. */
export function metadataOf(
  sd: SameDiff,
  { name, type, shape, labels }: StatedValue,
  overrides: Map<string, number>,
): Metadata {
  if (CONTAINERS.includes(type)) return { name, isTensor: false };
  const inferred = sd.get(name);
  const known = !shape || shape.length === inferred.shape?.length ? inferred.shape : null;
  const sizes = (shape ?? known ?? []).map((size, axis) => {
    const stated = typeof size === 'string' ? overrides.get(size) : size;
    return stated ?? known?.[axis] ?? size ?? UNKNOWN;
  });
  const isText = labels && inferred.dtype === 'int64';
  const elements = isText ? 'string' : type === 'undefined' ? (inferred.dtype ?? type) : type;
  return { name, isTensor: true, type: elements as Tensor.Type, shape: sizes };
}

/** Whether a value of this type could be given for that input. */
export function suits(input: Metadata, type: string, dims: readonly number[]): boolean {
  if (!input.isTensor || input.type !== type) return false;
  const { shape } = input;
  const fits = (size: number | string, axis: number) =>
    typeof size === 'string' || size === UNKNOWN || size === dims[axis];
  return shape.length === 0 || (shape.length === dims.length && shape.every(fits));
}
