// The protobuf form of a model. The numbers of the fields are those of onnx.proto.
import protobuf from 'protobufjs/minimal.js';
import { fail } from '../host.js';
import { onnxCodeOf } from './builder.js';
import {
  type Attribute,
  isFixed,
  type Node,
  type Origin,
  type Subgraph,
  type Value,
} from './values.js';

const IR_VERSION = 10;
const OPSET = 21;
/** Protobuf's limit, less room for the nodes. */
const MAX_WEIGHT_BYTES = 2 ** 31 - 2 ** 24;

export interface Named {
  readonly name: string;
  readonly value: Value;
}

/** Each field with its number. A field that is repeated comes several times. */
type Message = [field: number, value: number | string | Uint8Array | Message | { float: number }][];

const each = (field: number, items: readonly Message[0][1][]): Message =>
  items.map((item) => [field, item]);

function encode(writer: protobuf.Writer, message: Message): protobuf.Writer {
  const [VARINT, DELIMITED, FIXED32] = [0, 2, 5];
  for (const [field, value] of message) {
    const tagged = (wireType: number) => writer.uint32((field << 3) | wireType);
    if (typeof value === 'number') tagged(VARINT).int64(value);
    else if (typeof value === 'string') tagged(DELIMITED).string(value);
    else if (value instanceof Uint8Array) tagged(DELIMITED).bytes(value);
    else if (Array.isArray(value)) encode(tagged(DELIMITED).fork(), value).ldelim();
    else tagged(FIXED32).float(value.float);
  }
  return writer;
}

/** A ValueInfoProto. Within a branch or loop, only the shape of a scalar is stated. */
function valueInfo(name: string, { dtype, shape, list }: Value, hasShape: boolean): Message {
  const tensor: Message = [[1, onnxCodeOf(dtype)]];
  const sizes = shape?.map((n): Message =>
    isFixed(n) ? [[1, n]] : each(2, n.name ? [n.name] : []),
  );
  if (sizes && hasShape && !list) tensor.push([2, each(1, sizes)]);
  const type: Message = [[1, tensor]];
  return [
    [1, name],
    [2, list ? [[4, [[1, type]]]] : type],
  ];
}

const subgraphsOf = ({ attributes }: Node): Subgraph[] =>
  Object.values(attributes).flatMap((item) =>
    typeof item === 'object' && 'graph' in item ? [item.graph] : [],
  );

interface Contents {
  readonly nodes: Node[];
  /** What they read from outside. */
  readonly captures: Value[];
}

class ModelWriter {
  readonly #taken: Set<string>;
  readonly #lastSuffix = new Map<string, number>();
  readonly #contents = new Map<object, Contents>();

  constructor(reserved: readonly string[]) {
    this.#taken = new Set(reserved);
  }

