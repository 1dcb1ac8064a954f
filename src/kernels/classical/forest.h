#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

// Decision trees in which every test is one comparison of integers. Saved graphs hold these tables.
namespace nd::kernels {

inline constexpr int32_t kMissingKey = INT32_MIN;

/// An integer that orders as x does, or as -x does if mirrored. NaN is below all others either way,
/// so a test chooses the side that missing values take by which of the two it reads.
inline int32_t ordered_key(float x, bool mirrored = false) {
  constexpr int32_t kInfinity = 0x7f800000;
  const auto bits = std::bit_cast<int32_t>(x);
  const int32_t magnitude = bits & INT32_MAX;
  const int32_t key = (bits < 0) != mirrored ? -magnitude : magnitude;
  return magnitude > kInfinity ? kMissingKey : key;
}

/// A test leads to `next[key > bound]`, which has a lower index. A leaf has a negative index and
/// leads to itself, and its `bound` is the place of its first weight.
struct TreeNode {
  int32_t column;
  int32_t bound;
  int32_t next[2];
};

enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

struct Forest {
  /// The node of index 0, with the leaves before it.
  const TreeNode* nodes;
  std::span<const int32_t> roots;
  /// Twice a feature's index, plus 1 if its keys are mirrored. There is at least one.
  std::span<const int32_t> columns;
  /// Which score each weight goes to, complemented if its leaf has a further weight.
  const int32_t* targets;
  const double* weights;
  size_t target_count;
  Aggregate aggregate;
};

/// Combines the weights of the leaves that each row reaches. An average is left as a sum. A minimum
/// or maximum passes over weights that are NaN, and is NaN if there are no others.
void score_forest(const Forest& forest, const float* x, size_t rows, size_t features,
                  double* scores);

}  // namespace nd::kernels
