// Turns an op call into a node.
import { NDArray } from '../array/ndarray.js';
import { asArray } from '../array/create.js';
import { scope } from '../array/ownership.js';
import { bitsOf, type Complex, type DType, isInexact, partOf } from '../core/dtype.js';
import { fail, naming, refuse } from '../core/error.js';
import { Tag } from '../core/frame.js';
import { checked } from '../core/native.js';
import { checkString, isList } from '../core/options.js';
import type { Call } from '../ops/arguments.js';
import { Encoder } from '../ops/encoder.js';
import type { Op } from '../ops/schema.js';
import type { SameDiff } from './samediff.js';
import { SDVariable } from './sd-variable.js';
import { building, isGraph, madeUpName, nativeOf } from './state.js';

/** The graph that a call adds to, if any. */
export function graphOf({ parameters }: Op, { values, graph }: Call): SameDiff | undefined {
  if (graph !== undefined) {
    return isGraph(graph) ? graph : refuse('a SameDiff for graph', graph);
  }
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value !== 'object' || value instanceof NDArray) continue;
    if (value instanceof SDVariable) return value.graph;
    if (parameters[i]!.type === 'arrays' && isList(value)) {
      const variable = value.find((item) => item instanceof SDVariable);
      if (variable) return variable.graph;
    }
  }
  return undefined;
}

export function outputsOf(sd: SameDiff, node: number): SDVariable[] {
  const graph = nativeOf(sd);
  return Array.from({ length: graph.outputCount(node) }, (_, output) =>
    SDVariable.of(sd, checked(graph.valueAt(node, output))),
  );
}

/** A variable as it is, and anything else as a new constant. */
export function toVariable(
  sd: SameDiff,
  value: unknown,
  expected?: DType | null,
  asIndices = false,
): SDVariable {
  if (value instanceof SDVariable) return value;
  return scope(() => {
    const x = asArray(value, expected, asIndices);
    const graph = nativeOf(sd);
    const name = madeUpName(sd, '_constant');
    return outputsOf(sd, checked(graph.addConstant(name, NDArray.handleOf(x))))[0]!;
  });
}

/** Gives every array as an edge: a variable's own, or that of a new constant. */
class NodeEncoder extends Encoder {
  readonly #graph: SameDiff;
  readonly #values: readonly unknown[];

  constructor(graph: SameDiff, values: readonly unknown[]) {
    super();
    this.#graph = graph;
    this.#values = values;
  }

  /** A constant cannot adapt as the graph runs, so it takes the precision of the values beside it. */
  override complex(z: Complex): void {
    const isSingle = this.#values.some(
      (x) =>
        x instanceof SDVariable && x.dtype && isInexact(x.dtype) && bitsOf(partOf(x.dtype)) < 64,
    );
    this.array(toVariable(this.#graph, z, isSingle ? 'complex64' : null), 'a complex number');
  }

  #edge(value: unknown, role: string, asIndices = false): number[] {
    const variable = naming(role, () => toVariable(this.#graph, value, null, asIndices));
    const { node, output } = SDVariable.valueIn(this.#graph, variable);
    return [node, output];
  }

  override array(value: unknown, role: string, asIndices?: boolean): void {
    this.words.push(Tag.edges, 1, ...this.#edge(value, role, asIndices));
  }

  override arrays(list: unknown, role: string): void {
    if (!isList(list) || list.length === 0) return super.arrays(list, role);
    const edges = Array.from(list, (item, i) => this.#edge(item, `${role}[${i}]`));
    this.words.push(Tag.edges, edges.length);
    for (const edge of edges) this.words.push(...edge);
  }
}

export function addNode(sd: SameDiff, op: Op, { values, out, name }: Call): SDVariable[] {
  if (out !== undefined) fail('argument', 'out cannot be used in a graph');
  const given = name === undefined ? undefined : checkString(name, 'name');
  return building(sd, () => {
    const encoder = new NodeEncoder(sd, values);
    encoder.parameters(op, values);
    const graph = nativeOf(sd);
    const nodeName = given ?? madeUpName(sd, op.name);
    encoder.write();
    return outputsOf(sd, checked(graph.addOp(nodeName, op.index)));
  });
}
