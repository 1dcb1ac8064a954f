#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/index/positions.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray eye(int64_t rows, std::optional<int64_t> columns, int64_t k, DType dtype) {
  return embed_diagonal(scalar(1, dtype), {rows, columns.value_or(rows)}, k);
}

NDArray diag(const NDArray& x, int64_t k) {
  if (x.ndim() == 2) return diagonal(x, k);
  if (x.ndim() != 1) fail(ErrorCode::kShape, "expected a vector or a matrix, got ", x.shape());
  const int64_t side = add_sizes(x.size(), std::abs(k));
  return embed_diagonal(x, {side, side}, k);
}

NDArray diagonal_across(const NDArray& x, int64_t offset, int64_t axis1, int64_t axis2) {
  return diagonal(x.ndim() < 2 ? x : move_axes(x, {axis1, axis2}, {-2, -1}), offset);
}

/// As in NumPy, a vector stands for every row of a square matrix.
NDArray as_matrices(const NDArray& x) {
  return x.ndim() == 1 ? broadcast_to(x, {x.size(), x.size()}) : x;
}

NDArray lower_triangle(const NDArray& x, int64_t k) { return tril(as_matrices(x), k); }
NDArray upper_triangle(const NDArray& x, int64_t k) { return triu(as_matrices(x), k); }

NDArray matrix_diagonal(const NDArray& x, int64_t offset) { return diagonal(x, offset); }

template <auto kTriangle>
Arrays triangle_indices(int64_t rows, int64_t k, std::optional<int64_t> columns) {
  const Shape shape{rows, columns.value_or(rows)};
  const NDArray inside = kTriangle(filled(shape, 1.0, DType::kBool), k);
  return unstack(coordinates_of(nonzero_positions(inside), shape), 0);
}

constexpr Op kOps[] = {
    {"eye(rows: size, columns: size?, k: int = 0, dtype: dtype = float64) -> y: dtype",
     "A matrix, square by default, with ones on diagonal k (positive above the main one) and zeros "
     "elsewhere.",
     bind<eye>, kComplex},
    {"diag(x: array, k: int = 0) -> y: x",
     "A square matrix with the vector on diagonal k, or a copy of that diagonal of a matrix.",
     bind<diag>, kComplex},
    {"diagonal(x: array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> y: x",
     "A view of a diagonal across two axes, which give way to a new last one.",
     bind<diagonal_across>, kMethod | kView | kComplex},
    {"tril(x: array, k: int = 0) -> y: x",
     "A copy with zeros above diagonal k of the last two axes.", bind<lower_triangle>, kComplex},
    {"triu(x: array, k: int = 0) -> y: x",
     "A copy with zeros below diagonal k of the last two axes.", bind<upper_triangle>, kComplex},
    {"linalg.diagonal(x: array, *, offset: int = 0) -> y: x",
     "A view of a diagonal of each matrix in the last two axes.", bind<matrix_diagonal>,
     kView | kComplex, "=linalg_diagonal"},
    {"trilIndices(n: int, k: int = 0, m: int?) -> rows: int32, columns: int32",
     "The indices of the elements that tril keeps of an n × m matrix, square by default.",
     bind<triangle_indices<tril>>},
    {"triuIndices(n: int, k: int = 0, m: int?) -> rows: int32, columns: int32",
     "The indices of the elements that triu keeps of an n × m matrix, square by default.",
     bind<triangle_indices<triu>>},
};

}  // namespace

std::span<const Op> diagonal_ops() { return kOps; }

}  // namespace nd
