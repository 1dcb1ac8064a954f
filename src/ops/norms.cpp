#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/decompositions/decompositions.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/solve.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// The order of a norm, which is the second parameter of each op here.
struct Order {
  enum Kind : uint8_t { kFrobenius, kNuclear, kNumber, kAbsent };

  explicit Order(const Arguments& arguments) {
    constexpr size_t kIndex = 1;
    const Value& given = arguments.values()[kIndex];
    if (std::holds_alternative<std::string>(given)) {
      kind = arguments.get<Kind>(kIndex);
    } else if (is_given(given)) {
      kind = kNumber;
      value = arguments.real(kIndex);
    }
  }

  Kind kind = kAbsent;
  double value = 2;
};

NDArray computable(const NDArray& x) { return astype(x, widen_half(decomposed_dtype(x.dtype()))); }

/// Over the last two axes.
NDArray matrix_norm(const NDArray& a, const Order& order) {
  if (order.kind == Order::kNuclear) return sum(svdvals(a), Dims{-1});
  if (order.kind != Order::kNumber) return vector_norm(a, 2, Dims{-2, -1}, false);
  const double size = std::fabs(order.value);
  if (size != 1 && size != 2 && size != INFINITY) {
    fail(ErrorCode::kArgument, "expected 'fro', 'nuc', ±1, ±2 or ±Infinity for the ord of a ",
         "matrix, got ", order.value);
  }
  const NDArray candidates = size == 2 ? svdvals(a) : sum(abs(a), Dims{size == 1 ? -2 : -1});
  return order.value > 0 ? max_or_zero(candidates, {-1}, false) : min(candidates, Dims{-1});
}

NDArray norm(const NDArray& x, const Order& order, const Axes& axes, bool keepdims) {
  if (!axes && order.kind == Order::kAbsent) return vector_norm(x, 2, axes, keepdims);
  const Dims chosen = axes ? normalize_axes(*axes, x.ndim()) : Dims::iota(x.ndim());
  if (chosen.size() == 2) {
    const NDArray norms = matrix_norm(move_axes(x, chosen, {-2, -1}), order);
    return keepdims ? expand_dims(norms, chosen) : norms;
  }
  if (chosen.size() != 1) {
    fail(ErrorCode::kShape, "expected the one axis of vectors or the two of matrices, got axes ",
         chosen, " of shape ", x.shape());
  }
  if (order.kind < Order::kNumber) {
    fail(ErrorCode::kArgument, "expected a number for the ord of a vector, got ",
         order.kind == Order::kNuclear ? "'nuc'" : "'fro'");
  }
  return vector_norm(x, order.value, axes, keepdims);
}

NDArray cond_from_singular_values(const NDArray& a, double order) {
  const NDArray s = svdvals(a);
  const NDArray largest = max(s, Dims{-1});
  const NDArray smallest = min(s, Dims{-1});
  return order > 0 ? largest / smallest : smallest / largest;
}

NDArray cond_from_inverse(const NDArray& a, const Order& order) {
  const int64_t n = square_size(a);
  const NDArray is_regular = all(diagonal(lu(a, DType::kInt32, true)[0]), Dims{-1});
  const NDArray identities = embed_diagonal(scalar(1, a.dtype()), {n, n});
  const NDArray inverted = inverse(where(expand_dims(is_regular, {-2, -1}), a, identities));
  return where(is_regular, matrix_norm(a, order) * matrix_norm(inverted, order), number(NAN));
}

NDArray cond(const NDArray& x, const Order& order) {
  const NDArray a = float64_matrices(x);
  if (a.dim(-2) == 0 || a.dim(-1) == 0) {
    fail(ErrorCode::kShape, "expected matrices with at least one element, got ", a.shape());
  }
  const NDArray ratio = order.kind >= Order::kNumber && std::fabs(order.value) == 2
                            ? cond_from_singular_values(a, order.value)
                            : cond_from_inverse(a, order);
  // As in NumPy, only a NaN in the matrix gives NaN.
  const NDArray has_nan = any(isnan(a), Dims{-2, -1});
  return where(logical_and(isnan(ratio), logical_not(has_nan)), number(INFINITY), ratio);
}

NDArray in_dtype_for(const NDArray& x, const NDArray& norms) {
  return astype(norms, real_for(decomposed_dtype(x.dtype())));
}

NDArray norm_op(const NDArray& x, const Arguments& arguments) {
  return in_dtype_for(x, norm(computable(x), Order(arguments), arguments.named<Dims>("axis"),
                              arguments.flag("keepdims")));
}

NDArray vector_norm_op(const NDArray& x, double order, const Axes& axes, bool keepdims) {
  return in_dtype_for(x, vector_norm(computable(x), order, axes, keepdims));
}

NDArray matrix_norm_op(const NDArray& x, const Arguments& arguments) {
  return in_dtype_for(
      x, norm(computable(x), Order(arguments), Dims{-2, -1}, arguments.flag("keepdims")));
}

NDArray cond_op(const NDArray& x, const Arguments& arguments) {
  return in_dtype_for(x, cond(computable(x), Order(arguments)));
}

constexpr Op kOps[] = {
    {"linalg.norm(x: array, ord: 'fro'|'nuc'|float?, axis: ints?, *, keepdims: bool = false) "
     "-> y: magnitude(x)",
     "The vector norm along one axis, or the matrix norm over two. Without ord, the root of the "
     "sum of squares.",
     bind<norm_op>, kComplex},
    {"linalg.vectorNorm(x: array, *, ord: float = 2, axis: ints?, keepdims: bool = false) "
     "-> y: magnitude(x)",
     "The vector norm over the axes taken together, or over all.", bind<vector_norm_op>, kComplex},
    {"linalg.matrixNorm(x: array, *, ord: 'fro'|'nuc'|float = 'fro', keepdims: bool = false) "
     "-> y: magnitude(x)",
     "The matrix norm over the last two axes.", bind<matrix_norm_op>, kComplex},
    {"linalg.cond(x: array, p: 'fro'|'nuc'|float?) -> y: magnitude(x)",
     "The condition number in the matrix norm p, by default 2.", bind<cond_op>, kComplex},
};

}  // namespace

std::span<const Op> norm_ops() { return kOps; }

}  // namespace nd
