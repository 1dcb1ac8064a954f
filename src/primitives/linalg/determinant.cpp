#include "primitives/linalg/determinant.h"

#include <cmath>
#include <numbers>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/complex/lu.h"
#include "kernels/linalg/from_lu.h"
#include "primitives/complex.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/cofactors.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/solve.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using kernels::WideNumber;

void for_each_determinant(const NDArray& a, FunctionRef<void(size_t, WideNumber)> visit) {
  const Arrays factored = lu(a.alias(), DType::kInt32, true);
  const auto count = static_cast<size_t>(element_count(batch_of(a)));
  const auto n = static_cast<size_t>(a.dim(-1));
  const bool single = a.dtype() == DType::kFloat32;
  const std::byte* factors = factored[0].data();
  const int32_t* order = factored[1].data<int32_t>();
  const size_t step = n * n * size_of(a.dtype());
  for (size_t i = 0; i < count; ++i, factors += step, order += n) {
    visit(i, single ? kernels::lu_determinant(reinterpret_cast<const float*>(factors), order, n)
                    : kernels::lu_determinant(reinterpret_cast<const double*>(factors), order, n));
  }
}

void put(const NDArray& out, size_t i, double value) {
  if (out.dtype() == DType::kFloat32) {
    out.data<float>()[i] = static_cast<float>(value);
  } else {
    out.data<double>()[i] = value;
  }
}

/// The determinants of complex matrices, times the real scales; or with a second result, their
/// directions and the logarithms of their magnitudes.
void write_complex_determinants(ArraySpan inputs, ArraySpan outs) {
  const Arrays factored = lu(packed(inputs[0].alias(), DType::kComplex128), DType::kInt32, true);
  const auto n = static_cast<size_t>(inputs[0].dim(-1));
  const NDArray parts = pairs_of(outs[0]);
  std::vector<std::vector<double>> scales;
  for (const NDArray& scale : inputs.subspan(1)) scales.push_back(to_doubles(scale));
  for (size_t i = 0; i < static_cast<size_t>(outs[0].size()); ++i) {
    const auto [re, im, exponent] = kernels::complex::lu_determinant(
        factored[0].data<double>() + 2 * i * n * n, factored[1].data<int32_t>() + i * n, n);
    WideNumber factor{1, exponent};
    for (const std::vector<double>& scale : scales) factor.multiply_by(scale[i]);
    if (outs.size() > 1) {
      const double magnitude = std::hypot(re, im);
      put(outs[1], i, std::log(magnitude) + exponent * std::numbers::ln2);
      factor = {magnitude == 0 ? 0 : 1 / magnitude, 0};
    }
    put(parts, 2 * i, std::ldexp(re * factor.fraction, factor.exponent));
    put(parts, 2 * i + 1, std::ldexp(im * factor.fraction, factor.exponent));
  }
}

NDArray per_matrix(const NDArray& x) { return expand_dims(x, {-2, -1}); }

NDArray determinant_gradient(const Backward& b);

/// The determinant of the first input, times any others, which hold a constant for each matrix.
struct ScaledDeterminant {
  static constexpr Traits traits =
      with_complex(on_matrices("det", Batching::kLeading, Effect::kNone));

  Type infer(ArraySpan inputs) const {
    square_size(inputs[0]);
    return {inputs[0].dtype(), batch_of(inputs[0])};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (is_complex(out.dtype())) return write_complex_determinants(inputs, {&out, 1});
    std::vector<std::vector<double>> scales;
    for (const NDArray& scale : inputs.subspan(1)) scales.push_back(to_doubles(scale));
    for_each_determinant(inputs[0], [&](size_t i, WideNumber value) {
      for (const std::vector<double>& scale : scales) value.multiply_by(scale[i]);
      put(out, i, std::ldexp(value.fraction, value.exponent));
    });
  }
  NDArray vjp(const Backward& b) const {
    return holomorphic_gradient(b, [](const Backward& real) { return determinant_gradient(real); });
  }
};

struct LogDeterminant {
  static constexpr Traits traits =
      with_complex(on_matrices("slogdet", Batching::kLeading, Effect::kNone));

  Types infer(ArraySpan inputs) const {
    const Type sign = ScaledDeterminant{}.infer(inputs);
    return {sign, {real_for(sign.dtype), sign.shape}};
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    if (is_complex(outs[0].dtype())) return write_complex_determinants(inputs, outs);
    for_each_determinant(inputs[0], [&](size_t i, WideNumber value) {
      const auto [fraction, exponent] = value;
      put(outs[0], i, fraction > 0 ? 1 : fraction < 0 ? -1 : fraction);
      put(outs[1], i, std::log(std::abs(fraction)) + exponent * std::numbers::ln2);
    });
  }
  NDArray vjp(const Backward& b) const try {
    NDArray gradient = b.grad(1);
    // The angle of a complex sign is the imaginary part of the same logarithm.
    if (b.grad(0) && is_complex(b.input().dtype())) {
      gradient = make_complex(gradient ? gradient : number(0), imag(b.grad(0) * conj(b.output(0))));
    }
    return gradient ? per_matrix(gradient) * adjoint(inverse(b.input())) : NDArray();
  } catch (...) {
    rethrow_in("the gradient of a determinant's logarithm needs the inverse");
  }
};

/// det(A)·A⁻ᵀ. The inverse's size moves into the first factor, which alone may be out of range.
NDArray through_inverse(Arrays inputs, const NDArray& gradient) {
  const NDArray inverted = matrix_transpose(inverse(inputs[0]));
  inputs.push_back(max(abs(inverted.alias()), Dims{-2, -1}));
  return per_matrix(gradient * nd::apply(ScaledDeterminant{}, inputs)) *
         (inverted / per_matrix(inputs.back()));
}

NDArray determinant_gradient(const Backward& b) {
  const NDArray& a = b.input();
  if (a.size() == 0) return {};
  // Only det itself meets a singular matrix, and a trace would meet that only when it runs.
  if (b.inputs().size() > 1 || is_complex(a.dtype())) return through_inverse(b.inputs(), b.grad());
  try {
    if (!innermost_trace()) return through_inverse(b.inputs(), b.grad());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kSingular) throw;
  }
  const NDArray pivots = diagonal(lu(a.alias(), DType::kInt32, true)[0]);
  const NDArray is_singular = per_matrix(logical_not(all(pivots, Dims{-1})));
  const NDArray identity = embed_diagonal(scalar(1, a.dtype()), {a.dim(-1), a.dim(-1)});
  // A matrix that is not finite keeps its NaN.
  const NDArray cofactors = singular_cofactors(a, is_singular) + per_matrix(b.output().alias());
  return where(is_singular, per_matrix(b.grad()) * cofactors,
               through_inverse({where(is_singular, identity, a)}, b.grad()));
}

}  // namespace

NDArray determinant(const NDArray& a) { return apply(ScaledDeterminant{}, {a}); }

Arrays log_determinant(const NDArray& a) { return apply_many(LogDeterminant{}, {a}); }

}  // namespace nd
