// The package's other files, relative to the bundle and spelled out so that a bundler finds them.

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

export const moduleUrl = (relaxed: boolean): string =>
  atHome(relaxed ? relaxedModule() : plainModule());

export function newWebWorker(): Worker {
  const neighbour = plainModule();
  return neighbour.href.includes(VITE_CACHE)
    ? new Worker(atHome(new URL('worker.js', neighbour)), { type: 'module' })
    : new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
}
