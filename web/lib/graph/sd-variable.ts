import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { upcalls } from '../array/upcalls.js';
import type { DType } from '../core/dtype.js';
import { fail, naming } from '../core/error.js';
import type { ArrayType, NativeValue } from '../core/native.js';
import { identityOf, opaque, refuseIndices } from '../core/opaque.js';
import { checkOptions } from '../core/options.js';
import { refuseSetting } from '../core/read-only.js';
import type { Feeds, RunOptions, SameDiff } from './samediff.js';
import { hasIdentity, type NodeIdentity, nodeIdentity } from './state.js';

const CONSTRUCTION_KEY = Symbol();

const makeOpaque = opaque<SDVariable>(
  'An SDVariable belongs to its graph: store or post its name, or the data() of its value()',
  ({ graph, name }) => ({ graph: identityOf(graph), name }),
);

/** A value in a SameDiff graph. An op that is given one adds a node instead of computing. */
export class SDVariable {
  readonly #graph: SameDiff;
  readonly #identity: NodeIdentity;
  readonly #output: number;

  private constructor(key: symbol, graph: SameDiff, value: NativeValue) {
    if (key !== CONSTRUCTION_KEY) fail('argument', 'SDVariable: get one from a SameDiff');
    this.#graph = graph;
    this.#output = value.output;
    this.#identity = nodeIdentity(graph, value.node);
    this.#identity[value.output] = value;
    makeOpaque(this);
  }

  /** It changes when the graph is edited. */
  get #value(): NativeValue {
    return this.#identity[this.#output]!;
  }

  /** @internal */
  static of(graph: SameDiff, value: NativeValue): SDVariable {
    return new SDVariable(CONSTRUCTION_KEY, graph, value);
  }

  /** @internal */
  static valueIn(graph: SameDiff, variable: SDVariable): NativeValue {
    const value = variable.#value;
    if (variable.#graph !== graph) fail('argument', `'${value.name}' belongs to another graph`);
    if (hasIdentity(graph, value.node, variable.#identity)) return value;
    fail(
      'argument',
      `'${value.name}' was taken back when the call that added it failed, or removed by addLora or mergeLora`,
    );
  }

  get graph(): SameDiff {
    return this.#graph;
  }

  get name(): string {
    return this.#value.name;
  }

  /** Null only for a value that depends on an unsupported imported node. */
  get dtype(): DType | null {
    return this.#value.dtype;
  }

  /** With null for each size that is not known until the graph runs, or for an unknown rank. */
  get shape(): ArrayType['shape'] {
    return Object.freeze(this.#value.shape);
  }

  /** The size of the first axis, which must be known. */
  get length(): number {
    const advice = 'nd.size(x, 0) gives it as a value of the graph';
    return this.shape?.[0] ?? fail('shape', `'${this.name}' has no known first size: ${advice}`);
  }

  get T(): SDVariable {
    return upcalls.callByName('transpose', [this]) as SDVariable;
  }

  get mT(): SDVariable {
    return upcalls.callByName('matrix_transpose', [this]) as SDVariable;
  }

  /** A copy of the value, computed from the feeds if it needs any. */
  value(feeds: Feeds = {}, options?: RunOptions): NDArray {
    return this.#graph.output<SDVariable>(feeds, [this], options)[this.name]!;
  }

  /** Replaces a variable's value with a copy of one of the same shape. */
  assign(value: Operand): this;
  assign(value: Operand, extra?: unknown): this {
    naming('assign', () => {
      checkOptions(extra, []);
      this.#graph.assignVariable(this, value);
    });
    return this;
  }

  toString(): string {
    const shape = this.shape ? `[${this.shape.map(String).join(', ')}]` : 'null';
    return `SDVariable('${this.name}', shape=${shape}, dtype=${this.dtype})`;
  }

  /** JavaScript's operators would otherwise work on the printed text, and `x > 0` be false. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    const advice = 'use ops such as add and greater, sd.ifCond to branch, or value() to compute it';
    fail(
      'argument',
      `'${this.name}' is a value of a graph, which operators cannot read: ${advice}`,
    );
  }

  get [Symbol.toStringTag](): string {
    return 'SDVariable';
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }
}

refuseIndices(SDVariable.prototype, 'an SDVariable takes no [index]: use x.slice(i) or x.take(i)');
refuseSetting(SDVariable.prototype, { value: 'write x.assign(value)' });
