// What follows from the Schur form of a matrix that need not be symmetric.
#include <limits>

#include "array/elements.h"
#include "core/error.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/ties.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/matrix_function.h"
#include "primitives/linalg/solve.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"

namespace nd {
namespace {

using kernels::Outcome;

size_t parts_in(const NDArray& x) { return is_complex(x.dtype()) ? 2 : 1; }

kernels::SquareMatrix square_at(const double* matrix, const NDArray& a) {
  return {matrix, static_cast<size_t>(a.dim(-1)), parts_in(a)};
}

NDArray square_matrices(const NDArray& a) {
  square_size(a);
  return float64_matrices(a);
}

/// A vector may not grow, and its largest element stays real. Gives the cotangent for vectors that
/// are free of both ties.
NDArray without_normalization(const NDArray& v, const NDArray& grad) {
  const NDArray fixed = v.alias();
  const NDArray heights = except_where(imag(fixed), real(fixed));
  const NDArray is_pivot =
      equal(as_columns(iota(v.dim(-2), DType::kInt32)), argmax(heights, -2, true));
  const NDArray overlap = sum(conj(v) * grad, Dims{-2}, true);
  const NDArray pivots = sum(only_where(is_pivot, real(v)), Dims{-2}, true);
  return grad - v * real(overlap) -
         only_where(is_pivot, make_complex(number(0), imag(overlap) / pivots));
}

struct Eig {
  static constexpr Traits traits = with_complex(on_matrices("eig"));
  DType given;
  bool has_vectors;

  Types infer(ArraySpan inputs) const {
    const Shape values = batch_of(inputs[0]) + Shape{square_size(inputs[0])};
    Types types{{DType::kComplex128, values}};
    if (has_vectors) types.push_back({DType::kComplex128, values + Shape{values.back()}});
    return types;
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    factor_each(inputs[0], outs, [&](const double* matrix, double* const* results) {
      return kernels::factor_eigen(square_at(matrix, inputs[0]), results[0], results[1]);
    });
  }

  /// V⁻ᴴ·M·Vᴴ, where M has the values' cotangents on its diagonal.
  NDArray vjp(const Backward& b) const {
    if (b.input().size() == 0) return {};
    const NDArray v = has_vectors ? b.output(1) : apply_many(Eig{given, true}, {b.input()})[1];
    NDArray right = as_columns(grad_or_zeros(b, 0)) * adjoint(v);
    if (has_vectors && b.grad(1)) {
      const NDArray& w = b.output(0);
      const NDArray turns = transposed_times(v, without_normalization(v, b.grad(1)));
      const NDArray others = tril(turns, -1) + triu(turns, 1);
      right = right + times_transposed(divide_or_zero(others, conj(gaps_between(w))), v) +
              nan_where_used(b, 1, false, Ambiguous(b, w, given).repeated);
    }
    const NDArray gradient = solve(adjoint(v), right);
    return is_complex(given) ? gradient : real(gradient);
  }
};

struct Schur {
  static constexpr Traits traits = with_complex(on_matrices("schur"));
  DType dtype;

  Types infer(ArraySpan inputs) const {
    return {{dtype, inputs[0].shape()}, {dtype, inputs[0].shape()}};
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    factor_each(inputs[0], outs, [&](const double* matrix, double* const* results) {
      return kernels::factor_schur(square_at(matrix, inputs[0]), parts_in(outs[0]), results[0],
                                   results[1]);
    });
  }
};

struct PrincipalValue {
  static constexpr Traits traits = with_complex(on_matrices("matrix_function"));
  kernels::MatrixFunction function;
  DType given;

  Type infer(ArraySpan inputs) const { return type_of(inputs[0]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray& a = inputs[0];
    const double epsilon = std::max(resolution_of(given), std::numeric_limits<double>::epsilon());
    int64_t index = 0;
    factor_each(a, {&out, 1}, [&](const double* matrix, double* const* results) {
      const Outcome outcome =
          kernels::matrix_function(function, square_at(matrix, a), epsilon, results[0]);
      if (outcome == Outcome::kSingular) {
        fail(ErrorCode::kSingular, name_in_batch(a, index), " is singular, and has no ",
             function == kernels::MatrixFunction::kLogarithm ? "logarithm" : "square root");
      }
      if (outcome == Outcome::kNotReal) {
        fail(ErrorCode::kDType, name_in_batch(a, index),
             " has a negative eigenvalue, so the result is not real: convert it with "
             "astype('complex128') first");
      }
      ++index;
      return outcome;
    });
  }
  NDArray vjp(const Backward& b) const {
    if (b.input().size() == 0) return {};
    return matrix_function_gradient(b, scale_of_matrices(b.input()),
                                    [&](const NDArray& blocks) { return apply(*this, {blocks}); });
  }
};

}  // namespace

Arrays eig(const NDArray& a) { return apply_many(Eig{a.dtype(), true}, {square_matrices(a)}); }
NDArray eigvals(const NDArray& a) { return apply(Eig{a.dtype(), false}, {square_matrices(a)}); }

Arrays schur(const NDArray& a, bool as_complex) {
  const NDArray matrices = square_matrices(a);
  return apply_many(Schur{as_complex ? DType::kComplex128 : matrices.dtype()}, {matrices});
}

NDArray sqrtm(const NDArray& a) {
  return apply(PrincipalValue{kernels::MatrixFunction::kSquareRoot, a.dtype()},
               {square_matrices(a)});
}

NDArray logm(const NDArray& a) {
  return apply(PrincipalValue{kernels::MatrixFunction::kLogarithm, a.dtype()},
               {square_matrices(a)});
}

}  // namespace nd
