import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

function graph() {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { shape: [2, 2] });
  const [factors] = nd.linalg.lu(nd.add(x, x, { name: 'twice' }), { name: 'lu' });
  sd.ifCond(
    sd.constant('flag', true),
    () => nd.exp(x, { name: 'inner' }),
    () => factors,
    { name: 'y' },
  );
  return sd;
}

describe('sd.nodes', () => {
  it('lists each node with its sources and results', () => {
    const { nodes } = graph();
    assert.deepEqual(nodes[2], {
      name: 'lu',
      op: 'lu',
      inputs: ['twice'],
      outputs: [
        { name: 'lu', dtype: 'float64', shape: [2, 2] },
        { name: 'lu:1', dtype: 'int32', shape: [2] },
      ],
    });
    assert.deepEqual(
      nodes.map(({ op }) => op),
      ['placeholder', 'add', 'lu', 'constant', 'exp', 'if'],
    );
    assert.deepEqual(nodes.at(-1).inputs.sort(), ['flag', 'inner', 'lu', 'x']);
  });
});

describe('sd.profile', () => {
  it('gives the outputs, and a time for each node that ran', () => {
    const { outputs, times } = graph().profile(
      {
        x: [
          [1, 0],
          [0, 1],
        ],
      },
      ['lu'],
    );
    assert.deepEqual(outputs.lu.toArray(), [
      [2, 0],
      [0, 2],
    ]);
    assert.deepEqual(
      times.map(({ node, op }) => [node, op]),
      [
        ['twice', 'add'],
        ['lu', 'lu'],
      ],
    );
    assert.ok(times.every(({ ms }) => ms >= 0));
  });

  it('fails as output does', () => {
    const sd = graph();
    assertFails(() => sd.profile({}, ['lu']), 'argument', /^profile: .*'x'/);
  });
});
