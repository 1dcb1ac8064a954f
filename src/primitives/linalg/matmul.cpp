#include "primitives/linalg/matmul.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/linalg/multiply_run.h"
#include "kernels/linalg/strips.h"
#include "kernels/narrow/few_rows.h"
#include "kernels/narrow/halves.h"
#include "kernels/narrow/transposed.h"
#include "primitives/batch.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/linalg/matrices.h"
#include "primitives/narrow_weights.h"
#include "primitives/shape/views.h"
#include "program/epilogue.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

/// The matrices of a batch side by side, as one.
NDArray side_by_side(const NDArray& x) {
  const int64_t columns = multiply_sizes(element_count(batch_of(x)), x.dim(-1));
  return matrix_transpose(reshape(matrix_transpose(x), {columns, x.dim(-2)}));
}

template <class T>
void multiply_batches(const NDArray& a, const NDArray& b, const NDArray& out) {
  const auto m = static_cast<size_t>(out.dim(-2));
  const auto n = static_cast<size_t>(out.dim(-1));
  for_each_run(batch_of(out), a, b, [&](const PairedRun& run) {
    kernels::multiply_run(run.count, m, n, a.dim(-1), run.of<T>(0), run.of<T>(1),
                          out.data<T>() + run.first * m * n);
  });
}

template <class T>
kernels::StridedMatrix<T> matrix_of(const NDArray& x) {
  return {x.data<T>(), static_cast<ptrdiff_t>(x.strides()[x.ndim() - 2]),
          static_cast<ptrdiff_t>(x.strides().back())};
}

/// All the rows of a's matrices, evenly spaced.
NDArray as_rows(const NDArray& a) { return a.size() == a.dim(-2) * a.dim(-1) ? a : packed(a); }

/// Whether b is the transpose of a contiguous matrix, which is better read where it lies.
bool reads_transposed(const NDArray& b) {
  return reads_weights_in_place && b.ndim() == 2 && !b.is_contiguous() && b.strides()[0] == 1 &&
         b.strides()[1] == b.dim(0);
}

/// False unless b is a constant that can be had in strips.
bool multiply_by_strips(const NDArray& a, const NDArray& b, const NDArray& c,
                        const kernels::TileEpilogue<float>* finish) {
  if (c.dtype() != DType::kFloat32 || !can_keep_packed(b)) return false;
  // a is read first, since it may be the same constant.
  if (reads_transposed(b)) {
    const NDArray rows = packed(a);
    const float* const left = rows.data<float>();
    const auto* const strips = static_cast<const float*>(weights_in_strips(matrix_transpose(b)));
    if (!strips) return false;
    kernels::multiply_transposed_strips(c.size() / c.dim(-1), b.dim(0), b.dim(1), left, strips,
                                        finish, c.data<float>());
    return true;
  }
  const NDArray rows = as_rows(a);
  const auto left = matrix_of<float>(rows);
  const auto* const strips = static_cast<const float*>(weights_in_strips(b));
  if (!strips) return false;
  kernels::multiply_strips(c.size() / c.dim(-1), c.dim(-1), a.dim(-1), left, strips, finish,
                           c.data<float>());
  return true;
}

struct Matmul {
  static constexpr Traits traits{"matmul", Coupling::kProduct, Batching::kBroadcast,
                                 Donation::kDisjoint};

  /// Whether it is all of a's rows times one matrix, as in a network's layer.
  static bool is_layer(const NDArray& a, const NDArray& b) {
    return is_float(a.dtype()) && b.size() == b.dim(-2) * b.dim(-1) && b.size() > 0 &&
           kernels::takes_packed_weights(a.size() / a.dim(-1), b.dim(-1)) && !has_few_rows(a, b);
  }

  static bool has_few_rows(const NDArray& a, const NDArray& b) {
    return a.dtype() == DType::kFloat32 && b.ndim() == 2 && b.is_contiguous() &&
           kernels::has_few_rows(a.size() / a.dim(-1), b.dim(1), b.dim(0));
  }

  Type infer(ArraySpan inputs) const {
    const NDArray& a = inputs[0];
    const NDArray& b = inputs[1];
    return {a.dtype(), broadcast_shapes(batch_of(a), batch_of(b)) + Shape{a.dim(-2), b.dim(-1)}};
  }

  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray& a = inputs[0];
    const NDArray& b = inputs[1];
    if (can_keep_packed(b) && is_layer(a, b)) return eval(inputs, out, {out.dtype(), out.dim(-1)});
    if (multiply_by_strips(a, b, out, nullptr)) return;
    if (has_few_rows(a, b)) {
      return kernels::multiply_few_rows(a.size() / b.dim(0), b.dim(1), b.dim(0),
                                        packed(a).data<float>(), b.data<float>(),
                                        out.data<float>());
    }
    const bool wide = size_of(a.dtype()) == 8;
    if (is_float(a.dtype()))
      return (wide ? multiply_batches<double> : multiply_batches<float>)(a, b, out);
    const NDArray by_columns = matrix_transpose(packed(matrix_transpose(b)));
    (wide ? multiply_batches<uint64_t> : multiply_batches<uint32_t>)(packed(a), by_columns, out);
  }

  void eval(ArraySpan inputs, const NDArray& c, const Epilogue& epilogue) const {
    const NDArray a = as_rows(inputs[0]);
    const NDArray& b = inputs[1];
    const auto k = static_cast<size_t>(b.dim(-2));
    const auto n = static_cast<size_t>(b.dim(-1));
    const auto run = [&]<class T>(T* out) {
      const auto matrix = matrix_of<T>;
      const kernels::TileEpilogue<T> finish = epilogue.finish<T>();
      if constexpr (std::is_same_v<T, float>) {
        if (multiply_by_strips(a, b, c, &finish)) return;
      }
      const NDArray kept = packed_weights(
          b, 1, kernels::packed_size<T>(k, n),
          [&](const NDArray& strips) { kernels::pack_weights(k, n, matrix(b), strips.data<T>()); });
      kernels::multiply_and_finish<T>(c.size() / n, n, k, matrix(a),
                                      {matrix(b), kept ? kept.data<T>() : nullptr}, finish, out);
    };
    c.dtype() == DType::kFloat64 ? run(c.data<double>()) : run(c.data<float>());
  }

  NDArray vjp(const Backward& b) const {
    if (b.index() == 0) return summed_outer(b.grad(), b.input(1), b.input(0));
    return summed_outer(matrix_transpose(b.input(0)), matrix_transpose(b.grad()), b.input(1));
  }
  Form form(ArraySpan inputs) const {
    return {.kind = Form::Kind::kMatmul,
            .takes_epilogue = is_layer(inputs[0], inputs[1]),
            .layer = inputs[1].ndim() == 2 ? Form::Layer::kProduct : Form::Layer::kNone,
            .part = Form::Part::kProduct};
  }
};

