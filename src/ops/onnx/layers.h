#pragma once

#include "array/ndarray.h"

namespace nd::onnx {

/// Opset 6's `broadcast` only permits what later opsets always do.
NDArray gemm(const NDArray& a, const NDArray& b, const NDArray& c, double alpha, double beta,
             bool transpose_a, bool transpose_b, bool broadcast = false);

}  // namespace nd::onnx