  #unusedName(stem: string): string {
    let [name, suffix] = [stem, this.#lastSuffix.get(stem) ?? 0];
    while (this.#taken.has(name)) name = `${stem}_${++suffix}`;
    this.#lastSuffix.set(stem, suffix);
    this.#taken.add(name);
    return name;
  }

  #contentsOf(graph: Pick<Subgraph, 'inputs' | 'outputs'> & Partial<Subgraph>): Contents {
    const known = this.#contents.get(graph);
    if (known) return known;
    const [nodes, captures] = [new Set<Node>(), [] as Value[]];
    const seen = new Set(graph.inputs.map(({ origin }) => origin));
    const pending: (Value | undefined)[] = [...graph.outputs];
    // It grows while it is read.
    for (const value of pending) {
      if (!value || seen.has(value.origin)) continue;
      seen.add(value.origin);
      const { node } = value.origin;
      if (!node || (graph.guard && !node.guards.includes(graph.guard))) captures.push(value);
      else if (!nodes.has(node)) {
        nodes.add(node);
        const captured = subgraphsOf(node).flatMap((inner) => this.#contentsOf(inner).captures);
        for (const input of [...node.inputs, ...captured]) pending.push(input);
      }
    }
    const contents = { nodes: [...nodes].sort((a, b) => a.id - b.id), captures };
    this.#contents.set(graph, contents);
    return contents;
  }

  #attribute(name: string, value: Attribute, names: Map<Origin, string>): Message {
    const typed = (type: number, fields: Message): Message => [[1, name], ...fields, [20, type]];
    if (typeof value === 'number') return typed(2, [[3, value]]);
    if (typeof value === 'string') return typed(3, [[4, value]]);
    if ('float' in value) return typed(1, [[2, value]]);
    if ('strings' in value) return typed(8, each(9, value.strings));
    if ('graph' in value) return typed(5, [[6, this.#subgraph(name, value.graph, names)]]);
    if (!('floats' in value)) return typed(7, each(8, value));
    const floats = value.floats.map((float) => ({ float }));
    return typed(6, each(7, floats));
  }

  /** The nodes of a graph, which give its outputs those names. */
  #nodes(nodes: readonly Node[], outputs: readonly Named[], names: Map<Origin, string>): Message {
    const wanted = new Map(outputs.map(({ name, value }) => [value.origin, name]));
    const nodeOf = (type: string, inputs: string[], results: string[]): Message => [
      ...each(1, inputs),
      ...each(2, results),
      [3, results[0]!],
      [4, type],
    ];
    const messages = nodes.map((node) => {
      const inputs = node.inputs.map((x) => (x ? names.get(x.origin)! : ''));
      const attributes = Object.entries(node.attributes).flatMap(([name, value]) =>
        value === undefined ? [] : [this.#attribute(name, value, names)],
      );
      const results = node.outputs.map((origin) => {
        names.set(origin, wanted.get(origin) ?? this.#unusedName(`${node.label}/${node.type}`));
        return names.get(origin)!;
      });
      return [...nodeOf(node.type, inputs, results), ...each(5, attributes)];
    });
    for (const { name, value } of outputs) {
      const source = names.get(value.origin)!;
      if (source !== name) messages.push(nodeOf('Identity', [source], [name]));
    }
    return each(1, messages);
  }

  #subgraph(role: string, graph: Subgraph, outer: Map<Origin, string>): Message {
    const { nodes, captures } = this.#contentsOf(graph);
    const names = new Map(captures.map(({ origin }) => [origin, outer.get(origin)!]));
    const named = (value: Value) => ({ name: this.#unusedName(role), value });
    const [inputs, outputs] = [graph.inputs.map(named), graph.outputs.map(named)];
    for (const { name, value } of inputs) names.set(value.origin, name);
    const info = ({ name, value }: Named) => valueInfo(name, value, value.shape?.length === 0);
    return [
      ...this.#nodes(nodes, outputs, names),
      [2, this.#unusedName(role)],
      ...each(11, inputs.map(info)),
      ...each(12, outputs.map(info)),
    ];
  }

  graph(inputs: readonly Named[], outputs: readonly Named[]): Message {
    const valuesOf = (list: readonly Named[]) => list.map(({ value }) => value);
    const { nodes, captures } = this.#contentsOf({
      inputs: valuesOf(inputs),
      outputs: valuesOf(outputs),
    });
    const size = captures.reduce((total, { origin }) => total + origin.bytes!.length, 0);
    if (size > MAX_WEIGHT_BYTES) fail('limit', `an ONNX file cannot hold ${size} bytes of weights`);
    const names = new Map(inputs.map(({ name, value }) => [value.origin, name]));
    const initializers = captures.map(({ origin, dtype, shape }): Message => {
      names.set(origin, this.#unusedName(origin.name ?? 'constant'));
      return [
        ...each(1, shape as number[]),
        [2, onnxCodeOf(dtype)],
        [8, names.get(origin)!],
        [9, origin.bytes!],
      ];
    });
    const info = ({ name, value }: Named) => valueInfo(name, value, true);
    return [
      ...this.#nodes(nodes, outputs, names),
      [2, 'graph'],
      ...each(5, initializers),
      ...each(11, inputs.map(info)),
      ...each(12, outputs.map(info)),
    ];
  }
}

export function writeModel(
  inputs: readonly Named[],
  outputs: readonly Named[],
): Uint8Array<ArrayBuffer> {
  const reserved = [...inputs, ...outputs].map(({ name }) => name);
  const model: Message = [
    [1, IR_VERSION],
    [2, 'nd4wasm'],
    [7, new ModelWriter(reserved).graph(inputs, outputs)],
    [8, [[2, OPSET]]],
  ];
  const bytes = encode(new protobuf.Writer(), model).finish() as Uint8Array<ArrayBuffer>;
  // A small file may be a part of the library's pool.
  return bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice();
}
