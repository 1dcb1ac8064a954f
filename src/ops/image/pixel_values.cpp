#include "ops/image/pixel_values.h"

#include "array/tape.h"
#include "core/error.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/rounding.h"

namespace nd {

NDArray like_images(const NDArray& values, const NDArray& images, Integers integers) {
  if (!are_levels(images, integers)) return Precision({images}).finish(values);
  if (Tape::any_follows(values)) {
    fail(ErrorCode::kGradient, "no gradient passes through pixels that are rounded to ",
         images.dtype(), ": convert the images to floats with astype");
  }
  return astype(rint(values), images.dtype());
}

NDArray on_unit_scale(const NDArray& images, Integers integers) {
  const NDArray x = Precision({images}).widen(images);
  return are_levels(images, integers) ? x / 255 : x;
}

}  // namespace nd
