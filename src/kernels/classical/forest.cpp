#include "kernels/classical/forest.h"

#include <algorithm>
#include <cmath>

#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// So many rows go down a tree together. They never branch, and their loads overlap.
constexpr size_t kLanes = 8;
/// A block of rows goes through one tree after another, while its keys stay in the cache.
constexpr size_t kBlockKeys = size_t{1} << 15;
constexpr double kCyclesPerTree = 40;

/// Writes the keys of each group of rows, column by column. The last row fills up its group.
[[gnu::noinline]] void write_keys(std::span<const int32_t> columns, const float* x, size_t rows,
                                  size_t features, int32_t* keys) {
  for (size_t first = 0; first < rows; first += kLanes) {
    for (int32_t column : columns) {
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t row = std::min(first + lane, rows - 1);
        *keys++ = ordered_key(x[row * features + (column >> 1)], (column & 1) != 0);
      }
    }
  }
}

inline void descend(const TreeNode* nodes, int32_t root, const int32_t* keys, int32_t* leaves) {
  int32_t at[kLanes];
  std::fill_n(at, kLanes, root);
  for (int32_t common = root; common >= 0;) {
    common = -1;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const TreeNode& node = nodes[at[lane]];
      at[lane] = node.next[keys[node.column * kLanes + lane] > node.bound];
      common &= at[lane];
    }
  }
  std::copy_n(at, kLanes, leaves);
}

[[gnu::noinline]] void find_leaves(const Forest& forest, int32_t root, const int32_t* keys,
                                   size_t rows, int32_t* leaves) {
  for (size_t first = 0; first < rows; first += kLanes) {
    descend(forest.nodes, root, keys + first * forest.columns.size(), leaves + first);
  }
}

[[gnu::noinline]] void add_leaves(const Forest forest, const int32_t* leaves, size_t rows,
                                  double* scores) {
  for (size_t row = 0; row < rows; ++row, scores += forest.target_count) {
    for (int32_t i = forest.nodes[leaves[row]].bound;; ++i) {
      const int32_t target = forest.targets[i];
      const double weight = forest.weights[i];
      double& score = scores[target < 0 ? ~target : target];
      if (forest.aggregate <= Aggregate::kSum) {
        score += weight;
      } else if (std::isnan(score) ||
                 (forest.aggregate == Aggregate::kMin ? weight < score : weight > score)) {
        score = weight;
      }
      if (target >= 0) break;
    }
  }
}

}  // namespace

void score_forest(const Forest& forest, const float* x, size_t rows, size_t features,
                  double* scores) {
  const size_t width = forest.columns.size() + 1;  // a row's keys, and its leaf
  const size_t block = (std::min(kBlockKeys / width, rows) / kLanes + 1) * kLanes;
  const Scratch<int32_t> space(uint64_t{thread_count()} * block * width);
  const double cycles = kCyclesPerTree * static_cast<double>(forest.roots.size());
  split(rows, kLanes, cycles, [&](size_t first, size_t count) {
    int32_t* const leaves = &space[thread_index() * block * width];
    int32_t* const keys = leaves + block;
    for (const size_t end = first + count; first < end; first += block) {
      const size_t size = std::min(block, end - first);
      double* const out = scores + first * forest.target_count;
      std::fill_n(out, size * forest.target_count, forest.aggregate <= Aggregate::kSum ? 0 : NAN);
      write_keys(forest.columns, x + first * features, size, features, keys);
      for (int32_t root : forest.roots) {
        find_leaves(forest, root, keys, size, leaves);
        add_leaves(forest, leaves, size, out);
      }
    }
  });
}

}  // namespace nd::kernels
