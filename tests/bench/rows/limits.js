// Our share of what the machine can do through WebAssembly.
import loadWabt from 'wabt';
import * as nd from '../../support/nd.js';
import { randomArray } from '../linear-algebra.js';
import { ours } from '../peers.js';

const N = 1024;
const TURNS = 100_000;
/** These rows' results are checked where they meet their peers. */
const check = () => {};

async function instantiate(text) {
  const { buffer } = (await loadWabt()).parseWat('', text, { relaxed_simd: true }).toBinary({});
  return (await WebAssembly.instantiate(buffer)).instance.exports;
}

/** Independent multiply-adds on registers alone, scaled to the count in a matmul. */
async function registerLoop(dtype, chains, isFused) {
  const [type, lanes] = dtype === 'float32' ? ['f32x4', 4] : ['f64x2', 2];
  const each = (line) => Array.from({ length: chains }, (_, i) => line(`$s${i}`, i)).join('\n');
  const splat = (value) => `(${type}.splat (${type.slice(0, 3)}.convert_i32_s ${value}))`;
  const step = (sum) =>
    isFused
      ? `(${type}.relaxed_madd (local.get $a) (local.get $b) (local.get ${sum}))`
      : `(${type}.add (${type}.mul (local.get ${sum}) (local.get $a)) (local.get $b))`;
  const { run } = await instantiate(`(module
    (func (export "run") (param $turns i32) (param $one i32) (result i32)
      (local $a v128) (local $b v128) ${each((sum) => `(local ${sum} v128)`)}
      (local.set $a ${splat('(local.get $one)')})
      (local.set $b ${splat('(local.get $turns)')})
      ${each((sum, i) => `(local.set ${sum} ${splat(`(i32.const ${i})`)})`)}
      (loop
        ${each((sum) => `(local.set ${sum} ${step(sum)})`)}
        (br_if 0 (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
      (local.get $a) ${each((sum) => `(local.get ${sum}) (v128.xor)`)} (v128.any_true)))`);
  return { run: () => run(TURNS, 1), scale: N ** 3 / (TURNS * chains * lanes) };
}

async function prepareMatmul(dtype) {
  const [a, b] = [1, 2].map((seed) => randomArray([N, N], dtype, seed));
  const contestants = { nd4wasm: ours(() => a.matmul(b)) };
  contestants['multiply and add'] = await registerLoop(dtype, 12, false);
  if (nd.runtime().variant === 'relaxed') {
    contestants['fused multiply-add'] = await registerLoop(dtype, 12, true);
  }
  return { check, contestants };
}

function prepareLu() {
  const a = randomArray([N, N]);
  const contestants = {
    nd4wasm: ours(() => nd.scope(() => nd.linalg.lu(a)[0])),
    'a third of our matmul': { ...ours(() => a.matmul(a)), scale: 1 / 3 },
  };
  return { check, contestants };
}

/** `work` writes 4 MB. */
const againstFill = (work) => async () => {
  const { fill } = await instantiate(`(module (memory 64)
    (func (export "fill") (memory.fill (i32.const 0) (i32.const 1) (i32.const 4000000))))`);
  return { check, contestants: { nd4wasm: ours(work()), 'memory fill': { run: fill } } };
};

function oneHot() {
  const labels = nd.random.integers([10_000], 0, 100);
  return () => nd.oneHot(labels, 100);
}

export const rows = [
  ...['float32', 'float64'].map((dtype) => ({
    name: `matmul ${dtype}, share of the register limit`,
    floor: 0.75,
    goal: 0.9,
    prepare: () => prepareMatmul(dtype),
  })),
  { name: "LU, share of our matmul's rate", floor: 0.65, goal: 0.85, prepare: prepareLu },
  { name: 'one-hot, share of the fill rate', prepare: againstFill(oneHot) },
  {
    name: 'Bernoulli, share of the fill rate',
    prepare: againstFill(() => () => nd.random.bernoulli([1e6], 0.3)),
  },
].map((row) => ({ ...row, isShare: true }));
