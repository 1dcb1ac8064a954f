// A compute thread. It is built into a file of its own, so that any bundler can ship it as it is.
import { importFromNode } from '../core/host.js';
import { codeInstaller, tableOf } from './install-code.js';

/** The first message. The worker answers null, or why it cannot start. */
export interface Setup {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
}

/** The second and last. `serve` and `abandon` are places in the module's table. */
export interface Start {
  readonly thread: number;
  readonly serve: number;
  readonly abandon: number;
}

interface Port {
  onmessage: ((event: { data: Setup | Start }) => void) | null;
  postMessage(message: string | null): void;
}

function instantiate({ module, memory }: Setup): WebAssembly.Table {
  const imports: WebAssembly.Imports = {};
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    // The names are minified, but the only import that a task may call is the one that installs code.
    const call = (address: number, size: number, slot: number): number => {
      const place = install(address, size, slot);
      if (place === 0) throw new Error(`a task called ${name}`);
      return place;
    };
    (imports[from] ??= {})[name] = kind === 'memory' ? memory : call;
  }
  const instance = new WebAssembly.Instance(module, imports);
  const install = codeInstaller(instance, memory);
  return tableOf(instance);
}

function listen(port: Port): void {
  let table: WebAssembly.Table | undefined;
  const call = (index: number, ...args: number[]): void =>
    (table!.get(index) as (...args: number[]) => void)(...args);
  port.onmessage = ({ data }) => {
    try {
      if ('thread' in data) return call(data.serve, data.thread);
      table = instantiate(data);
      port.postMessage(null);
    } catch (error) {
      if ('thread' in data) call(data.abandon);
      else port.postMessage(String(error));
    }
  };
}

if ('importScripts' in globalThis) {
  listen(globalThis as unknown as Port);
} else {
  void importFromNode<{ parentPort: Port }>('worker_threads').then(({ parentPort }) =>
    listen(parentPort),
  );
}
