#pragma once

#include "array/ndarray.h"

namespace nd {

/// A copy of x's bytes as another dtype, which is not bool. A narrower dtype adds a last axis for
/// the parts of each element, and a wider one takes that axis away.
NDArray reinterpret(const NDArray& x, DType dtype);

}  // namespace nd
