#include "primitives/linalg/lu.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/complex/lu.h"
#include "kernels/linalg/lu.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/permute_rows.h"
#include "primitives/linalg/triangular_solve.h"
#include "primitives/shape/diagonals.h"

namespace nd {
namespace {

/// Pᵀ·L⁻ᵀ·M·U⁻ᵀ, where M is Lᵀ·G below the diagonal and G·Uᵀ elsewhere, each from that part of G.
NDArray lu_gradient(const Backward& b) {
  const NDArray& factors = b.output();
  const NDArray below = matmul(matrix_transpose(unit_lower(factors)), tril(b.grad(), -1));
  const NDArray above = matmul(triu(b.grad()), matrix_transpose(triu(factors)));
  const NDArray half = triangular_solve(matrix_transpose(factors), tril(below, -1) + triu(above),
                                        Triangle::kUpper, Diagonal::kUnit);
  const NDArray solved = triangular_solve(factors, matrix_transpose(half), Triangle::kUpper);
  return permute_rows(matrix_transpose(solved), b.output(1), true);
}

template <class T>
std::optional<kernels::ZeroPivot> factor(const NDArray& a, const NDArray& factors,
                                         const NDArray& permutation) {
  // A view is gathered into the output and factored there, so that it needs no other memory.
  if (!a.is_contiguous()) write_elements(a, factors);
  const auto n = static_cast<size_t>(a.dim(-1));
  return kernels::lu_factor((a.is_contiguous() ? a : factors).data<T>(), permutation.size() / n, n,
                            factors.data<T>(), permutation.data<int32_t>());
}

std::optional<kernels::ZeroPivot> factor_complex(const NDArray& a, const NDArray& factors,
                                                 const NDArray& permutation) {
  const NDArray wide = copy_elements(a, DType::kComplex128);
  const auto n = static_cast<size_t>(a.dim(-1));
  const auto zero = kernels::complex::lu_factor(wide.data<double>(), permutation.size() / n, n,
                                                permutation.data<int32_t>());
  write_elements(wide, factors);
  return zero;
}

struct Lu {
  static constexpr Traits traits = with_complex(on_matrices("lu"));
  bool allows_singular;

  Types infer(ArraySpan inputs) const {
    const int64_t n = square_size(inputs[0]);
    const Shape rows = batch_of(inputs[0]) + Shape{n};
    return {{inputs[0].dtype(), rows + Shape{n}}, {DType::kInt32, rows}};
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    const NDArray& a = inputs[0];
    const auto zero = (is_complex(a.dtype())          ? factor_complex
                       : a.dtype() == DType::kFloat32 ? factor<float>
                                                      : factor<double>)(a, outs[0], outs[1]);
    if (zero && !allows_singular) fail_as_singular(a, zero->matrix, zero->column);
  }
  NDArray vjp(const Backward& b) const {
    return holomorphic_gradient(b, [](const Backward& real) { return lu_gradient(real); });
  }
};

}  // namespace

NDArray unit_lower(const NDArray& factors) {
  const int64_t n = square_size(factors);
  return tril(factors, -1) + embed_diagonal(scalar(1, factors.dtype()), {n, n});
}

Arrays lu(const NDArray& a, DType index_dtype, bool allow_singular) {
  square_size(a);
  if (!is_inexact(a.dtype()) || is_half(a.dtype())) {
    fail(ErrorCode::kDType, "expected float32 or float64 matrices, got ", a.dtype());
  }
  if (index_dtype != DType::kInt32 && index_dtype != DType::kInt64) {
    fail(ErrorCode::kDType, "expected int32 or int64 for the permutation, got ", index_dtype);
  }
  Arrays results = apply_many(Lu{allow_singular}, {a});
  results[1] = astype(results[1], index_dtype);
  return results;
}

}  // namespace nd
