// Changes to bytes, protobuf messages and JSON that keep most of their structure.
import { DELIMITED, parseMessage, VARINT, varint, writeMessage } from './message.js';

const near = (power) => [2n ** power - 1n, 2n ** power, 2n ** power + 1n, 2n ** power + 2n];

/** Where a 32-bit size, or a product of two, wraps around. */
export const EXTREMES = [
  ...[30n, 31n, 32n, 32n, 53n, 62n].flatMap(near),
  ...[-(2n ** 31n), -(2n ** 32n), 2n ** 63n - 1n, -(2n ** 63n), 1n - 2n ** 63n],
];

export const REALS = [0, -1, 0.5, 2, 1e-30, 1e10, 3e38, Infinity, -Infinity, NaN];

export const integer = (chance) =>
  chance.next() < 0.4 ? chance.pick(EXTREMES) : BigInt(chance.integer(-2, chance.pick([4, 4, 25])));

const spliced = (bytes, at, count, added) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + count)]);

/** `step` aligns the place, if the bytes may be a tensor's elements. */
function withNumber(bytes, chance, step) {
  const whole = Buffer.from(BigInt64Array.of(integer(chance)).buffer);
  const real = Buffer.from(Float32Array.of(chance.pick(REALS)).buffer);
  const word = chance.pick([whole, whole.subarray(0, 4), real]);
  const size = step ? word.length : 1;
  const result = Buffer.from(bytes);
  word.copy(result, size * Math.floor((chance.next() * bytes.length) / size));
  return result;
}

export function mutateBytes(bytes, chance) {
  const at = chance.integer(0, bytes.length);
  return chance.pick([
    () => bytes.subarray(0, at),
    () => spliced(bytes, at, chance.integer(0, 2), Buffer.of(chance.integer(0, 255))),
    () => spliced(bytes, at, 1, Buffer.of(chance.integer(0, 255))),
    () => spliced(bytes, at, 1, varint(integer(chance))),
    () => withNumber(bytes, chance, false),
  ])();
}

/** Every field at any depth, with a function that gives the whole message with others in its place. */
function placesIn(bytes, path = '', rebuild = (message) => message) {
  const fields = parseMessage(bytes);
  return fields.flatMap((field, i) => {
    const replace = (...others) => rebuild(writeMessage(fields.toSpliced(i, 1, ...others)));
    const here = `${path}/${field.number}:${field.type}`;
    const inner =
      field.type === DELIMITED
        ? placesIn(field.value, here, (value) => replace({ ...field, value }))
        : [];
    return [{ field, path: here, replace, isLeaf: inner.length === 0 }, ...inner];
  });
}

const knownPlaces = new WeakMap();

const placesOf = (bytes) =>
  knownPlaces.get(bytes) ?? knownPlaces.set(bytes, placesIn(bytes)).get(bytes);

/** New values may come from the donor's fields at the same path. */
export function mutateMessage(bytes, donor, chance) {
  const places = placesOf(bytes);
  if (places.length === 0 || chance.next() < 0.05) return mutateBytes(bytes, chance);
  // Numbers reach further than names, most changes to which are refused at once.
  const candidates = [0, 1, 2].map(() => chance.pick(places));
  const { field, path, replace, isLeaf } =
    candidates.find((place) => place.field.type === VARINT) ?? candidates[0];
  const way = chance.integer(0, 15);
  if (way === 0) return replace();
  if (way < 4 || !isLeaf) {
    const alike = chance.pick(placesOf(donor).filter((place) => place.path === path))?.field;
    return way === 1 ? replace(field, alike ?? field) : replace(alike ?? field);
  }
  if (field.type === VARINT) return replace({ ...field, value: integer(chance) });
  const isList = field.type === DELIMITED && (field.value.length < 4 || way < 8);
  const value = isList
    ? spliced(field.value, chance.integer(0, field.value.length), 1, varint(integer(chance)))
    : withNumber(field.value, chance, true);
  return replace({ ...field, value });
}

const slotsIn = (value) =>
  typeof value === 'object' && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])])
    : [];

/** Changes one value in place. */
export function mutateJson(root, donor, chance) {
  const [holder, key] = chance.pick(slotsIn(root));
  const old = holder[key];
  const way = chance.integer(0, 9);
  if (way === 0) holder[key] = chance.pick([undefined, null, [], {}, '', 0.5, true, [old, old]]);
  else if (way > 2 && typeof old === 'number') holder[key] = Number(integer(chance));
  else if (way > 2 && typeof old === 'string' && /^-?\d/.test(old)) {
    holder[key] = String(way > 4 ? integer(chance) : chance.pick(REALS));
  } else {
    const alike = chance.pick(slotsIn(donor).filter((slot) => slot[1] === key));
    holder[key] = structuredClone(alike?.[0][key]);
  }
}
