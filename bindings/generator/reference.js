// The op reference, as Markdown.
import { placeOf } from './registry.js';

/** @typedef {import('./registry.js').Op} Op */
/** @typedef {import('./registry.js').Parameter} Parameter */

const INTRODUCTION = `# Op reference

Every op, generated from the registry: \`opInfo(name)\` gives the same facts, and
[Ops](ops.md) says how to call them and how to read the result column. \`?\` marks an optional
parameter, and those in braces are options only. An op marked † is also a method.
`;

/** @param {Parameter} parameter */
function parameterText({ name, type, choices, defaultText, optional }) {
  if (type === 'stream') return 'rng?, seeds?';
  if (type === 'slices') return `...${name}`;
  const others = choices.map((choice) => `'${choice}'`).filter((text) => text !== defaultText);
  if (type !== 'choice' && choices.length > 0) {
    others.push(type === 'float' ? 'a number' : 'numbers');
  }
  if (defaultText !== '') return `${name} = ${[defaultText, ...others].join(' or ')}`;
  return `${name}${optional ? '?' : ''}${others.length > 0 ? `: ${others.join(' or ')}` : ''}`;
}

/** @param {Op} op */
function row(op) {
  const positional = op.parameters.filter(({ namedOnly }) => !namedOnly).map(parameterText);
  const named = op.parameters.filter(({ namedOnly }) => namedOnly).map(parameterText);
  if (named.length > 0) positional.push(`{ ${named.join(', ')} }`);
  const results = op.results.map(({ name, dtypeRule, isList }) => {
    const rule = dtypeRule.replaceAll(/ ?\| ?/g, ' or ') + (isList ? '...' : '');
    return op.results.length > 1 ? `${name}: ${rule}` : rule;
  });
  const call = `\`${op.path}(${positional.join(', ')})\`${op.isMethod ? ' †' : ''}`;
  return `| ${call} | \`${results.join(', ')}\` | ${op.doc.replaceAll('|', '\\|')} |\n`;
}

/** @param {Op[]} ops */
export function referenceText(ops) {
  const namespaces = [...new Set(ops.map((op) => placeOf(op).namespace))];
  const sections = namespaces.map((namespace) => {
    const rows = ops.filter((op) => placeOf(op).namespace === namespace).map(row);
    const title = namespace === 'root' ? 'nd' : `nd.${namespace}`;
    return `\n## ${title}\n\n| Call | Result dtype | Meaning |\n|---|---|---|\n${rows.join('')}`;
  });
  return INTRODUCTION + sections.join('');
}
