#include "ops/families.h"
#include "primitives/convert.h"

namespace nd {
namespace {

NDArray zeros(const Shape& shape, DType dtype) { return filled(shape, 0.0, dtype); }
NDArray ones(const Shape& shape, DType dtype) { return filled(shape, 1.0, dtype); }

constexpr Op kOps[] = {
    {"zeros(shape: shape, dtype: dtype = float64) -> y: dtype", "An array of zeros.", bind<zeros>},
    {"ones(shape: shape, dtype: dtype = float64) -> y: dtype", "An array of ones.", bind<ones>},
    {"copy(x: array) -> y: x", "A contiguous copy.", bind<copy>, kMethod, "dup"},
    {"astype(x: array, dtype: dtype) -> y: dtype",
     "A converted copy. Floats truncate into integers and saturate there; NaN gives 0.",
     bind<astype>, kMethod, "cast"},
};

}  // namespace

std::span<const Op> creation_ops() { return kOps; }

}  // namespace nd
