#include "kernels/random/fast_poisson.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/cast.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/index_list.h"
#include "kernels/random/poisson.h"
#include "kernels/random/poisson_estimate.h"
#include "kernels/random/poisson_inversion.h"
#include "kernels/random/poisson_rejection.h"
#include "kernels/random/stream_chunk.h"

// A count depends only on the call, the element's index and its rate: not on the other rates, the
// size of the output or the shortcut that found it.
namespace nd::kernels {
namespace {

/// A table takes 16 kB.
constexpr size_t kMaxTables = 16;

bool accepts(double count, double rate, double height) {
  // A height of zero would accept any count. A count too small for Stirling's series is over a
  // hundred standard deviations out.
  return height > 0 && count >= kStirlingFrom &&
         frozen_log(height * std::sqrt(kTwoPi * count)) <= poisson_log_weight(count, rate);
}

constexpr RejectionRules kRejectionRules = {
    .split_rate = true, .largest_count = std::numeric_limits<double>::max(), .accepts = accepts};

/// None unless there are few rates and many samples.
std::vector<PoissonTable> tables_for(ReadParameters read, const Draws& out) {
  if (out.parameters > kMaxTables || out.samples < PoissonTable::kWorthwhileFrom) return {};
  double rates[kMaxTables];
  read(0, out.parameters, rates);
  const auto has_table = [](double rate) { return rate >= 0 && rate < kPoissonInversionBelow; };
  if (!std::all_of(rates, rates + out.parameters, has_table)) return {};
  return {rates, rates + out.parameters};
}

}  // namespace

void FastPoisson::fill_block(size_t block) {
  BlockWords source(call_, block);
  const size_t start = block * kFastBlock;
  for_each_chunk(start, std::min(kFastBlock, out_.count() - start),
                 [&](size_t first, size_t count) { fill_chunk(source, first, count); });
}

void FastPoisson::fill_chunk(BlockWords& source, size_t first, size_t count) {
  uint32_t words[kDrawChunk];
  int32_t counts[kDrawChunk];
  source.fill(words, padded(count));
  const double* rates = rates_.of_chunk(first, count);
  if (tables_.empty()) {
    estimate_poisson(rates, words, count, counts);
  } else if (!look_up(words, first, count, counts)) {
    return cast(DType::kInt32, counts, out_.dtype, element_address(out_, first), count);
  }
  settle_chunk(rates, words, counts, first, count);
}

bool FastPoisson::look_up(const uint32_t* words, size_t first, size_t count,
                          int32_t* counts) const {
  const size_t stride = out_.parameters;
  if (stride == 1) return tables_[0].look_up(words, count, counts);
  bool undecided = false;
  for (size_t start = 0; start < stride; ++start) {
    uint32_t column_words[kDrawChunk];
    int32_t column_counts[kDrawChunk];
    size_t size = 0;
    for (size_t i = start; i < count; i += stride) column_words[size++] = words[i];
    std::fill_n(column_words + size, kDrawGroup, 0x80000000);
    undecided |= tables_[(first + start) % stride].look_up(column_words, size, column_counts);
    for (size_t j = 0; j < size; ++j) counts[start + j * stride] = column_counts[j];
  }
  return undecided;
}

void FastPoisson::settle_chunk(const double* rates, const uint32_t* words, int32_t* counts,
                               size_t first, size_t count) const {
  uint32_t undecided[kDrawChunk];
  const size_t size = list_negatives(counts, count, undecided);
  PendingDraws large;
  size_t large_size = 0;
  bool all_inverted = true;
  for (size_t j = 0; j < size; ++j) {
    const uint32_t i = undecided[j];
    if (rates[i] <= 0) {
      counts[i] = 0;
    } else if (rates[i] < kPoissonInversionBelow) {
      ElementWords rest(call_, first + i);
      counts[i] = invert_poisson(rates[i], words[i], [&] { return rest.next(); });
    } else {
      all_inverted = false;
      if (std::isfinite(rates[i])) large.set(large_size++, i, FastCall::element_offset(first + i));
    }
  }
  large.size = large_size;
  void* target = element_address(out_, first);
  if (all_inverted) return cast(DType::kInt32, counts, out_.dtype, target, count);

  // NaN and infinity pass through from the rates.
  double wide_counts[kDrawChunk];
  for (size_t i = 0; i < count; ++i) {
    const double rate = rates[i];
    wide_counts[i] = counts[i] == kUndecided ? rate : counts[i];
  }
  poisson_by_rejection(call_.element_blocks(), kRejectionRules, rates, large, wide_counts);
  cast(DType::kFloat64, wide_counts, out_.dtype, target, count);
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
  const std::vector<PoissonTable> tables = tables_for(rates, out);
  split_draws(out, [&](DrawRange range) {
    FastPoisson sampler(state, rates, out, tables);
    for (size_t i = 0; i < fast_block_count(range.count); ++i)
      sampler.fill_block(range.first / kFastBlock + i);
  });
}

}  // namespace nd::kernels
