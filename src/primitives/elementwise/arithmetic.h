#pragma once

#include "array/ndarray.h"

namespace nd {

NDArray add(const NDArray& a, const NDArray& b);
NDArray multiply(const NDArray& a, const NDArray& b);

}  // namespace nd
