#include "ops/families.h"
#include "primitives/convert.h"

namespace nd {
namespace {

NDArray zeros(const Shape& shape, DType dtype) { return filled(shape, 0.0, dtype); }
NDArray ones(const Shape& shape, DType dtype) { return filled(shape, 1.0, dtype); }

NDArray full(const Shape& shape, const NDArray& value, std::optional<DType> wanted) {
  const DType dtype = wanted.value_or(value.dtype());
  return filled(shape, as_values_for(value, dtype), dtype);
}

NDArray full_like(const NDArray& x, const NDArray& value, std::optional<DType> dtype) {
  return full(x.shape(), value, dtype.value_or(x.dtype()));
}

NDArray zeros_like(const NDArray& x, std::optional<DType> dtype) {
  return zeros(x.shape(), dtype.value_or(x.dtype()));
}

NDArray ones_like(const NDArray& x, std::optional<DType> dtype) {
  return ones(x.shape(), dtype.value_or(x.dtype()));
}

/// The registry makes the copy, as for every op that is no view.
NDArray astype_op(const NDArray& x, DType dtype, bool /*copy*/) { return astype(x, dtype); }

constexpr Op kOps[] = {
    {"zeros(shape: shape, dtype: dtype = float64) -> y: dtype", "An array of zeros.", bind<zeros>,
     kComplex},
    {"ones(shape: shape, dtype: dtype = float64) -> y: dtype", "An array of ones.", bind<ones>,
     kComplex},
    {"empty(shape: shape, dtype: dtype = float64) -> y: dtype", "Another name for `zeros`.",
     bind<zeros>, kComplex},
    {"full(shape: shape, fillValue: array, dtype: dtype?) -> y: dtype | fillValue",
     "An array of the value, broadcast, and of its dtype unless another is given.", bind<full>,
     kComplex, "fill"},
    {"zerosLike(x: array, dtype: dtype?) -> y: dtype | x", "Zeros of x's shape and dtype.",
     bind<zeros_like>, kComplex, "zeros_as"},
    {"onesLike(x: array, dtype: dtype?) -> y: dtype | x", "Ones of x's shape and dtype.",
     bind<ones_like>, kComplex, "ones_as"},
    {"emptyLike(x: array, dtype: dtype?) -> y: dtype | x", "Another name for `zerosLike`.",
     bind<zeros_like>, kComplex},
    {"fullLike(x: array, fillValue: array, dtype: dtype?) -> y: dtype | x",
     "The value, broadcast, in x's shape and dtype.", bind<full_like>, kComplex},
    {"copy(x: array) -> y: x", "A contiguous copy.", bind<copy>,
     kMethod | kMovesElements | kComplex, "dup"},
    {"astype(x: array, dtype: dtype, *, copy: bool = true) -> y: dtype",
     "A converted copy. Floats truncate into integers and saturate there; NaN gives 0. Without "
     "copy, a view if x has the dtype.",
     bind<astype_op>, kMethod | kMovesElements | kComplex, "cast"},
};

}  // namespace

std::span<const Op> creation_ops() { return kOps; }

}  // namespace nd
