#pragma once

#include "array/apply.h"
#include "core/function_ref.h"
#include "kernels/decompositions/decompositions.h"

// What the decompositions share. Like NumPy's, they all compute in float64.
namespace nd {

/// The dtype of results: that of floats and complex numbers, and otherwise float64.
constexpr DType decomposed_dtype(DType dtype) {
  return is_inexact(dtype) ? dtype : DType::kFloat64;
}

/// a in float64, or complex128. Any shape but [..., m, n] is an error.
NDArray float64_matrices(const NDArray& a);

/// min(m, n), or kUnknown.
int64_t diagonal_length(const NDArray& a);

/// Factors one matrix into its part of each result. Those beyond the last result are null.
using FactorOne = FunctionRef<kernels::Outcome(const double* matrix, double* const* results)>;

/// For a primitive whose up to three results have a's batch axes, followed by the given ones.
/// Vectors are real.
Types factor_types(const NDArray& a, std::initializer_list<Shape> shapes);

/// A matrix that is not finite gives NaN throughout its results.
void factor_each(const NDArray& a, ArraySpan outs, FactorOne factor);

/// Views of vectors [..., n] as matrices [..., 1, n] and [..., n, 1].
NDArray as_rows(const NDArray& vectors);
NDArray as_columns(const NDArray& vectors);

/// A view of some columns of each matrix, or of its first rows.
NDArray columns_of(const NDArray& a, int64_t start, int64_t count);
NDArray top_rows(const NDArray& a, int64_t count);

/// Aᴴ·B and A·Bᴴ.
NDArray transposed_times(const NDArray& a, const NDArray& b);
NDArray times_transposed(const NDArray& a, const NDArray& b);

/// a / b, but 0 for 0 / 0.
NDArray divide_or_zero(const NDArray& a, const NDArray& b);

/// The gradient for an output, with zeros for one that nothing used.
NDArray grad_or_zeros(const Backward& b, size_t output);

/// Fails with the message if the result depends on an output's columns (axis -1) or rows (-2)
/// beyond the first few.
void refuse_use_beyond(const Backward& b, size_t output, int64_t axis, int64_t count,
                       const std::string& message);

}  // namespace nd
