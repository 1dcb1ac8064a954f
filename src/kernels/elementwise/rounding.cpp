#include "kernels/elementwise/rounding.h"

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

constexpr auto kNearest = [](auto x) { return __builtin_elementwise_rint(x); };

constexpr auto kNearestMultiple = [](uint64_t x, uint64_t step) {
  const uint64_t below = x % step;
  const uint64_t above = step - below;
  return below < above || (below == above && x / step % 2 == 0) ? x - below : x + above;
};

constexpr auto kNearestSignedMultiple = [](uint64_t x, uint64_t step) {
  return static_cast<int64_t>(x) < 0 ? -kNearestMultiple(-x, step) : kNearestMultiple(x, step);
};

}  // namespace

constexpr Loops kFloor =
    for_floats<Vectorised>([](auto x) { return __builtin_elementwise_floor(x); });
constexpr Loops kCeil =
    for_floats<Vectorised>([](auto x) { return __builtin_elementwise_ceil(x); });
constexpr Loops kTrunc =
    for_floats<Vectorised>([](auto x) { return __builtin_elementwise_trunc(x); });
constexpr Loops kRint = for_floats<Vectorised>(kNearest);

// x - x is 0 where x is finite.
constexpr Loops kRoundToFraction = for_floats<Vectorised>([](auto x, auto parts) {
  const auto scaled = x * parts;
  return scaled - scaled == 0 ? kNearest(scaled) / parts : x;
});

constexpr Loops kRoundToMultiple =
    for_floats<Vectorised>([](auto x, auto step) {
      const auto steps = kNearest(x / step);
      return x - x != 0 ? x : steps == 0 ? steps : steps * step;
    })
        .with(DType::kInt64, OneByOne<decltype(kNearestSignedMultiple), uint64_t>::run)
        .with(DType::kUInt64, OneByOne<decltype(kNearestMultiple), uint64_t>::run);

}  // namespace nd::kernels
