// The worker's end of a call from the page; remote.ts is the other.
import { reasonOf } from './format.js';

export type Task = (input: never, report: (progress: unknown) => void) => unknown;
export interface Call {
  id: number;
  name: string;
  input: unknown;
}
export interface Reply {
  id: number;
  kind: 'progress' | 'result' | 'error';
  value: unknown;
}

/** Answers calls once `start` has succeeded. After a failure, the next call tries it again. */
export function serve(tasks: Record<string, Task>, start?: () => Promise<unknown>): void {
  let ready: Promise<unknown> | undefined;
  const prepare = () =>
    (ready ??= start?.().catch((error: unknown) => {
      ready = undefined;
      throw error;
    }));
  onmessage = async ({ data: { id, name, input } }: MessageEvent<Call>) => {
    const reply = (kind: Reply['kind'], value: unknown) => postMessage({ id, kind, value });
    try {
      await prepare();
      reply('result', await tasks[name]!(input as never, (value) => reply('progress', value)));
    } catch (error) {
      reply('error', reasonOf(error));
    }
  };
}
