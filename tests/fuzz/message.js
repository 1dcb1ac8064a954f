// Protobuf messages without a schema: lists of `{ number, type, value }`.
import protobuf from 'protobufjs';

export const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];

const FIXED_SIZES = { [FIXED64]: 8, [FIXED32]: 4 };

/**
 * A varint's value is a bigint; any other is bytes. Bytes that are no message have no fields:
 * protobufjs would throw, which is too slow for trying every string.
 */
export function parseMessage(bytes) {
  let at = 0;
  const next = () => {
    for (let value = 0n, shift = 0n; at < bytes.length && shift < 64n; shift += 7n) {
      value |= BigInt(bytes[at] & 0x7f) << shift;
      if (bytes[at++] < 0x80) return BigInt.asIntN(64, value);
    }
    return undefined;
  };
  const take = (size) =>
    size >= 0 && size <= bytes.length - at ? bytes.subarray(at, (at += size)) : undefined;
  const fields = [];
  while (at < bytes.length) {
    const key = Number(next());
    if (!(key >= 8 && key < 256)) return [];
    const type = key & 7;
    const value =
      type === VARINT ? next() : take(type === DELIMITED ? Number(next()) : FIXED_SIZES[type]);
    if (value === undefined) return [];
    fields.push({ number: key >> 3, type, value });
  }
  return fields;
}

export const varint = (value) =>
  protobuf.Writer.create()
    .int64(typeof value === 'bigint' ? String(value) : value)
    .finish();

export const writeMessage = (fields) =>
  Buffer.concat(
    fields.flatMap(({ number, type, value }) => [
      varint(8 * number + type),
      ...(type === DELIMITED ? [varint(value.length)] : []),
      type === VARINT ? varint(value) : value,
    ]),
  );

export const delimited = (number, value) => ({
  number,
  type: DELIMITED,
  value: Buffer.from(value),
});

export const valuesOf = (fields, wanted) =>
  fields.filter(({ number }) => number === wanted).map(({ value }) => value);