/// Rows of float32 times one matrix of float16 or bfloat16, which is never widened as a whole.
struct HalfMatmul {
  static constexpr Traits traits{.name = "half_matmul", .coupling = Coupling::kProduct};

  /// Widening costs little if b is small, or far smaller than a.
  static bool suits(const NDArray& a, const NDArray& b) {
    constexpr int64_t kMinSize = 16;
    if (a.dtype() != DType::kFloat32 || !is_half(b.dtype()) || b.ndim() != 2) return false;
    return std::min(b.dim(0), b.dim(1)) >= kMinSize && b.dim(0) <= kernels::kMaxHalfDepth &&
           a.size() <= 4 * b.size();
  }

  Type infer(ArraySpan inputs) const { return Matmul{}.infer(inputs); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray a = packed(inputs[0]);
    const bool is_transposed = reads_transposed(inputs[1]);
    const NDArray b = is_transposed ? inputs[1] : row_major(inputs[1]);
    kernels::HalfMatrix matrix{b.data<uint16_t>(), b.dtype() == DType::kBFloat16};
    const size_t m = a.size() / b.dim(0);
    if (is_transposed) {
      return kernels::multiply_transposed(m, b.dim(1), b.dim(0), a.data<float>(), matrix,
                                          out.data<float>());
    }
    matrix.can_stream =
        m == 1 && (matrix.is_bfloat || are_finite_halves(are_weights(inputs[1]) ? inputs[1] : b));
    kernels::multiply_halves(m, b.dim(1), b.dim(0), a.data<float>(), matrix, out.data<float>());
  }
  NDArray vjp(const Backward& b) const { return Matmul{}.vjp(b); }
  NDArray batch(const Batch& batch) const {
    return matmul(batch.input(0), batch.aligned(1, batch.ndim(0)));
  }
};

NDArray multiply_matrices(const NDArray& a, const NDArray& b);

/// One real product. A row of a, read as reals, meets each row of b and then that row times i.
NDArray multiply_complex(const NDArray& a, const NDArray& b) {
  const Shape shape = Matmul{}.infer({a, b}).shape;
  if (inferring()) return NDArray::without_data(a.dtype(), shape);
  // The matrix that is copied should be the smaller.
  if (b.size() > 4 * a.size()) {
    return matrix_transpose(multiply_complex(matrix_transpose(b), matrix_transpose(a)));
  }
  const NDArray rows = reshape(view_as_real(a), batch_of(a) + Shape{a.dim(-2), 2 * a.dim(-1)});
  const NDArray product = multiply_matrices(rows, to_real_blocks(b));
  return view_as_complex(reshape(product, shape + Shape{2}));
}

/// b has yet to be converted to a's dtype.
NDArray multiply_matrices(const NDArray& a, const NDArray& b) {
  if (is_complex(a.dtype())) return multiply_complex(a, astype(b, a.dtype()));
  if (HalfMatmul::suits(a, b)) return apply(HalfMatmul{}, {a, b});
  if (a.dim(-1) != 0) return apply(Matmul{}, {a, astype(b, a.dtype())});
  return filled(Matmul{}.infer({a, b}).shape, 0.0, a.dtype());
}

}  // namespace

NDArray summed_outer(const NDArray& x, const NDArray& y, const NDArray& input) {
  if (input.ndim() > 2) return matmul(x, matrix_transpose(y));
  return matmul(side_by_side(x), matrix_transpose(side_by_side(y)));
}

void require_product_shapes(const NDArray& a, const NDArray& b) {
  if (a.ndim() == 0 || b.ndim() == 0 || !sizes_agree(a.dim(-1), b.dim(b.ndim() == 1 ? 0 : -2))) {
    fail(ErrorCode::kShape, "expected shapes [..., m, k] and [..., k, n], got ", a.shape(), " and ",
         b.shape());
  }
}

NDArray matmul(const NDArray& a, const NDArray& b) {
  require_product_shapes(a, b);
  const DType dtype = result_dtype({a, b});
  if (NDArray product = is_complex(dtype) ? NDArray() : narrow_product(a, b, dtype)) return product;
  const DType working = is_float(dtype) || size_of(dtype) >= 4 ? widen_half(dtype) : DType::kInt32;

  const NDArray left = astype(a.ndim() == 1 ? expand_dims(a, {0}) : a, working);
  NDArray product = multiply_matrices(left, b.ndim() == 1 ? expand_dims(b, {1}) : b);
  if (a.ndim() == 1) product = squeeze(product, {-2});
  if (b.ndim() == 1) product = squeeze(product, {-1});
  return astype(product, dtype);
}

}  // namespace nd
