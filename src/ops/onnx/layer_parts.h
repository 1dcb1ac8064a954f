#pragma once

#include "array/ndarray.h"
#include "core/function_ref.h"

// What the neural-network op types share.
namespace nd::onnx {

/// A size that the op cannot do without. Throws ShapeNotKnown if inference has not got it.
int64_t known_size(int64_t size);

/// A view with one axis cut into `parts` equal runs: [..., parts, size / parts, ...].
NDArray split_axis(const NDArray& x, size_t axis, int64_t parts, const char* role);

/// x with the axes from `first` on as one.
NDArray merged_from(const NDArray& x, size_t first);

/// A vector as a view that broadcasts along one axis of an array with `ndim`.
NDArray along_axis(const NDArray& vector, int64_t axis, size_t ndim);

/// The p-th root of `total(|x|ᵖ)`. Its gradient is 0 where it is 0.
NDArray lp_norm(const NDArray& x, int64_t p, FunctionRef<NDArray(const NDArray&)> total);

}  // namespace nd::onnx
