// The garbage collector's hooks. Cloudflare Workers hide them under a compatibility date before May
// 2025, and there only scopes and dispose() free memory.

export const Collector =
  globalThis.FinalizationRegistry ??
  class {
    register(): void {}
    unregister(): void {}
  };

export const weakly = <T extends object>(value: T): Pick<WeakRef<T>, 'deref'> =>
  globalThis.WeakRef ? new WeakRef(value) : { deref: () => value };
