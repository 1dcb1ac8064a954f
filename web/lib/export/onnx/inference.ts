// What is known of a new node's result. It follows sizes through the vectors that models compute
// their shapes in, and leaves the rest to the ops' own inference.
import { isFloat, rangeOf } from '../host.js';
import {
  type Attributes,
  countOf,
  iota,
  isFixed,
  MAX_SMALL,
  numbersOf,
  Open,
  product,
  repeated,
  type Shape,
  type Size,
  type Value,
} from './values.js';

type Element = Size | null;
type Known = Partial<Pick<Value, 'shape' | 'elements'>>;
type Rule = (inputs: readonly Value[], attributes: Attributes) => Known | undefined;

export function elementsOf(x: Value): readonly Element[] | undefined {
  if (isFloat(x.dtype) || x.list || countOf(x) > MAX_SMALL) return undefined;
  return x.elements ?? repeated(countOf(x), null);
}

function broadcast(shapes: readonly (Shape | null | undefined)[]): Shape | null {
  if (!shapes.every((shape) => !!shape)) return null;
  const rank = Math.max(...shapes.map(({ length }) => length));
  return iota(rank, -rank).map((axis) => {
    const sizes = [...new Set(shapes.map((shape) => shape.at(axis) ?? 1))].filter((n) => n !== 1);
    return sizes.find(isFixed) ?? (sizes.length > 1 ? new Open() : (sizes[0] ?? 1));
  });
}

const isSize = (n: Element): boolean => n !== null && (!isFixed(n) || n >= 0);
const sizesIn = (x: Value): Shape | undefined => elementsOf(x)?.map((n) => n ?? new Open());

const arithmetic =
  (compute: (a: number, b: number) => number, neutral?: number, keepsSizes = true) =>
  (a: Element, b: Element): Element => {
    if (isFixed(a) && isFixed(b)) return compute(a, b);
    if (b === neutral) return a;
    return keepsSizes && isSize(a) && isSize(b) ? new Open() : null;
  };

const ON_ELEMENTS: Record<string, (a: Element, b: Element, c: Element) => Element> = {
  Add: arithmetic((a, b) => a + b, 0),
  Sub: arithmetic((a, b) => a - b, 0, false),
  Mul: arithmetic((a, b) => a * b, 1),
  Div: arithmetic((a, b) => Math.trunc(a / b), 1),
  Max: arithmetic(Math.max),
  Min: arithmetic(Math.min),
  Equal: (a, b) => {
    if (isFixed(a) && isFixed(b)) return Number(a === b);
    return a !== null && b !== null && isSize(a) !== isSize(b) ? 0 : null;
  },
  Less: (a, b) => (isFixed(a) && isFixed(b) ? Number(a < b) : isSize(a) && b === 0 ? 0 : null),
  Where: (condition, a, b) => (isFixed(condition) ? (condition ? a : b) : null),
};

function elementwise(type: string, inputs: readonly Value[]): Known {
  const shape = broadcast(inputs.map((x) => x.shape));
  const count = countOf({ shape });
  const lists = inputs.map(elementsOf);
  const compute = ON_ELEMENTS[type];
  if (!compute || inputs.length !== (type === 'Where' ? 3 : 2)) return { shape };
  if (!lists.every((list) => list?.length === 1 || list?.length === count)) return { shape };
  const elements = iota(count).map((i) => {
    const [a = null, b = null, c = null] = lists.map((list) => list![i % list!.length]);
    return compute(a, b, c);
  });
  return { shape, elements };
}

/** The positions that Slice takes from an axis. */
function positions(size: number, start: number, end: number, step: number): number[] {
  const last = step > 0 ? size : size - 1;
  const place = (n: number, low: number) => Math.min(Math.max(n < 0 ? n + size : n, low), last);
  const first = place(start, 0);
  const count = Math.ceil((place(end, step > 0 ? 0 : -1) - first) / step);
  return iota(size > 0 ? Math.max(count, 0) : 0).map((i) => first + i * step);
}

const axesIn = (axes: Value | undefined, rank: number) =>
  numbersOf(axes)?.map((axis) => (axis + rank) % rank);

