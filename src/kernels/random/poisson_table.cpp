#include "kernels/random/poisson_table.h"

#include <algorithm>

#include "kernels/random/frozen_math.h"
#include "kernels/random/poisson_inversion.h"

// The sums are good to far less than one word in 2^32, but rounding may still move a bound by one.
// So a word is decided only if it is more than one away from every bound.
namespace nd::kernels {
namespace {

constexpr uint32_t kLastWord = 0xFFFFFFFF;

bool is_well_below(uint32_t a, uint32_t b) { return uint64_t{a} + 1 < b; }

}  // namespace

PoissonTable::PoissonTable(double rate) {
  fill_bounds(rate);
  fill_cells();
}

void PoissonTable::fill_bounds(double rate) {
  auto count = static_cast<int32_t>(rate);
  double probability = poisson_mode_probability(rate);
  for (; count > 0 && probability > 0x1p-52; --count) probability *= count / rate;
  first_count_ = count;
  uint32_t* bound = bounds_;
  for (double sum = probability; sum * 0x1p32 < kLastWord; sum += probability) {
    *bound++ = static_cast<uint32_t>(sum * 0x1p32);
    probability *= rate / ++count;
  }
  *bound = kLastWord;
}

void PoissonTable::fill_cells() {
  constexpr int kShift = 32 - kCellBits;
  // The first cell is always searched, since the counts below first_count_ lie there.
  cells_[0] = ~0;
  size_t filled = 1;
  for (int32_t i = 0; filled < std::size(cells_); ++i) {
    const size_t first_touched = (std::max(bounds_[i], 1U) - 1) >> kShift;
    const size_t last_touched = (std::min(bounds_[i], kLastWord - 1) + 1) >> kShift;
    if (filled < first_touched) {
      std::fill(cells_ + filled, cells_ + first_touched, first_count_ + i);
      filled = first_touched;
    }
    while (filled <= last_touched) cells_[filled++] = ~i;
  }
}

int32_t PoissonTable::search(uint32_t word, size_t start) const {
  size_t i = start;
  while (is_well_below(bounds_[i], word)) ++i;
  const bool decided = word > 1 && is_well_below(word, bounds_[i]);
  return decided ? first_count_ + static_cast<int32_t>(i) : kUndecided;
}

bool PoissonTable::look_up(const uint32_t* words, size_t count, int32_t* counts) const {
  bool undecided = false;
#pragma clang loop unroll_count(4)
  for (size_t i = 0; i < count; ++i) {
    int32_t found = cells_[words[i] >> (32 - kCellBits)];
    if (found < 0) [[unlikely]] {
      found = search(words[i], ~found);
      undecided |= found == kUndecided;
    }
    counts[i] = found;
  }
  return undecided;
}

}  // namespace nd::kernels
