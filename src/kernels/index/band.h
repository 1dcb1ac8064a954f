#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// The diagonals from `lowest` to `highest` of contiguous matrices: 0 is the main one, and those
/// above it are positive.
struct Band {
  size_t matrices;
  size_t rows;
  size_t columns;
  int64_t lowest;
  int64_t highest;
};

/// Copies the band, and writes zeros outside it.
void copy_band(const std::byte* source, const Band& band, size_t width, std::byte* target);

}  // namespace nd::kernels
