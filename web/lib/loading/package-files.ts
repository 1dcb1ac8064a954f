// The package's other files, relative to the bundle and spelled out so that a bundler finds them.
import { fail } from '../core/error.js';
import { importFromNode, inNode } from '../core/host.js';

/** Before version 8, Vite's dev server moves the bundle here and leaves those files behind. */
const VITE_CACHE = '/node_modules/.vite/deps/';

const atHome = (url: URL): string => url.href.replace(VITE_CACHE, '/node_modules/nd4wasm/dist/');

const plainModule = (): URL =>
  IS_CORE
    ? new URL('./nd4wasm-core.wasm', import.meta.url)
    : new URL('./nd4wasm.wasm', import.meta.url);

const relaxedModule = (): URL =>
  IS_CORE
    ? new URL('./nd4wasm-core-relaxed.wasm', import.meta.url)
    : new URL('./nd4wasm-relaxed.wasm', import.meta.url);

const PLAIN_NAME = IS_CORE ? 'nd4wasm-core.wasm' : 'nd4wasm.wasm';

/** What to do when a bundler has left the module behind. */
export const missingModuleAdvice = (): string =>
  inNode()
    ? "keep the package out of the bundle, with serverExternalPackages: ['nd4wasm'] in Next.js or " +
      '--external:nd4wasm in esbuild'
    : `serve a copy of node_modules/nd4wasm/dist/${PLAIN_NAME}, and write ` +
      `await nd.init({ wasmUrl: '/${PLAIN_NAME}' })`;

/** A bundle that is no ES module has no address of its own, so making one fails. */
function attempt<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

interface NodeModules {
  createRequire(from: string): { resolve(name: string): string };
}

/** A server's bundler may move the script, or give its files addresses that only a page could use. */
async function findOnDisk(name: string, beside: () => URL): Promise<string> {
  const fs = await importFromNode<{ existsSync(path: string): boolean }>('fs');
  const url = await importFromNode<{ fileURLToPath(url: string): string }>('url');
  const near = attempt(() => url.fileURLToPath(beside().href));
  if (near && fs.existsSync(near)) return near;

  const modules = await importFromNode<NodeModules>('module');
  const host = await importFromNode<{ argv: string[]; cwd(): string }>('process');
  for (const from of [import.meta.url, host.argv[1], `${host.cwd()}/`]) {
    const found = attempt(() => modules.createRequire(from!).resolve(`nd4wasm/${PLAIN_NAME}`));
    if (found) return found.slice(0, -PLAIN_NAME.length) + name;
  }
  fail('io', `could not find ${name}: ${missingModuleAdvice()}`);
}

export async function moduleLocation(relaxed: boolean): Promise<string> {
  const beside = relaxed ? relaxedModule : plainModule;
  const name = relaxed ? PLAIN_NAME.replace('.', '-relaxed.') : PLAIN_NAME;
  const address = attempt(() => atHome(beside()));
  // Deno can import the package from a server.
  if (inNode() && !address?.startsWith('http')) return findOnDisk(name, beside);
  return (
    address ?? fail('io', `this bundle cannot tell where ${name} is: ${missingModuleAdvice()}`)
  );
}

export const nodeWorkerPath = (): Promise<string> =>
  findOnDisk('worker.js', () => new URL('./worker.js', import.meta.url));

export function newWebWorker(): Worker {
  const neighbour = plainModule();
  const address = atHome(new URL('worker.js', neighbour));
  if (neighbour.origin !== location.origin) {
    // A worker must start from the page's own origin, but may then import from any.
    const script = new Blob([`import ${JSON.stringify(address)};`], { type: 'text/javascript' });
    return new Worker(URL.createObjectURL(script), { type: 'module' });
  }
  return neighbour.href.includes(VITE_CACHE)
    ? new Worker(address, { type: 'module' })
    : new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
}
