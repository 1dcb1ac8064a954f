// What differs between Node and a page.

/** A bundler's stand-in for `process` has no versions, and Electron's pages have a type. */
export function inNode(): boolean {
  const { process } = globalThis as { process?: { versions?: { node?: string }; type?: string } };
  return process?.versions?.node !== undefined && !/renderer|worker/.test(process.type ?? '');
}

/** Named by a variable, so that bundlers leave Node's modules out of a page. */
export function importFromNode<Exports>(name: string): Promise<Exports> {
  const specifier = `node:${name}`;
  return import(/* webpackIgnore: true */ /* @vite-ignore */ specifier) as Promise<Exports>;
}
