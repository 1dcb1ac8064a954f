#include "kernels/random/poisson_inversion.h"

#include "kernels/random/frozen_math.h"

// Each tail is summed from its far end, which keeps its relative precision however small it is.
namespace nd::kernels {
namespace {

/// Probabilities below this share of the tail sought cannot move the sum.
constexpr double kNegligible = 0x1p-56;

/// The fraction whose digits are `word` and then `next`'s, to a double's full precision.
double read_fraction(uint32_t word, NextWord next) {
  double digits = word;
  double unit = 0x1p-32;
  for (; digits < 0x1p53 && unit > 0x1p-960; unit *= 0x1p-32) digits = digits * 0x1p32 + next();
  return (digits + 0.5) * unit;
}

/// The smallest count with P(X <= count) > tail.
int32_t invert_lower_tail(double rate, double tail) {
  auto count = static_cast<int32_t>(rate);
  double probability = poisson_mode_probability(rate);
  for (; count > 0 && probability > tail * kNegligible; --count) probability *= count / rate;
  for (double sum = probability; sum <= tail; sum += probability) probability *= rate / ++count;
  return count;
}

/// The largest count with P(X >= count) > tail.
int32_t invert_upper_tail(double rate, double tail) {
  auto count = static_cast<int32_t>(rate);
  double probability = poisson_mode_probability(rate);
  // This stops short of the first negligible term, which a tiny rate could make zero.
  for (;; ++count) {
    const double following = probability * (rate / (count + 1));
    if (following <= tail * kNegligible) break;
    probability = following;
  }
  for (double sum = probability; sum <= tail; sum += probability) probability *= count-- / rate;
  return count;
}

}  // namespace

int32_t invert_poisson(double rate, uint32_t word, NextWord next) {
  const bool upper = word >> 31 != 0;
  const double tail = read_fraction(upper ? ~word : word, next);
  return upper ? invert_upper_tail(rate, tail) : invert_lower_tail(rate, tail);
}

}  // namespace nd::kernels
