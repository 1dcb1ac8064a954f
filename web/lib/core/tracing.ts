// What the package notes while a user's function is traced.

/** An array, or whatever else a trace relies on only until it is disposed. */
export interface Mortal {
  readonly isDisposed: boolean;
}

export interface TraceNotes {
  /** What it has made, and what it has used. */
  readonly made: Set<Mortal>;
  readonly used: Set<Mortal>;
}

/** The outermost open trace's. */
export const tracing: { notes: TraceNotes | undefined } = { notes: undefined };

const STACK_ROOM = Array<number>(1024).fill(0);

/** Overflows the stack now, if it later would while a tape or a trace is being opened or closed. */
export const requireStackRoom = (): void => void Reflect.apply(Number, undefined, STACK_ROOM);

/** Stands for a graph or an updater in the traces that use it, which end when it does. */
export class Life {
  #current = { isDisposed: false };

  constructor() {
    tracing.notes?.made.add(this.#current);
  }

  get beganInTrace(): boolean {
    return tracing.notes?.made.has(this.#current) ?? false;
  }

  noteUse(): void {
    tracing.notes?.used.add(this.#current);
  }

  /** Later traces may use its owner again. */
  end(): void {
    this.#current.isDisposed = true;
    this.#current = { isDisposed: false };
  }
}

/** A trace copies a TypedArray's bytes, and so holds only while they stay as they are. */
export function noteCopied(bytes: Uint8Array): void {
  if (!tracing.notes) return;
  const copy = new Uint8Array(bytes);
  const { length } = copy;
  const words = bytes.byteOffset % 4 === 0 ? length >>> 2 : 0;
  const [now, then] = [bytes, copy].map(
    ({ buffer, byteOffset }) => new Int32Array(buffer, words && byteOffset, words),
  ) as [Int32Array, Int32Array];
  tracing.notes.used.add({
    get isDisposed() {
      for (let i = 0; i < words; i++) if (now[i] !== then[i]) return true;
      for (let i = 4 * words; i < length; i++) if (bytes[i] !== copy[i]) return true;
      return false;
    },
  });
}
