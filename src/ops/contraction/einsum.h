#pragma once

#include "array/ndarray.h"

namespace nd {

/// NumPy's einsum, two operands at a time in a greedy order.
NDArray einsum(std::string_view equation, ArraySpan operands);

}  // namespace nd
