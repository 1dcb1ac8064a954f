// The dtype rules of src/ops/registry/dtype_rule.h, as TypeScript types.

/** @typedef {import('./registry.js').Op} Op */

/** The type of each rule's function, applied to its promoted arguments. */
const FUNCTIONS = new Map([
  ['float', 'AsFloat'],
  ['quotient', 'AsQuotient'],
  ['real', 'AsReal'],
  ['magnitude', 'AsMagnitude'],
  ['complex', 'AsComplex'],
  ['accumulate', 'AsAccumulator'],
  ['total', 'AsTotal'],
  ['numeric', 'AsNumeric'],
  ['pixel', 'AsPixel'],
]);

/**
 * The type parameter that stands for an op's parameter.
 * @param {string} name
 */
export const typeParameter = (name) => `T${name.charAt(0).toUpperCase()}${name.slice(1)}`;

/** @param {string} rule */
const alternativesOf = (rule) => rule.split('|').map((alternative) => alternative.trim());

/**
 * The parameters on which the dtypes of an op's results depend.
 * @param {Op} op
 */
export function decidingParameters({ parameters, results }) {
  const words = new Set(
    results.flatMap(({ dtypeRule }) => dtypeRule.replace(/\w+=\S+\?/g, '').split(/\W+/)),
  );
  return parameters.filter(({ name }) => words.has(name));
}

/**
 * @param {Op} op
 * @param {string[]} alternatives
 * @returns {string}
 */
function typeOfFirst(op, [first = '', ...others]) {
  const [, conditional] = first.split('?');
  if (conditional) return `(${typeOfFirst(op, [conditional.trim()])} | ${typeOfFirst(op, others)})`;
  const [, applied = 'promote', list = first] = /^(\w+)\((.*)\)$/.exec(first) ?? [];
  const names = list.split(',').map((name) => name.trim());
  const parameters = op.parameters.filter(({ name }) => names.includes(name));
  if (parameters.length === 0) return `'${first}'`;
  const otherwise = others.length > 0 ? typeOfFirst(op, others) : undefined;
  if (parameters[0]?.type === 'dtype') {
    const given = typeParameter(first);
    return otherwise ? `([${given}] extends [never] ? ${otherwise} : ${given})` : given;
  }
  const kinds = parameters.map(({ name, type }) =>
    type === 'arrays' ? `KindOfAll<${typeParameter(name)}>` : `KindOf<${typeParameter(name)}>`,
  );
  const joined = kinds.reduce((a, b) => `Joined<${a}, ${b}>`);
  const wrapper = FUNCTIONS.get(applied);
  const type = wrapper ? `${wrapper}<Promoted<${joined}>>` : `Promoted<${joined}>`;
  return otherwise ? `([${kinds.join(' | ')}] extends ['number'] ? ${otherwise} : ${type})` : type;
}

/**
 * One array, a tuple of them, or a list.
 * @param {Op} op
 * @param {(dtype: string) => string} arrayOf
 */
export function resultType(op, arrayOf) {
  const types = op.results.map(({ name, dtypeRule, isList }) => ({
    name,
    type: arrayOf(typeOfFirst(op, alternativesOf(dtypeRule))) + (isList ? '[]' : ''),
  }));
  if (types.length === 1) return types.map(({ type }) => type).join();
  return `[${types.map(({ name, type }) => `${name}: ${type}`).join(', ')}]`;
}
