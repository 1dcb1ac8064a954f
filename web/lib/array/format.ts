// Arrays as NumPy prints them.
import { type DType, type FloatDType, isComplex, isFloat, partOf } from '../core/dtype.js';
import { shapeText } from '../core/error.js';
import { floatText, floatTexts } from './float-text.js';
import type { NDArray } from './ndarray.js';
import { scope } from './ownership.js';
import { upcalls } from './upcalls.js';

const ABRIDGE_ABOVE = 1000;
const EDGE_ITEMS = 3;
const LINE_WIDTH = 75;
/** Abridging cannot shorten an array of many short axes. */
const MAX_SHOWN = 50_000;

type Element = number | bigint;

/** The elements that an abridged array shows, read without copying the others. */
function edgeElements(array: NDArray, axis: number): Element[] {
  if (array.shape.slice(axis).every((size) => size <= 2 * EDGE_ITEMS)) return [...array.data()];
  const size = array.shape[axis]!;
  const indices = Array.from({ length: Math.min(size, 2 * EDGE_ITEMS) }, (_, i) =>
    i < EDGE_ITEMS || size <= 2 * EDGE_ITEMS ? i : size - 2 * EDGE_ITEMS + i,
  );
  const leading = Array<string>(axis).fill(':');
  return indices.flatMap((i) =>
    edgeElements(
      upcalls.callByName('slice', [array, ...leading, `${i}:${i + 1}`]) as NDArray,
      axis + 1,
    ),
  );
}

const signed = (text: string): string => (text.startsWith('-') ? text : `+${text}`);

function aligned(texts: readonly string[]): string[] {
  const width = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return texts.map((text) => text.padStart(width));
}

/** The real parts are aligned with each other, and so are the imaginary ones. */
function complexTexts(parts: readonly number[], dtype: FloatDType): string[] {
  const textsOf = (place: number) =>
    floatTexts(
      parts.filter((_, i) => i % 2 === place),
      dtype,
    );
  const imaginary = aligned(textsOf(1).map(signed));
  return aligned(textsOf(0)).map((re, i) => re + imaginary[i]!.replace(/ *$/, 'j$&'));
}

function complexText(parts: readonly number[], dtype: FloatDType): string {
  const [re, im] = parts.map((part) => floatText(part, dtype).replace(/\.0$/, ''));
  return re === '0' ? `${im!}j` : `(${re!}${signed(im!)}j)`;
}

function elementTexts(elements: readonly Element[], dtype: DType): string[] {
  if (isComplex(dtype)) return complexTexts(elements as number[], partOf(dtype) as FloatDType);
  if (dtype === 'bool') return elements.map((element) => (element ? ' True' : 'False'));
  return aligned(
    isFloat(dtype) ? floatTexts(elements as number[], dtype as FloatDType) : elements.map(String),
  );
}

function wrap(words: readonly string[], comma: string, indent: number, width: number): string {
  const lines: string[] = [];
  let line = '';
  for (const word of words) {
    if (line !== '' && indent + line.length + word.length > width) {
      lines.push(line.trimEnd());
      line = '';
    }
    line += `${word}${comma} `;
  }
  return [...lines, line.slice(0, -comma.length - 1)].join(`\n${' '.repeat(indent)}`);
}

function bracketed(array: NDArray, comma: string, margin: number): string {
  const { shape, dtype, size } = array;
  if (size === 0) return '[]';
  if (shape.length === 0) {
    if (isComplex(dtype))
      return complexText([...array.data()] as number[], partOf(dtype) as FloatDType);
    const element = array.data()[0]!;
    if (isFloat(dtype)) return floatText(element as number, dtype as FloatDType);
    return elementTexts([element], dtype)[0]!.trim();
  }
  const abridged = size > ABRIDGE_ABOVE;
  const shown = shape.map((length) => (abridged ? Math.min(length, 2 * EDGE_ITEMS) : length));
  if (shown.reduce((a, b) => a * b) > MAX_SHOWN) return '[...]';
  const texts = elementTexts(
    abridged ? scope(() => edgeElements(array, 0)) : [...array.data()],
    dtype,
  );

  let next = 0;
  const width = LINE_WIDTH - shape.length - comma.length;
  const block = (axis: number): string => {
    const isRow = axis === shape.length - 1;
    const items = Array.from({ length: shown[axis]! }, () =>
      isRow ? texts[next++]! : block(axis + 1),
    );
    if (shown[axis] !== shape[axis]) items.splice(EDGE_ITEMS, 0, '...');
    const indent = margin + axis + 1;
    if (isRow) return `[${wrap(items, comma, indent, width)}]`;
    return `[${items.join(comma + '\n'.repeat(shape.length - axis - 1) + ' '.repeat(indent))}]`;
  };
  return block(0);
}

/** As NumPy's `str`. */
export const formatArray = (array: NDArray): string => bracketed(array, '', 0);

/** As NumPy's `repr`, but always with the dtype. */
export function formatForConsole(array: NDArray): string {
  const opening = 'NDArray(';
  const hidesShape = array.size === 0 || array.size > ABRIDGE_ABOVE;
  const shape = hidesShape ? `, shape=${shapeText(array.shape)}` : '';
  return `${opening}${bracketed(array, ',', opening.length)}${shape}, dtype=${array.dtype})`;
}
