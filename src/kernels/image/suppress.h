#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

struct Suppression {
  size_t limit;
  double overlap_threshold;
  double score_threshold;
  /// If positive, an overlap lowers a score by exp(-overlap² / 2σ) and removes no box.
  double sigma = 0;
  /// In place of boxes [count, 4], each two opposite corners, there are overlaps [count, count].
  bool given_overlaps = false;
};

/// Greedy non-maximum suppression, where the earlier of equal scores wins. Writes the chosen boxes
/// and their final scores, and returns how many there are. The settings are rounded to T.
template <class T>
size_t suppress(const Suppression& how, const T* boxes, const T* scores, size_t count,
                int32_t* chosen, T* chosen_scores);

}  // namespace nd::kernels
