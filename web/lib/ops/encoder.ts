// Turns the arguments of one call into words for the frame.
import { convert, toNumber } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { checkDType, codeOf, type Complex, type DType, isComplexNumber } from '../core/dtype.js';
import { describe, fail, inContext, refuse } from '../core/error.js';
import { halvesOf, Tag, textWords, writeFrame } from '../core/frame.js';
import { type Handle, native, type Parameter } from '../core/native.js';
import { checkString, isList, toWord64 } from '../core/options.js';
import { checkAttached, isTypedArray } from '../core/typed-array.js';
import { Generator } from '../generator.js';
import { isRequired, type Op } from './schema.js';

/** No parameter but an array has a use for more numbers. */
const MAX_NUMBERS = 2 ** 20;

function sliceText(item: unknown): string {
  if (item === null) return 'None';
  if (item instanceof NDArray && !native().NDArray.isKnown(NDArray.handleOf(item))) {
    fail('trace', 'a view cannot begin at a traced index: read with take, and write with scatter');
  }
  const index = item instanceof NDArray && item.ndim === 0 ? item.item() : item;
  if (typeof index === 'string' && index.trim() !== '') return index;
  if (typeof index === 'bigint') return String(index);
  if (typeof index === 'number' && Number.isInteger(index)) return String(BigInt(index));
  if (index instanceof NDArray || isList(item) || isTypedArray(item)) {
    const advice = 'booleanMask selects by a mask, and take by an array of indices';
    fail('argument', `expected one index or range for each axis, got ${describe(item)}: ${advice}`);
  }
  refuse("a whole number, 'start:stop:step', '...' or null for each axis", index);
}

export const integerWords = (value: bigint, role: string): number[] => [
  value < 2n ** 63n ? Tag.int64 : Tag.uint64,
  ...halvesOf(toWord64(value, role)),
];

export class Encoder {
  readonly words: number[] = [];
  /** Reading a list can run its owner's code, so handles are fetched last of all. */
  readonly #arrays: NDArray[] = [];
  readonly #arrayPlaces: number[] = [];
  #temporaries: Handle[] | undefined;

  /** Adds the bare handle of an array. */
  handle(array: NDArray | Handle): void {
    if (typeof array === 'number') {
      (this.#temporaries ??= []).push(array);
      this.words.push(array);
    } else {
      this.#arrays.push(array);
      this.#arrayPlaces.push(this.words.push(0) - 1);
    }
  }

  /** Adds a tagged array, converting whatever else may stand for one. */
  array(value: unknown, role: string, asIndices = false): void {
    this.words.push(Tag.array);
    try {
      this.handle(value instanceof NDArray ? value : convert(value, { asIndices }));
    } catch (error) {
      throw inContext(role, error);
    }
  }

  /** Adds a list as an array of a dtype that must hold its values. */
  list(values: readonly unknown[], dtype: DType): void {
    this.words.push(Tag.array);
    this.handle(convert(values, { dtype, exact: true }));
  }

  /** A plain number stays one, so that it can adapt to the array beside it. */
  operand(value: unknown, role: string, asIndices = false): void {
    if (typeof value === 'number') this.words.push(Tag.number, value);
    else if (typeof value === 'boolean') this.words.push(Tag.bool, Number(value));
    else if (typeof value === 'bigint') this.words.push(...integerWords(value, role));
    else if (isComplexNumber(value)) this.complex(value);
    else this.array(value, role, asIndices);
  }

  complex({ re, im }: Complex): void {
    this.words.push(Tag.complex, re, im);
  }

  arrays(list: unknown, role: string): void {
    if (!isList(list)) refuse(`a list of arrays for ${role}`, list);
    const items = Array.from(list);
    this.words.push(Tag.arrays, items.length);
    items.forEach((item, i) => this.array(item, `${role}[${i}]`));
  }

  #numbers(value: unknown, role: string): void {
    if (isList(value)) {
      const count = value.length;
      if (count > MAX_NUMBERS) fail('limit', `${role} has ${count} numbers: give a TypedArray`);
      // A double cannot hold every one of ND4J's longs, such as a seed.
      const areLongs = role === 'iArgs';
      this.words.push(areLongs ? Tag.integers : Tag.numbers, count);
      for (let i = 0; i < count; i++) {
        if (areLongs) this.words.push(...halvesOf(toWord64(value[i], role)));
        else this.words.push(toNumber(value[i], role));
      }
    } else if (typeof value === 'string') refuse(`a number, not text, for ${role}`, value);
    else this.operand(value, role);
  }

  #text(text: string): void {
    for (const word of textWords(text)) this.words.push(word);
  }

  #stream(value: unknown): void {
    if (value instanceof Generator) {
      this.words.push(Tag.generator, Generator.addressOf(value));
      return;
    }
    const given = value instanceof NDArray ? value.data() : value;
    if (isTypedArray(given)) checkAttached(given.buffer);
    const seeds = isList(given) || isTypedArray(given) ? given : [given];
    if (seeds.length > 2) refuse('at most two seeds', seeds);
    const [seed = 0, seed2 = 0] = seeds;
    const words = [seed, seed2].flatMap((item) => halvesOf(toWord64(item, 'a seed')));
    this.words.push(Tag.seeds, ...words);
  }

  parameter(parameter: Parameter, value: unknown): void {
    const { name, type } = parameter;
    // In NumPy a null axis means all of them, never the default one.
    if (value === null && name.startsWith('axis') && parameter.defaultText !== '') {
      fail(
        'argument',
        `${name} cannot be null: give a number, and ravel the array to work on it all`,
      );
    }
    if (value === undefined || (value === null && parameter.optional)) {
      if (isRequired(parameter)) fail('argument', `${name} is missing`);
      this.words.push(Tag.absent);
    } else if (typeof value === 'string' && parameter.choices.length > 0) this.#text(value);
    else if (type === 'array' || type === 'indices') {
      this.operand(value, name, type === 'indices');
    } else if (type === 'arrays') this.arrays(value, name);
    else if (type === 'dtype') this.words.push(Tag.dtype, codeOf(checkDType(value)));
    else if (type === 'string' || type === 'choice') this.#text(checkString(value, name));
    else if (type === 'stream') this.#stream(value);
    else if (type === 'slices') {
      this.#text(Array.from(isList(value) ? value : [value], sliceText).join(','));
    } else if (type === 'bool' && typeof value === 'string')
      refuse(`true or false for ${name}`, value);
    else this.#numbers(value, name);
  }

  parameters({ parameters }: Op, values: readonly unknown[]): void {
    for (let i = 0; i < parameters.length; i++) this.parameter(parameters[i]!, values[i]);
  }

  write(): void {
    for (let i = 0; i < this.#arrays.length; i++) {
      this.words[this.#arrayPlaces[i]!] = NDArray.handleOf(this.#arrays[i]!);
    }
    writeFrame(this.words);
  }

  /** Frees the arrays that lists and TypedArrays became. */
  release(): void {
    if (this.#temporaries) for (const handle of this.#temporaries) native().release(handle);
  }
}
