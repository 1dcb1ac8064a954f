// Guesses at an input's open sizes, with which a first run is likely to work.
import type * as nd from 'nd4wasm';

const [PICTURE, CHANNELS, TOKENS] = [224, 3, 8];

const BY_NAME: [RegExp, number][] = [
  [/batch/i, 1],
  [/^past[a-z_]*$/i, 0],
  [/channel/i, CHANNELS],
  [/height|width/i, PICTURE],
  [/seq|len|token|time/i, TOKENS],
];

export function likelyShape({ signature }: nd.SameDiff, { name, shape }: nd.ValueInfo): number[] {
  const names = signature?.inputs.find((input) => input.name === name)?.shape;
  if (!shape) return [1];
  // Only a graph from ONNX has a signature, and ONNX puts channels first.
  const channelAxis = shape[3] === null && (signature || shape[1] !== null) ? 1 : 3;
  return shape.map((size, axis) => {
    const named = BY_NAME.find(([pattern]) => pattern.test(String(names?.[axis])))?.[1];
    const inPicture = axis === channelAxis ? CHANNELS : PICTURE;
    return size ?? named ?? (axis > 0 && shape.length === 4 ? inPicture : 1);
  });
}
