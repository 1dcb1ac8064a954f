import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertSameArray, assertType } from '../support/assertions.js';
import { checkTwoOrders, TOLERANCES, wavy } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { nn } = nd;
const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/** Column j of vector·matrix + bias. */
const affine = (vector, matrix, bias, j) =>
  vector.reduce((total, value, i) => total + value * matrix[i][j], bias?.[j] ?? 0);

function lstmStep(x, [h, c], { w, u, b }) {
  const gate = (g, j) => affine(x, w, b, g * h.length + j) + affine(h, u, [], g * h.length + j);
  const cell = c.map(
    (old, j) => sigmoid(gate(1, j)) * old + sigmoid(gate(0, j)) * Math.tanh(gate(2, j)),
  );
  return [cell.map((value, j) => sigmoid(gate(3, j)) * Math.tanh(value)), cell];
}

function gruStep(x, [h], { w, u, b, rb, resetAfter }) {
  const n = h.length;
  const gate = (j) => sigmoid(affine(x, w, b, j) + affine(h, u, rb, j));
  const damped = h.map((value, j) => value * gate(n + j));
  const recalled = (j) =>
    resetAfter ? gate(n + j) * affine(h, u, rb, 2 * n + j) : affine(damped, u, rb, 2 * n + j);
  const candidate = (j) => Math.tanh(affine(x, w, b, 2 * n + j) + recalled(j));
  return [h.map((old, j) => gate(j) * old + (1 - gate(j)) * candidate(j))];
}

/** The outputs and the final state, an example at a time. */
function naiveRun(step, x, starts, lengths, reverse) {
  const examples = x.map((sequence, b) => {
    let state = starts.map((part) => part[b]);
    const outputs = sequence.map(() => state[0].map(() => 0));
    const times = [...sequence.keys()].slice(0, lengths?.[b]);
    for (const t of reverse ? times.reverse() : times) {
      state = step(sequence[t], state);
      outputs[t] = state[0];
    }
    return [outputs, ...state];
  });
  return [x, ...starts].map((_, i) => examples.map((results) => results[i]));
}

const weightsFor = (gates, inputs = 2, units = 2) =>
  [[inputs, gates * units], [units, gates * units], [gates * units]].map((shape, i) =>
    wavy(shape, i),
  );

for (const [name, gates, naiveStep] of [
  ['lstm', 4, lstmStep],
  ['gru', 3, gruStep],
]) {
  const layer = nn[name];
  const stateNames = name === 'lstm' ? ['hidden', 'cell'] : ['hidden'];
  const named = (state) => Object.fromEntries(state.map((part, i) => [stateNames[i], part]));

  describe(name, () => {
    it('matches the equations under every option, and its cell makes one step', () => {
      forSeeds(80, (chance) => {
        const [batch, time, inputs, units] = [3, 4, 3, 5].map((most) => chance.integer(0, most));
        const flip = () => chance.next() < 0.5;
        const [timeMajor, reverse, resetAfter] = [flip(), flip(), flip()];
        const x = chance.view(wavy([batch, time, inputs], 4));
        const weights = weightsFor(gates, inputs, units).slice(0, flip() ? 3 : 2);
        const state = stateNames.map((_, i) => wavy([batch, units], 7 + i));
        const lengths = flip()
          ? Array.from({ length: batch }, () => chance.integer(0, time))
          : undefined;
        const recurrentBias = flip() ? wavy([gates * units], 9) : undefined;
        const own = name === 'gru' ? { resetAfter, recurrentBias } : {};

        const [w, u, b] = weights.map((array) => array.toArray());
        const step = (...given) =>
          naiveStep(...given, { w, u, b, resetAfter, rb: recurrentBias?.toArray() });
        const expect = (sequences, ...rest) =>
          naiveRun(
            step,
            sequences.toArray(),
            state.map((part) => part.toArray()),
            ...rest,
          );
        const turn = (array) => (timeMajor ? array.transpose([1, 0, 2]) : array);
        const options = { timeMajor, reverse, lengths, ...named(state), ...own };
        const [outputs, ...last] = layer(turn(x), ...weights, options);
        assertType(turn(outputs), 'float64', [batch, time, units]);
        const expected = expect(x, lengths, reverse);
        [turn(outputs), ...last].forEach((y, i) => assertClose(y, expected[i], TOLERANCES.float64));

        if (time === 0) return;
        const next = [nn[`${name}Cell`](x.slice(':', 0), ...state, ...weights, own)].flat();
        const first = expect(x.slice(':', ':1'));
        next.forEach((y, i) => assertClose(y, first[i + 1], TOLERANCES.float64));
      });
    });

    it('has gradients of two orders', () => {
      const operands = [
        wavy([2, 3, 2]),
        ...weightsFor(gates),
        ...stateNames.map(() => wavy([2, 2])),
      ];
      const variants = [{}, { reverse: true, lengths: [2, 3] }];
      if (name === 'gru') variants.push({ resetAfter: false, recurrentBias: wavy([6]) });
      for (const options of variants) {
        const all = (x, w, u, b, ...state) =>
          nd.concatenate(
            layer(x, w, u, b, { ...options, ...named(state) }).map((y) => y.reshape([-1])),
          );
        checkTwoOrders(all, operands);
      }
    });

    it('ignores whatever pads a sequence, in gradients too', () => {
      const gradient = (padding) => {
        const x = [
          [
            [1, 2],
            [padding, padding],
          ],
        ];
        return nd.grad((weights) => layer(x, ...weights, { lengths: [1] })[0].sum())(
          weightsFor(gates),
        );
      };
      gradient(NaN).forEach((g, i) => assertSameArray(g, gradient(0)[i]));
    });

    it('starts from zeros, keeps float32, and runs in a graph on any length', () => {
      const [x, ...weights] = [wavy([2, 3, 2]), ...weightsFor(gates)].map((a) =>
        a.astype('float32'),
      );
      const sd = new nd.SameDiff();
      const lengths = sd.placeholder('lengths', { dtype: 'int32', shape: [null] });
      const input = sd.placeholder('x', { dtype: 'float32', shape: [null, null, 2] });
      const [outputs, hidden] = layer(input, ...weights, { lengths });
      assert.deepEqual(
        [outputs.dtype, outputs.shape, hidden.shape],
        ['float32', [null, null, 2], [null, 2]],
      );
      const zeros = named(stateNames.map(() => nd.zeros([2, 2], 'float32')));
      assertSameArray(outputs.value({ x, lengths: [3, 3] }), layer(x, ...weights, zeros)[0]);
    });

    it('refuses shapes and lengths that do not fit', () => {
      const [x, w, u, b] = [wavy([2, 3, 2]), ...weightsFor(gates)];
      assertFails(() => layer(x.slice(0), w, u), 'shape', /x of shape \[batch, time, in\]/);
      assertFails(() => layer(wavy([2, 3, 1]), w, u), 'shape', /x of shape \[2, 3, 2\]/);
      assertFails(() => layer(x, w, u.T), 'shape', /recurrentWeights of shape/);
      assertFails(() => layer(x, w.T, u), 'shape', /inputWeights of shape/);
      assertFails(() => layer(x, w, u, b.slice(':1')), 'shape', /bias of shape/);
      assertFails(() => layer(x, w, u, { hidden: [[0, 0]] }), 'shape', /state of shape \[2, 2\]/);
      assertFails(() => layer(x, w, u, { lengths: [1] }), 'shape', /lengths of shape \[2\]/);
      assertFails(() => layer(x, w, u, { lengths: [1, 4] }), 'argument', /\[0, 4\), got 4/);
    });
  });
}
