// The arguments and results of a compiled function: arrays, and plain values, in lists and objects.
import { asArray } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { fail } from '../core/error.js';
import { isOpaque } from '../core/opaque.js';
import { isList, isPlainObject } from '../core/options.js';
import { isTypedArray } from '../core/typed-array.js';
import { SDVariable } from '../graph/sd-variable.js';

const MAX_DEPTH = 100;

const identities = new WeakMap<object, number>();
const symbols = new Map<symbol, number>();
let identityCount = 0;

function identityOf(value: object | symbol): number {
  const known = (typeof value === 'symbol' ? symbols : identities) as Map<unknown, number>;
  if (!known.has(value)) known.set(value, ++identityCount);
  return known.get(value)!;
}

function keyOfPlain(value: unknown): string {
  switch (typeof value) {
    case 'number':
      return Object.is(value, -0) ? '-0' : String(value);
    case 'string':
      return JSON.stringify(value);
    case 'bigint':
      return `${value}n`;
    case 'boolean':
    case 'undefined':
      return String(value);
    default:
      return value === null ? 'null' : `#${identityOf(value as object)}`;
  }
}

/** An instance of a class, or a Map, is passed as it is, so a trace holds while its fields stay. */
function keyOfInstance(value: unknown, seen = new Set<unknown>()): string {
  const key = keyOfPlain(value);
  if (typeof value !== 'object' || value === null || seen.has(value)) return key;
  if (isOpaque(value) || ArrayBuffer.isView(value)) return key;
  seen.add(value);
  const entries =
    value instanceof Map || value instanceof Set ? [...value.entries()] : Object.entries(value);
  return `${key}(${entries
    .flat()
    .map((part) => keyOfInstance(part, seen))
    .join()})`;
}

/** The arrays in a value, and a key for all the rest of it. */
export class Flattened {
  readonly arrays: NDArray[] = [];
  /** Those among them that were made of TypedArrays, for the caller to dispose. */
  readonly converted: NDArray[] = [];
  key = '';
  holdsVariable = false;

  constructor(value: unknown) {
    try {
      this.#add(value, 0);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  #add(value: unknown, depth: number): void {
    if (depth > MAX_DEPTH) fail('limit', `lists and objects nest more than ${MAX_DEPTH} deep`);
    if (NDArray.is(value)) {
      this.arrays.push(value);
      this.key += '*';
    } else if (isList(value)) {
      this.key += '[';
      for (let i = 0; i < value.length; i++) this.#add(value[i], depth + 1);
      this.key += ']';
    } else if (isPlainObject(value)) {
      this.key += '{';
      for (const name of Object.keys(value)) {
        this.key += `${name.length}:${name}`;
        this.#add(value[name], depth + 1);
      }
      this.key += '}';
    } else if (isTypedArray(value)) {
      this.converted.push(asArray(value));
      this.#add(this.converted.at(-1), depth);
    } else {
      this.holdsVariable ||= value instanceof SDVariable;
      this.key += `${typeof value === 'object' ? keyOfInstance(value) : keyOfPlain(value)},`;
    }
  }

  dispose(): void {
    for (const x of this.converted) x.dispose();
  }
}

/** A copy of the lists and objects, with what `visit` gives for everything else. */
export function mapValues(value: unknown, visit: (leaf: unknown) => unknown, depth = 0): unknown {
  if (depth > MAX_DEPTH) fail('limit', `lists and objects nest more than ${MAX_DEPTH} deep`);
  if (isList(value)) {
    const items = [];
    for (let i = 0; i < value.length; i++) items.push(mapValues(value[i], visit, depth + 1));
    return items;
  }
  if (!isPlainObject(value)) return visit(value);
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapValues(item, visit, depth + 1)]),
  );
}
