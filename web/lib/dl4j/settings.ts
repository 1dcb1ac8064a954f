// One object of an archive's configuration.json, whose fields are checked as they are read.
import { describe, fail, isList, isPlainObject } from './host.js';

const MAX_DEPTH = 64;
const MAX_SIZES = 1024;
const MAX_INT = 2 ** 31 - 1;

/** The part of a class's name that every release spells alike: 'dense' for DenseLayer. */
const stemOf = (type: string): string =>
  type
    .toLowerCase()
    .replace(/layer$|preprocessor$|iplication|function|reconstructiondistribution/g, '')
    .replace(/^activation(?=.)/, '');

/** Rows by the names of DL4J's classes. A key may list several, with spaces between. */
export type Table<Row> = Readonly<Record<string, Row>>;

export class Settings {
  /** The class, without its package if it is DL4J's own. */
  readonly type: string;
  readonly #fields: Map<string, unknown>;
  readonly #depth: number;

  constructor(json: unknown, role: string, depth = 0) {
    if (!isPlainObject(json))
      fail('format', `expected an object for ${role}, got ${describe(json)}`);
    if (depth > MAX_DEPTH) fail('limit', `settings are nested more than ${MAX_DEPTH} deep`);
    let entries = Object.entries(json);
    let type = json['@class'];
    // Early releases wrote { "dense": { … } }.
    const [name, inner] = entries[0] ?? [];
    const isWrapped = entries.length === 1 && name !== 'layer' && isPlainObject(inner);
    if (isWrapped) [type, entries] = [name, Object.entries(inner)];
    this.type =
      typeof type === 'string' ? type.replace(/^org\.(deeplearning4j|nd4j)\..*\./, '') : '';
    // The case of a field's name varies with the release: nIn, nin.
    this.#fields = new Map(entries.map(([key, value]) => [key.toLowerCase(), value]));
    this.#depth = depth;
  }

  /** The row for this object's class, if there is one. */
  find<Row>(table: Table<Row>): Row | undefined {
    const stem = stemOf(this.type);
    return Object.entries(table).find(([key]) => key.split(' ').map(stemOf).includes(stem))?.[1];
  }

  rowIn<Row>(table: Table<Row>, kind: string): Row {
    if (!this.type) fail('format', `the ${kind} has no class`);
    return this.find(table) ?? fail('unsupported', `the ${kind} ${this.type} is not supported`);
  }

  is(types: string): boolean {
    return this.find({ [types]: true }) ?? false;
  }

  /** Undefined for a field that is absent or null. */
  get(key: string): unknown {
    return this.#fields.get(key.toLowerCase()) ?? undefined;
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  #read<T>(key: string, expected: string, fits: (value: unknown) => boolean, fallback?: T): T {
    const value = this.get(key) ?? fallback;
    if (fits(value)) return value as T;
    fail('format', `expected ${expected} for ${key}, got ${describe(value)}`);
  }

  number(key: string, fallback?: number): number {
    return this.#read(key, 'a number', Number.isFinite, fallback);
  }

  integer(key: string, least = 1, fallback?: number): number {
    return this.#read(key, `a whole number from ${least}`, isInteger(least), fallback);
  }

  flag(key: string, fallback = false): boolean {
    return this.#read(key, 'true or false', (value) => typeof value === 'boolean', fallback);
  }

  text(key: string, fallback?: string): string {
    return this.#read(key, 'text', (value) => typeof value === 'string', fallback);
  }

  choice<const T extends string>(key: string, choices: readonly T[], fallback?: T): T {
    const value = this.text(key, fallback) as T;
    if (choices.includes(value)) return value;
    fail('unsupported', `the ${key} ${describe(value)} is not supported`);
  }

  list(key: string): readonly unknown[] {
    return this.#read(key, 'a list', isList);
  }

  names(key: string): string[] {
    const fits = (list: unknown) => isList(list) && list.every((name) => typeof name === 'string');
    return this.#read(key, 'a list of names', fits);
  }

  /** All of a list, or its first `count`. Layers of one axis hold a pair, or a single number. */
  integers(key: string, least: number, count?: number, fallback?: number): number[] {
    const list = [this.get(key) ?? Array(count ?? 1).fill(fallback)].flat(2).slice(0, count);
    if (list.length > MAX_SIZES) fail('limit', `${key} has more than ${MAX_SIZES} numbers`);
    if (list.length === (count ?? list.length) && list.every(isInteger(least))) {
      return list as number[];
    }
    fail('format', `expected ${count ?? 'a list of'} whole numbers from ${least} for ${key}`);
  }

  child(key: string): Settings {
    return new Settings(this.get(key), key, this.#depth + 1);
  }

  children(key: string): Settings[] {
    return this.list(key).map((item) => new Settings(item, `each of ${key}`, this.#depth + 1));
  }

  /** An object whose keys are names, which keep their case. */
  map(key: string): Map<string, unknown> {
    return new Map(Object.entries(this.#read<object>(key, 'an object', isPlainObject, {})));
  }

  get nIn(): number {
    return this.integer('nIn');
  }

  get nOut(): number {
    return this.integer('nOut');
  }

  /** The layer or vertex that this one wraps, if any. */
  get wrapped(): Settings | undefined {
    const key = ['underlying', 'layer', 'fwd'].find((each) => this.has(each));
    return key === undefined ? key : this.child(key);
  }

  /** The layer inside all wrappers that leave its input's axes as they are. */
  get core(): Settings {
    return (this.is('TimeDistributed') ? undefined : this.wrapped?.core) ?? this;
  }

  /** Whether channels or features come last. Classes differ in what they call the field. */
  get isChannelsLast(): boolean {
    const keys = 'rnnDataFormat dataFormat format outputFormat cnn2DFormat cnn2dDataFormat';
    const key = keys.split(' ').find((each) => this.has(each));
    if (key === undefined) return this.wrapped?.isChannelsLast ?? false;
    return this.choice(key, ['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC']).endsWith('C');
  }
}

const isInteger = (least: number) => (value: unknown) =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_INT;
