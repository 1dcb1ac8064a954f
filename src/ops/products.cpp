#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/contraction/contract.h"
#include "ops/contraction/einsum.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/positions.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void require_same_sizes(const NDArray& a, const Dims& a_axes, const NDArray& b,
                        const Dims& b_axes) {
  if (shapes_agree(pick(a.shape(), a_axes), pick(b.shape(), b_axes))) return;
  fail(ErrorCode::kShape, "expected equal sizes along axes ", a_axes, " of ", a.shape(),
       " and axes ", b_axes, " of ", b.shape());
}

NDArray sum_over(const NDArray& a, const Dims& a_axes, const NDArray& b, const Dims& b_axes) {
  const PairedAxes left{{}, normalize_axes(a_axes, a.ndim())};
  const PairedAxes right{{}, normalize_axes(b_axes, b.ndim())};
  require_same_sizes(a, left.summed, b, right.summed);
  return a.ndim() == 0 || b.ndim() == 0 ? a * b : contract(a, left, b, right);
}

NDArray dot(const NDArray& a, const NDArray& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return b.ndim() <= 2 ? matmul(a, b) : sum_over(a, {-1}, b, {-2});
}

NDArray tensordot(const NDArray& a, const NDArray& b, const NDArray& given) {
  const NDArray axes = as_integers(given ? given : integer_number(2), "axes");
  if (!axes.has_data()) throw ShapeNotKnown();
  const NDArray integers = packed(axes, DType::kInt64);
  const Dims values(integers.data<int64_t>(), integers.data<int64_t>() + integers.size());
  if (axes.ndim() > 0) {
    if (axes.ndim() > 2 || axes.dim(0) != 2) {
      fail(ErrorCode::kArgument, "expected axes to be a count, or a pair of axes or of lists, got ",
           "shape ", axes.shape());
    }
    return sum_over(a, values.first(values.size() / 2), b, values.from(values.size() / 2));
  }
  const int64_t count = values[0];
  if (count < 0 || count > static_cast<int64_t>(std::min(a.ndim(), b.ndim()))) {
    fail(ErrorCode::kArgument, "expected a count of axes that both ", a.shape(), " and ", b.shape(),
         " have, got ", count);
  }
  return sum_over(a, Dims::iota(a.ndim()).from(a.ndim() - count), b, Dims::iota(count));
}

NDArray vecdot(const NDArray& a, const NDArray& b, int64_t axis) {
  require_same_sizes(a, normalize_axes({axis}, a.ndim()), b, normalize_axes({axis}, b.ndim()));
  return dot_last_axes(move_axis(conj(a), axis, -1), move_axis(b, axis, -1));
}

/// Both in their common dtype, since a view of a plain number no longer adapts.
std::pair<NDArray, NDArray> promoted(const NDArray& a, const NDArray& b) {
  const DType dtype = result_dtype({a, b});
  return {astype(adapt(a, dtype), dtype), astype(adapt(b, dtype), dtype)};
}

NDArray outer(const NDArray& a, const NDArray& b) {
  const auto [left, right] = promoted(a, b);
  return expand_dims(ravel(left), {1}) * ravel(right);
}

NDArray kron(const NDArray& a, const NDArray& b) {
  const size_t ndim = std::max(a.ndim(), b.ndim());
  const auto [left, right] = promoted(a, b);
  const Shape blocks = with_leading_axes(left, ndim).shape();
  const Shape within = with_leading_axes(right, ndim).shape();
  Shape left_shape;
  Shape right_shape;
  Shape shape;
  for (size_t axis = 0; axis < ndim; ++axis) {
    left_shape = left_shape + Shape{blocks[axis], 1};
    right_shape = right_shape + Shape{1, within[axis]};
    shape.push_back(multiply_sizes(blocks[axis], within[axis]));
  }
  return reshape(reshape(left, left_shape) * reshape(right, right_shape), shape);
}

NDArray cross_along(const NDArray& a, const NDArray& b, int64_t a_axis, int64_t b_axis,
                    int64_t result_axis, std::optional<int64_t> axis) {
  const DType dtype = result_dtype({a, b});
  const auto components_of = [&](const NDArray& x, int64_t own_axis) {
    const NDArray moved = move_axis(astype(x, widen_half(dtype)), axis.value_or(own_axis), 0);
    if (!sizes_agree(moved.dim(0), 3)) {
      fail(ErrorCode::kShape, "expected vectors of 3 elements along axis ", axis.value_or(own_axis),
           ", got shape ", x.shape());
    }
    Arrays components;
    for (int64_t i = 0; i < 3; ++i) components.push_back(squeeze(narrow(moved, 0, i, 1), {0}));
    return components;
  };
  const Arrays u = components_of(a, a_axis);
  const Arrays v = components_of(b, b_axis);
  const auto minor = [&](size_t i, size_t j) { return u[i] * v[j] - u[j] * v[i]; };
  return astype(stack({minor(1, 2), minor(2, 0), minor(0, 1)}, axis.value_or(result_axis)), dtype);
}

