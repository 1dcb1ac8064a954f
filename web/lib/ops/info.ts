// The registry, as callers see it.
import { naming } from '../core/error.js';
import { checked, type ForeignType, native, type Parameter } from '../core/native.js';
import { OP_DOCS } from '../core/op-docs-key.js';
import { checkString } from '../core/options.js';
import { isRequired, opNamed, optionNames, takesArrays } from './schema.js';

export interface ParameterInfo {
  readonly name: string;
  readonly type: string;
  readonly required: boolean;
  /** As the op reference writes it. */
  readonly default?: string;
}

export interface OpInfo {
  readonly name: string;
  readonly aliases: string[];
  /** The typed function's path under `nd`, such as `linalg.lu`. */
  readonly function: string;
  /** What it does, once the program has `import 'nd4wasm/op-docs'`, which is a further download. */
  readonly doc: string;
  readonly inputs: ParameterInfo[];
  readonly attributes: ParameterInfo[];
  /** Each result's name, and the rule that gives its dtype. */
  readonly outputs: { name: string; dtype: string }[];
  /** The op types that import as this op. */
  readonly tensorflow: string[];
  readonly onnx: string[];
  readonly differentiable: boolean;
}

function parameterInfo(parameter: Parameter): ParameterInfo[] {
  const { type, choices, defaultText } = parameter;
  const words = choices.map((choice) => `'${choice}'`);
  return optionNames(parameter).map((name) => ({
    name,
    type: (type === 'choice' ? words : [...words, type]).join(' | '),
    required: isRequired(parameter),
    ...(defaultText !== '' && { default: defaultText }),
  }));
}

const typesOf = (name: string, types: ForeignType[]): string[] =>
  [...new Set(types.filter(({ op }) => op === name).map(({ type }) => type))].sort();

function docOf(name: string): string {
  const docs = Reflect.get(globalThis, OP_DOCS) as Record<string, string> | undefined;
  return docs ? (docs[name] ?? '') : "For the description, import 'nd4wasm/op-docs'.";
}

/** The registry name of every op, sorted. */
export const ops = (): string[] => naming('ops', () => checked(native().opNames()).sort());

export function opInfo(name: string): OpInfo {
  const op = naming('opInfo', () => opNamed(checkString(name, "the op's name")));
  const isInput = (parameter: Parameter) =>
    op.layout?.inputs.includes(parameter.name) ?? takesArrays(parameter);
  return {
    name: op.name,
    aliases: [...op.aliases],
    function: op.path,
    doc: docOf(op.name),
    inputs: op.parameters.filter(isInput).flatMap(parameterInfo),
    attributes: op.parameters.filter((parameter) => !isInput(parameter)).flatMap(parameterInfo),
    outputs: op.results.map((result) => ({ name: result.name, dtype: result.dtypeRule })),
    tensorflow: IS_CORE ? [] : typesOf(op.name, checked(native().tensorflowTypes())),
    onnx: IS_CORE ? [] : typesOf(op.name, checked(native().onnxTypes())),
    differentiable: op.differentiable,
  };
}