const RULES: Record<string, Rule> = {
  Shape: ([x], { start = 0, end }) => {
    const elements = x!.shape?.slice(start as number, end as number | undefined);
    return { shape: [elements?.length ?? new Open()], elements };
  },
  Size: ([x]) => ({ shape: [], elements: [countOf(x!) < Infinity ? countOf(x!) : new Open()] }),
  Cast: ([x]) => ({ shape: x!.shape, elements: x!.elements }),
  Transpose: ([x], { perm }) => ({
    shape: x!.shape && (perm as number[]).map((axis) => x!.shape![axis]!),
  }),
  Reshape: ([x, sizes], { allowzero }) => {
    const wanted = sizesIn(sizes!)?.map((n, axis) =>
      n === 0 && !allowzero ? (x!.shape?.[axis] ?? new Open()) : n,
    );
    if (!wanted) return undefined;
    // Open sizes that are on both sides cancel.
    const [given, rest] = [[...(x!.shape ?? [new Open()])], [] as Size[]];
    for (const n of wanted) {
      if (!isFixed(n) && given.includes(n)) given.splice(given.indexOf(n), 1);
      else if (n !== -1) rest.push(n);
    }
    const open = given.filter((n) => !isFixed(n));
    const ratio = rest.every(isFixed) ? product(given.filter(isFixed)) / product(rest) : NaN;
    const whole = open.length === 0 && Number.isInteger(ratio) ? ratio : new Open();
    const inferred = open.length === 1 && ratio === 1 ? open[0]! : whole;
    return { shape: wanted.map((n) => (n === -1 ? inferred : n)), elements: x!.elements };
  },
  Squeeze: ([x, given]) => {
    const axes = x!.shape && axesIn(given, x!.shape.length);
    if (!axes) return undefined;
    return { shape: x!.shape!.filter((_, axis) => !axes.includes(axis)), elements: x!.elements };
  },
  Unsqueeze: ([x, given]) => {
    const axes = x!.shape && axesIn(given, x!.shape.length + countOf(given!));
    if (!axes) return undefined;
    const shape = [...x!.shape!];
    for (const axis of axes.sort((a, b) => a - b)) shape.splice(axis, 0, 1);
    return { shape, elements: x!.elements };
  },
  Expand: ([x, sizes]) => {
    const shape = broadcast([x!.shape, sizesIn(sizes!)]);
    const count = countOf({ shape });
    const isUniform = x!.elements?.length === 1 && count <= MAX_SMALL;
    return { shape, elements: isUniform ? repeated(count, x!.elements![0]!) : undefined };
  },
  Range: () => ({ shape: [new Open()] }),
  Concat: (parts) => {
    const lists = parts.map((x) => (x.shape?.length === 1 ? elementsOf(x) : undefined));
    if (!lists.every((list) => !!list)) return undefined;
    return { shape: [lists.flat().length], elements: lists.flat() };
  },
  Gather: ([x, indices], { axis = 0 }) => {
    if (!x!.shape || !indices!.shape) return undefined;
    const shape = [...x!.shape];
    shape.splice(axis as number, 1, ...indices!.shape);
    const table = x!.shape.length === 1 ? x!.elements : undefined;
    const pick = (i: Element) => (isFixed(i) ? (table!.at(i) ?? null) : null);
    return { shape, elements: table && indices!.elements?.map(pick) };
  },
  Slice: ([x, starts, ends, given, steps]) => {
    const axes = x!.shape && axesIn(given, x!.shape.length);
    if (!axes) return undefined;
    const shape = [...x!.shape!];
    let elements: Element[] | undefined;
    axes.forEach((axis, i) => {
      const [start, end] = [starts, ends].map((bounds) => numbersOf(bounds)?.[i]);
      const [size, step] = [shape[axis], steps ? numbersOf(steps)?.[i] : 1];
      const isKnown = isFixed(size) && isFixed(start) && isFixed(end) && !!step;
      const taken = isKnown && size <= MAX_SMALL ? positions(size, start, end, step) : undefined;
      shape[axis] = taken?.length ?? new Open();
      if (shape.length === 1 && x!.elements) elements = taken?.map((k) => x!.elements![k]!);
    });
    return { shape, elements };
  },
};

const ELEMENTWISE =
  /^(Abs|Add|And|Ceil|Clip|Div|Equal|Exp|Floor|Greater\w*|Less\w*|Max|Min|Mod|Mul|Neg|Not|Or|Sqrt|Sub|Where)$/;

export function inferred(
  type: string,
  inputs: readonly (Value | undefined)[],
  attributes: Attributes,
  dtype: Value['dtype'],
): Pick<Value, 'shape' | 'elements'> {
  const { shape = null, elements } = ELEMENTWISE.test(type)
    ? elementwise(
        type,
        inputs.filter((x) => !!x),
      )
    : (RULES[type]?.(inputs as Value[], attributes) ?? {});
  if (!elements || isFloat(dtype) || countOf({ shape }) !== elements.length) return { shape };
  const [low, high] = dtype === 'bool' ? [0, 1] : rangeOf(dtype);
  const holds = (n: Element) =>
    isFixed(n) ? Number.isSafeInteger(n) && n >= low && n <= high : high >= 2 ** 31 - 1;
  return { shape, elements: elements.map((n) => (holds(n) ? n : null)) };
}
