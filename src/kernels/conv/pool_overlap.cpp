#include "kernels/conv/pool_overlap.h"

#include <utility>

#include "kernels/conv/lanes.h"

namespace nd::kernels {
namespace {

using Floats = Vector<float>;
constexpr size_t kWidth = kLanes<float>;
constexpr size_t kVectors = 2;
constexpr size_t kMaxChannels = 1024;

Floats larger(Floats a, Floats b) { return a < b ? b : a; }

bool overlaps(const WindowRun& run) {
  if (run.taps_end - run.taps != 9 || run.step != 2 * run.channels) return false;
  for (size_t i = 0; i < 9; ++i) {
    if (run.taps[i] != run.taps[i / 3 * 3] + i % 3 * run.channels) return false;
  }
  return run.count > 1 && run.channels % (kVectors * kWidth) == 0 && run.channels <= kMaxChannels;
}

}  // namespace

bool pool_overlapping_maxima(const WindowRun& run, const float* x, float* y) {
  if (!overlaps(run)) return false;
  const size_t channels = run.channels;
  const size_t second = run.taps[3];
  const size_t third = run.taps[6];
  x += run.input;
  y += run.output;
  // Products find NaN with one instruction for each value, on other ports than the maxima use.
  Floats sums[kVectors] = {};
  Floats best[kMaxChannels / kWidth];
  // One column at a time, so that each row is read in order, which suits the prefetcher.
  const auto take_column = [&](auto use) {
    Floats* place = best;
#pragma clang loop unroll(disable) vectorize(disable)
    for (const float* const end = x + channels; x != end; x += kVectors * kWidth) {
      // Hidden from the optimiser, each row is one address with constant offsets.
      const float* rows[] = {x, x + second, x + third};
      asm("" : "+r"(rows[0]), "+r"(rows[1]), "+r"(rows[2]));
      for (size_t v = 0; v < kVectors; ++v) {
        const Floats a = load_lanes<kWidth>(rows[0] + v * kWidth);
        const Floats b = load_lanes<kWidth>(rows[1] + v * kWidth);
        const Floats c = load_lanes<kWidth>(rows[2] + v * kWidth);
        sums[v] += a * b * c;
        use(*place++, larger(larger(a, b), c));
      }
    }
  };
  take_column([](Floats& so_far, Floats first) { so_far = first; });
  for (size_t i = 0; i < run.count; ++i) {
    take_column([](Floats& so_far, Floats middle) { so_far = larger(so_far, middle); });
    take_column([&](Floats& so_far, Floats last) {
      store_lanes(y, larger(std::exchange(so_far, last), last));
      y += kWidth;
    });
  }
  const Floats total = sums[0] + sums[1];
  return !__builtin_reduce_or(total != total);
}

}  // namespace nd::kernels
