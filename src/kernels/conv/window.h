#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// The steps [begin, end) of a walk that fall on an axis. Never reversed.
struct StepRange {
  int64_t begin;
  int64_t end;

  bool operator==(const StepRange&) const = default;
};

/// Of the positions first + i·step for i in [0, count), those in [0, limit).
inline StepRange steps_within(int64_t first, int64_t step, int64_t count, int64_t limit) {
  if (first >= 0 && first + (count - 1) * step < limit) return {0, count};
  const auto steps_below = [&](int64_t bound) {
    return bound <= first ? 0 : std::min(count, (bound - first - 1) / step + 1);
  };
  return {steps_below(0), steps_below(limit)};
}

/// Repeats the first `filled` offsets until there are `count` copies, `step` apart. Returns the
/// total.
[[gnu::noinline]] inline size_t repeat_offsets(uint32_t* offsets, size_t filled, size_t count,
                                               uint32_t step) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = filled; i < filled * count; ++i) offsets[i] = offsets[i - filled] + step;
  return filled * count;
}

/// A window that slides along one axis. Tap t of output o reads input start(o) + t·dilation.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // padding; negative to skip input
  int64_t after = 0;   // only an average that counts padding reads this

  int64_t start(int64_t position) const { return position * stride - before; }
  /// How far `count` successive windows reach.
  int64_t span(int64_t count) const { return (count - 1) * stride + (size - 1) * dilation + 1; }
};

/// A window over contiguous images [batch, depth, height, width, channels], where one position is a
/// pixel. The batch is an axis with a window of 1, and unused spatial axes have size 1.
struct Window {
  static constexpr size_t kAxes = 4;

  WindowAxis axes[kAxes];

  size_t product(int64_t WindowAxis::* field) const {
    size_t total = 1;
    for (const WindowAxis& axis : axes) total *= axis.*field;
    return total;
  }
};

}  // namespace nd::kernels
