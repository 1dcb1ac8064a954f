// LiteRT.js on its CPU backend. Its own loader needs a page or a classic worker.
import { inPage, readModel } from './host.js';

/** Runs the Emscripten script that the package would have loaded, which model-files.js provides. */
async function provideModule() {
  const script = new TextDecoder().decode(await readModel('litert_wasm_internal.js'));
  const name = 'node:module';
  const require = inPage
    ? null
    : (await import(/* @vite-ignore */ name)).createRequire(import.meta.url);
  const ignore = () => {};
  globalThis.self ??= globalThis;
  Object.assign(globalThis, {
    importScripts: ignore,
    ModuleFactory: new Function('require', '__dirname', `${script}; return ModuleFactory;`)(
      require,
      '.',
    ),
    Module: {
      wasmBinary: await readModel('litert_wasm_internal.wasm'),
      print: ignore,
      printErr: ignore,
    },
  });
  // It warns that there is no WebGPU.
  console.warn = ignore;
}

/** For a model of one input and one output. */
export async function loadLiteRt({ model, feeds }) {
  await provideModule();
  const litert = await import('@litertjs/core');
  await litert.loadLiteRt('');
  const compiled = await litert.loadAndCompile(new Uint8Array(model), { accelerator: 'wasm' });
  const x = new litert.Tensor(feeds.x.data, feeds.x.shape);
  return {
    isAsync: true,
    run: () => compiled.run(x),
    read: ([y]) => y.toTypedArray(),
    free: ([y]) => y.delete(),
  };
}
