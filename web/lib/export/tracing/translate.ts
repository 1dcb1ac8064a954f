// Translates an op by translating the primitives that it applies.
import type { Traceable } from '../call.js';
import { bitsOf, isFloat, isHalf } from '../host.js';
import { concat, dim, equal, expand, flat, int64, item, reshape, vector } from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import { branch } from '../onnx/control.js';
import { elementsOf } from '../onnx/inference.js';
import {
  constant,
  haveSameBytes,
  iota,
  isFixed,
  MAX_SMALL,
  numbersIn,
  Open,
  product,
  type Shape,
  tensor,
  unsupported,
  type Value,
} from '../onnx/values.js';
import { PRIMITIVES } from '../primitives/rows.js';
import { integerFormula, isSteady, realFormula, type Series, type Term } from './formulas.js';
import { type Survey, survey, type Variable } from './probes.js';
import { refuseToFreeze, sizesOf, Step } from './step.js';
import type { Traced, TracedStep } from './transcript.js';

type Results = (Value | undefined)[];

function valueOf(inputs: readonly Value[], { input, axis, element }: Variable): Value {
  const x = inputs[input]!;
  return axis === undefined ? flat(int64(item(x, element!))) : dim(x, axis);
}

/** The inputs, given that a variable has that value. */
function assuming(inputs: readonly Value[], variable: Variable, value: number): Value[] {
  const { input, axis, element } = variable;
  const open =
    axis === undefined ? elementsOf(inputs[input]!)![element!] : inputs[input]!.shape![axis];
  return inputs.map((x, i) => {
    const shape = x.shape!.map((size) => (size === open ? value : size));
    const elements = elementsOf(x)?.map((n, k) =>
      (open && n === open) || (i === input && k === element) ? value : n,
    );
    if (elements?.every(isFixed)) return constant(elements, x.dtype, shape as number[]);
    return { ...x, shape, elements };
  });
}

/** The op's inputs, and its steps so far, as ONNX values. */
class Translation {
  readonly #inputs: readonly Value[];
  readonly #variables: Term[];
  readonly #values = new Map<Traced, Value>();
  /** Results that are the same in every run. */
  readonly #steady = new Set<Traced>();
  readonly #opens = new Map<string, Open>();

