#pragma once

#include "array/ndarray.h"
#include "core/function_ref.h"

namespace nd::onnx {

/// The p-th root of `total(|x|ᵖ)`. Its gradient is 0 where it is 0.
NDArray lp_norm(const NDArray& x, int64_t p, FunctionRef<NDArray(const NDArray&)> total);

}  // namespace nd::onnx
