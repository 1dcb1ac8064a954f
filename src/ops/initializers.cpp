#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/random/continuous.h"
#include "primitives/random/resolution.h"

namespace nd {
namespace {

using Fan = std::optional<int64_t>;

/// The size of the axis that is `back` from the end of [...kernel, in, out], times the kernel's.
double fan_of(const Shape& shape, size_t back, Fan given, const char* name) {
  if (given) {
    if (*given < 1) fail(ErrorCode::kArgument, "expected 1 or more for ", name, ", got ", *given);
    return static_cast<double>(*given);
  }
  if (shape.size() < 2) {
    fail(ErrorCode::kShape, "expected a shape [...kernel, in, out], or the option ", name, ", got ",
         shape);
  }
  // Where the count is 0 or unknown, nothing is drawn.
  if (checked_element_count(shape) <= 0) return 1;
  return static_cast<double>(element_count(shape.first(shape.size() - 2)) *
                             shape[shape.size() - back]);
}

NDArray draw_weights(bool is_uniform, const Shape& shape, double variance, double gain, DType dtype,
                     RandomStream& stream) {
  if (!(gain > 0) || std::isinf(gain)) {
    fail(ErrorCode::kArgument, "expected a positive, finite gain, got ", gain);
  }
  if (!is_uniform) {
    return validated<normal, Distribution::kNormal>(
        shape, number(0), number(gain * std::sqrt(variance)), dtype, true, stream);
  }
  const double limit = gain * std::sqrt(3 * variance);
  return validated<uniform, Distribution::kUniform>(shape, number(-limit), number(limit), dtype,
                                                    true, stream);
}

template <bool kIsUniform>
NDArray xavier(const Shape& shape, DType dtype, double gain, Fan fan_in, Fan fan_out,
               RandomStream& stream) {
  const double in = fan_of(shape, 2, fan_in, "fanIn");
  const double out = fan_of(shape, 1, fan_out, "fanOut");
  return draw_weights(kIsUniform, shape, 2 / (in + out), gain, dtype, stream);
}

template <bool kIsUniform>
NDArray he(const Shape& shape, DType dtype, double gain, Fan fan_in, RandomStream& stream) {
  return draw_weights(kIsUniform, shape, 2 / fan_of(shape, 2, fan_in, "fanIn"), gain, dtype,
                      stream);
}

constexpr Op kOps[] = {
    {"initializers.xavierUniform(shape: shape, *, dtype: dtype = float32, gain: float = 1, "
     "fanIn: int?, fanOut: int?, stream: stream) -> weights: dtype",
     "Uniform weights [...kernel, in, out] of variance gain² × 2 / (fanIn + fanOut).",
     bind<xavier<true>>},
    {"initializers.xavierNormal(shape: shape, *, dtype: dtype = float32, gain: float = 1, "
     "fanIn: int?, fanOut: int?, stream: stream) -> weights: dtype",
     "Normal weights [...kernel, in, out] of variance gain² × 2 / (fanIn + fanOut).",
     bind<xavier<false>>},
    {"initializers.heUniform(shape: shape, *, dtype: dtype = float32, gain: float = 1, "
     "fanIn: int?, stream: stream) -> weights: dtype",
     "Uniform weights [...kernel, in, out] of variance gain² × 2 / fanIn.", bind<he<true>>},
    {"initializers.heNormal(shape: shape, *, dtype: dtype = float32, gain: float = 1, "
     "fanIn: int?, stream: stream) -> weights: dtype",
     "Normal weights [...kernel, in, out] of variance gain² × 2 / fanIn.", bind<he<false>>},
};

}  // namespace

std::span<const Op> initializer_ops() { return kOps; }

}  // namespace nd
