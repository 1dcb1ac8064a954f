#pragma once

#include <optional>

#include "array/ndarray.h"

// Where TensorFlow and onnxruntime agree with each other, and our public ops differ.
namespace nd::tensorflow {

/// As astype, but a float that is negative, or too large for 8 or 16 bits, wraps around: -1 becomes
/// 255 in uint8.
NDArray wrapping_cast(const NDArray& x, DType dtype);

inline constexpr const char* kCastLimit =
    "A float beyond a 32- or 64-bit integer's range, which is left to the processor, saturates; "
    "NaN gives 0.";

/// y, unless it would divide integers by zero.
NDArray divisor(const NDArray& x, const NDArray& y);

/// The default of an input that may be fed anything of that shape, in which -1 is any size.
NDArray with_default(const NDArray& input, const std::optional<Dims>& shape);
NDArray infer_default(const NDArray& input, const std::optional<Dims>& shape);

/// As tile, with exactly one count for each axis.
NDArray tile_each_axis(const NDArray& x, const NDArray& counts);

}  // namespace nd::tensorflow
