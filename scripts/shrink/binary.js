// Numbers and lists as WebAssembly's binary format spells them.

export class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  byte() {
    const byte = this.bytes[this.at++];
    if (byte === undefined) throw new Error('the module ends too early');
    return byte;
  }

  /** @returns {number} */
  unsigned() {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.unsigned();
  }

  /** @returns {number} */
  signed() {
    const byte = this.byte();
    return byte < 64 ? byte : byte - 128 + (byte < 128 ? 0 : 128 * this.signed());
  }

  take(count = this.unsigned()) {
    return this.bytes.subarray(this.at, (this.at += count));
  }

  /**
   * @template T
   * @param {() => T} item
   */
  list(item) {
    return Array.from({ length: this.unsigned() }, item);
  }
}

/** @type {(number: number) => number[]} */
export const unsigned = (number) =>
  number < 128 ? [number] : [(number & 127) | 128, ...unsigned(number >>> 7)];

/** @param {(Uint8Array | number[])[]} parts */
export const joined = (parts) =>
  Buffer.concat(parts.map((part) => (Array.isArray(part) ? Uint8Array.from(part) : part)));

/** @param {Uint8Array} bytes */
export const sized = (bytes) => joined([unsigned(bytes.length), bytes]);

/** @param {(Uint8Array | number[])[]} items */
export const listOf = (items) => joined([unsigned(items.length), ...items]);
