// A node's op and arguments, with ONNX values in place of its edges.
import type { DType } from '../core/dtype.js';
import type { ArrayType, NativeArgument, Parameter } from '../core/native.js';
import type { Op } from '../ops/schema.js';
import {
  argumentWords,
  checked,
  halvesOf,
  native,
  NDArray,
  NdError,
  opNamed,
  Tag,
  typeWords,
  writeFrame,
} from './host.js';
import { cast, isValue } from './onnx/builder.js';
import { elementsOf } from './onnx/inference.js';
import {
  arrayOf,
  constant,
  isFixed,
  isSmallConstant,
  numbersOf,
  unsupported,
  type Value,
} from './onnx/values.js';
import type { NativeTranscript } from './tracing/transcript.js';

export type Literal = Exclude<NativeArgument, { edges: unknown }>;
export type Argument = Value | Value[] | Literal | undefined;

/** The module's kUnknown. */
const UNKNOWN = 1n << 63n;

/** An error that says only that one way of translating is closed. */
export const isRefusal = (error: unknown): error is NdError =>
  error instanceof NdError && error.code !== 'out_of_memory';

export const arrayWords = (x: NDArray): number[] => [Tag.array, NDArray.handleOf(x)];

/** What the tracer can run on inputs of its own choice. */
export interface Traceable {
  readonly inputs: readonly Value[];
  /** For each result, whether anything reads it. */
  readonly wanted: readonly boolean[];
  /** The same for all that compute the same function of their inputs. */
  readonly key: string;
  /** Each input is given as words for the frame. */
  transcribe(inputs: readonly number[][]): NativeTranscript;
}

export class Call implements Traceable {
  readonly op: Op;
  readonly arguments: readonly Argument[];
  readonly wanted: readonly boolean[];

  constructor(op: Op, args: readonly Argument[], wanted: readonly boolean[]) {
    this.op = op;
    // ONNX's integers wrap, and nothing in it can raise an error.
    this.arguments = op.parameters.map(({ name }, i) =>
      name === 'overflow' ? { text: 'wrap' } : args[i],
    );
    this.wanted = wanted;
  }

  static of(name: string, args: Readonly<Record<string, Argument>>, results = 1): Call {
    const op = opNamed(name);
    const listed = op.parameters.map((parameter) => args[parameter.name]);
    return new Call(op, listed, new Array<boolean>(results).fill(true));
  }

  get inputs(): Value[] {
    return this.arguments.flat().filter(isValue);
  }

  get key(): string {
    const describe = (_: string, item: unknown) =>
      isValue(item) ? 0 : Object.is(item, -0) ? '-0' : isFixed(item) ? String(item) : item;
    return JSON.stringify([this.op.name, this.arguments], describe);
  }

  #writeFrame(wordsOf: (x: Value, parameter: Parameter) => number[]): void {
    const words = this.op.parameters.flatMap((parameter, i) => {
      const argument = this.arguments[i];
      if (isValue(argument)) return wordsOf(argument, parameter);
      if (!Array.isArray(argument)) return argumentWords(parameter, argument as never);
      return [Tag.arrays, argument.length, ...argument.flatMap((x) => wordsOf(x, parameter))];
    });
    writeFrame(words);
  }

  transcribe(inputs: readonly number[][]): NativeTranscript {
    let next = 0;
    this.#writeFrame(() => inputs[next++]!);
    return checked(native().transcribeOp(this.op.index));
  }

  /** What the op's own inference says of its results. */
  types(): ArrayType[] {
    this.#writeFrame((x, { type }) => {
      if (isSmallConstant(x)) return arrayWords(arrayOf(x));
      const sizes = type === 'shape' && x.shape?.length === 1 ? elementsOf(x) : undefined;
      if (!sizes)
        return typeWords(
          x.dtype,
          x.shape?.map((n) => (isFixed(n) ? n : null)),
        );
      const words = sizes.map((n) => (isFixed(n) ? BigInt.asUintN(64, BigInt(n)) : UNKNOWN));
      return [Tag.integers, words.length, ...words.flatMap(halvesOf)];
    });
    return checked(native().infer(this.op.index));
  }

  /** The dtype of the first result. */
  get dtype(): DType {
    return this.types()[0]!.dtype;
  }

  given(name: string): Argument {
    return this.arguments[this.op.parameters.findIndex((parameter) => parameter.name === name)];
  }

  /** An argument that is no value, or its default: a word, or numbers. */
  #literal(name: string): string | number | bigint | (number | bigint)[] | undefined {
    const given = this.given(name) as Literal | undefined;
    if (!given) {
      const text = this.op.parameters.find((parameter) => parameter.name === name)?.defaultText;
      if (!text) return undefined;
      if (text === 'true' || text === 'false') return Number(text === 'true');
      return /^[-\d[]/.test(text) ? (JSON.parse(text) as number) : text.replaceAll("'", '');
    }
    if ('integer' in given) return BigInt(given.integer);
    if ('integers' in given) return given.integers.map(BigInt);
    if ('bool' in given) return Number(given.bool);
    return Object.values(given)[0] as string | number | number[];
  }

  /** A literal becomes a constant. With a dtype, the value is converted. */
  optional(name: string, dtype?: DType): Value | undefined {
    const given = this.given(name);
    if (isValue(given)) return dtype ? cast(given, dtype) : given;
    const literal = this.#literal(name) as number | undefined;
    return literal === undefined ? undefined : constant(literal, dtype ?? 'float64');
  }

  value(name: string, dtype?: DType): Value {
    return this.optional(name, dtype)!;
  }

  values(name: string): Value[] {
    return (this.given(name) as Value[] | undefined) ?? [];
  }

  /** Fails for numbers that only a run knows. */
  numbers(name: string): number[] | undefined {
    const given = this.given(name);
    if (isValue(given)) return numbersOf(given) ?? unsupported(`ONNX needs a constant for ${name}`);
    const literal = this.#literal(name);
    return literal === undefined ? undefined : [literal].flat().map(Number);
  }

  number(name: string): number {
    return this.numbers(name)?.[0] ?? 0;
  }

  text<T extends string>(name: string): T | undefined {
    return this.#literal(name) as T | undefined;
  }
}

/** Translates an op, or gives undefined to have it traced. */
export type OpRow = (call: Call) => Value | (Value | undefined)[] | undefined;
