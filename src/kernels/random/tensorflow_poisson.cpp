#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "kernels/cast.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/index_list.h"
#include "kernels/random/parameter_major.h"
#include "kernels/random/poisson.h"
#include "kernels/random/poisson_rejection.h"
#include "kernels/random/stream_chunk.h"

// The promise here is TensorFlow's values, rounding errors included. So the order of operations is
// TensorFlow's, and exp and log are the C library's, which round as TensorFlow's do.
namespace nd::kernels {
namespace {

constexpr double kRejectionFrom = 10;

/// lgamma(count + 1). For large counts, whose last bit matters, it rounds as glibc's does.
double log_factorial(double count) {
  const double x = count + 1;
  if (x < kStirlingFrom) {
    double factorial = 1;
    for (int factor = 2; factor < x; ++factor) factorial *= factor;
    return std::log(factorial);
  }
  constexpr double kLogRootTwoPiLessHalf = 0.4189385332046727;
  return (x - 0.5) * (std::log(x) - 1) + (kLogRootTwoPiLessHalf + stirling_remainder(x));
}

bool accepts(double count, double rate, double height) {
  return std::log(height) <= -rate + count * std::log(rate) - log_factorial(count);
}

/// Knuth's method: a count is how many uniforms multiply to more than exp(-rate).
void poisson_by_products(const PhiloxState& state, const double* rates, PendingDraws& pending,
                         double* counts) {
  // These are indexed like `pending`.
  double limits[kDrawChunk + 4];
  double products[kDrawChunk + 4];
  double rate = 0;
  double limit = 1;
  for (size_t i = 0; i < pending.size; ++i) {
    if (rates[pending.places[i]] != rate) {
      rate = rates[pending.places[i]];
      limit = std::exp(-rate);
    }
    limits[i] = limit;
    products[i] = 1;
  }

  for (int used = 0; pending.size > 0; used += 2) {
    const size_t size = pending.size;
    double first[kDrawChunk];
    double second[kDrawChunk];
    pending.draw_uniforms(state, first, second);
    std::fill_n(limits + size, 4, 1);
    std::fill_n(products + size, 4, 0);

    // Gives two draws the count that is right if they end here, and marks those that go on.
    const Doubles count_so_far = Doubles{} + static_cast<double>(used);
    const auto multiply = [&](size_t i) {
      const Doubles after_first = load_lanes(products + i) * load_lanes(first + i);
      const Doubles after_second = after_first * load_lanes(second + i);
      const Doubles bound = load_lanes(limits + i);
      store_lanes(products + i, after_second);
      store_lanes(first + i, after_first > bound ? count_so_far + 1 : count_so_far);
      return after_second > bound;
    };
    uint32_t unfinished[kDrawChunk];
    const size_t kept = list_indices(
        size, [&](size_t i) { return bits_as<Ints>(low_words(multiply(i), multiply(i + 2))); },
        unfinished);
    for (size_t i = 0; i < size; ++i) counts[pending.places[i]] = first[i];
    for (size_t j = 0; j < kept; ++j) {
      const uint32_t i = unfinished[j];
      pending.carry_over(i, j);
      limits[j] = limits[i];
      products[j] = products[i];
    }
    pending.size = kept;
  }
}

/// Sorts a chunk's elements by method, and gives those that need none their count.
void list_draws(const double* rates, size_t first, size_t count, const Draws& out,
                PendingDraws& small, PendingDraws& large, double* counts) {
  ParameterMajorOffsets offsets(out, first);
  size_t small_size = 0;
  size_t large_size = 0;
  for (size_t i = 0; i < count; ++i) {
    const double rate = rates[i];
    const uint64_t offset = offsets.next();
    if (rate >= kRejectionFrom && rate <= std::numeric_limits<double>::max()) {
      large.set(large_size++, i, offset);
    } else if (rate > 0 && rate < kRejectionFrom) {
      small.set(small_size++, i, offset);
    } else {
      counts[i] = rate <= 0 ? 0 : rate;
    }
  }
  small.size = small_size;
  large.size = large_size;
}

void fill_chunk(const PhiloxState& state, const double* rates, size_t first, size_t count,
                const Draws& out, double& too_large) {
  double counts[kDrawChunk];
  PendingDraws small;
  PendingDraws large;
  list_draws(rates, first, count, out, small, large, counts);
  poisson_by_products(state, rates, small, counts);
  const RejectionRules rules = {
      .split_rate = false, .largest_count = largest_value(out.dtype), .accepts = accepts};
  poisson_by_rejection(state, rules, rates, large, counts);
  if (large.size > 0) too_large = rates[large.places[0]];
  cast(DType::kFloat64, counts, out.dtype, element_address(out, first), count);
}

}  // namespace

void poisson(const PhiloxState& state, ReadParameters rates, const Draws& out) {
  double too_large = 0;
  split_draws(out, [&](DrawRange range) {
    ElementParameters parameters(rates, out);
    for_each_chunk(range.first, range.count, [&](size_t first, size_t count) {
      if (too_large == 0)
        fill_chunk(state, parameters.of_chunk(first, count), first, count, out, too_large);
    });
  });
  if (too_large == 0) return;
  fail(ErrorCode::kArgument, "expected a rate whose counts fit ", out.dtype, ", got ", too_large,
       "; use a wider dtype");
}

}  // namespace nd::kernels
