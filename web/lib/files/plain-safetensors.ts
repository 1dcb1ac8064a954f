// Safetensors files of arrays by name, as other libraries read and write them.
import { asArray } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { type NamedArrays, namedLeaves } from '../array/tree.js';
import { fail, naming, refuse } from '../core/error.js';
import { native } from '../core/native.js';
import { checkOptions, checkString, isList, isPlainObject } from '../core/options.js';
import { inspect } from './inspect.js';
import { load, type LoadOptions, unlessIndex } from './loading.js';
import { type FileSource, writeFile } from './read.js';
import {
  corrupted,
  METADATA_KEY,
  openSafetensors,
  readTensors,
  writeSafetensors,
} from './safetensors.js';

/** Reads the arrays of a .safetensors file: all of them, or those in `names`. They are the caller's. */
export function loadSafetensors(
  file: FileSource,
  options?: LoadOptions & { names?: readonly string[] },
): Promise<Record<string, NDArray>>;
export function loadSafetensors(file: FileSource): Promise<Record<string, NDArray>>;
export function loadSafetensors(file: FileSource, options?: unknown) {
  return load('loadSafetensors', unlessIndex(options), ['names'], async (loading, { names }) => {
    if (names !== undefined && !isList(names)) refuse('a list for names', names);
    const wanted = names && new Set(names.map((name) => checkString(name, 'each name')));
    const stream = loading.open(file);
    const { tensors } = await openSafetensors(stream, (bytes) =>
      inspect(bytes, (handle) => native().refuseKnownKinds(handle)),
    );
    const stored = tensors();
    const present = new Set(stored.map(({ name }) => name));
    const absent = [...(wanted ?? [])].find((name) => !present.has(name));
    if (absent !== undefined) fail('argument', `the file has no array '${absent}'`);
    stored.reduce((position, { name, start, end }) => {
      return start === position ? end : corrupted(`tensor '${name}' does not follow the last`);
    }, stream.position);
    const handles = await readTensors(stream, stored, (name) => wanted?.has(name) ?? true);
    return scope(() =>
      Object.fromEntries(Array.from(handles, ([name, handle]) => [name, NDArray.share(handle)])),
    );
  });
}

/** The bytes of a .safetensors file. A nested array is named by its path, as in `layers.0.w`. */
export function saveSafetensors(
  arrays: NamedArrays,
  options?: { metadata?: Readonly<Record<string, string>> },
): Promise<Uint8Array<ArrayBuffer>> {
  return writeFile('saveSafetensors', () =>
    scope(() => {
      const { metadata = {} } = checkOptions(options, ['metadata']);
      if (!isPlainObject(metadata)) refuse('an object of strings for metadata', metadata);
      for (const text of Object.entries(metadata).flat()) checkString(text, 'metadata');
      const entries = Array.from(namedLeaves(arrays, ''), ([name, leaf]) => {
        if (checkString(name, 'a name') === METADATA_KEY) refuse('another name', name);
        return [name, naming(`'${name}'`, () => asArray(leaf))] as const;
      });
      return writeSafetensors(new Map(entries), metadata as Record<string, string>, (x, target) =>
        NDArray.withBytes(x, (bytes) => target.set(bytes)),
      );
    }),
  );
}