  constructor(inputs: readonly Value[], { variables, probes }: Survey) {
    this.#inputs = inputs;
    this.#variables = variables.map((variable, i) => {
      const series = probes.map(({ values }) => values[i]!);
      const { input, axis, element } = variable;
      const open =
        axis === undefined ? inputs[input]!.elements?.[element!] : inputs[input]!.shape![axis];
      if (open instanceof Open) this.#opens.set(series.join(), open);
      return { series, build: () => valueOf(inputs, variable) };
    });
  }

  shapeOf(versions: readonly Traced[]): Shape {
    return sizesOf(versions).map((series) => {
      if (isSteady(series)) return series[0]!;
      const open = this.#opens.get(series.join()) ?? new Open();
      this.#opens.set(series.join(), open);
      return open;
    });
  }

  #isSteady(versions: readonly Traced[]): boolean {
    const [{ input, step, bytes }] = versions as [Traced];
    if (input !== undefined) return !!this.#inputs[input]!.origin.bytes;
    if (step) return this.#steady.has(versions[0]!);
    const hasSameBytes = versions.every((x) => haveSameBytes(x.bytes!, bytes!));
    return hasSameBytes && sizesOf(versions).every(isSteady);
  }

  /** An array that the op has made from sizes: a few numbers, or one number throughout. */
  #computed(versions: readonly Traced[]): Value {
    const [{ dtype, shape }] = versions as [Traced];
    const lists = versions.map(({ bytes }) => numbersIn(bytes!, dtype));
    const tolerance = isHalf(dtype) ? 1e-2 : bitsOf(dtype) === 32 ? 5e-7 : 1e-14;
    const formula = (series: Series) => {
      if (isSteady(series)) return constant([series[0]!], dtype);
      const found = isFloat(dtype)
        ? realFormula(series, this.#variables, tolerance)
        : integerFormula(series, this.#variables);
      return cast(found ?? refuseToFreeze(), dtype);
    };
    const at = (i: number) => formula(lists.map((list) => list[i]!));
    const sizes = sizesOf(versions);
    if (sizes.every(isSteady) && product(shape) <= MAX_SMALL) {
      return reshape(concat(iota(product(shape)).map(at), 0), shape);
    }
    if (!lists.every((list) => list.length > 0 && isSteady(list))) refuseToFreeze();
    const wanted = sizes.map(
      (series) => integerFormula(series, this.#variables) ?? refuseToFreeze(),
    );
    return expand(at(0), vector(wanted));
  }

  valueOf(versions: readonly (Traced | undefined)[]): Value | undefined {
    const [first] = versions;
    if (!first) return undefined;
    if (first.input !== undefined) return this.#inputs[first.input];
    if (first.step) return this.#values.get(first);
    const all = versions as Traced[];
    if (this.#isSteady(all)) return tensor(first.dtype, first.shape, first.bytes!);
    return { ...this.#computed(all), shape: this.shapeOf(all) };
  }

  add(versions: readonly TracedStep[]): void {
    const [{ name, inputs, outputs, attributes }] = versions as [TracedStep];
    const operands = inputs.map((_, i) => versions.map((step) => step.inputs[i]));
    const results = outputs.map((_, i) => versions.map((step) => step.outputs[i]!));
    const row = PRIMITIVES[name];
    const isSteadyStep =
      outputs.every(({ bytes }) => bytes) &&
      operands.every((x) => !x[0] || this.#isSteady(x as Traced[])) &&
      results.every((y) => sizesOf(y).every(isSteady)) &&
      versions.every((step) => step.attributes.every((n, i) => n === attributes[i]));
    if (isSteadyStep) for (const y of outputs) this.#steady.add(y);
    // A large result is left for the runtime to compute, if ONNX can.
    if (isSteadyStep && (!row || outputs.every(({ shape }) => product(shape) <= MAX_SMALL))) {
      for (const y of outputs) this.#values.set(y, tensor(y.dtype, y.shape, y.bytes!));
      return;
    }
    if (!row) unsupported(`ONNX has no op for ${name}`);
    const values = operands.map((x) => this.valueOf(x));
    const step = new Step(versions, values, this.#variables);
    [row(step, ...(values as Value[]))].flat().forEach((value, i) => {
      const y = cast(value, outputs[i]!.dtype);
      this.#values.set(outputs[i]!, { ...y, shape: this.shapeOf(results[i]!) });
    });
  }
}

const resultsOf = ({ probes }: Survey) =>
  probes[0]!.transcript.results.map((_, i) =>
    probes.map(({ transcript }) => transcript.results[i]),
  );

/** A size for which the op accepts one value is checked in each run, and is then that constant. */
function checkedInputs(given: readonly Value[], { variables, pinned }: Survey): Value[] {
  return pinned.reduce(
    (inputs, [index, value]) => {
      const { input, axis } = variables[index]!;
      if (axis === undefined) unsupported('ONNX needs a constant for one of its settings');
      const x = inputs[input]!;
      const sizes = x.shape!.map((_, i) => (i === axis ? value : 0));
      const checked = { ...op('Reshape', [x, sizes]), shape: x.shape };
      const replaced = inputs.map((other, i) => (i === input ? checked : other));
      return assuming(replaced, variables[index]!, value);
    },
    [...given],
  );
}

export function translateSteps(subject: Traceable): Results {
  const found = survey(subject);
  const { variables, probes, exceptions } = found;
  const usual = (): Results => {
    const translation = new Translation(checkedInputs(subject.inputs, found), found);
    probes[0]!.transcript.steps.forEach((_, i) =>
      translation.add(probes.map(({ transcript }) => transcript.steps[i]!)),
    );
    return resultsOf(found).map((versions) => translation.valueOf(versions));
  };
  const isPresent = resultsOf(found).map(([first]) => !!first);
  const present = (build: () => Results) => () => build().filter((y) => !!y);
  return exceptions.reduce((otherwise, [index, value]) => {
    const variable = variables[index]!;
    const { key, wanted } = subject;
    const special = () =>
      translateSteps({
        key,
        wanted,
        inputs: assuming(subject.inputs, variable, value),
        transcribe: (words) => subject.transcribe(words),
      });
    return () => {
      const isSpecial = equal(valueOf(subject.inputs, variable), value);
      const results = branch(isSpecial, present(special), present(otherwise));
      return isPresent.map((has) => (has ? results.shift() : undefined));
    };
  }, usual)();
}

/** What the probes say of the shapes of an op's results. */
export function surveyedShapes(subject: Traceable): (Shape | null)[] {
  const found = survey(subject);
  const translation = new Translation(subject.inputs, found);
  return resultsOf(found).map((versions) =>
    versions[0] && found.exceptions.length === 0 ? translation.shapeOf(versions as Traced[]) : null,
  );
}
