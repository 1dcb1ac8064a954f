// Traces an op at many sizes. Each open size of its inputs is a variable, as is each element of an
// integer input that it reads. The op itself says which values suit each other, by refusing the rest.
import { arrayWords, isRefusal, type Traceable } from '../call.js';
import { array, isInteger, NDArray, typeWords } from '../host.js';
import { elementsOf } from '../onnx/inference.js';
import {
  arrayOf,
  iota,
  isFixed,
  isSmallConstant,
  Open,
  repeated,
  shapeOf,
  unsupported,
  type Value,
} from '../onnx/values.js';
import { readTranscript, type Transcript } from './transcript.js';

export interface Variable {
  readonly input: number;
  /** An axis of that input, or else an element. */
  readonly axis?: number;
  readonly element?: number;
  readonly mayBeNegative: boolean;
}

export interface Probe {
  /** One for each variable. */
  readonly values: readonly number[];
  readonly transcript: Transcript;
}

export interface Survey {
  readonly variables: readonly Variable[];
  /** They all have one structure. */
  readonly probes: readonly Probe[];
  /** Values at which the op takes another course. */
  readonly exceptions: readonly (readonly [variable: number, value: number])[];
  /** Variables for which the op accepts just one value. */
  readonly pinned: readonly (readonly [variable: number, value: number])[];
}

/** Sizes with many divisors, from which the search starts. */
const STARTS = [48, 720];
/** So many consecutive sizes show any rounding to a multiple of up to 16. */
const CONSECUTIVE = 17;
const MAX_SMALL_SIZE = 9;
const LARGE_SIZE = 1031;
const MAX_TRIES = 2000;
const MAX_EXCEPTIONS = 4;
const MAX_VARIABLES = 24;

function* subsets<T>(items: readonly T[], size: number): Generator<T[]> {
  if (size === 0) yield [];
  for (let i = 0; size > 0 && i <= items.length - size; i++) {
    for (const rest of subsets(items.slice(i + 1), size - 1)) yield [items[i]!, ...rest];
  }
}

class Prober {
  readonly variables: Variable[] = [];
  readonly #subject: Traceable;
  readonly #isRead: readonly boolean[];
  /** For each input, its sizes and the elements that are read. A negative variable's is ~index. */
  readonly #layouts: { shape: (number | [number])[]; elements?: (number | [number])[] }[];
  readonly #tried = new Map<string, Probe | undefined>();
  firstError: unknown;

