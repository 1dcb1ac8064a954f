#include "kernels/random/poisson_table.h"

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/random/chunks.h"
#include "kernels/random/frozen_math.h"
#include "kernels/random/lanes.h"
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
  // Most cells hold one bound, which a word is as likely to pass as not.
  size_t i = start + is_well_below(bounds_[start], word);
  while (is_well_below(bounds_[i], word)) ++i;
  const bool decided = word > 1 && is_well_below(word, bounds_[i]);
  return decided ? first_count_ + static_cast<int32_t>(i) : kUndecided;
}

bool PoissonTable::look_up(const uint32_t* words, size_t count, int32_t* counts) const {
  // The first loop lists the groups that need a search, as a branch on that would be mispredicted.
  uint32_t groups[kDrawChunk / 8];
  size_t size = 0;
  for (size_t i = 0; i < count; i += 8) {
    const uint32_t* group = words + i;
    const auto cell = [&](size_t j) { return cells_[group[j] >> (32 - kCellBits)]; };
    const Ints front = {cell(0), cell(1), cell(2), cell(3)};
    const Ints back = {cell(4), cell(5), cell(6), cell(7)};
    store_lanes(counts + i, front);
    store_lanes(counts + i + 4, back);
    groups[size] = i;
    size += sign_bits(front | back) != 0;
  }

  bool undecided = false;
  for (const uint32_t group : std::span(groups, size)) {
    uint32_t lanes =
        sign_bits(load_lanes(counts + group)) | sign_bits(load_lanes(counts + group + 4)) << 4;
    for (; lanes != 0; lanes &= lanes - 1) {
      const size_t i = group + std::countr_zero(lanes);
      counts[i] = search(words[i], ~counts[i]);
      undecided |= i < count && counts[i] == kUndecided;
    }
  }
  return undecided;
}

}  // namespace nd::kernels
