// A linked module, taken apart into its functions and put together again in another order.
import { joined, listOf, Reader, sized, unsigned } from './binary.js';
import { OP, readBody, writeBody } from './instructions.js';

// prettier-ignore
const SECTION = {
  custom: 0, types: 1, imports: 2, functions: 3, exports: 7, start: 8, elements: 9, code: 10, data: 11,
};
const HEADER_BYTES = 8;
const [FUNCTION, MEMORY] = [0, 2];

/**
 * `index` is the one that it was linked with, by which calls name it.
 * @typedef {import('./instructions.js').Body & { index: number, type: number }} Defined
 */

/** @param {Reader} reader of the imports */
function countFunctions(reader) {
  const kinds = reader.list(() => {
    reader.take();
    reader.take();
    const [kind, typeOrFlags] = [reader.byte(), reader.unsigned()];
    if (kind === MEMORY) for (let i = 0; i <= (typeOrFlags & 1); i++) reader.unsigned();
    else if (kind !== FUNCTION) throw new Error(`unknown import of kind ${kind}`);
    return kind;
  });
  return kinds.filter((kind) => kind === FUNCTION).length;
}

export class Module {
  /** @type {Map<number, Uint8Array>} */
  #sections = new Map();

  /** @param {Uint8Array} file */
  constructor(file) {
    this.header = file.subarray(0, HEADER_BYTES);
    for (const reader = new Reader(file, HEADER_BYTES); !reader.isDone;) {
      this.#sections.set(reader.byte(), reader.take());
    }
    this.#sections.delete(SECTION.custom);
    const [types, functions] = [this.#read(SECTION.types), this.#read(SECTION.functions)];
    const parameters = types.list(() => [types.byte(), types.take(), types.take()][1]);
    const code = this.#read(SECTION.code);
    code.unsigned();
    this.importCount = countFunctions(this.#read(SECTION.imports));
    /** @type {Defined[]} */
    this.functions = functions
      .list(() => functions.unsigned())
      .map((type, i) => ({
        ...readBody(code.take(), /** @type {Uint8Array} */ (parameters[type])),
        index: this.importCount + i,
        type,
      }));
  }

  /** @param {number} id */
  #read = (id) => new Reader(this.#sections.get(id) ?? Uint8Array.of(0));

  /** The section that holds the initial data. It may be changed in place. */
  get data() {
    return this.#read(SECTION.data).bytes;
  }

  /** The file, with the functions in the order that `functions` now has. */
  write() {
    const places = new Map(this.functions.map(({ index }, i) => [index, this.importCount + i]));
    const placeOf = (/** @type {number} */ index) => places.get(index) ?? index;
    const moved = (/** @type {Reader} */ reader) => unsigned(placeOf(reader.unsigned()));
    const bodies = this.functions.map((body) => {
      const code = body.code.map((each) =>
        each.op === OP.call ? { ...each, index: placeOf(each.index) } : each,
      );
      return sized(writeBody({ ...body, code }));
    });
    /** @type {(reader: Reader) => Uint8Array} */
    const anExport = (reader) => {
      const [name, kind] = [sized(reader.take()), reader.byte()];
      return joined([
        name,
        [kind],
        kind === FUNCTION ? moved(reader) : unsigned(reader.unsigned()),
      ]);
    };
    /** @type {(reader: Reader) => Uint8Array} */
    const aSegment = (reader) => {
      const start = reader.at;
      const [form, op] = [reader.byte(), reader.byte(), reader.signed(), reader.byte()];
      if (form !== 0 || op !== OP.i32Const) throw new Error('unknown form of element segment');
      const head = reader.bytes.subarray(start, reader.at);
      return joined([head, listOf(reader.list(() => moved(reader)))]);
    };
    /** @type {Record<number, (reader: Reader) => Uint8Array>} */
    const rewrites = {
      [SECTION.functions]: () => listOf(this.functions.map(({ type }) => unsigned(type))),
      [SECTION.exports]: (reader) => listOf(reader.list(() => anExport(reader))),
      [SECTION.start]: (reader) => joined([moved(reader)]),
      [SECTION.elements]: (reader) => listOf(reader.list(() => aSegment(reader))),
      [SECTION.code]: () => listOf(bodies),
    };
    const sections = Array.from(this.#sections, ([id, bytes]) =>
      joined([[id], sized(rewrites[id]?.(new Reader(bytes)) ?? bytes)]),
    );
    return joined([this.header, ...sections]);
  }
}
