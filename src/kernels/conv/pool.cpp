#include "kernels/conv/pool.h"

#include <optional>
#include <span>

#include "core/buffer.h"
#include "kernels/conv/pool_overlap.h"
#include "kernels/conv/pool_passes.h"
#include "kernels/conv/pool_rules.h"
#include "kernels/conv/window_runs.h"
#include "kernels/linalg/long_sum.h"

namespace nd::kernels {
namespace {

/// A run's channels from `first` on, while kVectors of the rule's vectors fit. Returns where it
/// ends.
template <class Rule, size_t kVectors, class T, class Y>
[[gnu::noinline]] size_t pool_channels(const WindowRun& shared, size_t first, const T* x, Y* y) {
  constexpr size_t kWidth = sizeof(typename Rule::Lanes) / sizeof(T);
  constexpr size_t kStep = kWidth * kVectors;
  const WindowRun run = shared;  // a copy, which no store can be suspected of changing
  const size_t last = run.channels - (run.channels - first) % kStep;
  const auto divisor = static_cast<T>(run.divisor);
  Vector<int32_t, kWidth> lanes;
  for (size_t lane = 0; lane < kWidth; ++lane) lanes[lane] = static_cast<int32_t>(lane);
  for (size_t i = 0; i < run.count; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t c = first; c < last; c += kStep) {
      const size_t input = run.input + i * run.step + c;
      Y* const out = y + run.output + i * run.channels + c;
      Rule rules[kVectors];
      for (size_t v = 0; v < kVectors; ++v) {
        rules[v].begin(load_lanes<kWidth>(x + input + v * kWidth));
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
        const uint32_t offset = *tap;
        for (size_t v = 0; v < kVectors; ++v) {
          rules[v].meet(load_lanes<kWidth>(x + input + offset + v * kWidth), offset);
        }
      }
      for (size_t v = 0; v < kVectors; ++v) {
        store_lanes(out + v * kWidth,
                    rules[v].end(lanes + static_cast<int32_t>(input + v * kWidth), divisor));
      }
    }
  }
  return last;
}

/// Vectors across successive windows, for channels that do not fill one. As many windows as a
/// vector has lanes give one vector of results for each channel.
template <class Rule, class T, class Y>
[[gnu::noinline]] void pool_windows(const WindowRun& shared, const T* x, Y* y) {
  constexpr size_t kWidth = kLanes<T>;
  const WindowRun run = shared;
  const auto divisor = static_cast<T>(run.divisor);
  const size_t windows = std::min(run.count, kWidth);
  const size_t results = windows * run.channels;
  size_t window = 0;
  size_t channel = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t first = 0; first < results; first += kWidth) {
    // Lanes past the last result repeat it.
    size_t offsets[kWidth];
    Vector<int32_t, kWidth> lanes;
    for (size_t lane = 0; lane < kWidth; ++lane) {
      offsets[lane] = window * run.step + channel;
      lanes[lane] = static_cast<int32_t>(offsets[lane]);
      if (first + lane + 1 >= results || ++channel < run.channels) continue;
      channel = 0;
      ++window;
    }
    const auto gather = [&](const T* source) {
      Vector<T> values = {};
      for (size_t lane = 0; lane < kWidth; ++lane) values[lane] = source[offsets[lane]];
      return values;
    };
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t next = 0; next < run.count; next += kWidth) {
      const size_t i = std::min(next, run.count - windows);
      const size_t input = run.input + i * run.step;
      Rule rule;
      rule.begin(gather(x + input));
#pragma clang loop unroll(disable) vectorize(disable)
      for (const uint32_t* tap = run.taps + 1; tap != run.taps_end; ++tap) {
        rule.meet(gather(x + input + *tap), *tap);
      }
      const auto values = rule.end(lanes + static_cast<int32_t>(input), divisor);
      Y* const out = y + run.output + i * run.channels + first;
      if (first + kWidth <= results) {
        store_lanes(out, values);
        continue;
      }
      for (size_t lane = 0; lane + 1 < kWidth; ++lane) {
        const auto value = values[lane];
        if (first + lane < results) std::memcpy(out + lane, &value, sizeof value);
      }
    }
  }
}

