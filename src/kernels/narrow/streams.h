#pragma once

#include <algorithm>

#include "kernels/narrow/panels.h"
#include "kernels/parallel.h"

// One row, or a few, times a row-major matrix, which is as fast as memory gives the matrix. It
// gives several streams that lie far apart faster than it gives one.
namespace nd::kernels::narrow {

/// Each needs a load instruction of its own, since a prefetcher may follow an instruction's
/// addresses.
inline constexpr size_t kStreams = 4;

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
/// `add(streams, row of A, first, count)` until those columns have met every row. A's m rows are
/// `a_stride` apart, and all but the first find the streams in the cache.
template <class Factor, class Add>
void for_each_streams(size_t m, size_t n, size_t k, const Factor* a, size_t a_stride, const void* b,
                      size_t stride, size_t width, Add add) {
  const size_t cached_sums = m == 1 ? 65536 : 1024;
  const size_t gap = (k + kStreams - 1) / kStreams;
  split(n, 64, static_cast<double>(m * k * width) / 8, [&](size_t first, size_t count) {
    for (size_t j = first; j < first + count; j += cached_sums) {
      for (size_t p = 0; p < gap; ++p) {
        Streams<Factor> streams;
        for (size_t s = 0, row = p; s < kStreams; ++s, row += gap) {
          streams.rows[s] =
              static_cast<const uint8_t*>(b) + (std::min(row, k - 1) * stride + j) * width;
          if (row < k) streams.count = s + 1;
        }
        for (size_t i = 0; i < m; ++i) {
          for (size_t s = 0, row = p; s < kStreams; ++s, row += gap)
            streams.factors[s] = row < k ? a[i * a_stride + row] : Factor{};
          add(streams, i, j, std::min(cached_sums, first + count - j));
        }
      }
    }
  });
}

}  // namespace nd::kernels::narrow
