// The page's end of a call to a worker; serve.ts is the other.
import type { Call, Reply, Task } from './serve.js';

export class Stopped extends Error {}

type Listeners = Record<Reply['kind'], (value: never) => void>;

export class Remote<Tasks extends Record<string, Task>> {
  readonly #spawn: () => Worker;
  readonly #pending = new Map<number, Listeners>();
  #worker: Worker | undefined;
  #calls = 0;

  constructor(spawn: () => Worker) {
    this.#spawn = spawn;
  }

  call<Name extends keyof Tasks & string>(
    name: Name,
    input?: Parameters<Tasks[Name]>[0],
    progress: NonNullable<Parameters<Tasks[Name]>[1]> | (() => void) = () => {},
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    return new Promise((result, reject) => {
      const id = this.#calls++;
      const error = (cause: string | Error) =>
        reject(cause instanceof Error ? cause : new Error(cause));
      this.#pending.set(id, { progress, result, error });
      (this.#worker ??= this.#start()).postMessage({ id, name, input } satisfies Call);
    });
  }

  /** An op cannot be interrupted, so this ends a busy worker. The next call starts a new one. */
  stop(reason: Error = new Stopped()): void {
    if (this.#pending.size === 0) return;
    this.restart(reason);
  }

  /** Ends the worker even if it is idle. */
  restart(reason: Error = new Stopped()): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { error } of this.#pending.values()) error(reason as never);
    this.#pending.clear();
  }

  #start(): Worker {
    const worker = this.#spawn();
    worker.onmessage = ({ data: { id, kind, value } }: MessageEvent<Reply>) => {
      this.#pending.get(id)?.[kind](value as never);
      if (kind !== 'progress') this.#pending.delete(id);
    };
    worker.onerror = ({ message }) =>
      this.stop(new Error(`The worker failed: ${message || 'its script did not load'}.`));
    return worker;
  }
}