/// Windows that are one pixel apart read adjacent values, just as the channels of one window do.
WindowRun with_merged_windows(WindowRun run) {
  if (run.step == run.channels) run.channels *= std::exchange(run.count, 1);
  return run;
}

template <class Rule, class T, class Y>
void pool_run(const WindowRun& given, const T* x, Y* y) {
  const WindowRun run = with_merged_windows(given);
  constexpr size_t kWidth = kLanes<T>;
  if (run.channels < kWidth) return pool_windows<Rule>(run, x, y);
  size_t done = 0;
  if constexpr (std::is_same_v<Rule, Maximum<float>>) {
    if (pool_overlapping_maxima(run, x, y)) return;
    if (run.channels >= 4 * kWidth) done = pool_channels<Rule, 4>(run, 0, x, y);
  }
  if (run.channels - done >= 2 * kWidth) done = pool_channels<Rule, 2>(run, done, x, y);
  // The last vector may overlap the one before.
  while (done < run.channels) {
    done = pool_channels<Rule, 1>(run, std::min(done, run.channels - kWidth), x, y);
  }
}

template <class T>
void average_run(const WindowRun& run, const T* x, T* y) {
  const auto taps = static_cast<size_t>(run.taps_end - run.taps);
  if (taps > LongSum::kRun) return pool_run<Average<T, double>>(run, x, y);
  // A sum has no branch to save, so gathering lanes does not repay its set-up in a short run.
  constexpr size_t kShortRun = 64;
  if (run.channels < kLanes<T> && run.count * run.channels * taps < kShortRun) {
    pool_channels<Average<T, T, 1>, 1>(run, 0, x, y);
    return;
  }
  pool_run<Average<T>>(run, x, y);
}

size_t output_size(const Pooling& pooling) {
  return pooling.window.product(&WindowAxis::output) * pooling.channels;
}

template <class T>
void pool(const Pooling& pooling, void (*kernel)(const WindowRun&, const T*, T*), const T* x,
          T* y) {
  const std::vector<Pooling> passes = passes_of(pooling, PassOrder::kOuterFirst);
  std::optional<Scratch<T>> source;
  for (const Pooling& pass : passes) {
    std::optional<Scratch<T>> target;
    if (&pass != &passes.back()) target.emplace(output_size(pass));
    const T* const from = source ? source->data() : x;
    T* const to = target ? target->data() : y;
    for_each_window_run(pass, [=](const WindowRun& run) { kernel(run, from, to); });
    source = std::move(target);
  }
}

template <class T>
void locate_in_passes(std::span<const Pooling> passes, const T* x, int32_t* positions) {
  const auto locate = [&](int32_t* found) {
    for_each_window_run(passes[0],
                        [=](const WindowRun& run) { pool_run<FirstMaximum<T>>(run, x, found); });
  };
  if (passes.size() == 1) return locate(positions);
  const size_t count = output_size(passes[0]);
  const Scratch<int32_t> places(count);
  const Scratch<T> maxima(count);
  const auto look_up = [](const auto* table, const int32_t* indices, size_t size, auto* out) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < size; ++i) out[i] = table[indices[i]];
  };
  locate(places.data());
  look_up(x, places.data(), count, maxima.data());
  locate_in_passes(passes.subspan(1), maxima.data(), positions);
  look_up(places.data(), positions, output_size(passes.back()), positions);
}

