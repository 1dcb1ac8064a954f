#include "kernels/random/fast_poisson.h"

#include <bit>
#include <cmath>

#include "kernels/cast.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/poisson.h"
#include "kernels/random/poisson_estimate.h"
#include "kernels/random/poisson_inversion.h"
#include "kernels/random/poisson_rejection.h"

// A count depends only on the call, the element's index and its rate: not on the other rates, the
// size of the output or the shortcut that found it.
namespace nd::kernels {
namespace {

bool is_inverted(double rate) { return rate > 0 && rate < kPoissonInversionBelow; }

bool accepts(double count, double rate, double v, double numerator, double denominator) {
  if (count < kStirlingFrom) return false;  // over a hundred standard deviations out
  // The middle of v's step: zero would accept any count.
  const double height = (v + 0x1p-53) * numerator / denominator;
  return frozen_log(height * std::sqrt(kTwoPi * count)) <= poisson_log_weight(count, rate);
}

}  // namespace

FastPoisson::FastPoisson(const FastState& state, ReadParameters rates, const Draws& out)
    : call_(state), rates_(rates, out), out_(out) {
  if (out.parameters > 1 || out.samples < PoissonTable::kWorthwhileFrom) return;
  const double rate = *rates_.of_chunk(0, 1);
  if (is_inverted(rate)) table_.emplace(rate);
}

void FastPoisson::fill_block(size_t block) {
  BlockWords source(call_, block);
  const size_t start = block * kFastBlock;
  for_each_chunk(start, std::min(kFastBlock, out_.count() - start),
                 [&](size_t first, size_t count) { fill_chunk(source, first, count); });
}

[[gnu::noinline]] void FastPoisson::fill_chunk(BlockWords& source, size_t first, size_t count) {
  uint32_t words[kDrawChunk];
  int32_t counts[kDrawChunk];
  source.fill(words, padded(count));
  const double* rates = rates_.of_chunk(first, count);
  bool undecided = true;
  if (table_) {
    undecided = table_->look_up(words, count, counts);
  } else {
    estimate_poisson(rates, words, count, counts);
  }
  if (undecided && invert_undecided(rates, words, first, count, counts)) {
    write_with_large_rates(rates, counts, first, count);
  } else {
    cast(DType::kInt32, counts, out_.dtype, element_address(out_, first), count);
  }
}

/// Returns whether any is left, its rate being too large or NaN.
[[gnu::noinline]] bool FastPoisson::invert_undecided(const double* rates, const uint32_t* words,
                                                     size_t first, size_t count,
                                                     int32_t* counts) const {
  bool left = false;
  std::fill_n(counts + count, padded(count) - count, 0);
  for (size_t group = 0; group < count; group += 4) {
    for (uint32_t lanes = sign_bits(load_lanes(counts + group)); lanes != 0; lanes &= lanes - 1) {
      const size_t i = group + std::countr_zero(lanes);
      if (is_inverted(rates[i])) {
        ElementWords rest(call_, first + i);
        counts[i] = invert_poisson(rates[i], words[i], [&] { return rest.next(); });
      } else if (rates[i] <= 0) {
        counts[i] = 0;
      } else {
        left = true;
      }
    }
  }
  return left;
}

[[gnu::noinline]] void FastPoisson::write_with_large_rates(const double* rates,
                                                           const int32_t* inverted, size_t first,
                                                           size_t count) const {
  double counts[kDrawChunk];
  PendingDraws large;
  for (size_t i = 0; i < count; ++i) {
    const bool undecided = inverted[i] == kUndecided;
    counts[i] = undecided ? rates[i] : inverted[i];
    if (undecided && std::isfinite(rates[i])) large.add(i, FastCall::element_offset(first + i));
  }
  poisson_by_rejection(call_.element_blocks(), {true, largest_value(DType::kFloat64), accepts},
                       rates, large, counts);
  cast(DType::kFloat64, counts, out_.dtype, element_address(out_, first), count);
}

double largest_fast_poisson_rate(DType dtype) {
  // A count's square root has a standard deviation of 1/2. Ten of those leave a count above the
  // limit a probability below exp(-50), by Chernoff's bound.
  const double limit = std::min(largest_exact_integer(dtype), 0x1p53);
  const double root = std::max(std::sqrt(limit) - 5, 0.0);
  return std::floor(root * root);
}

void poisson(const FastState& state, ReadParameters rates, const Draws& out) {
  if (out.count() == 0) return;
  FastPoisson sampler(state, rates, out);
  for (size_t block = 0; block < fast_block_count(out.count()); ++block) sampler.fill_block(block);
}

}  // namespace nd::kernels
