#pragma once

#include "array/ndarray.h"
#include "primitives/index/positions.h"

// TensorFlow never counts indices from the end.
namespace nd::tensorflow {

/// select_tuples(), which refuses negative indices too.
Selection tuples_in(const Shape& shape, const NDArray& indices);
/// One more than the highest index, at least 0; kUnknown while inferring.
int64_t count_for(const NDArray& indices);

}  // namespace nd::tensorflow
