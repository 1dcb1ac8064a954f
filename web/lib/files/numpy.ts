// NumPy's .npy and .npz files.
import { array, upload } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { type NamedArrays, namedLeaves } from '../array/tree.js';
import { bitsOf, partOf } from '../core/dtype.js';
import { describe, fail, naming, refuse, shapeText } from '../core/error.js';
import { loaded } from '../core/native.js';
import { checkNoOptions, checkOptions, checkString, isList } from '../core/options.js';
import { withBytesReversed } from './big-endian.js';
import { refuseModels } from './inspect.js';
import { isNpy, parseHeader, writeHeader } from './npy-header.js';
import { type FileSource, readFile, writeFile } from './read.js';
import { isClutter, isZip, unzip, zip } from './zip.js';

/** Zip allows 65,535 bytes. */
const LONGEST_NAME = 2 ** 14;

function refuseFile(expected: string, file: Uint8Array): never {
  if (file.length === 0) fail('format', 'the file is empty');
  if (isNpy(file)) fail('format', 'this is a .npy file: use loadNpy');
  refuseModels(file);
  if (isZip(file)) fail('format', 'this is a zip archive, as a .npz file is: use loadNpz');
  if (file[0] === 0x1f && file[1] === 0x8b) fail('format', 'the file is gzipped: unpack it first');
  const start = new TextDecoder().decode(file.subarray(0, 24));
  fail('format', `this is not ${expected}: it begins ${describe(start)}`);
}

function parseNpy(file: Uint8Array): NDArray {
  if (!isNpy(file)) refuseFile('a .npy file', file);
  const { dtype, shape, bigEndian, fortranOrder, length } = parseHeader(file);
  const width = bitsOf(dtype) / 8;
  const needed = shape.reduce((product, size) => product * size, width);
  const stored = file.subarray(length);
  if (stored.length > needed && isNpy(stored.subarray(needed))) {
    fail('format', 'the file holds several arrays, one after another: save them as a .npz');
  }
  if (stored.length !== needed || !shape.every(Number.isSafeInteger)) {
    const fault = stored.length < needed ? 'cut short' : 'damaged';
    const sizes = `${dtype} ${shapeText(shape)} takes ${needed} bytes, got ${stored.length}`;
    fail('format', `the file is ${fault}: ${sizes}`);
  }
  const elements = bigEndian ? withBytesReversed(stored, bitsOf(partOf(dtype)) / 8) : stored;
  if (!fortranOrder) return NDArray.adopt(upload(elements, dtype, shape));
  return scope(() => array(NDArray.adopt(upload(elements, dtype, shape.reverse())).T));
}

function npyBytes(values: Operand): Uint8Array<ArrayBuffer> {
  return scope(() => {
    const x = values instanceof NDArray ? values : array(values);
    const header = writeHeader(x.dtype, x.shape);
    const file = new Uint8Array(header.length + (x.size * bitsOf(x.dtype)) / 8);
    file.set(header);
    NDArray.withBytes(x, (elements) => file.set(elements, header.length));
    return file;
  });
}

/** Reads a .npy file of any byte order and layout. The array is the caller's. */
export function loadNpy(file: FileSource): Promise<NDArray>;
export function loadNpy(file: FileSource, extra?: unknown): Promise<NDArray> {
  return readFile('loadNpy', file, (bytes) => {
    checkNoOptions(extra);
    return parseNpy(bytes);
  });
}

const keyOf = (path: string): string => path.replace(/\.npy$/, '');

/** Reads the arrays of a .npz file: all of them, or those in `names`. They are the caller's. */
export function loadNpz(
  file: FileSource,
  options?: { names?: readonly string[] },
): Promise<Record<string, NDArray>> {
  return readFile('loadNpz', file, async (bytes) => {
    const { names: given } = checkOptions(options, ['names']);
    if (given !== undefined && !isList(given)) refuse('a list for names', given);
    const names = given?.map((name) => checkString(name, 'each name'));
    if (!isZip(bytes)) refuseFile('a .npz file', bytes);

    const present: string[] = [];
    const entries = await unzip(bytes, loaded().heap.mostBytes, (path) => {
      if (isClutter(path)) return false;
      present.push(keyOf(path));
      return names?.includes(keyOf(path)) ?? true;
    });
    if (present.includes('configuration.json')) refuseModels(bytes);
    const absent = names?.find((name) => !present.includes(name));
    if (absent !== undefined) fail('argument', `no array '${absent}' among ${present.join(', ')}`);
    if (new Set(present).size < present.length) fail('format', 'two arrays have the same name');
    return scope(() =>
      Object.fromEntries(
        entries.map(([path, npy]) => [keyOf(path), naming(`'${path}'`, () => parseNpy(npy))]),
      ),
    );
  });
}

/** The bytes of a .npy file. The array is read at once, so it may be disposed before the await. */
export function saveNpy(x: Operand): Promise<Uint8Array<ArrayBuffer>>;
export function saveNpy(x: Operand, extra?: unknown): Promise<Uint8Array<ArrayBuffer>> {
  return writeFile('saveNpy', () => {
    checkNoOptions(extra);
    return npyBytes(x);
  });
}

/**
 * The bytes of a .npz file. As in NumPy, a list's arrays are named `arr_0`, `arr_1` and so on. A
 * nested array is named by its path, as in `layers.0.w`.
 */
export function saveNpz(
  arrays: NamedArrays,
  options?: { compressed?: boolean },
): Promise<Uint8Array<ArrayBuffer>> {
  return writeFile('saveNpz', () => {
    const { compressed = false } = checkOptions(options, ['compressed']);
    if (typeof compressed !== 'boolean') refuse('true or false for compressed', compressed);
    const entries = Array.from(namedLeaves(arrays, 'arr_'), ([key, x]) => {
      if (checkString(key, 'each name').includes('\0')) refuse('no NUL in a name', key);
      if (key.length > LONGEST_NAME) fail('limit', `the name ${describe(key)} is too long`);
      return [`${key}.npy`, naming(`'${key}'`, () => npyBytes(x as Operand))] as const;
    });
    return zip(entries, compressed);
  });
}
