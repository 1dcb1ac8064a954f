// The header of NumPy's .npy format: magic bytes, a version, a length and a Python dict.
import { bitsOf, type DType, DTYPES } from '../core/dtype.js';
import { describe, fail } from '../core/error.js';

const MAGIC = [0x93, ...new TextEncoder().encode('NUMPY')];
const ALIGNMENT = 64;

const UNSUPPORTED_KINDS = new Map([
  ['c', 'extended-precision complex numbers'],
  ['O', 'pickled Python objects'],
  ['S', 'strings'],
  ['U', 'strings'],
  ['M', 'datetimes'],
  ['m', 'timedeltas'],
  ['V', 'raw bytes, such as bfloat16 becomes'],
  ['f', 'extended-precision floats'],
]);

export interface NpyHeader {
  readonly dtype: DType;
  readonly shape: number[];
  readonly bigEndian: boolean;
  readonly fortranOrder: boolean;
  /** Where the elements begin. */
  readonly length: number;
}

export const isNpy = (bytes: Uint8Array): boolean => MAGIC.every((byte, i) => bytes[i] === byte);

/** NumPy's kind and width, such as `f8`. */
const typeCode = (dtype: DType): string =>
  dtype === 'bfloat16' ? '' : `${dtype[0]!}${bitsOf(dtype) / 8}`;

function dictionaryText(file: Uint8Array): { text: string; length: number } {
  const cutShort = () => fail('format', 'the file is cut short within its header');
  const major = file[MAGIC.length] ?? cutShort();
  if (major < 1 || major > 3) fail('unsupported', `.npy format version ${major} is not supported`);
  const start = major === 1 ? 10 : 12;
  const length = start + file.subarray(8, start).reduceRight((sum, byte) => sum * 256 + byte, 0);
  if (length > file.length) cutShort();
  return { text: new TextDecoder().decode(file.subarray(start, length)), length };
}

export function parseHeader(file: Uint8Array): NpyHeader {
  const { text, length } = dictionaryText(file);
  const field = (key: string, value: RegExp): string =>
    new RegExp(`['"]${key}['"]\\s*:\\s*(${value.source})`).exec(text)?.[1] ??
    fail('format', `the header has no valid '${key}': ${describe(text.trim())}`);

  const descr = field('descr', /\[|'[^']*'|"[^"]*"/);
  if (descr === '[') fail('unsupported', 'structured arrays are not supported: save each field');
  const code = descr.slice(1, -1).replace(/^[<>|=]/, '');
  const dtype = DTYPES.find((candidate) => code !== '' && typeCode(candidate) === code);
  if (!dtype) {
    const kind = UNSUPPORTED_KINDS.get(code.charAt(0)) ?? 'an unknown type';
    fail('unsupported', `the array holds ${kind} (dtype ${descr}), which no dtype here can hold`);
  }
  // Python 2 wrote an L after a long integer.
  const sizes = field('shape', /\(\s*(?:\d+L?\s*(?:,\s*|(?=\)))){0,64}\)/).match(/\d+/g) ?? [];
  const fortranOrder = field('fortran_order', /True|False/) === 'True';
  return { dtype, shape: sizes.map(Number), bigEndian: descr[1] === '>', fortranOrder, length };
}

/** Version 1.0, for little-endian elements in C order. */
export function writeHeader(dtype: DType, shape: readonly number[]): number[] {
  if (dtype === 'bfloat16') fail('dtype', "NumPy has no bfloat16: save x.astype('float32')");
  const descr = `${bitsOf(dtype) === 8 ? '|' : '<'}${typeCode(dtype)}`;
  const sizes = `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': ${sizes}, }`;
  const start = MAGIC.length + 4;
  const length = Math.ceil((start + dictionary.length + 1) / ALIGNMENT) * ALIGNMENT - start;
  const text = new TextEncoder().encode(`${dictionary.padEnd(length - 1)}\n`);
  return [...MAGIC, 1, 0, length % 256, length >> 8, ...text];
}
