#pragma once

#include "array/ndarray.h"

namespace nd::onnx {

/// The scales or zero points of a product's operand: one value as a scalar, and a vector that runs
/// along the rows as a column.
NDArray for_operand(const NDArray& values, bool is_left);

NDArray matmul_integer(const NDArray& a, const NDArray& b, const NDArray& a_zero,
                       const NDArray& b_zero);

}  // namespace nd::onnx
