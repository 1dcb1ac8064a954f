#pragma once

#include <optional>

#include "array/ndarray.h"
#include "kernels/fft/fourier.h"

// A complex array has a last axis of size 2, which an `axis` does not count.
namespace nd {

using kernels::Transform;

/// NumPy's names for the direction that is divided by the length; ortho divides both by its root.
enum class Norm : uint8_t { kBackward, kOrtho, kForward };

/// The transform along an axis, cut or padded with zeros to suit a signal of length n. Integers
/// give float64.
NDArray fourier(const NDArray& x, Transform transform, std::optional<int64_t> n, int64_t axis,
                Norm norm = Norm::kBackward);

}  // namespace nd
