// Compiled, never run: what an editor must know, and what it must refuse.
import * as nd from 'nd4wasm';
import { init } from 'nd4wasm/embind';

type Same<A, B> = [A, B] extends [B, A] ? true : false;
declare function hasDType<D>(): <X extends nd.NDArray>(
  x: X,
  ...proof: Same<X['dtype'], D> extends true ? [] : [never]
) => void;

const single = nd.array(new Float32Array(4), { shape: [2, 2] });
single.data() satisfies Float32Array;
nd.array([1n]).data() satisfies BigInt64Array;
nd.array([true]).item() satisfies boolean;

hasDType<'float64'>()(nd.array([[1, 2]]));
hasDType<'int8'>()(nd.array([1], { dtype: 'int8' }));
hasDType<'float64'>()(nd.zeros([2]));
hasDType<'uint8'>()(nd.zeros([2], { dtype: 'uint8' }));
hasDType<'float32'>()(single.add(1).matmul(single.T).slice('1:', null).sum(0));
hasDType<'float64'>()(nd.add(single, nd.zeros([2])));
hasDType<'int64'>()(single.astype('int16').sum());
hasDType<'float32'>()(nd.oneHot([1], 3, { on: 2 }));
hasDType<'bool'>()(nd.oneHot([1], 3, { dtype: 'bool' }));
hasDType<'int32'>()(nd.rank(single));
hasDType<'float32'>()(nd.linalg.lu(single)[0]);
hasDType<'int64'>()(nd.linalg.lu(single, { indexDtype: 'int64' })[1]);
hasDType<'float32'>()(nd.random.poisson([3], 4, { seeds: [1, 2n] }));
hasDType<'float32'>()(nd.scope(() => single.add(single)));
hasDType<'int32'>()(single.greater(0).sum());
hasDType<'int16'>()(single.astype('int16').square({ overflow: 'wrap' }));
hasDType<'uint8' | 'float64'>()(nd.image.resize(single.astype('uint8'), [1, 1]));
hasDType<'float32'>()(nd.image.resize(single, [1, 1], { integers: 'numbers' }));
hasDType<'float32'>()(nd.zeros([2], nd.float32));

nd.allclose(single, single, { rtol: 1e-3 }) satisfies boolean;
nd.arrayEqual(single, [1, 2]) satisfies boolean;
nd.isnan(single).any() satisfies boolean;
hasDType<'bool'>()(single.any(0));
hasDType<'bool'>()(nd.all(single, { keepdims: true }));
nd.updaters.adam().learningRate = 0.1;

using sd = new nd.SameDiff();
const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 2] });
nd.matmul(x, single, { name: 'y' }).add(1) satisfies nd.SDVariable;
single.add(x) satisfies nd.SDVariable;
nd.allclose(x, single) satisfies nd.SDVariable;
x.any() satisfies nd.SDVariable;
nd.random.bernoulli([2], 0.5, { graph: sd }) satisfies nd.SDVariable;
sd.output({ x: single }, ['y']).y satisfies nd.NDArray;
single.slice(x, ':') satisfies nd.SDVariable;
nd.meshgrid(single, single, { indexing: 'ij' }) satisfies nd.NDArray[];
hasDType<'float32'>()(nd.meshgrid(single, single)[0]!);
hasDType<'int64'>()(nd.bitwiseAnd(5, 3));

nd.minimize(({ k, w }) => w.multiply(k).sum(), { k: 1, w: [1, 2] }).x.k.item() satisfies number;
hasDType<'float32'>()(nd.minimize(([w]) => w.sum(), [single] as const).x[0]);
nd.vjp((w) => w.exp(), [1, 2])[1]([1, 0]) satisfies nd.NDArray;
nd.checkGradient(({ w }: { w: nd.NDArray }) => w.sum(), { w: 1 }).ok satisfies boolean;

const compiled = nd.jit((w: nd.NDArray, rate: number) => ({ y: w.multiply(rate) }));
compiled(single, 2).y satisfies nd.NDArray;
compiled.explain(single, 2) satisfies string;
(await compiled.runAsync([single, 2], { signal: AbortSignal.timeout(1) })).y satisfies nd.NDArray;
nd.vmap(
  nd.grad((w: nd.NDArray) => w.sum()),
  { inAxes: [0] },
)(single) satisfies nd.NDArray;
nd.jvp((w) => w.exp(), [1, 2], [1, 0])[1] satisfies nd.NDArray;
nd.scan((total, item) => [total.add(item), total], 0, single)[1] satisfies nd.NDArray;
nd.whileLoop(
  [1, 0],
  (v) => v.less(9),
  (v, n) => [v.multiply(3), n.add(1)],
)[1] satisfies nd.NDArray;
nd.cond(
  single.sum().greater(0),
  () => single,
  () => single.negative(),
) satisfies nd.NDArray;
nd.grad((v: nd.SDVariable) => v.sum())(x) satisfies nd.SDVariable;
(await sd.outputAsync({ x: single }, ['y'])).y satisfies nd.NDArray;

nd.exec(
  new nd.DynamicCustomOp('conv2d').addInputArgument(single, single).addIArgument(3, 3),
) satisfies nd.NDArray[];
new nd.Lu(sd, x).addIArgument(9).outputVariable() satisfies nd.SDVariable;

const bare = await init();
const matrix = new bare.NDArray(new Float32Array(4), [2, 2]);
new bare.OneHot(matrix, 3, -1, 1, 0, 'int8').exec()[0]?.shape() satisfies number[] | undefined;
// @ts-expect-error: the wrapper's arrays belong to another instance
new bare.Lu(single);

// @ts-expect-error: a compiled function keeps its parameters' types
compiled(single, 'fast');
// @ts-expect-error: sort does not flatten
nd.sort(single, null);
// @ts-expect-error: a misspelt option
nd.oneHot([1], 3, { axes: 0 });
// @ts-expect-error: no such dtype
nd.zeros([1], 'float');
// @ts-expect-error: a missing argument
nd.oneHot([1]);
// @ts-expect-error: float32 data needs a Float32Array
single.data(new Float64Array(4));

// Ordinary lines need no cast.
const numbers: number[] = nd.arange(3).toArray();
single.toArray(2)[0]![0] satisfies number | undefined;
nd
  .valueAndGrad((w) => w.sum())(numbers)
  .value.item() satisfies number;
single.item(0, 1) satisfies number;

function layer<V extends nd.NDArray | nd.SDVariable>(input: V, weights: V, bias?: V): V {
  return nd.nn.relu(nd.nn.linear(nd.multiply(input, [1, 2]), weights, bias));
}
layer(single, single) satisfies nd.NDArray;
layer(x, x) satisfies nd.SDVariable;
nd.add(single, x) satisfies nd.SDVariable;
nd.add(x, [1, 2]) satisfies nd.SDVariable;
nd.exp(single, { graph: sd }) satisfies nd.SDVariable;

hasDType<'complex64'>()(nd.fft.rfft(single));
hasDType<'float32'>()(nd.abs(nd.complex(single, single)));
hasDType<'complex128'>()(nd.linalg.eig(nd.eye(2))[0]);
nd.complex(1, 2).item().re satisfies number;
nd.sosfilt(nd.butter(2, 0.1, { output: 'sos' }), numbers) satisfies nd.NDArray;
nd.solveIvp((_, y) => y.negative(), [0, 1], [1]).y.data() satisfies Float64Array;
nd.curveFit((t, a) => t.multiply(a), numbers, numbers)[1] satisfies nd.NDArray;
