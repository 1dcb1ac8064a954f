#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// A shortcut to invert_poisson() for many draws at one rate.
class PoissonTable {
 public:
  /// Fewer draws than this do not repay building a table.
  static constexpr size_t kWorthwhileFrom = 2048;

  /// For 0 <= rate < kPoissonInversionBelow.
  explicit PoissonTable(double rate);

  /// Writes each count of a padded chunk, or kUndecided. Returns whether any is undecided.
  bool look_up(const uint32_t* words, size_t count, int32_t* counts) const;

 private:
  static constexpr int kCellBits = 12;
  /// Enough for the largest rate, from 8 standard deviations below it to 7 above.
  static constexpr size_t kMaxCounts = 2048;

  void fill_bounds(double rate);
  void fill_cells();
  int32_t search(uint32_t word, size_t start) const;

  int32_t first_count_;
  /// floor(2^32 P(X <= first_count_ + i)), up to the first that is all ones.
  uint32_t bounds_[kMaxCounts];
  /// By a word's leading bits: the count of all such words, or ~i to search from bounds_[i].
  int16_t cells_[1 << kCellBits];
};

}  // namespace nd::kernels
