// An archive's normalizer.bin, as maps to apply to the network's inputs and to undo on its outputs.
import type { NDArray } from '../array/ndarray.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { array, DataInput, describe, fail, readStored, toArray } from './host.js';
import { ensured } from './shapes.js';

/** ND4J's least standard deviation or range. */
const LEAST_SPREAD = 1e-5;
const JAVA_OBJECT = 0xac;

/** Maps x to (x − centre) / spread, and then 0 and 1 to the ends of any target range. */
export interface Scaling {
  readonly centre: NDArray;
  readonly spread: NDArray;
  readonly target?: Range | undefined;
}

type Range = readonly [low: number, high: number];

/** By the position of the input or output. */
export type Normalizer = readonly [inputs: Map<number, Scaling>, outputs: Map<number, Scaling>];

const readRange = (input: DataInput): Range => [input.double(), input.double()];

/** A mean and a standard deviation, or a minimum and a maximum. */
function readStatistics(input: DataInput, isMinMax: boolean): Scaling {
  const [centre, second] = [toArray(readStored(input)).ravel(), toArray(readStored(input)).ravel()];
  if (centre.size !== second.size) fail('format', 'its statistics differ in size');
  return { centre, spread: (isMinMax ? second.subtract(centre) : second).maximum(LEAST_SPREAD) };
}

function readMap<T>(count: number, read: (i: number) => [number, T]): Map<number, T> {
  const map = new Map<number, T>();
  for (let i = 0; i < count; i++) map.set(...read(i));
  return map;
}

function readUniform(input: DataInput, isMinMax: boolean, isMulti: boolean): Normalizer {
  const fitsLabels = input.boolean();
  const [inputs, outputs] = isMulti ? [input.int(), input.int()] : [1, 1];
  const target = isMinMax ? readRange(input) : undefined;
  const read = (count: number) =>
    readMap(count, (i) => [i, { ...readStatistics(input, isMinMax), target }]);
  return [read(inputs), read(fitsLabels ? outputs : 0)];
}

/** Each input and output has a strategy of its own, or else its side's, or none. */
function readHybrid(input: DataInput): Normalizer {
  const [STANDARDIZE, MIN_MAX] = [1, 2];
  const both = <T>(read: (side: number) => T) => [read(0), read(1)] as const;
  const keyed = <T>(read: () => T) => readMap(input.int(), () => [input.int(), read()]);
  const strategy = () => {
    const kind = input.int();
    if (kind === MIN_MAX) return { target: readRange(input) };
    if (kind === STANDARDIZE) return {};
    return kind === 0 ? undefined : fail('format', `the strategy ${kind} is unknown`);
  };
  const statistics = both(() => keyed(() => readStatistics(input, input.int() === MIN_MAX)));
  const [general, own] = [both(strategy), both(() => keyed(strategy))];
  return both((side) => {
    const entries = [...statistics[side]!].flatMap(([i, scaling]) => {
      const chosen = own[side]!.get(i) ?? general[side];
      return chosen ? [[i, { ...scaling, ...chosen }] as const] : [];
    });
    return new Map(entries);
  });
}

function readKind(input: DataInput, kind: string): Normalizer {
  if (/^(MULTI_)?(STANDARDIZE|MIN_MAX)$/.test(kind)) {
    return readUniform(input, kind.endsWith('MAX'), kind.startsWith('MULTI'));
  }
  if (kind === 'MULTI_HYBRID') return readHybrid(input);
  if (kind === 'IMAGE_MIN_MAX') {
    const scaling = { target: readRange(input), centre: array(0), spread: array(input.double()) };
    return [new Map([[0, scaling]]), new Map()];
  }
  const name = kind === 'CUSTOM' ? `of ${input.text()}` : describe(kind);
  fail('unsupported', `the normaliser ${name} is not supported`);
}

/** The arrays are in the caller's scope. */
export function readNormalizer(file: Uint8Array): Normalizer {
  if (file[0] === JAVA_OBJECT) {
    fail('unsupported', 'it is a serialised Java object: save the network with a later DL4J');
  }
  const input = new DataInput(file);
  if (input.text() !== 'NORMALIZER' || input.int() !== 1) fail('format', 'its header is damaged');
  const normalizer = readKind(input, input.text());
  if (input.remaining > 0) fail('format', `${input.remaining} bytes follow the normaliser`);
  return normalizer;
}

/** Statistics are along axis 1, whatever the layout. */
function alongFeatures(x: SDVariable, { centre, spread }: Scaling, f: Arithmetic): SDVariable {
  const constant = (values: NDArray) => values.astype(x.dtype!);
  const sizes = x.shape?.slice(2).map(() => null);
  const checked = sizes && centre.ndim > 0 ? ensured(x, [centre.size, ...sizes]) : x;
  return f(checked.swapaxes(1, -1), constant(centre), constant(spread)).swapaxes(1, -1);
}

type Arithmetic = (x: SDVariable, centre: NDArray, spread: NDArray) => SDVariable;

export function normalized(x: SDVariable, scaling: Scaling): SDVariable {
  const unit = alongFeatures(x, scaling, (y, centre, spread) => y.subtract(centre).divide(spread));
  const { target } = scaling;
  return target ? unit.multiply(target[1] - target[0]).add(target[0]) : unit;
}

export function reverted(x: SDVariable, scaling: Scaling): SDVariable {
  const { target } = scaling;
  const unit = target ? x.subtract(target[0]).divide(target[1] - target[0]) : x;
  return alongFeatures(unit, scaling, (y, centre, spread) => y.multiply(spread).add(centre));
}
