// What the package notes while a user's function is traced.

export interface TraceNotes {
  /** The arrays that it has made, and those that it has used. */
  readonly made: Set<object>;
  readonly used: Set<object>;
}

/** The outermost open trace's. */
export const tracing: { notes: TraceNotes | undefined } = { notes: undefined };

const STACK_ROOM = Array<number>(1024).fill(0);

/** Overflows the stack now, if it later would while a tape or a trace is being opened or closed. */
export const requireStackRoom = (): void => void Reflect.apply(Number, undefined, STACK_ROOM);