/// Adds each result's share to the taps of its window, from channel `first` on while kVectors
/// vectors of kWidth fit. Returns where it ends.
template <size_t kWidth, size_t kVectors, class T>
[[gnu::noinline]] size_t channels_gradient(const WindowRun& shared, size_t first, const T* y,
                                           T* x) {
  constexpr size_t kStep = kWidth * kVectors;
  const WindowRun run = shared;
  const size_t last = run.channels - (run.channels - first) % kStep;
  const auto divisor = static_cast<T>(run.divisor);
  for (size_t i = 0; i < run.count; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t c = first; c < last; c += kStep) {
      T* const corner = x + run.input + i * run.step + c;
      Vector<T, kWidth> shares[kVectors];
      for (size_t v = 0; v < kVectors; ++v) {
        shares[v] =
            load_lanes<kWidth>(y + run.output + i * run.channels + c + v * kWidth) / divisor;
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (const uint32_t* tap = run.taps; tap != run.taps_end; ++tap) {
        T* const place = corner + *tap;
        for (size_t v = 0; v < kVectors; ++v) {
          store_lanes(place + v * kWidth, load_lanes<kWidth>(place + v * kWidth) + shares[v]);
        }
      }
    }
  }
  return last;
}

constexpr size_t kStretch = 256;

/// The same for one window of very many channels. It takes a long stretch for each tap, since a
/// load that follows the last tap's stores would wait for them.
template <class T>
[[gnu::noinline]] void stretches_gradient(const WindowRun& run, const T* y, T* x) {
  T shares[kStretch];
  for (size_t first = 0; first < run.channels; first += kStretch) {
    const size_t count = std::min(kStretch, run.channels - first);
    const T* const results = y + run.output + first;
    const auto divisor = static_cast<T>(run.divisor);
    for (size_t i = 0; i < count; ++i) shares[i] = results[i] / divisor;
    for (const uint32_t* tap = run.taps; tap != run.taps_end; ++tap) {
      T* const place = x + run.input + first + *tap;
      for (size_t i = 0; i < count; ++i) place[i] += shares[i];
    }
  }
}

template <class T>
void run_gradient(const WindowRun& run, const T* y, T* x) {
  constexpr size_t kWidth = kLanes<T>;
  const WindowRun merged = with_merged_windows(run);
  const bool has_stretches =
      run.channels < 2 * kWidth ? merged.channels >= 4 * kWidth : run.channels >= 4 * kStretch;
  if (merged.count == 1 && has_stretches) return stretches_gradient(merged, y, x);
  size_t done = run.channels >= 2 * kWidth ? channels_gradient<kWidth, 2>(run, 0, y, x) : 0;
  if (run.channels - done >= kWidth) done = channels_gradient<kWidth, 1>(run, done, y, x);
  if (done < run.channels) channels_gradient<1, 1>(run, done, y, x);
}

}  // namespace

template <class T>
void pool_maxima(const Pooling& pooling, const T* x, T* y) {
  pool(pooling, pool_run<Maximum<T>, T, T>, x, y);
}

template <class T>
void locate_maxima(const Pooling& pooling, const T* x, int32_t* positions) {
  // The first maximum in C order is the first of the rows' first maxima.
  locate_in_passes(passes_of(pooling, PassOrder::kInnerFirst), x, positions);
}

template <class T>
void pool_averages(const Pooling& pooling, const T* x, T* y) {
  pool(pooling, average_run<T>, x, y);
}

template <class T>
void average_gradient(const Pooling& pooling, const T* y, T* x) {
  const std::vector<Pooling> passes = passes_of(pooling, PassOrder::kOuterFirst);
  std::optional<Scratch<T>> source;
  for (size_t i = passes.size(); i-- > 0;) {
    std::optional<Scratch<T>> target;
    if (i > 0) {
      const size_t size = output_size(passes[i - 1]);
      std::fill_n(target.emplace(size).data(), size, T{0});
    }
    const T* const from = source ? source->data() : y;
    T* const to = target ? target->data() : x;
    for_each_window_run(passes[i], [=](const WindowRun& run) { run_gradient(run, from, to); });
    source = std::move(target);
  }
}

template void pool_maxima(const Pooling&, const float*, float*);
template void pool_maxima(const Pooling&, const double*, double*);
template void locate_maxima(const Pooling&, const float*, int32_t*);
template void locate_maxima(const Pooling&, const double*, int32_t*);
template void pool_averages(const Pooling&, const float*, float*);
template void pool_averages(const Pooling&, const double*, double*);
template void average_gradient(const Pooling&, const float*, float*);
template void average_gradient(const Pooling&, const double*, double*);

}  // namespace nd::kernels
