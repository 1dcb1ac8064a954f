#include "primitives/linalg/lu.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/lu.h"
#include "primitives/convert.h"

namespace nd {
namespace {

constexpr Primitive kLu{"lu", nullptr};

/// "the matrix", or "matrix [1, 0] of the batch".
std::string name_in_batch(const NDArray& a, int64_t matrix) {
  if (a.ndim() == 2) return "the matrix";
  Dims index = a.shape().first(a.ndim() - 2);
  for (size_t axis = index.size(); axis-- > 0;) {
    index[axis] = matrix % a.shape()[axis];
    matrix /= a.shape()[axis];
  }
  return text("matrix ", index, " of the batch");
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

}  // namespace

Arrays lu(const NDArray& a, DType index_dtype, bool allow_singular) {
  if (a.ndim() < 2 || !sizes_agree(a.dim(-1), a.dim(-2))) {
    fail(ErrorCode::kShape, "expected square matrices [..., n, n], got ", a.shape());
  }
  if (a.dtype() != DType::kFloat32 && a.dtype() != DType::kFloat64) {
    fail(ErrorCode::kDType, "expected float32 or float64 matrices, got ", a.dtype());
  }
  if (index_dtype != DType::kInt32 && index_dtype != DType::kInt64) {
    fail(ErrorCode::kDType, "expected int32 or int64 for the permutation, got ", index_dtype);
  }
  const int64_t n = merge_sizes(a.dim(-1), a.dim(-2));
  const Shape rows = a.shape().first(a.ndim() - 2) + Shape{n};

  const auto compute = [&](const Arrays& outs) {
    const auto zero = a.dtype() == DType::kFloat32 ? factor<float>(a, outs[0], outs[1])
                                                   : factor<double>(a, outs[0], outs[1]);
    if (!zero || allow_singular) return;
    fail(ErrorCode::kSingular, name_in_batch(a, zero->matrix), " is singular: pivot ", zero->column,
         " is exactly zero");
  };
  Arrays results =
      apply_many(kLu, {a}, {{a.dtype(), rows + Shape{n}}, {DType::kInt32, rows}}, compute);
  results[1] = astype(results[1], index_dtype);
  return results;
}

}  // namespace nd
