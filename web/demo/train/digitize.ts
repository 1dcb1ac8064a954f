import * as nd from 'nd4wasm';

/**
 * A drawing as the data set has its digits: centred, scaled to fill the height of 32 × 32 dots,
 * and averaged in blocks to 8 × 8. Undefined for a blank one.
 */
export function digitize(drawing: ImageData): nd.NDArray | undefined {
  const ink = nd.image.fromPixels(drawing, { channels: 4 }).slice('...', '3:');
  const extent = (across: number) => {
    const inked = Array.from(nd.max(ink, [across, 2]).data(), Boolean);
    const [first, last] = [inked.indexOf(true), inked.lastIndexOf(true)];
    return { isBlank: first < 0, middle: (first + last) / 2, length: last - first };
  };
  const [y, x] = [extent(1), extent(0)];
  if (y.isBlank) return undefined;
  // The data set's digits leave the outer columns empty, so wider ones are squeezed.
  const [halfHeight, halfWidth] = [y.length / 2, Math.max(y.length, (4 / 3) * x.length) / 2];
  const box = [-1, 1].flatMap((side) => [
    (y.middle + side * halfHeight) / (drawing.height - 1),
    (x.middle + side * halfWidth) / (drawing.width - 1),
  ]);
  const dots = nd.image.cropAndResize(nd.expandDims(ink, 0), [box], [0], [32, 32]);
  return dots.reshape([1, 8, 4, 8, 4]).mean([2, 4]).astype('float32');
}
