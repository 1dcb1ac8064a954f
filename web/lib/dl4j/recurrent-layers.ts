// Recurrent layers. Each works on [batch, time, features].
import type { SDVariable } from '../graph/sd-variable.js';
import { activate, applyActivation } from './activations.js';
import { LAYER_NORM, matrix } from './dense-layers.js';
import { array, callGeneric, concat, layerNorm, linear, lstm, size, split, zeros } from './host.js';
import type { Settings, Table } from './settings.js';
import { inLayout, shapeOf, sizeOf, timeFirst } from './shapes.js';
import { type Kind, parameter, type Site } from './site.js';

type Step = (input: SDVariable, states: SDVariable[], time: SDVariable) => SDVariable[];

/**
 * Runs a cell over time from `count` states of zeros, and gives the first state at each step. A
 * masked step zeroes the states. Lists keep the cost linear in the length, for gradients too.
 */
export function overTime(x: SDVariable, units: number, count: number, site: Site, step: Step) {
  const { graph } = x;
  const dtype = x.dtype!;
  const list = (op: string, inputs: unknown[], attrs = {}) =>
    callGeneric(`tf.TensorList${op}`, { inputs, attrs, graph })[0] as SDVariable;
  const int = (values: number | number[]) => array(values, { dtype: 'int32' });
  const typed = { element_dtype: dtype };
  const rows = int([-1, x.shape?.[2] ?? -1]);
  const inputs = list('FromTensor', [x.swapaxes(0, 1), rows]);
  const start = zeros(shapeOf(sizeOf(x, 0), units), dtype, { graph });
  const length = size(x, 1);
  const [, outputs] = graph.whileLoop(
    [
      int(0),
      list('Reserve', [int([-1, units]), 0], typed),
      ...Array<SDVariable>(count).fill(start),
    ],
    (time) => time.less(length),
    (time, done, ...states) => {
      const kept = site.mask?.take(time, 1).expandDims(1);
      const input = list('GetItem', [inputs, time, rows], typed);
      const next = step(input, states, time).map((state) => (kept ? state.multiply(kept) : state));
      return [time.add(1), list('PushBack', [done, next[0]]), ...next];
    },
  );
  return list('Stack', [outputs, int([-1, units])], typed).swapaxes(0, 1);
}

/** DL4J's columns are the candidate, then the forget, output and input gates, then any peepholes. */
function longShortTermMemory(x: SDVariable, layer: Settings, site: Site, suffix = ''): SDVariable {
  const [units, hasPeepholes] = [layer.nOut, !layer.is('LSTM')];
  const weights = matrix(site, `W${suffix}`, layer.nIn, 4 * units);
  const recurrent = matrix(site, `RW${suffix}`, units, 4 * units + (hasPeepholes ? 3 : 0));
  const bias = parameter(site, `b${suffix}`, [4 * units]);
  const gateActivation = layer.child('gateActivationFn');
  const isUsual = gateActivation.is('Sigmoid') && layer.child('activationFn').is('TanH');
  if (isUsual && !hasPeepholes && !site.mask) {
    const reordered = (columns: SDVariable) => {
      const [candidate, forget, output, input] = split(columns, 4, -1);
      return concat([input!, forget!, candidate!, output!], -1);
    };
    return lstm(x, reordered(weights), reordered(recurrent), reordered(bias))[0];
  }
  const square = recurrent.slice(':', `:${4 * units}`);
  const peepholes = hasPeepholes ? [0, 1, 2].map((i) => recurrent.slice(':', 4 * units + i)) : [];
  return overTime(linear(x, weights, bias), units, 2, site, (input, [hidden, cell]) => {
    const [candidate, ...gates] = split(input.add(hidden!.matmul(square)), 4, 1);
    const gate = (i: number, seen: SDVariable) => {
      const z = hasPeepholes ? gates[i]!.add(seen.multiply(peepholes[i]!)) : gates[i]!;
      return applyActivation(z, gateActivation, site);
    };
    const written = gate(2, cell!).multiply(activate(candidate!, layer, site));
    const next = gate(0, cell!).multiply(cell!).add(written);
    return [gate(1, next).multiply(activate(next, layer, site)), next];
  });
}

function simpleRnn(x: SDVariable, layer: Settings, site: Site): SDVariable {
  const units = layer.nOut;
  const [weights, recurrent] = [
    matrix(site, 'W', layer.nIn, units),
    matrix(site, 'RW', units, units),
  ];
  const bias = parameter(site, 'b', [units]);
  const gains = layer.flag('hasLayerNorm') ? split(parameter(site, 'g', [2 * units]), 2) : [];
  const normalized = (z: SDVariable, gain?: SDVariable) =>
    gain ? layerNorm(z, gain, null, LAYER_NORM) : z;
  const inputs = normalized(linear(x, weights), gains[0]).add(bias);
  return overTime(inputs, units, 1, site, (input, [hidden]) => [
    activate(input.add(normalized(hidden!.matmul(recurrent), gains[1])), layer, site),
  ]);
}

export const sequential = (
  add: (x: SDVariable, layer: Settings, site: Site) => SDVariable,
  drops = false,
): Kind => ({
  takes: (layer) => inLayout(layer, layer.nIn, 1),
  drops,
  add: (x, layer, site) => timeFirst(add(timeFirst(x, layer), layer, site), layer),
});

export const RECURRENT_LAYERS: Table<Kind> = {
  'LSTM GravesLSTM': sequential(longShortTermMemory, true),
  SimpleRnn: sequential(simpleRnn, true),
  GravesBidirectionalLSTM: sequential((x, layer, site) => {
    const forward = longShortTermMemory(x, layer, site, 'F');
    const backward = longShortTermMemory(
      x.flip(1),
      layer,
      { ...site, mask: site.mask?.flip(1) },
      'B',
    );
    return forward.add(backward.flip(1));
  }),
  RepeatVector: {
    takes: () => [null],
    drops: true,
    add: (x, layer) => timeFirst(x.expandDims(1).repeat(layer.integer('n'), 1), layer),
  },
};
