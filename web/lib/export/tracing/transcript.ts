// The primitives that an op applies to inputs of some sizes. bindings/export.cpp is the other side.
import type { DType } from '../../core/dtype.js';
import { unsupported } from '../onnx/values.js';

interface NativeArray {
  readonly id: number;
  readonly buffer: number;
  readonly dtype: DType;
  readonly shape: number[];
  /** The offset, then the strides. */
  readonly layout: string;
  /** Only for an array that follows from constants. */
  readonly bytes?: Uint8Array;
}

export interface NativeTranscript {
  readonly parameters: NativeArray[];
  readonly steps: {
    name: string;
    isView: boolean;
    attributes: string;
    inputs: (NativeArray | null)[];
    outputs: NativeArray[];
  }[];
  readonly results: (NativeArray | null)[];
}

/** One of the op's inputs, a step's output, or else a constant that the op made. */
export interface Traced extends Pick<NativeArray, 'dtype' | 'shape' | 'bytes'> {
  readonly input?: number;
  readonly step?: TracedStep;
}

export interface TracedStep {
  readonly name: string;
  readonly attributes: readonly bigint[];
  readonly inputs: readonly (Traced | undefined)[];
  readonly outputs: Traced[];
}

export interface Transcript {
  /** Only those that the wanted results need. */
  readonly steps: readonly TracedStep[];
  readonly results: readonly (Traced | undefined)[];
  /** The same for transcripts that differ only in their numbers. */
  readonly structure: string;
}

/** The module writes the least int64 as a question mark. */
const integersIn = (text: string): bigint[] =>
  (text.match(/-?\d+|\?/g) ?? []).map((word) => (word === '?' ? -(2n ** 63n) : BigInt(word)));

/** Views that give their last input again, and are there only for a gradient's sake. */
const MARKS =
  /^(identity|watch|setting|straight_through|custom_?[gG]radient|selu|symmetric|nth_element|softmax_cross_entropy|(de)?quantize|abs|norm|pinv|lstsq|det|the second .*)$/;

function structureOf(steps: readonly TracedStep[], results: Transcript['results']): string {
  const numbers = new Map(steps.map((step, i) => [step, i]));
  const describe = (x: Traced | undefined) =>
    x && [
      x.dtype,
      x.shape.length,
      x.input,
      x.step && numbers.get(x.step),
      x.step?.outputs.indexOf(x),
    ];
  const described = steps.map(({ name, attributes, inputs, outputs }) => [
    name,
    attributes.length,
    outputs.length,
    inputs.map(describe),
  ]);
  return JSON.stringify([described, results.map(describe)]);
}

/** `handles` has the address of each input that was given with its elements. */
export function readTranscript(
  native: NativeTranscript,
  handles: readonly (number | undefined)[],
  wanted: readonly boolean[],
): Transcript {
  const steps: TracedStep[] = [];
  const byId = new Map<number, Traced>();
  const byLayout = new Map<string, Traced>();
  const byBuffer = new Map<number, Traced>();
  const layoutOf = (x: NativeArray) => `${x.buffer} ${x.layout} ${x.shape.join()}`;
  const note = (x: NativeArray, traced: Traced) => {
    byId.set(x.id, traced);
    byLayout.set(layoutOf(x), traced);
    if (!x.bytes) byBuffer.set(x.buffer, traced);
    return traced;
  };
  const addStep = (name: string, text: string, inputs: TracedStep['inputs'], types: Traced[]) => {
    const step: TracedStep = { name, attributes: integersIn(text), inputs, outputs: [] };
    for (const { dtype, shape, bytes } of types) {
      step.outputs.push({ dtype, shape, step, ...(bytes && { bytes }) });
    }
    steps.push(step);
    return step.outputs;
  };
  const find = (x: NativeArray | null): Traced | undefined => {
    if (!x) return undefined;
    const known = byId.get(x.id) ?? byLayout.get(layoutOf(x));
    if (known) return known;
    if (handles.includes(x.id)) return note(x, { ...x, input: handles.indexOf(x.id) });
    if (x.bytes) return x;
    // An op may take a view without applying a primitive.
    const base = byBuffer.get(x.buffer) ?? unsupported('it reads an array of another trace');
    return addStep('strided', x.layout, [base], [x])[0];
  };

  const parameters = native.parameters.values();
  handles.forEach((handle, input) => {
    const x = handle ? undefined : parameters.next().value;
    if (x) note(x, { ...x, input });
  });
  for (const { name, isView, attributes, inputs, outputs } of native.steps) {
    const operands = inputs.map(find);
    let results: Traced[];
    if (isView && MARKS.test(name)) results = [operands.at(-1)!];
    else if (name === 'half_matmul') {
      // Whether the weights are widened first depends on the sizes.
      const [a, b] = operands as Traced[];
      const [wide] = addStep('copy', '', [b], [{ dtype: a!.dtype, shape: b!.shape }]);
      results = addStep('matmul', '', [a, wide], outputs);
    } else results = addStep(name, attributes, operands, outputs);
    outputs.forEach((x, i) => note(x, results[i]!));
  }

  const results = native.results.map((x, i) => (wanted[i] ? find(x) : undefined));
  const live = new Set(results.map((x) => x?.step));
  for (const step of [...steps].reverse()) {
    if (live.has(step)) for (const x of step.inputs) live.add(x?.step);
  }
  const kept = steps.filter((step) => live.has(step));
  return { steps: kept, results, structure: structureOf(kept, results) };
}
