// A framework's supported op types, as Markdown.

/** @typedef {import('./registry.js').Op} Op */
/** @typedef {import('../../web/lib/core/native.js').ForeignType} ForeignType */

/** @param {string[]} items */
const distinct = (items) => [...new Set(items)].filter((item) => item !== '');

/**
 * @param {string} framework
 * @param {ForeignType[]} types has several entries for a type that differs between opsets
 * @param {Op[]} ops
 */
export function opTypesText(framework, types, ops) {
  const calls = new Map(ops.map(({ name, path }) => [name, `\`${path}\``]));
  const names = distinct(types.map(({ type }) => type)).sort();
  const rows = names.map((name) => {
    const forms = types.filter(({ type }) => type === name);
    const functions = distinct(forms.map(({ op }) => calls.get(op) ?? '')).join(', ');
    const limits = distinct(forms.map(({ limits }) => limits.replaceAll('|', '\\|'))).join(' ');
    return `| ${name} | ${functions} | ${limits} |\n`;
  });
  return `# ${framework} op types

The op types that [${framework} import](${framework.toLowerCase()}.md) supports, generated from its mapping tables.
A node of another type, or one that computes on strings${framework === 'ONNX' ? ' or complex numbers' : ''}, is listed in
\`sd.unsupported\`. The second column gives the [function](op-reference.md) that a type is a form of, if any.

| Type | Function | Limits |
|---|---|---|
${rows.join('')}`;
}
