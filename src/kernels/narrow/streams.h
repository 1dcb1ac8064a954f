#pragma once

#include <algorithm>

#include "kernels/narrow/panels.h"
#include "kernels/parallel.h"

// One row, or a few, times a row-major matrix, which is as fast as memory gives the matrix. It
// gives several streams that lie far apart faster than it gives one.
namespace nd::kernels::narrow {

inline constexpr size_t kStreams = 8;

/// Some of B's rows, and A's factor for each. A stream that has ended repeats the last row, with a
/// factor of zero.
template <class Factor>
struct Streams {
  const uint8_t* rows[kStreams];
  Factor factors[kStreams];
  size_t count;  // of those that have not ended
};

/// Stores the sums of eight columns.
[[gnu::always_inline]] inline void store_in_order(void* c, Words even, Words odd) {
  store_as(c, __builtin_shufflevector(even, odd, 0, 4, 1, 5, 2, 6, 3, 7));
}

/// For the first n columns, a multiple of 16, of a matrix with elements of `width` bytes: calls
/// `add(streams, first, count)` until those columns have met every row.
template <class Factor, class Add>
void for_each_streams(size_t n, size_t k, const Factor* a, const void* b, size_t stride,
                      size_t width, Add add) {
  constexpr size_t kCachedSums = 4096;
  const size_t gap = (k + kStreams - 1) / kStreams;
  split(n, 64, static_cast<double>(k * width) / 8, [&](size_t first, size_t count) {
    for (size_t j = first; j < first + count; j += kCachedSums) {
      for (size_t p = 0; p < gap; ++p) {
        Streams<Factor> streams;
        for (size_t s = 0, row = p; s < kStreams; ++s, row += gap) {
          streams.rows[s] =
              static_cast<const uint8_t*>(b) + (std::min(row, k - 1) * stride + j) * width;
          streams.factors[s] = row < k ? a[row] : Factor{};
          if (row < k) streams.count = s + 1;
        }
        add(streams, j, std::min(kCachedSums, first + count - j));
      }
    }
  });
}

}  // namespace nd::kernels::narrow