NDArray cross(const NDArray& a, const NDArray& b, int64_t axis) {
  return cross_along(a, b, axis, axis, axis, {});
}

NDArray trace_across(const NDArray& x, int64_t offset, int64_t axis1, int64_t axis2,
                     std::optional<DType> dtype) {
  const NDArray values =
      diagonal(x.ndim() < 2 ? x : move_axes(x, {axis1, axis2}, {-2, -1}), offset);
  if (!dtype) return sum_in(total_for(x.dtype()), values, Dims{-1}, false);
  return astype(sum(astype(values, *dtype), Dims{-1}), *dtype);
}

NDArray trace(const NDArray& x, int64_t offset, std::optional<DType> dtype) {
  return trace_across(x, offset, -2, -1, dtype);
}

constexpr Op kOps[] = {
    {"matmul(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "The matrix product. Leading axes broadcast; a vector is a row on the left and a column on "
     "the right.",
     bind_checked<matmul, kMatrixProducts>, kMethod | kDirectOut | kComplex, "mmul"},
    {"dot(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "Sums products over the last axis of a and the only or second-to-last axis of b. A scalar "
     "multiplies.",
     bind_checked<dot, kMatrixProducts>, kMethod | kComplex},
    {"vecdot(a: array, b: array, *, axis: int = -1, overflow) -> y: promote(a, b)",
     "The dot products of the vectors along an axis, with a conjugated. The other axes broadcast.",
     bind_checked<vecdot, kContractions>, kComplex},
    {"outer(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "The matrix of each element of a times each of b.", bind_checked<outer, kOuterProducts>,
     kComplex},
    {"kron(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "The Kronecker product: a block of b's shape for each element of a.",
     bind_checked<kron, kOuterProducts>, kComplex},
    {"tensordot(a: array, b: array, axes: indices?, *, overflow) -> y: promote(a, b)",
     "Sums products over a's last and b's first `axes` axes (2 by default), or over `[axesOfA, "
     "axesOfB]`.",
     bind_checked<tensordot, kContractions>, kComplex, "tensormmul"},
    {"einsum(equation: string, operands: arrays, *, overflow) -> y: promote(operands)",
     "Sums products as an equation such as 'ij,jk->ik' says.", bind_checked<einsum, kContractions>,
     kVariadic | kComplex},
    {"cross(a: array, b: array, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int?, *, "
     "overflow) "
     "-> y: promote(a, b)",
     "The cross products of vectors of 3 elements. `axis` stands for the axes of a, b and the "
     "result at once.",
     bind_checked<cross_along, kCrossProducts>, kComplex},
    {"linalg.cross(a: array, b: array, *, axis: int = -1, overflow) -> y: promote(a, b)",
     "The cross products of vectors of 3 elements.", bind_checked<cross, kCrossProducts>, kComplex,
     "=linalg_cross"},
    {"trace(x: array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: dtype?, *, overflow) "
     "-> y: dtype|total(x)",
     "The sum of a diagonal across two axes, by default the first two.",
     bind_checked<trace_across, kSums>, kMethod | kComplex},
    {"linalg.trace(x: array, *, offset: int = 0, dtype: dtype?, overflow) -> y: dtype|total(x)",
     "The sum of a diagonal of each matrix in the last two axes.", bind_checked<trace, kSums>,
     kComplex, "=linalg_trace"},
    {"linalg.matmul(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "Another name for `matmul`.", bind_checked<matmul, kMatrixProducts>, kDirectOut | kComplex,
     "=linalg_matmul"},
    {"linalg.vecdot(a: array, b: array, *, axis: int = -1, overflow) -> y: promote(a, b)",
     "Another name for `vecdot`.", bind_checked<vecdot, kContractions>, kComplex, "=linalg_vecdot"},
    {"linalg.outer(a: array, b: array, *, overflow) -> y: promote(a, b)",
     "Another name for `outer`.", bind_checked<outer, kOuterProducts>, kComplex, "=linalg_outer"},
    {"linalg.tensordot(a: array, b: array, axes: indices?, *, overflow) -> y: promote(a, b)",
     "Another name for `tensordot`.", bind_checked<tensordot, kContractions>, kComplex,
     "=linalg_tensordot"},
};

}  // namespace

std::span<const Op> product_ops() { return kOps; }

}  // namespace nd
