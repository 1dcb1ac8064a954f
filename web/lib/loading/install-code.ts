// Adds emitted WebAssembly to an instance of the module. The page's thread and each worker do this
// for themselves, since every instance has its own table of functions.

/** Given the address and size of a module, gives its function's place in the table, or 0. */
export type CodeInstaller = (address: number, size: number, slot: number) => number;

export function codeInstaller(
  instance: WebAssembly.Instance,
  memory: WebAssembly.Memory,
): CodeInstaller {
  const table = tableOf(instance);
  const firstSlot = table.length;
  return (address, size, slot) => {
    try {
      // Engines compile nothing from shared memory.
      const bytes = new Uint8Array(memory.buffer, address >>> 0, size).slice();
      const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), {
        e: { m: memory },
      });
      const place = firstSlot + slot;
      if (place >= table.length) table.grow(place + 1 - table.length);
      table.set(place, exports['f']);
      return place;
    } catch {
      return 0; // the engine forbids compiling, so the interpreter carries on
    }
  };
}

/** Its name is minified. */
export const tableOf = ({ exports }: WebAssembly.Instance): WebAssembly.Table =>
  Object.values(exports).find((item) => item instanceof WebAssembly.Table)!;
