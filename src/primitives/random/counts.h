#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

namespace nd {

NDArray bernoulli(const Shape& shape, const NDArray& p, DType dtype, RandomStream& stream);

/// Without `validate`, a negative rate gives 0 and NaN gives NaN.
NDArray poisson(const Shape& shape, const NDArray& rate, DType dtype, bool validate,
                RandomStream& stream);

NDArray binomial(const Shape& shape, const NDArray& n, const NDArray& p, DType dtype,
                 RandomStream& stream);

}  // namespace nd
