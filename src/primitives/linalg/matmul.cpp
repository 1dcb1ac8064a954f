#include "primitives/linalg/matmul.h"

#include "array/apply.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/linalg/gemm.h"
#include "primitives/convert.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray matmul_gradient(const Backward& b) {
  return b.index() == 0 ? matmul(b.grad(), swap_axes(b.input(1), -1, -2))
                        : matmul(swap_axes(b.input(0), -1, -2), b.grad());
}

constexpr Primitive kMatmul{"matmul", matmul_gradient, OutputUse::kDisjoint};

Shape batch_of(const NDArray& x) { return x.shape().first(x.ndim() - 2); }

template <class T>
kernels::StridedMatrix<T> matrix_at(const std::byte* data, const NDArray& x) {
  return {reinterpret_cast<const T*>(data), static_cast<ptrdiff_t>(x.strides()[x.ndim() - 2]),
          static_cast<ptrdiff_t>(x.strides().back())};
}

template <class T>
void multiply_batches(const NDArray& a, const NDArray& b, const NDArray& out) {
  const Shape a_batch = batch_of(a);
  const Shape b_batch = batch_of(b);
  const kernels::StridedView batches[] = {{a.data(), a.dtype(), a_batch, a.strides()},
                                          {b.data(), b.dtype(), b_batch, b.strides()}};
  kernels::RowIterator rows(batch_of(out), batches);
  const auto m = static_cast<size_t>(out.dim(-2));
  const auto n = static_cast<size_t>(out.dim(-1));
  T* product = out.data<T>();
  do {
    for (ptrdiff_t i = 0; static_cast<size_t>(i) < rows.length(); ++i, product += m * n) {
      kernels::gemm(kernels::GemmMode::kAssign, m, n, a.dim(-1),
                    matrix_at<T>(rows.row(0) + i * rows.step(0), a),
                    matrix_at<T>(rows.row(1) + i * rows.step(1), b), product, n);
    }
  } while (rows.next());
}

NDArray multiply_matrices(const NDArray& a, const NDArray& b) {
  const Shape shape = broadcast_shapes(batch_of(a), batch_of(b)) + Shape{a.dim(-2), b.dim(-1)};
  if (a.dim(-1) == 0) return filled(shape, 0.0, a.dtype());
  return apply(kMatmul, {a, b}, a.dtype(), shape, [&](const NDArray& out) {
    (a.dtype() == DType::kFloat32 ? multiply_batches<float> : multiply_batches<double>)(a, b, out);
  });
}

}  // namespace

NDArray matmul(const NDArray& a, const NDArray& b) {
  if (a.ndim() == 0 || b.ndim() == 0 || !sizes_agree(a.dim(-1), b.dim(b.ndim() == 1 ? 0 : -2))) {
    fail(ErrorCode::kShape, "expected shapes [..., m, k] and [..., k, n], got ", a.shape(), " and ",
         b.shape());
  }
  const DType dtype = result_dtype({a, b});
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected float matrices, got ", dtype);

  const NDArray left = astype(a.ndim() == 1 ? expand_dims(a, {0}) : a, widen_half(dtype));
  const NDArray right = astype(b.ndim() == 1 ? expand_dims(b, {1}) : b, widen_half(dtype));
  NDArray product = multiply_matrices(left, right);
  if (a.ndim() == 1) product = squeeze(product, {-2});
  if (b.ndim() == 1) product = squeeze(product, {-1});
  return astype(product, dtype);
}

}  // namespace nd
