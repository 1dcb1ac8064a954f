#pragma once

#include "array/ndarray.h"

namespace nd {

/// The option `integers`. As pixels, they run to 255 where floats run to 1.
enum class Integers : uint8_t { kPixels, kNumbers };

#define ND_INTEGERS "integers: 'pixels'|'numbers' = 'pixels'"
/// The dtype rule of like_images().
#define ND_LIKE_IMAGES "integers=numbers? quotient(images) | pixel(images)"

inline bool are_levels(const NDArray& images, Integers integers) {
  return integers == Integers::kPixels && is_integer(images.dtype());
}

/// Floats computed from the images, in the dtype of the result. Integer pixels keep theirs, and so
/// their scale: the values are rounded, and clamped to its range.
NDArray like_images(const NDArray& values, const NDArray& images, Integers integers);

/// The images in their working dtype, with integer pixels on the floats' scale.
NDArray on_unit_scale(const NDArray& images, Integers integers);

}  // namespace nd
