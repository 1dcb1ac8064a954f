// The lists of the ops that saved files may hold: one for each version of the format, with a line
// for each form that an op has had.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './process.js';

/** @typedef {import('../../web/lib/core/native.js').OpDescription} Op */
/** @typedef {import('../../web/lib/core/native.js').Parameter} Parameter */

const formatSource = readFileSync(join(root, 'web/lib/graph/saved-format.ts'), 'utf8');
export const CURRENT_VERSION = Number(/VERSION = (\d+)/.exec(formatSource)?.[1]);

/** @param {number} version */
const pathOf = (version) => join(root, `tests/fixtures/saved-ops-v${version}.txt`);

/** @param {number} version */
export const listedForms = (version) =>
  existsSync(pathOf(version)) ? readFileSync(pathOf(version), 'utf8').trim().split('\n') : [];

/** @param {Parameter} parameter */
function parameterText({ name, type, choices, defaultText, optional }) {
  const types = [...choices.map((word) => `'${word}'`), ...(type === 'choice' ? [] : [type])];
  return `${name}: ${types.join('|')}${defaultText ? ` = ${defaultText}` : optional ? '?' : ''}`;
}

/**
 * What a saved node relies on. A file names arguments, and numbers results.
 * @param {Op} op
 */
export function formOf({ name, parameters, results }) {
  const outputs = results.map((result) => result.name + (result.isList ? '...' : ''));
  return `${name}(${parameters.map(parameterText).join('; ')}) -> ${outputs.join('; ')}`;
}

/** @param {string} form */
export function parseForm(form) {
  const [, name = '', inputs = '', outputs = ''] = /^(.+?)\((.*)\) -> (.+)$/.exec(form) ?? [];
  const parameters = (inputs ? inputs.split('; ') : []).map((text) => {
    const [, key = '', types = '', mark, fallback] = /^(\w+): (.+?)(\?| = (.+))?$/.exec(text) ?? [];
    return { name: key, types: types.split('|'), isOptional: mark !== undefined, fallback };
  });
  return { name, parameters, results: outputs.split('; ') };
}

/**
 * A node with a JavaScript callback cannot be saved.
 * @param {Op[]} ops
 */
export const savedForms = (ops) => ops.filter(({ name }) => name !== 'attach_gradient').map(formOf);

/**
 * It drops no line, so that it cannot accept a change that leaves files unreadable.
 * @param {Op[]} ops
 * @param {number} version
 */
export function addToList(ops, version = CURRENT_VERSION) {
  const forms = new Set([...listedForms(version), ...savedForms(ops)]);
  writeFileSync(pathOf(version), `${[...forms].sort().join('\n')}\n`);
}
