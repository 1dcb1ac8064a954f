#include "kernels/conv/level_vectors.h"
#include "kernels/conv/window_runs.h"

namespace nd::kernels {
namespace {

/// The last vector of channels may overlap the one before.
template <class Lanes>
[[gnu::noinline]] void pool_run(const WindowRun& shared, const uint8_t* x, uint8_t flip,
                                uint8_t* y) {
  const WindowRun run = shared;
  x += run.input;
  y += run.output;
  for (size_t i = 0; i < run.count; ++i, x += run.step, y += run.channels) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t next = 0; next < run.channels; next += sizeof(Lanes)) {
      const size_t c = std::min(next, run.channels - sizeof(Lanes));
      Lanes most = {};
#pragma clang loop unroll(disable) vectorize(disable)
      for (const uint32_t* tap = run.taps; tap != run.taps_end; ++tap)
        most = __builtin_elementwise_max(most, narrow::load_as<Lanes>(x + c + *tap) ^ flip);
      narrow::store_as(y + c, most ^ flip);
    }
  }
}

}  // namespace

void pool_maximum_levels(const Pooling& pooling, const uint8_t* x, uint8_t flip, uint8_t* y) {
  const auto kernel = pooling.channels < sizeof(narrow::Levels) ? pool_run<Vector<uint8_t, 1>>
                                                                : pool_run<narrow::Levels>;
  for_each_window_run(pooling, [&](const WindowRun& run) { kernel(run, x, flip, y); });
}

}  // namespace nd::kernels
