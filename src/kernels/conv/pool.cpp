#include "kernels/conv/pool.h"

#include "kernels/conv/lanes.h"
#include "kernels/conv/window_runs.h"

namespace nd::kernels {
namespace {

// Each of these follows kWidth channels through one window. It begins at the first tap, meets
// the others, and ends at the result's place in y.

template <class T, size_t kWidth>
struct Maximum {
  using Lanes = Vector<T, kWidth>;
  using Flags = decltype(Lanes{} != Lanes{});

  void begin(const T* x, T*, T) {
    best = load_lanes<kWidth>(x);
    is_nan = best != best;
  }
  void meet(const T* x, uint32_t) {
    const Lanes value = load_lanes<kWidth>(x);
    is_nan |= value != value;
    best = best < value ? value : best;
  }
  void end(T* y, size_t, T) const { store_lanes(y, __builtin_bit_cast(Flags, best) | is_nan); }

  Lanes best;
  Flags is_nan;  // cheaper than a maximum that knows NaN: a lane of all ones is one
};

template <class T, size_t kWidth>
struct FirstMaximum {
  using Lanes = Vector<T, kWidth>;
  using Flags = decltype(Lanes{} != Lanes{});

  void begin(const T* x, int32_t*, T) {
    best = load_lanes<kWidth>(x);
    best_tap = Flags{};
  }
  void meet(const T* x, uint32_t tap) {
    const Lanes value = load_lanes<kWidth>(x);
    const Flags keeps = (value <= best) | (best != best);
    best = keeps ? best : value;
    best_tap = keeps ? best_tap : Flags{} + static_cast<int32_t>(tap);
  }
  void end(int32_t* y, size_t input, T) const {
    Vector<int32_t, kWidth> lanes;
    for (size_t lane = 0; lane < kWidth; ++lane) lanes[lane] = static_cast<int32_t>(lane);
    store_lanes(y, __builtin_convertvector(best_tap, decltype(lanes)) + lanes +
                       static_cast<int32_t>(input));
  }

  Lanes best;
  Flags best_tap;
};

template <class T, size_t kWidth>
struct Average {
  void begin(const T* x, T*, T) { sum = load_lanes<kWidth>(x); }
  void meet(const T* x, uint32_t) { sum += load_lanes<kWidth>(x); }
  void end(T* y, size_t, T divisor) const { store_lanes(y, sum / divisor); }

  Vector<T, kWidth> sum;
};

template <class T, size_t kWidth>
struct Spread {
  void begin(T* x, const T* y, T divisor) {
    share = load_lanes<kWidth>(y) / divisor;
    meet(x, 0);
  }
  void meet(T* x, uint32_t) const { store_lanes(x, load_lanes<kWidth>(x) + share); }
  void end(const T*, size_t, T) const {}

  Vector<T, kWidth> share;
};

/// A run's channels from `first` on, while kVectors vectors of kWidth fit. Returns where it ends.
template <template <class, size_t> class Rule, size_t kWidth, size_t kVectors, class X, class Y>
[[gnu::noinline]] size_t pool_channels(const WindowRun& shared, size_t first, X* x, Y* y) {
  using T = std::remove_const_t<X>;
  constexpr size_t kStep = kWidth * kVectors;
  const WindowRun run = shared;  // a copy, which no store can be suspected of changing
  const size_t last = run.channels - (run.channels - first) % kStep;
  const auto divisor = static_cast<T>(run.divisor);
  for (size_t i = 0; i < run.count; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t c = first; c < last; c += kStep) {
      const size_t input = run.input + i * run.step + c;
      Y* const out = y + run.output + i * run.channels + c;
      Rule<T, kWidth> rules[kVectors];
      for (size_t v = 0; v < kVectors; ++v) {
        rules[v].begin(x + input + v * kWidth, out + v * kWidth, divisor);
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
        const uint32_t offset = *tap;
        for (size_t v = 0; v < kVectors; ++v)
          rules[v].meet(x + input + offset + v * kWidth, offset);
      }
      for (size_t v = 0; v < kVectors; ++v) {
        rules[v].end(out + v * kWidth, input + v * kWidth, divisor);
      }
    }
  }
  return last;
}

template <template <class, size_t> class Rule, class X, class Y>
void pool(const Pooling& pooling, X* x, Y* y) {
  constexpr size_t kWidth = kLanes<std::remove_const_t<X>>;
  for_each_window_run(pooling, [=](const WindowRun& run) {
    size_t done = pool_channels<Rule, kWidth, 2>(run, 0, x, y);
    if (run.channels - done >= kWidth) done = pool_channels<Rule, kWidth, 1>(run, done, x, y);
    if (done < run.channels) pool_channels<Rule, 1, 1>(run, done, x, y);
  });
}

}  // namespace

template <class T>
void pool_maxima(const Pooling& pooling, const T* x, T* y) {
  pool<Maximum>(pooling, x, y);
}

template <class T>
void locate_maxima(const Pooling& pooling, const T* x, int32_t* positions) {
  pool<FirstMaximum>(pooling, x, positions);
}

template <class T>
void pool_averages(const Pooling& pooling, const T* x, T* y) {
  pool<Average>(pooling, x, y);
}

template <class T>
void spread_averages(const Pooling& pooling, const T* y, T* x) {
  pool<Spread>(pooling, x, y);
}

template void pool_maxima(const Pooling&, const float*, float*);
template void pool_maxima(const Pooling&, const double*, double*);
template void locate_maxima(const Pooling&, const float*, int32_t*);
template void locate_maxima(const Pooling&, const double*, int32_t*);
template void pool_averages(const Pooling&, const float*, float*);
template void pool_averages(const Pooling&, const double*, double*);
template void spread_averages(const Pooling&, const float*, float*);
template void spread_averages(const Pooling&, const double*, double*);

}  // namespace nd::kernels
