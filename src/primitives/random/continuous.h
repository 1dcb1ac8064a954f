#pragma once

#include "array/ndarray.h"
#include "primitives/random/stream.h"

// Each result has `shape` followed by the shape to which the parameters broadcast.
namespace nd {

NDArray uniform(const Shape& shape, const NDArray& low, const NDArray& high, DType dtype,
                RandomStream& stream);
NDArray normal(const Shape& shape, const NDArray& mean, const NDArray& deviation, DType dtype,
               RandomStream& stream);
NDArray truncated_normal(const Shape& shape, const NDArray& mean, const NDArray& deviation,
                         DType dtype, RandomStream& stream);
NDArray log_normal(const Shape& shape, const NDArray& mean, const NDArray& deviation, DType dtype,
                   RandomStream& stream);
NDArray exponential(const Shape& shape, const NDArray& scale, DType dtype, RandomStream& stream);

NDArray sample_gamma(const Shape& shape, const NDArray& alpha, const NDArray& scale, DType dtype,
                     RandomStream& stream);
NDArray sample_beta(const Shape& shape, const NDArray& a, const NDArray& b, DType dtype,
                    RandomStream& stream);

}  // namespace nd
