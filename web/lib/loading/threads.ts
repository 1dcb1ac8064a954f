// Starting the workers that share the module's memory.
import { reasonOf } from '../core/error.js';
import { importFromNode, inNode } from '../core/host.js';
import { newWebWorker, nodeWorkerPath } from './package-files.js';
import type { Setup, Start } from './worker.js';

const PATIENCE_MS = 10_000;

interface NodeWorker {
  on(event: 'message' | 'error', listener: (value: unknown) => void): void;
  postMessage(message: unknown): void;
  terminate(): unknown;
  unref(): void;
}

type AnyWorker = Pick<NodeWorker, 'postMessage' | 'terminate'> & Partial<NodeWorker>;

/** `answer` gets null from a worker that is ready, and otherwise what went wrong. */
async function spawn(answer: (problem: unknown) => void): Promise<AnyWorker> {
  if (inNode()) {
    const threads = await importFromNode<{
      Worker: new (file: string, options: object) => NodeWorker;
    }>('worker_threads');
    // Flags such as --input-type, which it would inherit, do not suit a file.
    const worker = new threads.Worker(await nodeWorkerPath(), { execArgv: [] });
    worker.on('message', answer);
    worker.on('error', answer);
    return worker;
  }
  const worker = newWebWorker();
  worker.onmessage = (event) => answer(event.data);
  worker.onerror = (event) => {
    event.preventDefault();
    answer(
      event.message || "its file is missing, or the page's Content Security Policy forbids it",
    );
  };
  return worker;
}

export function requireSharedMemory(): void {
  if (inNode() || globalThis.crossOriginIsolated) return;
  throw new Error(
    'the page is not cross-origin isolated: serve it with Cross-Origin-Opener-Policy: same-origin ' +
      'and Cross-Origin-Embedder-Policy: require-corp',
  );
}

export class Workers {
  readonly #all: AnyWorker[] = [];

  /** Each instance writes the module's initial data, so this must come before the main one runs. */
  async instantiate(count: number, setup: Setup): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const problem = await new Promise<unknown>((settle) => {
      timer = setTimeout(settle, PATIENCE_MS, `no answer in ${PATIENCE_MS / 1000} s`);
      let waiting = count;
      const answer = (problem: unknown): void => {
        if (problem !== null || --waiting === 0) settle(problem);
      };
      const start = async (): Promise<void> => {
        while (this.#all.length < count) {
          this.#all.push(await spawn(answer));
          this.#all.at(-1)!.postMessage(setup);
        }
      };
      start().catch(settle);
    });
    clearTimeout(timer);
    if (problem !== null) throw new Error(`a worker did not start: ${reasonOf(problem)}`);
  }

  serve(entries: Omit<Start, 'thread'>): void {
    this.#all.forEach((worker, i) => {
      worker.postMessage({ ...entries, thread: i + 1 } satisfies Start);
      worker.unref?.();
    });
  }

  terminate(): void {
    for (const worker of this.#all) worker.terminate();
  }
}
