// The TypeScript overloads of one op.
import { isRequired } from './registry.js';
import { decidingParameters, resultType, typeParameter } from './result-types.js';

/** @typedef {import('./registry.js').Op} Op */
/** @typedef {import('./registry.js').Parameter} Parameter */
/**
 * A generic form gives the type of its first argument, so that one layer serves both kinds of value.
 * @typedef {{ inGraph: boolean, asMethod: boolean, isGeneric?: boolean }} Form
 */

/** @type {Record<Parameter['type'], string>} */
const ACCEPTED = {
  array: 'Operand',
  indices: 'Operand',
  arrays: 'readonly Operand[]',
  int: 'Integer',
  size: 'Integer',
  ints: 'Integers',
  shape: 'Integers',
  float: 'number | NDArray',
  floats: 'number | readonly number[] | TypedArray | NDArray',
  bool: 'boolean',
  dtype: 'DType',
  string: 'string',
  choice: 'string',
  slices: 'Slice',
  stream: 'never',
};

/**
 * @param {Parameter} parameter
 * @param {string} [variable] the type of a graph's value, where one may be given
 */
function accepted({ type, choices }, variable) {
  const words = choices.map((choice) => `'${choice}'`).join(' | ');
  if (type === 'choice') return words;
  if (words !== '') return `${words} | ${ACCEPTED[type]}${variable ? ` | ${variable}` : ''}`;
  if (!variable || ['dtype', 'string'].includes(type)) return ACCEPTED[type];
  return type === 'arrays'
    ? `readonly (Operand | ${variable})[]`
    : `${ACCEPTED[type]} | ${variable}`;
}

/** @param {Parameter} parameter */
function declareTypeParameter(parameter) {
  const { name, type, defaultText } = parameter;
  const plainDefault = /^-?\d/.test(defaultText) ? 'number' : 'never';
  const fallback = type === 'dtype' && defaultText !== '' ? `'${defaultText}'` : plainDefault;
  return `${typeParameter(name)} extends ${accepted(parameter)} = ${fallback}`;
}

/**
 * @param {Op} op
 * @param {number} count how many parameters are given by position
 * @param {Form & { spread?: 'alone' | 'withOptions' }} form
 */
function overload(op, count, { inGraph, asMethod, isGeneric, spread }) {
  const deciding = inGraph ? [] : decidingParameters(op);
  const variable = isGeneric ? 'NoInfer<V>' : inGraph ? 'SDVariable' : undefined;
  /** @param {Parameter} parameter */
  const typeOf = (parameter) => {
    if (isGeneric && parameter === op.parameters[0]) return 'V';
    return deciding.includes(parameter)
      ? typeParameter(parameter.name)
      : accepted(parameter, variable);
  };
  const returned = resultType(op, (dtype) => (isGeneric ? 'V' : (variable ?? `NDArray<${dtype}>`)));

  const named = op.parameters.slice(count).filter(({ type }) => type !== 'stream');
  const fields = named.map((parameter) => {
    // An editor takes a comment on the previous member's line for that member's.
    const doc = parameter.defaultText && `\n/** Default: \`${parameter.defaultText}\`. */\n`;
    return `${doc}${parameter.name}${isRequired(parameter) ? '' : '?'}: ${typeOf(parameter)}`;
  });
  const options = [
    ...(fields.length > 0 ? [`{ ${fields.join('; ')} }`] : []),
    ...(op.parameters.some(({ type }) => type === 'stream') ? ['StreamOptions'] : []),
    isGeneric
      ? '{ graph?: undefined }'
      : inGraph
        ? 'NodeOptions'
        : `EagerOptions<${resultType(op, () => 'NDArray')}>`,
  ].join(' & ');

  const list = op.parameters.slice(0, count).map((parameter, i) => {
    if (parameter.type === 'slices') {
      const items = `(${typeOf(parameter)})[]`;
      return `...${parameter.name}: ${items} | [...${items}, ${options}]`;
    }
    if (spread && i === count - 1) {
      const items = typeOf(parameter);
      return `...${parameter.name}: ${spread === 'alone' ? items : `[...${items}, ${options}]`}`;
    }
    const refusesNull = parameter.name.startsWith('axis') && parameter.defaultText !== '';
    const absent = refusesNull ? ' | undefined' : ' | null | undefined';
    const type = typeOf(parameter) + (parameter.optional ? absent : '');
    return asMethod && i === 0 ? `this: ${typeOf(parameter)}` : `${parameter.name}: ${type}`;
  });
  if (!spread && !op.parameters.some(({ type }) => type === 'slices')) {
    list.push(`options${named.some(isRequired) ? '' : '?'}: ${options}`);
  }
  const declared = isGeneric
    ? ['V extends NDArray | SDVariable']
    : deciding.map(declareTypeParameter);
  const generics = declared.length > 0 ? `<${declared.join(', ')}>` : '';
  return `${generics}(${list.join(', ')}): ${returned};`;
}

/**
 * The calls of a predicate that give a boolean: all without an axis, `keepdims` or `out`.
 * @param {Op} op
 * @param {number} count
 * @param {boolean} asMethod
 */
function booleanOverload({ parameters }, count, asMethod) {
  /** @param {Parameter} parameter */
  const typeOf = (parameter) => {
    if (parameter.name === 'axis') return 'null | undefined';
    if (parameter.name === 'keepdims') return 'false';
    return accepted(parameter) + (parameter.optional ? ' | null | undefined' : '');
  };
  const list = parameters
    .slice(0, count)
    .map(
      (parameter, i) => `${asMethod && i === 0 ? 'this' : parameter.name}: ${typeOf(parameter)}`,
    );
  const fields = parameters.slice(count).map((field) => `${field.name}?: ${typeOf(field)}; `);
  return `(${list.join(', ')}, options?: { ${fields.join('')}out?: undefined }): boolean;`;
}

/**
 * One overload for each number of arguments that may come before the options.
 * @param {Op} op
 * @param {Form} form
 */
export function overloads(op, form) {
  const most = op.parameters.filter(({ namedOnly }) => !namedOnly).length;
  const least = op.parameters.slice(0, most).findLastIndex(isRequired) + 1;
  const counts = Array.from({ length: most - least + 1 }, (_, i) => least + i);
  const listed = counts.map((count) => overload(op, count, form));
  if (op.isPredicate && !form.inGraph) {
    return [...counts.map((count) => booleanOverload(op, count, form.asMethod)), ...listed];
  }
  const [first] = op.parameters;
  if (
    form.inGraph &&
    !form.asMethod &&
    !op.isPredicate &&
    first?.type === 'array' &&
    isRequired(first)
  ) {
    listed.unshift(...counts.map((count) => overload(op, count, { ...form, isGeneric: true })));
  }
  if (!op.isVariadic) return listed;
  return [
    ...listed,
    overload(op, most, { ...form, spread: 'alone' }),
    overload(op, most, { ...form, spread: 'withOptions' }),
  ];
}
