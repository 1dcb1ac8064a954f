#pragma once

#include <algorithm>

#include "kernels/conv/indexed_matrix.h"
#include "kernels/linalg/gemm_tile.h"

namespace nd::kernels {

/// The rows of an indexed matrix that one tile reads. Past the end, the last row repeats.
template <class T>
class RowGroup {
 public:
  [[gnu::always_inline]] RowGroup(const IndexedMatrix& a, size_t first)
      : count(std::min(kTileRows, a.rows.count - first)) {
    for (size_t i = 0; i < kTileRows; ++i) {
      rows_[i] = a.data + a.rows.bytes[first + std::min(i, count - 1)];
    }
  }

  [[gnu::always_inline]] const T* at(size_t row, uint32_t column_offset) const {
    return reinterpret_cast<const T*>(rows_[row] + column_offset);
  }

  const size_t count;

 private:
  const std::byte* rows_[kTileRows];
};

}  // namespace nd::kernels
