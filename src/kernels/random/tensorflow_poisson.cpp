#include <cmath>

#include "core/error.h"
#include "kernels/cast.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/poisson.h"
#include "kernels/random/poisson_rejection.h"

// The promise here is TensorFlow's values, rounding errors included. So the order of operations is
// TensorFlow's, and exp and log are the C library's, which round as TensorFlow's do.
namespace nd::kernels {
namespace {

constexpr uint64_t kBlocksPerElement = 256;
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

bool accepts(double count, double rate, double v, double numerator, double denominator) {
  return std::log(v * numerator / denominator) <=
         -rate + count * std::log(rate) - log_factorial(count);
}

/// Knuth's method: a count is how many uniforms multiply to more than exp(-rate).
struct Products {
  double product[kDrawChunk];
  double limit[kDrawChunk];
};

/// Multiplies two more uniforms into each pending product, which has had `used` so far.
[[gnu::noinline]] void multiply_round(const PhiloxState& state, int used, Products& products,
                                      PendingDraws& pending, double* counts) {
  double first[kDrawChunk];
  double second[kDrawChunk];
  pending.draw_uniforms(state, first, second);
  const double outcomes[2] = {static_cast<double>(used), used + 1.0};
  const size_t size = pending.size;
  size_t kept = 0;
  for (size_t i = 0; i < size; ++i) {
    const uint32_t place = pending.places[i];
    const double limit = products.limit[place];
    const double after_first = products.product[place] * first[i];
    const double after_second = after_first * second[i];
    products.product[place] = after_second;
    counts[place] = outcomes[after_first > limit];
    pending.carry_over(i, kept);
    kept += after_second > limit;
  }
  pending.size = kept;
}

[[gnu::noinline]] void fill_chunk(const PhiloxState& state, const double* rates, size_t first,
                                  size_t count, const Draws& out) {
  double counts[kDrawChunk];
  Products products;
  PendingDraws small;
  PendingDraws large;
  size_t sample = first / out.parameters;
  size_t parameter = first % out.parameters;
  double limit_rate = 0;
  double limit = 1;
  for (size_t i = 0; i < count; ++i) {
    // The output is sample-major, but the stream is parameter-major.
    const uint64_t offset = kBlocksPerElement * (uint64_t{parameter} * out.samples + sample);
    if (++parameter == out.parameters) {
      parameter = 0;
      ++sample;
    }
    const double rate = rates[i];
    if (rate <= 0) {
      counts[i] = 0;
    } else if (rate < kRejectionFrom) {
      if (rate != limit_rate) limit = std::exp(-rate);
      limit_rate = rate;
      products.product[i] = 1;
      products.limit[i] = limit;
      small.add(i, offset);
    } else if (std::isfinite(rate)) {
      large.add(i, offset);
    } else {
      counts[i] = rate;
    }
  }

  for (int used = 0; small.size > 0; used += 2)
    multiply_round(state, used, products, small, counts);
  poisson_by_rejection(state, {false, largest_value(out.dtype), accepts}, rates, large, counts);
  if (large.size > 0) {
    fail(ErrorCode::kArgument, "expected a rate whose counts fit ", out.dtype, ", got ",
         rates[large.places[0]], "; use a wider dtype");
  }
  cast(DType::kFloat64, counts, out.dtype, element_address(out, first), count);
}

}  // namespace

void poisson(const PhiloxState& state, ReadParameters rates, const Draws& out) {
  if (out.count() == 0) return;
  ElementParameters parameters(rates, out);
  for_each_chunk(0, out.count(), [&](size_t first, size_t count) {
    fill_chunk(state, parameters.of_chunk(first, count), first, count, out);
  });
}

}  // namespace nd::kernels
