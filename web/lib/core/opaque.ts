// For objects whose state is in the module or in private fields. Left alone, each would look like
// `{}` to structuredClone and deep comparisons, and take any index without a word.
import { fail } from './error.js';

/**
 * Gives a function that a constructor calls on its object. That adds one enumerable property, whose
 * `state` comparisons read, and whose symbol makes cloning throw with the advice.
 */
export function opaque<T extends object>(
  advice: string,
  stateOf: (object: T) => unknown,
): (object: T) => void {
  const cloning = Symbol(advice);
  // Shared, so that all objects of the class have one hidden class.
  const descriptor = {
    enumerable: true,
    get(this: T) {
      const state = () => stateOf(this);
      return Object.defineProperty({ cloning }, 'state', { enumerable: true, get: state });
    },
  };
  return (object) => void Object.defineProperty(object, 'contents', descriptor);
}

const identities = new WeakMap<object, symbol>();

/** The state of an object that equals only itself. */
export function identityOf(object: object): symbol {
  if (!identities.has(object)) identities.set(object, Symbol('identity'));
  return identities.get(object)!;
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
  Object.setPrototypeOf(object, guard);
}
