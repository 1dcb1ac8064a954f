// For objects whose state is in the module or in private fields. Left alone, each would look like
// `{}` to structuredClone and deep comparisons, and take any index without a word.
import { fail } from './error.js';

/** The target of a proxy that reads its owner's state only when a comparison asks. */
class Contents<T> {
  readonly #owner: T;
  /** What a failed assertion prints, since that looks past the proxy. */
  declare text?: string;

  constructor(owner: T) {
    this.#owner = owner;
  }

  static ownerOf<T>(contents: Contents<T>): T {
    return contents.#owner;
  }
}

/**
 * Gives a function that a constructor calls on its object. That adds two properties: a symbol, which
 * makes cloning throw with the advice, and the state, which comparisons read. The state is behind a
 * proxy because defining a getter on each array would slow a small op by a third.
 */
export function opaque<T extends object>(
  advice: string,
  stateOf: (object: T) => unknown,
  textOf?: (object: T) => string,
): (object: T) => void {
  const cloning = Symbol(advice);
  const traps: ProxyHandler<Contents<T>> = {
    ownKeys(contents) {
      if (textOf) contents.text = textOf(Contents.ownerOf(contents));
      return ['state'];
    },
    has: (_, key) => key === 'state',
    get: (contents, key): unknown =>
      key === 'state' ? stateOf(Contents.ownerOf(contents)) : Reflect.get(contents, key),
    getOwnPropertyDescriptor(contents, key) {
      const get = () => stateOf(Contents.ownerOf(contents));
      return key === 'state' ? { get, enumerable: true, configurable: true } : undefined;
    },
  };
  return (object: T & { cloning?: symbol; contents?: object }) => {
    object.cloning = cloning;
    object.contents = new Proxy(new Contents(object), traps);
  };
}

const identities = new WeakMap<object, symbol>();

/** The state of an object that equals only itself. */
export function identityOf(object: object): symbol {
  if (!identities.has(object)) identities.set(object, Symbol('identity'));
  return identities.get(object)!;
}

/** Sends the lookups that find nothing to a proxy. Setting what opaque() adds ends before it. */
export function inheritFrom(object: object, proxy: object): void {
  const added = { cloning: { writable: true }, contents: { writable: true } };
  Object.setPrototypeOf(object, Object.create(proxy, added) as object);
}

/** A number, a range such as '1:3', or the text of a list or an array. */
const INDEX = /^[-\d:.,[\s]|^(NaN|Infinity|undefined|true|false|True|False|SDVariable\(.*)$/;

/**
 * Makes `[index]` throw on the object and its heirs. Only lookups that find nothing reach the proxy,
 * so methods cost what they did.
 */
export function refuseIndices(object: object, advice: string): void {
  const check = (key: string | symbol): void => {
    if (typeof key === 'string' && INDEX.test(key)) fail('argument', advice);
  };
  const guard = new Proxy(Object.create(Object.getPrototypeOf(object) as object) as object, {
    get: (target, key, receiver): unknown => (check(key), Reflect.get(target, key, receiver)),
    set: (target, key, value, receiver) => (check(key), Reflect.set(target, key, value, receiver)),
  });
  inheritFrom(object, guard);
}

export const isOpaque = (object: { cloning?: unknown }): boolean =>
  Object.hasOwn(object, 'cloning') && typeof object.cloning === 'symbol';
