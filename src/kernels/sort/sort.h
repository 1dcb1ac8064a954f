#pragma once

#include "kernels/sort/keys.h"

namespace nd::kernels {

/// Contiguous, non-empty rows of a keyed dtype.
struct SortedRows {
  const std::byte* row(size_t i) const { return data + i * length * size_of(dtype); }

  const std::byte* data;
  DType dtype;
  size_t count;
  size_t length;
};

/// Sorts each row stably.
void sort_rows(SortedRows rows, Order order, void* out);

/// For each row, the indices of the first k elements of its stable sort, in that order.
void first_indices(SortedRows rows, Order order, size_t k, int32_t* out);

}  // namespace nd::kernels
