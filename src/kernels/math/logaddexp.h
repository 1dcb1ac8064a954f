#pragma once

#include "kernels/math/exp.h"
#include "kernels/math/log.h"

namespace nd::kernels::math {

/// ln(e^x + e^y) as larger + rise.
struct LogSumParts {
  Batch<double> larger, rise;
};

[[gnu::always_inline]] inline LogSumParts log_sum_parts(Batch<double> x, Batch<double> y) {
  const auto larger = at_least(x, y);
  const auto smaller = at_most(y, x);
  // Equal infinities have no difference.
  const auto gap = only_where(x != y, smaller - larger);
  // exp magnifies the rounding of the gap. That matters only where the larger term is near 0,
  // and there this recovers it.
  const auto lost = (smaller - gap) - larger;
  const auto ratio = exp<double, ExpMode::kPrecise>(gap);
  const auto correction = only_where(abs(lost) < constant<double, 0x1p-40>(), lost);
  return {larger, log1p_of_fraction(ratio + ratio * correction)};
}

template <class T>
[[gnu::always_inline]] inline Batch<T> logaddexp(Batch<T> x, Batch<T> y) {
  if constexpr (kIsFloat<T>) {
    // The two parts can cancel, so they are added in double.
    const Widened a = widen(x);
    const Widened b = widen(y);
    const LogSumParts low = log_sum_parts(a.low, b.low);
    const LogSumParts high = log_sum_parts(a.high, b.high);
    return narrow(low.larger + low.rise, high.larger + high.rise);
  } else {
    const LogSumParts parts = log_sum_parts(x, y);
    return parts.larger + parts.rise;
  }
}

}  // namespace nd::kernels::math
