#include "kernels/index/band.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/copy_bytes.h"

namespace nd::kernels {

void copy_band(const std::byte* source, const Band& band, size_t width, std::byte* target) {
  constexpr uint64_t kZero[2] = {};
  const auto columns = static_cast<int64_t>(band.columns);
  const size_t row_bytes = band.columns * width;
  for (size_t matrix = 0; matrix < band.matrices; ++matrix) {
    for (size_t i = 0; i < band.rows; ++i, source += row_bytes, target += row_bytes) {
      const auto row = static_cast<int64_t>(i);
      const int64_t first = std::clamp<int64_t>(row + band.lowest, 0, columns);
      const int64_t last = std::clamp<int64_t>(row + band.highest + 1, first, columns);
      fill(target, kZero, width, first);
      if (last > first) {
        copy_bytes(source + first * width, target + first * width, (last - first) * width);
      }
      fill(target + last * width, kZero, width, columns - last);
    }
  }
}

}  // namespace nd::kernels
