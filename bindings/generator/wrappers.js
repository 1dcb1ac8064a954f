// The TypeScript sources of every op's typed function and method.
import { placeOf } from './registry.js';
import { overloads } from './signatures.js';

/** @typedef {import('./registry.js').Op} Op */

const GENERATED = '// Generated from the op registry by bindings/generator. Do not edit.\n';

const PREAMBLE = `${GENERATED}import type {
  AsAccumulator, AsFloat, AsNumeric, AsPixel, AsQuotient, AsReal, AsMagnitude, AsComplex, AsTotal, Integer, Integers, Joined, KindOf, KindOfAll,
  Operand, Promoted, Slice,
} from '../array/operand.js';
import type { DType } from '../core/dtype.js';
import type { TypedArray } from '../core/typed-array.js';
import type { EagerOptions, NodeOptions, StreamOptions } from '../ops/options.js';
`;

/** @param {Op} op */
const docOf = ({ doc }) => `/** ${doc.replaceAll('*/', '* /')} */`;

/**
 * @param {Op} op
 * @param {string} method its name, or nothing for a function's call signatures
 * @param {boolean} inGraph
 */
const members = (op, method, inGraph) =>
  overloads(op, { inGraph, asMethod: method !== '' })
    .map((signature) => `  ${docOf(op)}\n  ${method}${signature}\n`)
    .join('');

/** @param {Op[]} ops */
function functionsSource(ops) {
  const functions = ops.map((op) => {
    const made = `/* @__PURE__ */ opFunction('${op.name}') as unknown`;
    const type = `{\n${members(op, '', false)}${members(op, '', true)}}`;
    const { name } = placeOf(op);
    // A reserved word can be exported, but not declared.
    const [declared, exported] =
      name === 'delete'
        ? ['const remove', 'export { remove as delete };\n']
        : [`export const ${name}`, ''];
    return `${docOf(op)}\n${declared} = ${made} as ${type};\n${exported}`;
  });
  return `${PREAMBLE}import type { NDArray } from '../array/ndarray.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { opFunction } from '../ops/call.js';

${functions.join('\n')}`;
}

/** @param {Op[]} ops */
function methodsSource(ops) {
  /** @param {boolean} inGraph */
  const all = (inGraph) => ops.map((op) => members(op, placeOf(op).name, inGraph)).join('');
  // An array's method makes a node only through another argument.
  const mixed = ops.filter(({ parameters }) =>
    ['array', 'slices'].includes(parameters[1]?.type ?? ''),
  );
  return `${PREAMBLE}import { NDArray } from '../array/ndarray.js';
import { SDVariable } from '../graph/sd-variable.js';
import { installMethods } from '../ops/call.js';

declare module '../array/ndarray.js' {
interface NDArray<D extends DType> {
${all(false)}${mixed.map((op) => members(op, placeOf(op).name, true)).join('')}}
}

declare module '../graph/sd-variable.js' {
interface SDVariable {
${all(true)}}
}

installMethods([NDArray, SDVariable], {
${ops.map((op) => `  ${placeOf(op).name}: '${op.name}',\n`).join('')}});
`;
}

/**
 * The text of each file of web/lib/generated, by name.
 * @param {Op[]} ops
 */
export function wrapperSources(ops) {
  const sources = new Map([['methods.ts', methodsSource(ops.filter((op) => op.isMethod))]]);
  for (const namespace of new Set(ops.map((op) => placeOf(op).namespace))) {
    const own = ops.filter((op) => placeOf(op).namespace === namespace);
    sources.set(`${namespace}.ts`, functionsSource(own));
  }
  return sources;
}

/**
 * The entry nd4wasm/op-docs.
 * @param {Op[]} ops
 */
export const opDocsSource = (ops) => `${GENERATED}import { OP_DOCS } from '../core/op-docs-key.js';

const docs = ${JSON.stringify(Object.fromEntries(ops.map(({ name, doc }) => [name, doc])), null, 2)};

Reflect.set(globalThis, OP_DOCS, docs);
`;
