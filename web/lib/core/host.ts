// What differs between Node and a page.

/** A bundler's stand-in for `process` has no versions, and Electron's pages have a type. */
export function inNode(): boolean {
  const { process } = globalThis as { process?: { versions?: { node?: string }; type?: string } };
  return process?.versions?.node !== undefined && !/renderer|worker/.test(process.type ?? '');
}

/** Named by a variable, so that bundlers leave Node's modules out of a page. */
export async function importFromNode<Exports>(name: string): Promise<Exports> {
  const specifier = `node:${name}`;
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): Exports } };
  // Jest has no import(), and Node before 20.16 nothing else.
  return (
    process?.getBuiltinModule?.(specifier) ??
    ((await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier)) as Exports)
  );
}
