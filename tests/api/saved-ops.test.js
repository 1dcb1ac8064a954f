// Saved files name ops and their parameters, so those may change only with a migration.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { readRegistry } from '../../bindings/generator/registry.js';
import {
  CURRENT_VERSION,
  formOf,
  listedForms,
  parseForm,
  savedForms,
} from '../../scripts/lib/saved-ops.js';
import { arraysOf, assertTensors, reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { openSavedGraph, sealSavedGraph } from '../support/saved-graph.js';
import { readFixture } from '../support/shared-cases.js';

const { allOps } = await readRegistry(`build/wasm/${process.env.ND4WASM_BUILD ?? 'simd'}`);
const CURRENT = new Map(allOps.map((op) => [op.name, parseForm(formOf(op))]));
const BASE_FILE = await new nd.SameDiff().constant('one', Int32Array.of(1)).graph.save();

/** The types whose values a parameter of another type takes too. */
const WIDER = { int: 'size', ints: 'shape' };

const ARGUMENTS = {
  int: { integer: '1' },
  size: { integer: '1' },
  stream: { fastStream: ['1', '2', '0'] },
};

/** For the ops with a list of results that refuse the constant. */
const SOUND = {
  gradient: { f: { numbers: ['1', '2'] } },
  sosfilt: { sos: { numbers: ['1', '0', '0', '1', '0', '0'] } },
  unravel_index: { shape: { numbers: ['2'] } },
};

/**
 * What the loader makes of a node of that version. Each argument is given as [name, type]. Values
 * come from an unsupported node, so that nothing is inferred; but a list's length needs a constant.
 */
async function migrated(version, { name: op, results }, given) {
  const parts = openSavedGraph(BASE_FILE);
  const edges = [[results[0].endsWith('...') ? 0 : 1, 0]];
  const argumentOf = (type) =>
    type.startsWith("'") ? { text: type.slice(1, -1) } : (ARGUMENTS[type] ?? { edges });
  const values = Object.fromEntries(
    given.map(([name, type]) => [name, SOUND[op]?.[name] ?? argumentOf(type)]),
  );
  parts.header.__metadata__['nd4wasm.version'] = String(version);
  parts.graph.nodes.push(
    { name: 'source', kind: 'unsupported', op: 'Source', inputs: [] },
    { name: 'node', kind: 'op', op, arguments: values },
  );
  const sd = await nd.SameDiff.load(sealSavedGraph(parts));
  const node = openSavedGraph(await sd.save()).graph.nodes.at(-1);
  sd.dispose();
  return { node, isKept: (name) => isDeepStrictEqual(node.arguments[name], values[name]) };
}

/** Fails unless the op that a listed form has become takes what that one took. */
async function assertStillOpens(version, form) {
  const op = parseForm(form);
  const { parameters, results } = op;
  const required = parameters.filter(({ isOptional }) => !isOptional);
  const firstTypes = (list) => list.map(({ name, types }) => [name, types[0]]);
  const { node: least } = await migrated(version, op, firstTypes(required));
  const current = CURRENT.get(least.op);
  const find = (key) => current.parameters.find((parameter) => parameter.name === key);
  assert.deepEqual(current.results.slice(0, results.length), results, 'its results have changed');
  for (const { name: key, isOptional } of current.parameters) {
    assert.ok(isOptional || key in least.arguments, `${key} has become required`);
  }
  for (const { name: key, types, isOptional, fallback } of parameters) {
    if (isOptional && find(key) && !(key in least.arguments)) {
      assert.equal(find(key).fallback, fallback, `the default of ${key} has changed`);
    }
    for (const type of types) {
      const taken = find(key)?.types ?? [];
      if (taken.includes(type) || taken.includes(WIDER[type])) continue;
      const { isKept } = await migrated(version, op, [...firstTypes(required), [key, type]]);
      assert.ok(!isKept(key), `${key} no longer takes ${type}`);
    }
  }
}

describe('the ops that saved files may hold', () => {
  it('are all listed', () => {
    const listed = new Set(listedForms(CURRENT_VERSION));
    const missing = savedForms(allOps).filter((form) => !listed.has(form));
    assert.deepEqual(missing, [], 'run npm run api');
  });

  for (let version = 1; version <= CURRENT_VERSION; version++) {
    it(`still open from version ${version}`, async () => {
      const forms = listedForms(version);
      assert.ok(forms.length > 0);
      const broken = [];
      for (const form of forms) {
        await assertStillOpens(version, form).catch(({ message }) => broken.push([form, message]));
      }
      assert.deepEqual(broken, [], 'these need a step in web/lib/graph/migrations.ts');
    });
  }

  it('are noticed to have changed', async () => {
    for (const [form, message] of [
      ['onnx._Gone(x: array) -> y', /no op named/],
      ['softmax(logits: array) -> y', /has no logits/],
      ['softmax(x: array; dim: int?) -> y', /has no dim/],
      ['softmax(x: array; axis: int = 0) -> y', /default of axis/],
      ['softmax(x: array; axis: bool = -1) -> y', /no longer takes bool/],
      ['softmax() -> y', /x has become required/],
      ['moments(x: array) -> variance; mean', /results have changed/],
      ["searchsorted(sorted: array; values: array; side: 'both' = 'left') -> indices", /'both'/],
    ]) {
      await assert.rejects(assertStillOpens(CURRENT_VERSION, form), message);
    }
  });
});

describe('models that version 1 imported and saved', () => {
  const samples = readFixture('saved-imports-v1.jsonl.gz');

  it('hold each of its foreign ops', () => {
    const nodesOf = ({ file }) => openSavedGraph(Buffer.from(file, 'base64')).graph.nodes;
    const held = new Set(samples.flatMap(nodesOf).map(({ op }) => op));
    const names = listedForms(1).map((form) => parseForm(form).name);
    assert.deepEqual(
      names.filter((name) => name.includes('.') && !held.has(name)),
      [],
    );
  });

  for (const { name, file, inputs, outputs, check } of samples) {
    it(`compute as they did: ${name}`, async () => {
      for (const sd of await reloaded(await nd.SameDiff.load(Buffer.from(file, 'base64')))) {
        // A file holds its random streams, so its samples are known too.
        const tolerance = check.kind === 'shape' ? { kind: 'close', rtol: 1e-6 } : check;
        nd.scope(() =>
          assertTensors(sd.output(arraysOf(inputs), Object.keys(outputs)), outputs, tolerance),
        );
        sd.dispose();
      }
    });
  }
});
