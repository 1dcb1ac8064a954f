#include "kernels/conv/pool.h"

#include "kernels/conv/lanes.h"
#include "kernels/conv/window_runs.h"

namespace nd::kernels {
namespace {

// Each of these handles kWidth channels of one window: `input` and `output` are their positions.

template <class T>
struct Maximum {
  const T* x;
  T* y;

  template <size_t kWidth>
  [[gnu::always_inline]] void at(const WindowRun& run, size_t input, size_t output) const {
    auto best = load_lanes<kWidth>(x + input);
    // Cheaper than a maximum that knows NaN: a lane of all ones is one.
    auto is_nan = best != best;
#pragma clang loop unroll(disable) vectorize(disable)
    for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
      const auto value = load_lanes<kWidth>(x + input + *tap);
      is_nan |= value != value;
      best = best < value ? value : best;
    }
    store_lanes(y + output, __builtin_bit_cast(decltype(is_nan), best) | is_nan);
  }
};

template <class T>
struct FirstMaximum {
  const T* x;
  int32_t* positions;

  template <size_t kWidth>
  [[gnu::always_inline]] void at(const WindowRun& run, size_t input, size_t output) const {
    auto best = load_lanes<kWidth>(x + input);
    using Integers = decltype(best != best);
    Integers best_tap = {};
#pragma clang loop unroll(disable) vectorize(disable)
    for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
      const auto value = load_lanes<kWidth>(x + input + *tap);
      const Integers keeps = (value <= best) | (best != best);
      best = keeps ? best : value;
      best_tap = keeps ? best_tap : Integers{} + static_cast<int32_t>(*tap);
    }
    Vector<int32_t, kWidth> lanes;
    for (size_t lane = 0; lane < kWidth; ++lane) lanes[lane] = static_cast<int32_t>(lane);
    store_lanes(positions + output, __builtin_convertvector(best_tap, decltype(lanes)) + lanes +
                                        static_cast<int32_t>(input));
  }
};

template <class T>
struct Average {
  const T* x;
  T* y;

  template <size_t kWidth>
  [[gnu::always_inline]] void at(const WindowRun& run, size_t input, size_t output) const {
    auto sum = load_lanes<kWidth>(x + input);
#pragma clang loop unroll(disable) vectorize(disable)
    for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
      sum += load_lanes<kWidth>(x + input + *tap);
    }
    store_lanes(y + output, sum / static_cast<T>(run.divisor));
  }
};

template <class T>
struct Spread {
  const T* y;
  T* x;

  template <size_t kWidth>
  [[gnu::always_inline]] void at(const WindowRun& run, size_t input, size_t output) const {
    const auto share = load_lanes<kWidth>(y + output) / static_cast<T>(run.divisor);
#pragma clang loop unroll(disable) vectorize(disable)
    for (const uint32_t* tap = run.taps; tap != run.taps_end; ++tap) {
      store_lanes(x + input + *tap, load_lanes<kWidth>(x + input + *tap) + share);
    }
  }
};

template <template <class> class Rule, class T>
void pool(const Pooling& pooling, const Rule<T>& shared_rule) {
  for_each_window_run(pooling, [&](const WindowRun& shared_run) {
    // Copies, which no store can be suspected of changing.
    const Rule<T> rule = shared_rule;
    const WindowRun run = shared_run;
    for (size_t i = 0; i < run.count; ++i) {
      const size_t input = run.input + i * run.step;
      const size_t output = run.output + i * run.channels;
      size_t c = 0;
#pragma clang loop unroll(disable) vectorize(disable)
      for (; c + kLanes<T> <= run.channels; c += kLanes<T>) {
        rule.template at<kLanes<T>>(run, input + c, output + c);
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (; c < run.channels; ++c) rule.template at<1>(run, input + c, output + c);
    }
  });
}

}  // namespace

template <class T>
void pool_maxima(const Pooling& pooling, const T* x, T* y) {
  pool(pooling, Maximum<T>{x, y});
}

template <class T>
void locate_maxima(const Pooling& pooling, const T* x, int32_t* positions) {
  pool(pooling, FirstMaximum<T>{x, positions});
}

template <class T>
void pool_averages(const Pooling& pooling, const T* x, T* y) {
  pool(pooling, Average<T>{x, y});
}

template <class T>
void spread_averages(const Pooling& pooling, const T* y, T* x) {
  pool(pooling, Spread<T>{y, x});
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
