// Imports the package as a server that renders pages would, and prints what that touched.
const watched = 'WebAssembly fetch Worker window document navigator crypto setTimeout setInterval';
const touched = [];
for (const name of watched.split(' ')) {
  const value = globalThis[name];
  const get = () => (touched.push(name), value);
  Object.defineProperty(globalThis, name, { get, configurable: true });
}
const before = Reflect.ownKeys(globalThis);
const nd = await import('nd4wasm');
await import('nd4wasm/embind');
await new Promise(setImmediate);
const added = Reflect.ownKeys(globalThis).filter((key) => !before.includes(key));
const atImport = [...touched, ...added.map(String)];
await nd.init();
console.log(JSON.stringify({ atImport, seesInit: touched.includes('WebAssembly') }));
