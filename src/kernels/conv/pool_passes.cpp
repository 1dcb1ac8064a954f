#include "kernels/conv/pool_passes.h"

namespace nd::kernels {
namespace {

/// Up to this many taps, the arrays between passes cost more than the passes save.
constexpr double kSmallWindow = 16;
/// The cost of writing a result and reading it again, in taps.
constexpr double kResultCost = 2;

double taps_of(const Pooling& pooling) {
  double taps = 1;
  for (const WindowAxis& axis : pooling.window.axes) {
    taps *= static_cast<double>(std::min(axis.size, axis.input));
  }
  return taps;
}

double cost_of(const Pooling& pooling) {
  // Fewer channels than a vector holds are loaded one by one.
  auto results =
      static_cast<double>(pooling.channels < 4 ? 3 * pooling.channels : pooling.channels);
  for (const WindowAxis& axis : pooling.window.axes) results *= static_cast<double>(axis.output);
  return results * (taps_of(pooling) + kResultCost);
}

}  // namespace

std::vector<Pooling> passes_of(const Pooling& pooling, PassOrder order) {
  if (taps_of(pooling) <= kSmallWindow) return {pooling};
  constexpr size_t kAxes = Window::kAxes;
  int64_t sizes[kAxes];
  for (size_t a = 0; a < kAxes; ++a) sizes[a] = pooling.window.axes[a].input;
  std::vector<Pooling> passes;
  double cost = 0;
  for (size_t step = 1; step < kAxes; ++step) {
    const size_t a = order == PassOrder::kOuterFirst ? step : kAxes - step;
    const WindowAxis& axis = pooling.window.axes[a];
    if (axis.size == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input) {
      continue;
    }
    // The axes before this one become the batch, and those after it the channels.
    int64_t outer = 1;
    auto inner = static_cast<int64_t>(pooling.channels);
    for (size_t other = 0; other < kAxes; ++other) {
      if (other != a) (other < a ? outer : inner) *= sizes[other];
    }
    if (static_cast<double>(outer * inner) * static_cast<double>(axis.output) > INT32_MAX) {
      return {pooling};
    }
    passes.push_back({{{{.input = outer, .output = outer}, {}, {}, axis}},
                      static_cast<size_t>(inner),
                      pooling.counts_padding});
    cost += cost_of(passes.back());
    sizes[a] = axis.output;
  }
  if (cost < cost_of(pooling)) return passes;
  return {pooling};
}

}  // namespace nd::kernels
