// The array API standard, 2024.12, apart from devices and DLPack.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { ALL_DTYPES, assertArray, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const MAIN = `
  abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2
  atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
  broadcast_arrays broadcast_shapes broadcast_to can_cast ceil clip concat conj copysign cos
  cosh count_nonzero cumulative_prod cumulative_sum diff divide empty empty_like equal exp
  expand_dims expm1 eye finfo flip floor floor_divide full full_like greater greater_equal hypot
  iinfo imag isdtype isfinite isinf isnan less less_equal linspace log log10 log1p log2
  logaddexp logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum
  mean meshgrid min minimum moveaxis multiply negative nextafter nonzero not_equal ones
  ones_like permute_dims positive pow prod real reciprocal remainder repeat reshape result_type
  roll round searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum
  take take_along_axis tan tanh tensordot tile tril triu trunc unique_all unique_counts
  unique_inverse unique_values unstack var vecdot where zeros zeros_like`;
const LINALG = `
  cholesky cross det diagonal eigh eigvalsh inv matmul matrix_norm matrix_power matrix_rank
  matrix_transpose outer pinv qr slogdet solve svd svdvals tensordot trace vecdot vector_norm`;
const FFT = `
  fft fftfreq fftn fftshift hfft ifft ifftn ifftshift ihfft irfft irfftn rfft rfftfreq rfftn`;
const DTYPES = `bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64
  complex128`;

const namesIn = (text) =>
  text
    .trim()
    .split(/\s+/)
    .map((name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));

describe("the array API standard's names", () => {
  for (const [title, space, text] of [
    ['main', nd, MAIN],
    ['linalg', nd.linalg, LINALG],
    ['fft', nd.fft, FFT],
  ]) {
    it(`has every function of ${title}`, () => {
      assert.deepEqual(
        namesIn(text).filter((name) => typeof space[name] !== 'function'),
        [],
      );
    });
  }

  it('has the constants and the dtypes', () => {
    assert.deepEqual(
      [nd.e, nd.inf, nd.nan, nd.newaxis, nd.pi],
      [Math.E, Infinity, NaN, null, Math.PI],
    );
    for (const name of namesIn(DTYPES)) assert.equal(nd.zeros([1], nd[name]).dtype, name);
  });

  it("has an array's attributes", () => {
    const x = nd.zeros([4, 2, 3]);
    assert.deepEqual([x.ndim, x.size, x.mT.shape, x.T.shape], [3, 24, [4, 3, 2], [3, 2, 4]]);
    const sd = new nd.SameDiff();
    assert.deepEqual(sd.constant('x', x).mT.shape, [4, 3, 2]);
    sd.dispose();
  });

  it('describes itself', () => {
    const info = nd.arrayNamespaceInfo();
    assert.equal(nd.arrayApiVersion, '2024.12');
    assert.equal(nd.zeros(Array(info.capabilities()['max dimensions']).fill(1)).size, 1);
    assert.equal(info.defaultDtypes().indexing, nd.argmax([1]).dtype);
    assert.deepEqual(info.dtypes({ kind: ['bool', 'int8'] }), { bool: 'bool', int8: 'int8' });
  });
});

describe('questions about dtypes and shapes', () => {
  it('finfo gives the limits that the floats have', () => {
    for (const dtype of ['float16', 'bfloat16', 'float32', 'float64']) {
      const { eps, max, min, bits } = nd.finfo(nd.zeros([], dtype));
      const next = (from, to) => nd.nextafter(nd.array(from, { dtype }), to).item();
      assert.deepEqual([eps, max, min], [next(1, 2) - 1, next(Infinity, 0), next(-Infinity, 0)]);
      assert.equal(nd.finfo(dtype).smallestNormal * eps, next(0, 1));
      assert.equal(bits, 8 * nd.zeros([], dtype).bytes().length);
    }
    assertFails(() => nd.finfo('int8'), 'dtype', /^finfo: expected a float dtype/);
  });

  it('iinfo gives bigints for 64 bits', () => {
    assert.deepEqual(nd.iinfo('int8'), { bits: 8, max: 127, min: -128, dtype: 'int8' });
    assert.deepEqual(nd.iinfo('uint64'), {
      bits: 64,
      max: 2n ** 64n - 1n,
      min: 0n,
      dtype: 'uint64',
    });
    assertFails(() => nd.iinfo('bool'), 'dtype', /^iinfo: expected an integer dtype/);
  });

  it('isdtype knows the kinds', () => {
    const of = (kind) => ALL_DTYPES.filter((dtype) => nd.isdtype(dtype, kind)).join(' ');
    assert.equal(of('signed integer'), 'int8 int16 int32 int64');
    assert.equal(of(['bool', 'unsigned integer']), 'bool uint8 uint16 uint32 uint64');
    assert.equal(of('real floating'), 'float16 bfloat16 float32 float64');
    assert.equal(of('numeric'), of(['integral', 'real floating', 'complex floating']));
    assert.equal(of('int8'), 'int8');
    assertFails(() => nd.isdtype('int8', 'integer'), 'argument', /one of 'bool', 'signed/);
  });

  it('resultType and canCast follow the ops', () => {
    for (const a of ALL_DTYPES) {
      for (const b of ALL_DTYPES) {
        const { dtype } = nd.maximum(nd.zeros([], a), nd.zeros([], b));
        assert.deepEqual([nd.resultType(a, b), nd.canCast(a, b)], [dtype, dtype === b]);
      }
    }
    assert.equal(nd.resultType(0.5, nd.zeros([2], 'int8'), 'float32'), 'float32');
    assert.equal(nd.resultType('uint8', 1000, -1n, true), 'uint8');
    assert.equal(nd.resultType('int32', 0.5), 'float64');
    assertFails(() => nd.resultType(1), 'argument', /^resultType: expected at least one dtype/);
  });

  it('broadcastShapes', () => {
    assert.deepEqual(nd.broadcastShapes([2, 1, 0], [3, 1], 1, []), [2, 3, 0]);
    assertFails(() => nd.broadcastShapes([2], [3]), 'shape', /cannot broadcast \[2\] and \[3\]/);
    assertFails(() => nd.broadcastShapes([-1]), 'shape', /cannot broadcast/);
  });
});

describe('the option copy', () => {
  const shares = (make) => {
    const x = nd.zeros([2, 2]);
    const y = make(x);
    x.assign(1);
    return y.all();
  };

  it('chooses between a view and a copy', () => {
    assert.ok(shares((x) => nd.asarray(x)) && !shares((x) => nd.asarray(x, { copy: true })));
    assert.ok(
      shares((x) => x.astype('float64', { copy: false })) && !shares((x) => x.astype('float64')),
    );
    assert.ok(
      shares((x) => x.reshape([4], { copy: false })) &&
        !shares((x) => x.reshape([4], { copy: true })),
    );
    assertArray(nd.asarray([1, 2], { dtype: 'int8' }), [1, 2], 'int8');
    assertArray(nd.ones([1]).astype('int8', { copy: false }), [1], 'int8');
  });

  it('refuses where only a copy would do', () => {
    assertFails(() => nd.eye(2).T.reshape([4], { copy: false }), 'argument', /only a copy/);
    assertFails(() => nd.asarray([1], { copy: false }), 'argument', /^asarray: only an NDArray/);
  });
});
