// Between arrays and the RGBA bytes of a canvas.
import { checkDType, type DType, isFloat } from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checked, native } from '../core/native.js';
import { checkOptions, isList } from '../core/options.js';
import { dtypeOfTypedArray, isTypedArray } from '../core/typed-array.js';
import { rgbToGrayscale } from '../generated/image.js';
import {
  astype,
  broadcastTo,
  clip,
  concat,
  full,
  isfinite,
  max,
  min,
  nanmax,
  nanmin,
  rint,
  where,
} from '../generated/root.js';
import { type ColorMapName, colorsOf } from './color-maps.js';
import { asArray, fromBytes } from './create.js';
import { NDArray } from './ndarray.js';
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

function checkPixels(pixels: unknown): Pixels {
  const { data, width = NaN, height = NaN } = (pixels ?? {}) as Partial<Pixels>;
  if (!isTypedArray(data) || dtypeOfTypedArray(data) !== 'uint8') {
    refuse('an ImageData of bytes, as getImageData gives', pixels);
  }
  if (data.length !== 4 * width * height) {
    fail('shape', `expected 4 bytes for each of ${width} × ${height} pixels, got ${data.length}`);
  }
  return { data, width, height };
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
      const { data, width, height } = checkPixels(pixels);
      const bytes = fromBytes(data, { dtype: 'uint8', shape: [height, width, 4] })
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

type Range = readonly [low: number, high: number];

export interface ToPixelsOptions<Into = never> {
  /**
   * The values that show as the first and last colours. Default: with a colour map, the least and
   * greatest finite values.
   */
  range?: Range | Operand;
  /** For a matrix: a name, or rows of RGB or RGBA on the scale of an image. NaN is transparent. */
  colorMap?: ColorMapName | Operand;
  /** An `ImageData` of the image's size, to fill and return. */
  into?: Into;
}

/** uint8 [...x.shape, 4], for colours along x's last axis. */
function colorBytes(x: NDArray, range?: Range): NDArray {
  const [low, high] = range ?? [0, isFloat(x.dtype) || x.dtype === 'bool' ? 1 : 255];
  const scaled = (range ? x.astype('float64').subtract(low) : x)
    .astype('float32')
    .multiply(255 / (high - low));
  if (!range) checkScale(scaled, x.dtype);
  const levels = rint(clip(scaled, 0, 255)).astype('uint8');
  if (x.shape.at(-1) === 4) return levels;
  const places = x.shape.slice(0, -1);
  const opaque = full([...places, 1], 255, { dtype: 'uint8' });
  return concat([broadcastTo(levels, [...places, 3]), opaque], -1);
}

function listedColors(colors: unknown): NDArray {
  const x = asArray(colors);
  if (x.ndim === 2 && x.size > 0 && [3, 4].includes(x.shape[1]!)) return colorBytes(x);
  fail('shape', `expected colours [count, 3 or 4], got ${shapeText(x.shape)}`);
}

function checkRange(given: unknown): Range {
  const ends = isList(given) ? given : naming('range', () => asArray(given).toArray());
  const [low = NaN, high = NaN, ...more] = isList(ends) ? ends.map(Number) : [];
  if (more.length === 0 && Number.isFinite(high - low) && low !== high) return [low, high];
  const shown = [low, high, ...more].join(', ');
  fail('argument', `expected two different finite numbers for range, got ${shown}`);
}

function extent(x: NDArray): Range {
  const ends = (y: NDArray, low: typeof min, high: typeof max) =>
    [Number(low(y).item()), Number(high(y).item())] as const;
  let [low, high] = ends(x, min, max);
  if (!Number.isFinite(high - low)) [low, high] = ends(where(isfinite(x), x, NaN), nanmin, nanmax);
  // A constant shows as the first colour.
  return high > low ? [low, high] : [low || 0, Number.MAX_VALUE];
}

function mappedColors(matrix: NDArray, colorMap: unknown, range?: Range): NDArray {
  const colors = colorsOf(colorMap, listedColors);
  let x: NDArray = astype(matrix, matrix.dtype === 'float32' ? 'float32' : 'float64', {
    copy: false,
  });
  const [low, high] = range ?? extent(x);
  // The kernel scales in x's own dtype.
  if (!(Math.abs(Math.log2(Math.abs(high - low))) < 100)) x = astype(x, 'float64');
  return NDArray.adopt(
    checked(native().mapColors(NDArray.handleOf(x), low, high, NDArray.handleOf(colors))),
  );
}

/**
 * The `ImageData` of an image [height, width] or [height, width, 1, 3 or 4]; where that class does
 * not exist, an object with its fields. Unless a range or a colour map is given, floats and bools run
 * from 0 to 1, and integers to 255.
 */
export function toPixels<Into extends Pixels = CanvasPixels>(
  image: Operand,
  options?: ToPixelsOptions<Into>,
): Into;
export function toPixels(image: Operand, options?: unknown): Pixels {
  const draw = (): Pixels => {
    // As a callback of `map`, it gets an index too.
    const given = typeof options === 'number' ? undefined : options;
    const { range, colorMap, into } = checkOptions(given, ['range', 'colorMap', 'into']);
    const x = asArray(image);
    const [height = 0, width = 0, channels = 1] = x.shape;
    if (x.size === 0 || x.ndim < 2 || x.ndim > 3 || !isChannels(channels)) {
      fail('shape', `expected an image [height, width, 1, 3 or 4], got ${shapeText(x.shape)}`);
    }
    if (colorMap !== undefined && channels > 1) {
      fail('shape', `expected a matrix for a colour map, got ${shapeText(x.shape)}`);
    }
    const target = into === undefined ? undefined : naming('into', () => checkPixels(into));
    if (target && (target.height !== height || target.width !== width)) {
      const got = `${target.width} × ${target.height}`;
      fail('shape', `expected into to have ${width} × ${height} pixels, got ${got}`);
    }
    const ends = range === undefined ? undefined : checkRange(range);
    const rgba =
      channels === 1 && (colorMap ?? ends)
        ? mappedColors(x, colorMap ?? 'gray', ends)
        : colorBytes(x.reshape([height, width, channels]), ends);
    const data = target?.data ?? new Uint8ClampedArray(4 * width * height);
    NDArray.withBytes(rgba, (bytes) => data.set(bytes));
    if (target) return into as Pixels;
    if (typeof ImageData === 'undefined')
      return { data, width, height, colorSpace: 'srgb' } as Pixels;
    return new ImageData(data as Uint8ClampedArray<ArrayBuffer>, width, height);
  };
  return naming('toPixels', () => scope(draw));
}
