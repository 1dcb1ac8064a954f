#include "kernels/random/resolution.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// A normal sample lies beyond this many deviations, and an exponential one beyond this many means,
/// about once in 1e9 draws.
constexpr double kNormalTail = 6;
constexpr double kExponentialTail = 21;

using Values = Batch<double>;

struct Format {
  explicit Format(DType dtype)
      : epsilon(1 / (largest_exact_integer(dtype) / 2)),
        working_epsilon(1 / (largest_exact_integer(widen_half(dtype)) / 2)),
        smallest(dtype == DType::kFloat16    ? 0x1p-24
                 : dtype == DType::kBFloat16 ? 0x1p-133
                 : dtype == DType::kFloat32  ? 0x1p-149
                                             : 0x1p-1074),
        largest(largest_value(dtype)),
        log_smallest(std::log(smallest)),
        log_largest(std::log(largest)) {}

  double epsilon, working_epsilon, smallest, largest, log_smallest, log_largest;
};

/// The samples of a pair of parameters, beside what the dtype offers there.
struct Comparison {
  Values deviation;
  Values spacing;
  /// Positive if the tail passes the end of the range.
  Values excess;
};

/// One instruction, since it need not look for NaN.
Values larger_of(Values a, Values b) { return select(a < b, b, a); }

[[gnu::always_inline]] inline Comparison compare(Distribution distribution, Values a, Values b,
                                                 const Format& format) {
  const auto around = [&](Values centre, Values deviation, Values tail) {
    return Comparison{deviation, larger_of(abs(centre) * format.epsilon, Values(format.smallest)),
                      abs(centre) + tail - format.largest};
  };
  switch (distribution) {
    case Distribution::kUniform:
      // There must be two values to choose from.
      return around(min(abs(a), abs(b)), (b - a) * 0.5, abs(abs(b) - abs(a)));
    case Distribution::kNormal:
      return around(a, b, b * kNormalTail);
    case Distribution::kTruncatedNormal:
      return around(a, b, b * 2);
    case Distribution::kLogNormal:
      // On the scale of the logarithm, which is itself rounded before it is raised.
      return {b, larger_of(abs(a) * format.working_epsilon, Values(format.epsilon)),
              larger_of(a - format.log_largest, format.log_smallest - a) + b * kNormalTail};
    case Distribution::kExponential:
      return around(a, a, a * kExponentialTail);
    case Distribution::kGamma:
      // Below an alpha of 1, the few samples that are not nearly 0 still have the size of the
      // scale.
      return around(a * b, sqrt(larger_of(a, Values(1.0))) * b,
                    (sqrt(a) * kNormalTail + kExponentialTail) * b);
    case Distribution::kBeta: {
      // Likewise, a parameter below 1 only makes the samples that leave its end rare.
      const Values left = larger_of(a, Values(1.0));
      const Values right = larger_of(b, Values(1.0));
      const Values mean = 1.0 / (1.0 + right / left);
      return around(mean, mean * sqrt(right / (left + right + 1.0)) / sqrt(left), 0.0);
    }
    default:
      return around(a, sqrt(a), sqrt(a) * kNormalTail);
  }
}

Mask<double> is_coarse(const Comparison& c) {
  return (c.deviation > 0.0) & (c.deviation < c.spacing);
}

}  // namespace

[[gnu::noinline]] Fit fit_of(Distribution distribution, double first, double second, DType dtype) {
  if (!std::isfinite(first) || !std::isfinite(second)) return Fit::kFits;
  const Comparison c = compare(distribution, first, second, Format(dtype));
  if (any(c.excess > 0.0)) return Fit::kOutOfRange;
  return any(is_coarse(c)) ? Fit::kTooCoarse : Fit::kFits;
}

bool ranges_fit(Distribution distribution, const ValueRange& first, const ValueRange& second,
                DType dtype) {
  // Every measure is at its worst in a corner. A corner with no spread could hide tiny ones.
  const Format format(dtype);
#pragma clang loop unroll(disable)
  for (const double a : {first.lowest, first.highest}) {
    const Comparison c = compare(distribution, a, Values(second.lowest, second.highest), format);
    if (!all(c.deviation >= c.spacing && c.excess <= 0.0)) return false;
  }
  return true;
}

std::optional<std::pair<double, double>> find_misfit(Distribution distribution,
                                                     ReadParameters first, ReadParameters second,
                                                     size_t count, DType dtype) {
  constexpr size_t kChunk = 1024;
  const Format format(dtype);
  double firsts[kChunk] = {};
  double seconds[kChunk] = {};
  for (size_t start = 0; start < count; start += kChunk) {
    const size_t size = std::min(kChunk, count - start);
    first(start, size, firsts);
    second(start, size, seconds);
    Mask<double> has_misfit(false);
    const auto scan = [&](Distribution known) __attribute__((always_inline)) {
      for (size_t i = 0; i < size; i += kLanes<double>) {
        const Comparison c = compare(known, load(firsts + i), load(seconds + i), format);
        has_misfit = has_misfit | is_coarse(c) | (c.excess > 0.0);
      }
    };
    // Noise for each pixel is the common case, and has a loop of its own.
    distribution == Distribution::kNormal ? scan(Distribution::kNormal) : scan(distribution);
    for (size_t i = 0; any(has_misfit) && i < size; ++i) {
      if (fit_of(distribution, firsts[i], seconds[i], dtype) == Fit::kFits) continue;
      return std::pair(firsts[i], seconds[i]);
    }
  }
  return std::nullopt;
}

}  // namespace nd::kernels
