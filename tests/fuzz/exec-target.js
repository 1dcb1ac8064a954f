// Calls a random op with random arguments.
import assert from 'node:assert/strict';
import { ALL_DTYPES } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { EXTREMES, REALS } from './mutations.js';
import { attempt } from './outcome.js';

/** Makes arguments that mostly agree, so that calls get past their checks. */
class ArgumentMaker {
  constructor(chance) {
    this.chance = chance;
    this.usualShape = this.shape();
    this.usualDType = this.sometimes(0.3) ? chance.pick(ALL_DTYPES) : 'float32';
  }

  sometimes = (share) => this.chance.next() < share;
  list = (item) => Array.from({ length: this.chance.pick([0, 1, 1, 2, 2, 2, 3, 4]) }, item);
  real = () => this.chance.pick(this.sometimes(0.7) ? [0.25, 0.5, 1, 2] : REALS);
  integer = () =>
    this.sometimes(0.15) ? this.chance.pick(EXTREMES) : this.chance.pick([-1, 0, 1, 1, 2, 2, 3]);

  /** One with a huge size is empty too, so that it can exist. */
  shape() {
    const sizes = this.chance.shape({ axes: [0, 4], sizes: [1, 1, 2, 2, 2, 3, 3, 4, 9] });
    if (this.sometimes(0.85)) return sizes;
    for (const size of [0, Number(this.chance.pick(EXTREMES.slice(0, 16)))]) {
      sizes[this.chance.integer(0, sizes.length)] = size;
    }
    return sizes.includes(0) ? sizes : [0, ...sizes];
  }

  array(whole) {
    const { chance } = this;
    const shape = this.sometimes(0.6) ? this.usualShape : this.shape();
    const dtype = this.sometimes(0.1) ? chance.pick(ALL_DTYPES) : this.usualDType;
    if (shape.includes(0)) return nd.zeros(shape, whole ? 'int32' : dtype);
    const length = shape.reduce((a, b) => a * b, 1);
    const item = (_, i) => (i < 2 ? BigInt(this.integer()) : BigInt(i % 2));
    const x = whole
      ? nd.array(BigInt64Array.from({ length }, item), { shape })
      : nd.array(Float64Array.from({ length }, this.real), { shape }).astype(dtype);
    return this.sometimes(0.3) ? chance.view(x) : x;
  }

  valueOf(types) {
    const type = this.chance.pick(types.split(' | '));
    if (type.startsWith("'")) return type.slice(1, -1);
    return {
      array: () => (this.sometimes(0.1) ? this.real() : this.array(this.sometimes(0.15))),
      indices: () => this.array(true),
      arrays: () => this.list(() => this.array(false)),
      int: this.integer,
      size: this.integer,
      ints: () => this.list(this.integer),
      shape: () => (this.sometimes(0.5) ? this.shape() : this.list(this.integer)),
      float: this.real,
      floats: () => this.list(this.real),
      bool: () => this.sometimes(0.5),
      dtype: () => this.chance.pick(ALL_DTYPES),
      string: () => this.chance.pick(['ij,jk->ik', '...i,...i', 'ii', 'i,j,k', 'fro', '']),
      slices: () => this.list(() => [0, 1, 2].map(this.integer).join(':')),
      stream: () => undefined,
    }[type]();
  }
}

const textOf = (value) => {
  if (value instanceof nd.NDArray)
    return `${value.dtype}[${value.shape}](${value.data().slice(0, 4)})`;
  return Array.isArray(value) ? `[${value.map(textOf)}]` : String(value);
};

export function execTarget() {
  const infos = nd.ops().map((name) => nd.opInfo(name));
  return (chance, note) =>
    attempt(() => {
      const { name, inputs, attributes } = chance.pick(infos);
      const maker = new ArgumentMaker(chance);
      const given = [...inputs, ...attributes]
        .filter(({ required }) => required || maker.sometimes(0.35))
        .map((parameter) => [parameter.name, maker.valueOf(parameter.type)]);
      note(Buffer.from(`${name} ${given.map(([key, x]) => `${key}=${textOf(x)}`).join(' ')}`));
      const attrs = Object.fromEntries(given);
      nd.random.seed(1);
      let types = [];
      attempt(() => (types = nd.inferOutputs(name, { attrs })));
      const results = nd.exec(name, { attrs });
      types.forEach(({ dtype, shape }, i) => {
        assert.equal(dtype, results[i].dtype);
        shape?.forEach((size, axis) =>
          assert.equal(size ?? results[i].shape[axis], results[i].shape[axis]),
        );
      });
      const [key, first] = given[0] ?? [];
      // A huge broadcast view costs nothing, but its sum takes long.
      if (!(first instanceof nd.NDArray) || results[0]?.size > 1e6) return;
      const total = (x) => nd.sum(nd.exec(name, { attrs: { ...attrs, [key]: x } })[0] ?? 0);
      attempt(() => nd.grad(total)(first));
    });
}
