#include "kernels/random/categorical.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/error.h"
#include "kernels/random/fast_standard.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/tensorflow_standard.h"

namespace nd::kernels {
namespace {

/// The running sums of one row's weights.
class RunningSums {
 public:
  explicit RunningSums(const Categories& categories)
      : categories_(categories), sums_(categories.classes + 1) {}

  void load(size_t row) {
    const size_t classes = categories_.classes;
    const std::span weights(sums_.data(), classes);
    categories_.weights(row * classes, classes, weights.data());
    if (categories_.are_logits) exponentiate(weights, row);
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
  }

  /// The first class whose sum exceeds that share of the total.
  size_t find(double uniform) const {
    size_t size = categories_.classes;
    const double target = uniform * sums_[size - 1];
    size_t first = 0;
    while (size > 1) {
      const size_t half = size / 2;
      first += half & -static_cast<size_t>(sums_[first + half - 1] <= target);
      size -= half;
    }
    return first;
  }

 private:
  static void exponentiate(std::span<double> logits, size_t row) {
    double largest = -INFINITY;
    for (double& logit : logits) {
      if (!std::isfinite(logit)) logit = -INFINITY;
      largest = std::max(largest, logit);
    }
    if (std::isinf(largest)) {
      fail(ErrorCode::kArgument, "expected a finite logit in each row, got none in row ", row);
    }
    for (double& logit : logits) logit -= largest;
    frozen_exp(logits.data(), logits.size());
  }

  Categories categories_;
  /// With a spare one for frozen_exp().
  std::vector<double> sums_;
};

}  // namespace

void categorical(const StreamState& state, const Categories& categories, bool by_row,
                 const Draws& out) {
  RunningSums sums(categories);
  size_t row = 0;
  size_t sample = 0;
  for_each_chunk(state, {0, out.count()}, [&](const StreamChunk& chunk) {
    double uniforms[kDrawChunk];
    chunk.fast ? fast_uniforms(*chunk.fast, 0, uniforms)
               : tensorflow_uniforms(chunk, DType::kFloat64, uniforms);
    for (size_t i = 0; i < chunk.count; ++i) {
      if (sample == 0) sums.load(row);
      const size_t place = by_row ? chunk.first + i : sample * out.parameters + row;
      const size_t found = sums.find(uniforms[i]);
      if (out.dtype == DType::kInt32) {
        static_cast<uint32_t*>(out.data)[place] = found;
      } else {
        static_cast<uint64_t*>(out.data)[place] = found;
      }
      if (++sample == out.samples) {
        sample = 0;
        ++row;
      }
    }
  });
}

// Each class arrives after an exponential time at the rate of its probability. The order of arrival
// is that of successive draws (Efraimidis and Spirakis, 2006).
void distinct_classes(const FastState& state, std::span<const double> probabilities,
                      std::span<uint32_t> chosen) {
  // A heap of the earliest so far.
  std::vector<std::pair<double, uint32_t>> arrivals;
  for_each_chunk(state, {0, probabilities.size()}, [&](FastChunk& chunk) {
    double times[kDrawChunk];
    fast_exponentials(chunk, 0, times);
    for (size_t i = 0; i < chunk.count; ++i) {
      const double probability = probabilities[chunk.first + i];
      if (probability == 0) continue;
      // Scaled, so that the time of a subnormal probability is finite.
      const double time = times[i] / (probability * 0x1p64);
      if (arrivals.size() == chosen.size()) {
        if (time >= arrivals.front().first) continue;
        std::pop_heap(arrivals.begin(), arrivals.end());
        arrivals.pop_back();
      }
      arrivals.emplace_back(time, chunk.first + i);
      std::push_heap(arrivals.begin(), arrivals.end());
    }
  });
  if (arrivals.size() < chosen.size()) {
    fail(ErrorCode::kArgument, "expected at least ", chosen.size(),
         " probabilities above 0 without replace, got ", arrivals.size());
  }
  std::sort_heap(arrivals.begin(), arrivals.end());
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = arrivals[i].second;
}

}  // namespace nd::kernels
