// Big-endian data, which Java's DataOutputStream writes.
import { fail } from '../core/error.js';

export function withBytesReversed(elements: Uint8Array, width: number): Uint8Array {
  const reversed = new Uint8Array(elements.length);
  for (let i = 0; i < elements.length; i++) reversed[i] = elements[i ^ (width - 1)]!;
  return reversed;
}

/** Reads values one after another, as Java's DataInputStream does. */
export class DataInput {
  #rest: Uint8Array;

  constructor(file: Uint8Array) {
    this.#rest = file;
  }

  get remaining(): number {
    return this.#rest.length;
  }

  bytes(count: number): Uint8Array {
    const rest = this.#rest;
    if (count < 0 || count > rest.length) {
      fail('format', `the file is cut short: it needs ${count} more bytes, and has ${rest.length}`);
    }
    this.#rest = rest.subarray(count);
    return rest.subarray(0, count);
  }

  #view(count: number): DataView {
    const { buffer, byteOffset } = this.bytes(count);
    return new DataView(buffer, byteOffset, count);
  }

  boolean(): boolean {
    return this.bytes(1)[0] !== 0;
  }

  int(): number {
    return this.#view(4).getInt32(0);
  }

  long(): number {
    return Number(this.#view(8).getBigInt64(0));
  }

  double(): number {
    return this.#view(8).getFloat64(0);
  }

  text(): string {
    return new TextDecoder().decode(this.bytes(this.#view(2).getUint16(0)));
  }
}
