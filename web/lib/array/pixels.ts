// Between arrays and the RGBA bytes of a canvas.
import { checkDType, type DType, isFloat } from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checkOptions } from '../core/options.js';
import { dtypeOfTypedArray, isTypedArray } from '../core/typed-array.js';
import { rgbToGrayscale } from '../generated/image.js';
import { broadcastTo, clip, concat, full, isfinite, rint, where } from '../generated/root.js';
import { asArray, fromBytes } from './create.js';
import type { NDArray } from './ndarray.js';
import type { Operand } from './operand.js';
import { scope } from './ownership.js';

/** RGBA bytes, row by row, as in an `ImageData`. */
export interface Pixels {
  readonly data: Uint8ClampedArray | Uint8Array;
  readonly width: number;
  readonly height: number;
}

/** `ImageData` in a project that has the DOM's types. */
type CanvasPixels = typeof globalThis extends { ImageData: { prototype: infer T } } ? T : Pixels;

type Channels = 1 | 3 | 4;

const isChannels = (count: unknown): count is Channels => count === 1 || count === 3 || count === 4;

function rgbaOf(pixels: unknown): NDArray {
  const { data, width = NaN, height = NaN } = (pixels ?? {}) as Partial<Pixels>;
  if (!isTypedArray(data) || dtypeOfTypedArray(data) !== 'uint8') {
    refuse('an ImageData of bytes, as getImageData gives', pixels);
  }
  if (data.length !== 4 * width * height) {
    fail('shape', `expected 4 bytes for each of ${width} × ${height} pixels, got ${data.length}`);
  }
  return fromBytes(data, { dtype: 'uint8', shape: [height, width, 4] });
}

/**
 * An image [height, width, channels]: luma, RGB (the default) or RGBA. Floats run from 0 to 1, and
 * integers to 255.
 */
export function fromPixels<D extends DType = 'float32'>(
  pixels: Pixels,
  options?: { channels?: Channels; dtype?: D },
): NDArray<D> {
  return naming('fromPixels', () => {
    const { channels = 3, dtype: named = 'float32' } = checkOptions(options, ['channels', 'dtype']);
    const dtype = checkDType(named);
    if (!isChannels(channels)) refuse('1, 3 or 4 for channels', channels);
    if (dtype === 'bool' || dtype === 'int8') fail('dtype', `${dtype} cannot hold 255`);
    return scope(() => {
      // Packed first, since a conversion is only vectorised over contiguous elements.
      const bytes = rgbaOf(pixels)
        .slice('...', channels === 4 ? ':' : ':3')
        .copy();
      if (channels !== 1 && !isFloat(dtype)) return bytes.astype(dtype);
      const colors = bytes.astype(dtype === 'float64' ? dtype : 'float32');
      const levels = channels === 1 ? rgbToGrayscale(colors) : colors;
      return (isFloat(dtype) ? levels.divide(255) : rint(levels)).astype(dtype);
    }) as NDArray<D>;
  });
}

/** Overshoot and highlights seldom come to this many times white. */
const FAR_BEYOND_WHITE = 4;

/**
 * Refuses an image that is plainly on a larger scale than its dtype's, and would show as white:
 * most of what is not black in it lies far beyond white. A few bright points on black do not count.
 */
function checkScale(levels: NDArray<'float32'>, dtype: DType): void {
  const limit = 255 * FAR_BEYOND_WHITE;
  if (levels.max().item() <= limit) return;
  const finite = where(isfinite(levels), levels, 0);
  const countAbove = (level: number) => Number(finite.greater(level).sum().item());
  const far = countAbove(limit);
  if (far <= countAbove(0) - countAbove(255) || far < levels.size / 100) return;
  const largest = finite.max().item() / (isFloat(dtype) ? 255 : 1);
  const advice = isFloat(dtype)
    ? "floats run from 0 to 1: divide by 255, or convert with astype('uint8')"
    : 'integers run to 255: divide by the value of white, which gives floats to 1';
  const found = `values up to ${Number(largest.toPrecision(5))} in ${dtype}`;
  fail('argument', `most of the image is far beyond white, with ${found}; ${advice}`);
}

/**
 * The `ImageData` of an image [height, width] or [height, width, 1, 3 or 4]; where that class does
 * not exist, an object with its fields. Floats and bools run from 0 to 1, and integers to 255.
 */
export function toPixels(image: Operand): CanvasPixels {
  const [height, width, bytes] = naming('toPixels', () =>
    scope(() => {
      const x = asArray(image);
      const [rows = 0, columns = 0, channels = 1] = x.shape;
      if (x.size === 0 || x.ndim < 2 || x.ndim > 3 || !isChannels(channels)) {
        fail('shape', `expected an image [height, width, 1, 3 or 4], got ${shapeText(x.shape)}`);
      }
      const top = isFloat(x.dtype) || x.dtype === 'bool' ? 1 : 255;
      const scaled = x.astype('float32').multiply(255 / top);
      checkScale(scaled, x.dtype);
      const levels = rint(clip(scaled, 0, 255))
        .astype('uint8')
        .reshape([rows, columns, channels]);
      if (channels === 4) return [rows, columns, levels.bytes()] as const;
      const opaque = full([rows, columns, 1], 255, { dtype: 'uint8' });
      const rgba = concat([broadcastTo(levels, [rows, columns, 3]), opaque], 2);
      return [rows, columns, rgba.bytes()] as const;
    }),
  );
  const data = new Uint8ClampedArray(bytes.buffer, bytes.byteOffset, bytes.length);
  if (typeof ImageData === 'undefined') return { data, width, height, colorSpace: 'srgb' };
  return new ImageData(data, width, height);
}
