/** Bytes that are gathered as they arrive. */
export class ByteList {
  /** The first `length` are in use. */
  room: Uint8Array;
  length = 0;

  constructor(capacity = 0) {
    this.room = new Uint8Array(capacity);
  }

  get bytes(): Uint8Array {
    return this.room.subarray(0, this.length);
  }

  readonly append = (part: Uint8Array): void => {
    const length = this.length + part.length;
    if (length > this.room.length) {
      const { bytes } = this;
      this.room = new Uint8Array(Math.max(length, Math.floor(1.5 * this.room.length)));
      this.room.set(bytes);
    }
    this.room.set(part, this.length);
    this.length = length;
  };
}
