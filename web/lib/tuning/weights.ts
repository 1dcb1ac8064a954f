// Finds the nodes that read each weight, and chooses weights by their names or by those nodes'.
import { fail, refuse } from '../core/error.js';
import type { EdgePair } from '../core/native.js';
import { isList } from '../core/options.js';
import type { ValueInfo, ValueRef } from '../graph/samediff.js';
import { SDVariable } from '../graph/sd-variable.js';
import { type Draft, inputsOf } from './draft.js';

export interface WeightInfo extends ValueInfo {
  /** The nodes that compute with it, after any casts, transposes and dequantising. */
  readonly readers: { readonly name: string; readonly op: string }[];
}

export type WeightFilter = (name: string, weight: WeightInfo) => boolean;

/** A pattern matches a weight's own name, or that of a node which reads it. */
export type WeightChoice = ValueRef | RegExp | readonly (ValueRef | RegExp)[] | WeightFilter;

const PASSES_ON =
  /^(identity|astype|reshape|\w*transpose|swap_axes|dequantize\w*|tf\.(Cast|Reshape)|onnx\.(Cast|Reshape|DequantizeLinear|_Default|_Int4))$/;

/** One input of a node, which is a constant or variable in some form. */
export interface Use {
  readonly reader: number;
  readonly op: string;
  /** Its place among the reader's inputs. */
  readonly place: number;
  /** From the input back to the constant or variable. */
  readonly path: readonly number[];
}

/** The uses of each constant and variable, by its id. */
export function usesIn(draft: Draft): Map<number, Use[]> {
  const uses = new Map<number, Use[]>();
  const paths = new Map<string, number[]>();
  const pathTo = (edge?: EdgePair) => paths.get(String(edge));
  for (const reader of draft.ordered(draft.nodes.flatMap((_, id) => id))) {
    const node = draft.nodes[reader]!;
    const { saved } = node;
    const inputs = inputsOf(node);
    const op = 'op' in saved ? saved.op : saved.kind;
    const passOn = (path: number[] | undefined, output: number) =>
      path && paths.set(String([reader, output]), [reader, ...path]);
    if ('tensor' in saved) {
      passOn([], 0);
      uses.set(reader, []);
    } else if (saved.kind === 'forward') {
      inputs.forEach((edge, output) => passOn(pathTo(edge), output));
    } else if (!PASSES_ON.test(op) || !passOn(pathTo(inputs[0]), 0)) {
      inputs.forEach((edge, place) => {
        const path = pathTo(edge);
        if (path) uses.get(path.at(-1)!)!.push({ reader, op, place, path });
      });
    }
  }
  return uses;
}

export const readersOf = (draft: Draft, uses: readonly Use[]): WeightInfo['readers'] =>
  uses.map(({ reader, op }) => ({ name: draft.nodes[reader]!.saved.name, op }));

const namesOf = ({ name, readers }: WeightInfo) => [name, ...readers.map((each) => each.name)];

export const matches = (pattern: RegExp, weight: WeightInfo): boolean =>
  namesOf(weight).some((name) => name.search(pattern) >= 0);

const inParts = (name: string): string => `/${name.replace(/[./]+/g, '/')}/`.replace(/\/+/g, '/');

/** A word may also be whole parts of a name, as 'query' is of 'layer.0/query/MatMul'. */
function matching<T extends WeightInfo>(weights: T[], ref: unknown): T[] {
  if (ref instanceof RegExp) return weights.filter((weight) => matches(ref, weight));
  const word = ref instanceof SDVariable ? ref.name : ref;
  if (typeof word !== 'string') refuse('names, patterns or a function for targets', ref);
  const named = weights.filter((weight) => namesOf(weight).includes(word));
  if (named.length > 0 || ref !== word) return named;
  return weights.filter((each) => namesOf(each).some((n) => inParts(n).includes(inParts(word))));
}

/** Each item of a choice must match something. */
export function choose<T extends WeightInfo>(weights: T[], which: unknown): T[] {
  const passing = (names: (weight: T) => string[]) =>
    weights.filter((weight) => {
      const { name, dtype, shape, readers } = weight;
      const info = { name, dtype, shape, readers };
      return names(weight).some((each) => (which as WeightFilter)(each, info));
    });
  const orFail = (found: T[], what: string): T[] => {
    if (found.length > 0) return found;
    const [own, reader] = weights[0] ? namesOf(weights[0]) : [];
    const hint = own ? `the first is '${own}', which '${reader}' reads` : 'the graph has none';
    fail('argument', `no layer's weights match ${what}: ${hint}`);
  };
  if (typeof which === 'function') {
    const named = passing(({ name }) => [name]);
    return named.length > 0 ? named : orFail(passing(namesOf), 'the filter');
  }
  const refs = isList(which) ? which : [which];
  const chosen = new Set(refs.flatMap((ref) => orFail(matching(weights, ref), String(ref))));
  return orFail(
    weights.filter((weight) => chosen.has(weight)),
    'an empty list',
  );
}
