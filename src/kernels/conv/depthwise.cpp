#include "kernels/conv/indexed_matrix.h"
#include "kernels/conv/lanes.h"
#include "kernels/conv/row_group.h"

namespace nd::kernels {
namespace {

template <class T, class Lanes>
[[gnu::always_inline]] inline Lanes add_product(Lanes sum, Lanes a, Lanes b) {
  if constexpr (sizeof(Lanes) == sizeof(Batch<T>)) {
    return as_vector(multiply_add(as_batch<T>(a), as_batch<T>(b), as_batch<T>(sum)));
  } else {
    return sum + a * b;
  }
}

/// One group of rows, from `channel` on while kVectors vectors of kWidth fit. Returns where it
/// ends.
template <size_t kWidth, size_t kVectors, class T>
[[gnu::noinline]] size_t multiply_channels(const IndexedMatrix& a, size_t first, const T* b,
                                           size_t channel, size_t n, const Destination<T>& to) {
  constexpr size_t kStep = kWidth * kVectors;
  const RowGroup<T> rows(a, first);
  const Destination<T> out = to.from(first, 0);
  const uint32_t* const begin = a.columns.bytes;
  const uint32_t* const end = begin + a.columns.count;
  for (; channel + kStep <= n; channel += kStep) {
    Vector<T, kWidth> sums[kTileRows][kVectors] = {};
    const T* weights = b + channel;
#pragma clang loop unroll(disable) vectorize(disable)
    for (const uint32_t* tap = begin; tap != end; ++tap, weights += n) {
      const uint32_t offset = *tap + channel * sizeof(T);
      for (size_t v = 0; v < kVectors; ++v) {
        const auto weight = load_lanes<kWidth>(weights + v * kWidth);
        for (size_t i = 0; i < kTileRows; ++i) {
          sums[i][v] = add_product<T>(sums[i][v],
                                      load_lanes<kWidth>(rows.at(i, offset) + v * kWidth), weight);
        }
      }
    }
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kTileRows; ++i) {
      if (i >= rows.count) continue;
      for (size_t v = 0; v < kVectors; ++v) {
        const size_t j = channel + v * kWidth;
        T* const place = out.c + i * out.c_stride + j;
        const auto sum = out.adds ? load_lanes<kWidth>(place) + sums[i][v] : sums[i][v];
        store_lanes(place, out.finish.bias ? out.finish.of(sum, j) : sum);
      }
    }
  }
  return channel;
}

}  // namespace

template <class T>
void multiply_by_channel(const IndexedMatrix& a, const T* b, size_t n, const Destination<T>& out) {
  const auto multiply = [&](const IndexedMatrix& block, size_t p, const Destination<T>& part) {
    const T* const weights = b + p * n;
    for (size_t first = 0; first < a.rows.count; first += kTileRows) {
      size_t done = multiply_channels<kLanes<T>, 2>(block, first, weights, 0, n, part);
      if (done < n) done = multiply_channels<kLanes<T>, 1>(block, first, weights, done, n, part);
      if (done < n) multiply_channels<1, 1>(block, first, weights, done, n, part);
    }
  };
  for_each_block(a, kUnpackedDepth, n, out, multiply);
}

template void multiply_by_channel(const IndexedMatrix&, const float*, size_t,
                                  const Destination<float>&);
template void multiply_by_channel(const IndexedMatrix&, const double*, size_t,
                                  const Destination<double>&);

}  // namespace nd::kernels
