// Gives the Embind classes what Embind cannot: variadic members, and errors that are thrown once the
// C++ call has returned. bindings/members.h is the other side.
import type { Classes, ClassHandle } from './class-types.js';
import { fail, refuse } from './error.js';
import { checked, native } from './native.js';
import { isList, isPlainObject } from './options.js';
import { bytesOf, dtypeOfTypedArray, isTypedArray } from './typed-array.js';

const NAMES = [
  'NDArray',
  'SameDiff',
  'DynamicCustomOp',
  'OneHot',
  'Rank',
  'Lu',
  'RandomBernoulli',
  'RandomPoisson',
] as const;

/** The arguments, a list among them, a variable in that, and its shape. */
const MAX_DEPTH = 4;

type Member = (this: ClassHandle, args: unknown) => unknown;
type Class = (new (args: unknown) => ClassHandle) & { prototype: Record<string, unknown> };

function alive(object: ClassHandle): ClassHandle {
  return object.isDeleted()
    ? fail('disposed', `the ${object.constructor.name} has been deleted`)
    : object;
}

/** A copy whose reading runs no getter of the caller's, which could throw through the C++ code. */
function plain(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (isTypedArray(value))
    return Object.assign(bytesOf(value), { dtype: dtypeOfTypedArray(value) });
  const { NDArray, SameDiff } = classes();
  if (value instanceof NDArray || value instanceof SameDiff) return alive(value);
  if (depth === MAX_DEPTH) refuse('fewer lists and objects within each other', value);
  if (isList(value)) return Array.from(value, (item) => plain(item, depth + 1));
  if (!isPlainObject(value)) refuse("plain data, or this module's NDArray or SameDiff", value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, plain(item, depth + 1)]),
  );
}

function complete(raw: Class): Class {
  const { prototype } = raw;
  for (const key of Object.keys(prototype).filter((name) => name.startsWith('$'))) {
    const member = prototype[key] as Member;
    Reflect.deleteProperty(prototype, key);
    prototype[key.slice(1)] = function (this: ClassHandle, ...args: unknown[]) {
      const given = plain(args);
      native();
      const result = checked(member.call(alive(this), given));
      return result === undefined ? this : result;
    };
  }
  return new Proxy(raw, {
    construct(_, args, heir: Class) {
      const given = plain(args);
      native();
      return Object.setPrototypeOf(checked(new raw(given)), heir.prototype) as ClassHandle;
    },
  });
}

let completed: Classes | undefined;

export function classes(): Classes {
  const module = native() as unknown as Record<(typeof NAMES)[number], Class>;
  return (completed ??= Object.fromEntries(
    NAMES.map((name) => [name, complete(module[name])]),
  ) as unknown as Classes);
}
