#include "kernels/random/binomial.h"

#include <algorithm>
#include <cmath>

#include "kernels/cast.h"
#include "kernels/random/fast_standard.h"
#include "kernels/random/frozen_math.h"

// Both methods count the rarer outcome, so p <= 1/2. A first attempt uses bulk words, and any later
// ones the element's own.
namespace nd::kernels {
namespace {

constexpr double kRejectionFrom = 10;
constexpr double kRejected = -1;

/// ln(1 - p). The quotient undoes the rounding of 1 - p.
double log_complement(double p) {
  const double rounded = 1 - p;
  return rounded == 1 ? -p : frozen_log(rounded) * (p / (1 - rounded));
}

/// Inversion, for means below kRejectionFrom. Later draws reuse the sums that earlier ones needed.
class Inversion {
 public:
  void reset(double n, double p) {
    n_ = n;
    odds_ = p / (1 - p);
    sums_[0] = term_ = frozen_exp(n * log_complement(p));
    size_ = 1;
  }

  /// Rejects a uniform that rounding has left above the last sum.
  double attempt(double u) {
    for (; sums_[size_ - 1] <= u; ++size_) {
      if (size_ == kMaxTerms) return kRejected;
      term_ *= (n_ - (size_ - 1)) * odds_ / size_;
      sums_[size_] = sums_[size_ - 1] + term_;
    }
    // The sums that u passes are counted eight at a time, as a branch on each would be
    // mispredicted.
    size_t count = 0;
    while (count + 8 <= size_) {
      size_t passed = 0;
      for (size_t i = 0; i < 8; ++i) passed += sums_[count + i] <= u;
      count += passed;
      if (passed < 8) return count;
    }
    while (sums_[count] <= u) ++count;
    return count;
  }

 private:
  /// The terms beyond these add up to less than 1e-29.
  static constexpr size_t kMaxTerms = 64;

  double n_ = 0;
  double odds_ = 0;
  double term_ = 0;
  size_t size_ = 0;
  double sums_[kMaxTerms];
};

/// Hörmann's transformed rejection (BTRS, 1993), whose names a, b, u and v these are.
class Rejection {
 public:
  void reset(double n, double p) {
    n_ = n;
    p_ = p;
    mean_ = n * p;
    deviation_ = std::sqrt(mean_ * (1 - p));
    b_ = 1.15 + 2.53 * deviation_;
    a_ = -0.0873 + 0.0248 * b_ + 0.01 * p;
    squeeze_ = 0.92 - 4.2 / b_;
    known_ = 0;
  }

  double attempt(double u, double v) {
    const double edge = 0.5 - std::fabs(u - 0.5);
    // The mean's whole part is added last, so that a huge mean does not round the rest.
    const double whole = std::floor(mean_);
    const double count =
        std::floor((2 * a_ / edge + b_) * (u - 0.5) + (mean_ - whole) + 0.5) + whole;
    if (edge >= 0.07 && v <= squeeze_) return count;
    if (count < 0 || count > n_) return kRejected;
    const double height = v * (2.83 + 5.1 / b_) * deviation_ / (a_ / (edge * edge) + b_);
    return height < share_of_mode(count) ? count : kRejected;
  }

 private:
  /// P(count) / P(mode). Recent ones are kept, by the count's last six bits.
  double share_of_mode(double count) {
    const size_t slot = static_cast<int64_t>(count) % std::ssize(shares_);
    if ((known_ >> slot & 1) == 0 || shares_[slot].count != count) {
      if (known_ == 0) mode_weight_ = log_weight(std::floor((n_ + 1) * p_));
      shares_[slot] = {count, frozen_exp(log_weight(count) - mode_weight_)};
      known_ |= uint64_t{1} << slot;
    }
    return shares_[slot].share;
  }

  /// ln P(count) plus a constant. As two Poisson terms, it has no large parts that cancel.
  double log_weight(double count) const {
    return poisson_log_probability(count, mean_) + poisson_log_probability(n_ - count, n_ - mean_);
  }

  double n_ = 0;
  double p_ = 0;
  double mean_ = 0;
  double deviation_ = 0;
  double a_ = 0;
  double b_ = 0;
  double squeeze_ = 0;
  double mode_weight_ = 0;
  /// One bit for each of `shares_` that is set.
  uint64_t known_ = 0;
  struct {
    double count;
    double share;
  } shares_[64];
};

/// Keeps its set-up for as long as the parameters stay the same.
class Binomial {
 public:
  void set(double n, double p) {
    if (n == n_ && p == p_) return;
    n_ = n;
    p_ = p;
    const double rarer = std::min(p, 1 - p);
    inverts_ = n * rarer < kRejectionFrom;
    inverts_ ? inversion_.reset(n, rarer) : rejection_.reset(n, rarer);
  }

  double attempt(double u, double v) {
    const double count = inverts_ ? inversion_.attempt(u) : rejection_.attempt(u, v);
    return p_ > 0.5 && count != kRejected ? n_ - count : count;
  }

 private:
  double n_ = -1;
  double p_ = -1;
  bool inverts_ = false;
  Inversion inversion_;
  Rejection rejection_;
};

}  // namespace

void binomial(const FastState& state, ReadParameters trials, ReadParameters probabilities,
              const Draws& out) {
  split_draws(out, [&](DrawRange range) {
    ElementParameters all_trials(trials, out);
    ElementParameters all_probabilities(probabilities, out);
    Binomial sampler;
    for_each_chunk(state, range, [&](FastChunk& chunk) {
      const double* n = all_trials.of_chunk(chunk.first, chunk.count);
      const double* p = all_probabilities.of_chunk(chunk.first, chunk.count);
      double u[kDrawChunk];
      double v[kDrawChunk];
      double counts[kDrawChunk];
      fast_uniforms(chunk, 0, u);
      fast_uniforms(chunk, 1, v);
      for (size_t i = 0; i < chunk.count; ++i) {
        sampler.set(n[i], p[i]);
        ElementWords words = chunk.own_words(i, 0);
        while ((counts[i] = sampler.attempt(u[i], v[i])) == kRejected) {
          u[i] = next_uniform(words);
          v[i] = next_uniform(words);
        }
      }
      cast(DType::kFloat64, counts, out.dtype, element_address(out, chunk.first), chunk.count);
    });
  });
}

}  // namespace nd::kernels
