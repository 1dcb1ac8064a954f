// One step of an op, seen in all its probes at once.
import type { DType } from '../../core/dtype.js';
import { dim, vector } from '../onnx/arrays.js';
import { iota, unsupported, type Value } from '../onnx/values.js';
import { integerFormula, isSteady, type Series, type Term } from './formulas.js';
import { ADVICE } from './probes.js';
import type { Traced, TracedStep } from './transcript.js';

export function refuseToFreeze(): never {
  unsupported(`a number in it depends on an open size in a way that is not known: ${ADVICE}`);
}

/** For each axis, its size in each probe. */
export const sizesOf = (versions: readonly Traced[]): Series[] =>
  versions[0]!.shape.map((_, axis) => versions.map(({ shape }) => shape[axis]!));

/** Translates a primitive. The results are cast to their dtypes afterwards. */
export type PrimitiveRow = (step: Step, ...inputs: Value[]) => Value | Value[];

export class Step {
  readonly #versions: readonly TracedStep[];
  readonly #terms: readonly Term[];

  constructor(
    versions: readonly TracedStep[],
    inputs: readonly (Value | undefined)[],
    variables: readonly Term[],
  ) {
    this.#versions = versions;
    const own = inputs.flatMap((x, i) =>
      x ? this.inputSizes(i).map((series, axis) => ({ series, build: () => dim(x, axis) })) : [],
    );
    this.#terms = [...own, ...variables];
  }

  get dtype(): DType {
    return this.#versions[0]!.outputs[0]!.dtype;
  }

  get outputCount(): number {
    return this.#versions[0]!.outputs.length;
  }

  inputSizes(input = 0): Series[] {
    return sizesOf(this.#versions.map(({ inputs }) => inputs[input]!));
  }

  outputSizes(output = 0): Series[] {
    return sizesOf(this.#versions.map(({ outputs }) => outputs[output]!));
  }

  /** What the primitive's `attributes()` gives. */
  get attributes(): Series[] {
    return iota(this.#versions[0]!.attributes.length).map((i) =>
      this.#versions.map(({ attributes }) => Number(attributes[i])),
    );
  }

  /** The same, where ONNX needs constants. */
  get settings(): number[] {
    return this.attributes.map(steady);
  }

  /** An attribute that holds the bits of a double. */
  real(index: number): number {
    steady(this.attributes[index]!);
    return new Float64Array(BigInt64Array.of(this.#versions[0]!.attributes[index]!).buffer)[0]!;
  }

  formula(series: Series): Value | undefined {
    return integerFormula(series, this.#terms);
  }

  size(series: Series): Value {
    return this.formula(series) ?? refuseToFreeze();
  }

  /** That of the first result. */
  get shape(): Value {
    return vector(this.outputSizes().map((series) => this.size(series)));
  }
}

export const steady = (series: Series): number =>
  isSteady(series) ? series[0]! : refuseToFreeze();
