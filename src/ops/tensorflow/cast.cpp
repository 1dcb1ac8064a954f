// Cast, and the ops that round floats to the levels of a narrower type.
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/conventions.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reinterpret.h"

namespace nd::tensorflow {
namespace {

int64_t precision_of(DType dtype) { return std::ilogb(largest_exact_integer(dtype)); }

/// x without the bits of its significand that a narrower float lacks.
NDArray truncated_for(DType narrow, const NDArray& x) {
  const int64_t lost = precision_of(x.dtype()) - precision_of(narrow);
  if (lost <= 0 || is_half(x.dtype())) return x;
  const DType bits = x.dtype() == DType::kFloat64 ? DType::kInt64 : DType::kInt32;
  const NDArray kept = bitwise_and(reinterpret(x, bits), integer_number(-(int64_t{1} << lost)));
  return straight_through(x, where(isnan(x), x, reinterpret(kept, x.dtype())));
}

NDArray cast(const NDArray& x, DType dtype, bool truncate) {
  if (is_complex(x.dtype()) && !is_complex(dtype)) return cast(real(x), dtype, truncate);
  const bool truncates = truncate && is_float(x.dtype()) && is_float(dtype);
  return wrapping_cast(truncates ? truncated_for(dtype, x) : x, dtype);
}

/// Rounds x to evenly spaced levels, whose range is moved so that 0 is one of them. The gradient is
/// that of clipping to the range. A range from 0 to 0 gives zeros.
NDArray fake_quantize(const NDArray& x, const NDArray& min, const NDArray& max, int64_t num_bits,
                      bool narrow_range) {
  if (num_bits < 2 || num_bits > 16) {
    fail(ErrorCode::kArgument, "expected num_bits from 2 to 16, got ", num_bits);
  }
  require_broadcast_of("min", min, x.shape());
  require_shape_of("max", max, min.shape());
  const double first = narrow_range;
  const double last = (1 << num_bits) - 1;
  const NDArray is_set = logical_or(min, max);
  const NDArray width = where(is_set, max - min, number(1));
  const NDArray step = width / (last - first);
  const NDArray per_step = (last - first) / width;
  const NDArray unrounded = clip(first - min / step, number(first), number(last));
  const NDArray zero = floor(unrounded) + greater_equal(unrounded - floor(unrounded), number(0.5));
  const NDArray low = (first - zero) * step;
  const NDArray clipped =
      clip(x, straight_through(min, where(is_set, low, number(-INFINITY))),
           straight_through(max, where(is_set, (last - zero) * step, number(INFINITY))));
  const NDArray level = floor((clipped - low) * per_step - floor(-low * per_step + 0.5) + 0.5);
  return straight_through(clipped, only_where(is_set, level * step));
}

NDArray fake_quantize_between(const NDArray& x, double min, double max, int64_t num_bits,
                              bool narrow_range) {
  if (!(min < max)) fail(ErrorCode::kArgument, "expected min below max, got ", min, " and ", max);
  return fake_quantize(x, scalar(min, x.dtype()), scalar(max, x.dtype()), num_bits, narrow_range);
}

constexpr Op kOps[] = {
    {"tf.Cast(x: array, *, DstT: dtype, Truncate: bool = false) -> y: DstT", kCastLimit, bind<cast>,
     kAnySizes | kMovesElements | kComplex, "astype"},
    {"tf.FakeQuantWithMinMaxArgs(inputs: array, *, min: float = -6, max: float = 6, "
     "num_bits: int = 8, narrow_range: bool = false) -> outputs: inputs",
     "", bind<fake_quantize_between>, kAnySizes},
    {"tf.FakeQuantWithMinMaxVars(inputs: array, fixed min: array, fixed max: array, *, "
     "num_bits: int = 8, narrow_range: bool = false) -> outputs: inputs",
     "", bind<fake_quantize>, kAnySizes},
    {"tf.FakeQuantWithMinMaxVarsPerChannel(inputs: array, fixed min: array, fixed max: array, *, "
     "num_bits: int = 8, narrow_range: bool = false) -> outputs: inputs",
     "", bind<fake_quantize>, kAnySizes},
};

}  // namespace

std::span<const Op> cast_ops() { return kOps; }

}  // namespace nd::tensorflow