  constructor(subject: Traceable, isRead: readonly boolean[]) {
    this.#subject = subject;
    this.#isRead = isRead;
    const numbers = new Map<Open, number>();
    const place = (size: number | Open | null, variable: Omit<Variable, 'mayBeNegative'>) => {
      if (isFixed(size)) return size;
      const open = size ?? new Open();
      if (!numbers.has(open)) {
        numbers.set(open, this.variables.push({ ...variable, mayBeNegative: !size }) - 1);
      }
      return [numbers.get(open)!] as [number];
    };
    const shapes = subject.inputs.map((x, input) =>
      shapeOf(x).map((size, axis) => place(size, { input, axis })),
    );
    this.#layouts = subject.inputs.map((x, input) => {
      const read = isRead[input] && !x.origin.bytes ? elementsOf(x) : undefined;
      const elements = read?.map((n, element) => place(n, { input, element }));
      return { shape: shapes[input]!, ...(elements && { elements }) };
    });
  }

  get key(): string {
    const { inputs, key, wanted } = this.#subject;
    const types = inputs.map((x, i) => [x.dtype, this.#isRead[i] && x.origin.bytes && x.origin.id]);
    return JSON.stringify([key, wanted, types, this.#layouts, this.variables]);
  }

  get probes(): Probe[] {
    return [...this.#tried.values()].filter((probe) => !!probe);
  }

  /** Undefined if the op refuses these values. */
  probe(values: readonly number[]): Probe | undefined {
    const key = values.join();
    if (this.#tried.has(key)) return this.#tried.get(key);
    const resolve = (list: (number | [number])[]) =>
      list.map((n) => (isFixed(n) ? n : values[n[0]]!));
    let probe: Probe | undefined;
    try {
      const arrays = this.#subject.inputs.map((x, i) => {
        const { shape, elements } = this.#layouts[i]!;
        if (elements) return array(resolve(elements), { dtype: x.dtype, shape: resolve(shape) });
        return this.#isRead[i] ? arrayOf(x) : undefined;
      });
      const words = this.#subject.inputs.map((x, i) =>
        arrays[i] ? arrayWords(arrays[i]) : typeWords(x.dtype, resolve(this.#layouts[i]!.shape)),
      );
      const handles = arrays.map((x) => x && NDArray.handleOf(x));
      const native = this.#subject.transcribe(words);
      probe = { values, transcript: readTranscript(native, handles, this.#subject.wanted) };
    } catch (error) {
      // A large size may be more than there is room for.
      if (!isRefusal(error) && this.probes.length === 0) throw error;
      if (isRefusal(error) && error.code === 'trace' && this.probes.length === 0) throw error;
      this.firstError ??= error;
    }
    this.#tried.set(key, probe);
    return probe;
  }

  /** Values to start from: all alike, or with a few that equal sizes which are fixed. */
  *#starts(): Generator<number[]> {
    const all = iota(this.variables.length);
    for (const start of STARTS) yield repeated(all.length, start);
    const fixed = this.#layouts.flatMap(({ shape }) => shape.filter(isFixed));
    const sizes = [...new Set([...fixed, 1, 2, 3, 4])];
    for (const count of all) {
      for (const chosen of subsets(all, count + 1)) {
        for (const size of sizes) yield all.map((i) => (chosen.includes(i) ? size : STARTS[0]!));
      }
      if (count !== 1) continue;
      for (const [i, j] of subsets(all, 2)) {
        for (const [a, b] of sizes.flatMap((a) => sizes.map((b) => [a, b] as const))) {
          yield all.map((k) => (k === i ? a : k === j ? b : STARTS[0]!));
        }
      }
    }
  }

  start(): Probe {
    for (const values of this.#starts()) {
      const probe = this.probe(values);
      if (probe) return probe;
      if (this.#tried.size > MAX_TRIES) break;
    }
    if (this.variables.length === 0) throw this.firstError;
    unsupported(`its open sizes depend on each other in a way that is not known: ${ADVICE}`);
  }

  /** The least sets of variables that can change together. */
  groups(start: readonly number[]): number[][] {
    const groups: number[][] = [];
    let left = iota(start.length);
    for (let size = 1; size <= left.length; size++) {
      for (const group of subsets(left, size)) {
        const value = start[group[0]!]!;
        if (!group.every((i) => left.includes(i) && start[i] === value)) continue;
        if (this.#tried.size > 4 * MAX_TRIES) unsupported(`it has too many open sizes: ${ADVICE}`);
        const others = [2 * value, value + 1, value - 1, value / 2];
        const tries = others.filter((n) => n > 1 && Number.isInteger(n));
        if (!tries.some((n) => this.probe(changed(start, group, n)))) continue;
        groups.push(group);
        left = left.filter((i) => !group.includes(i));
      }
    }
    return groups;
  }
}

export const ADVICE = 'give the inputs fixed sizes';

const changed = (values: readonly number[], which: readonly number[], to: number): number[] =>
  values.map((value, i) => (which.includes(i) ? to : value));

function explore(prober: Prober, start: readonly number[], groups: readonly number[][]): void {
  const together = (valueOf: (own: number, group: number) => number) => {
    const changes = groups.map((group, g) => [group, valueOf(start[group[0]!]!, g)] as const);
    if (prober.probe(changes.reduce((values, change) => changed(values, ...change), start))) return;
    for (const change of changes) prober.probe(changed(start, ...change));
  };
  for (const turn of iota(CONSECUTIVE)) {
    together((own, g) => own + ((turn * (1 + (g % (CONSECUTIVE - 1))) + g) % CONSECUTIVE));
  }
  for (const turn of iota(5)) together((own, g) => own * (1 + ((turn * (g + 1) + g) % 5)));
  for (const size of [1, 2, 3]) together(() => size);
  for (const group of groups) {
    const large = [LARGE_SIZE, start[group[0]!]! * 22];
    for (const size of [...iota(MAX_SMALL_SIZE, 1), ...large]) {
      prober.probe(changed(start, group, size));
    }
  }
  // A size of 1 may broadcast against those that it must otherwise equal.
  prober.variables.forEach(({ element, mayBeNegative }, i) => {
    const others = groups.find((group) => group.includes(i))?.filter((other) => other !== i);
    prober.probe(changed(start, [i], 1));
    prober.probe(changed(start, others ?? [], 1));
    const odd = mayBeNegative ? [0, -1, -2, -3, -start[i]!] : [];
    if (element !== undefined) for (const value of odd) prober.probe(changed(start, [i], value));
  });
}

function surveyWith(prober: Prober): Survey {
  const { variables } = prober;
  if (variables.length > MAX_VARIABLES) unsupported(`it has too many open sizes: ${ADVICE}`);
  const { values: start } = prober.start();
  const groups = prober.groups(start);
  explore(prober, start, groups);

  const all = prober.probes;
  const counts = new Map<string, number>();
  for (const { transcript: t } of all) counts.set(t.structure, (counts.get(t.structure) ?? 0) + 1);
  const [usual] = [...counts].reduce((a, b) => (b[1] > a[1] ? b : a));
  const isUsual = ({ transcript }: Probe) => transcript.structure === usual;

  // Only a small value can be an exception, since all of those have been tried.
  const exceptions: [number, number][] = [];
  const isExcepted = ({ values }: Probe) => exceptions.some(([i, value]) => values[i] === value);
  const smallIn = ({ values }: Probe) =>
    iota(values.length).filter(
      (i) => values[i] !== start[i] && values[i]! >= -1 && values[i]! < MAX_SMALL_SIZE,
    );
  const others = all.filter((probe) => !isUsual(probe));
  for (const probe of others.sort((a, b) => smallIn(a).length - smallIn(b).length)) {
    if (isExcepted(probe)) continue;
    const [variable] = smallIn(probe);
    if (variable === undefined || exceptions.length === MAX_EXCEPTIONS) {
      unsupported(`its steps change with a size that is open: ${ADVICE}`);
    }
    exceptions.push([variable, probe.values[variable]!]);
  }
  const pinned = start.flatMap((value, i) =>
    all.every(({ values }) => values[i] === value) ? [[i, value] as const] : [],
  );
  return { variables, probes: all.filter((p) => isUsual(p) && !isExcepted(p)), exceptions, pinned };
}

/** Which inputs an op is given the elements of, in one try after another. */
function* readings(inputs: readonly Value[]): Generator<boolean[]> {
  yield inputs.map(isSmallConstant);
  const isConstant = inputs.map(({ origin }) => !!origin.bytes);
  yield isConstant;
  const settings = iota(inputs.length).filter(
    (i) => !isConstant[i] && isInteger(inputs[i]!.dtype) && elementsOf(inputs[i]!),
  );
  for (const count of iota(Math.min(settings.length, 3), 1)) {
    // The first inputs are more often data.
    for (const chosen of subsets([...settings].reverse(), count)) {
      yield isConstant.map((known, i) => known || chosen.includes(i));
    }
  }
}

const surveys = new Map<string, Survey | undefined>();

export function survey(subject: Traceable): Survey {
  for (const isRead of readings(subject.inputs)) {
    const prober = new Prober(subject, isRead);
    const { key } = prober;
    try {
      if (!surveys.has(key)) surveys.set(key, surveyWith(prober));
    } catch (error) {
      if (!isRefusal(error) || error.code !== 'trace') throw error;
      surveys.set(key, undefined);
    }
    const found = surveys.get(key);
    if (found) return found;
  }
  unsupported('ONNX has no op for it, and its steps depend on the elements of its inputs');
}
