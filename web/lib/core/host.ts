// What differs between Node and a page.

export const inNode = (): boolean => typeof process === 'object' && !('location' in globalThis);

/** Named by a variable, so that bundlers leave Node's modules out of a page. */
export function importFromNode<Exports>(name: string): Promise<Exports> {
  const specifier = `node:${name}`;
  return import(/* webpackIgnore: true */ /* @vite-ignore */ specifier) as Promise<Exports>;
}
