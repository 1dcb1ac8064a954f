#include "kernels/linalg/gemm_small.h"

#include <algorithm>

#include "kernels/linalg/multiply_add.h"
#include "kernels/linalg/pack.h"

namespace nd::kernels {
namespace {

/// Rows summed side by side, to hide the latency of an addition.
constexpr size_t kRows = 4;

/// Writes the first `count` lanes of a vector of sums.
template <class T>
[[gnu::always_inline]] inline void write_sums(GemmMode mode, Batch<T> sums, size_t count, T* c) {
  if (count == kLanes<T>) {
    if (mode != GemmMode::kAssign) sums = mode == GemmMode::kAdd ? load(c) + sums : load(c) - sums;
    store(c, sums);
    return;
  }
  const Vector<T> lanes = as_vector(sums);
  for (size_t j = 0; j + 1 < kLanes<T> && j < count; ++j) write_sum<T>(mode, lanes[j], c[j]);
}

/// All rows of A times `width` columns of B, which `b` holds as one vector a row.
template <class T>
[[gnu::always_inline]] inline void multiply_columns(GemmMode mode, size_t m, size_t width, size_t k,
                                                    StridedMatrix<T> a, const T* b,
                                                    ptrdiff_t b_stride, T* c, size_t c_stride) {
  for (size_t i = 0; i < m; i += kRows) {
    const T* rows[kRows];
    Batch<T> sums[kRows];
    for (size_t r = 0; r < kRows; ++r) {
      rows[r] = a.at(std::min(i + r, m - 1), 0);
      sums[r] = T{0};
    }
    for (ptrdiff_t p = 0; p != static_cast<ptrdiff_t>(k); ++p) {
      const Batch<T> b_row = load(b + p * b_stride);
      for (size_t r = 0; r < kRows; ++r) {
        sums[r] = multiply_add(Batch<T>(rows[r][p * a.column_stride]), b_row, sums[r]);
      }
    }
    for (size_t r = 0; r < kRows && i + r < m; ++r) {
      write_sums(mode, sums[r], width, c + (i + r) * c_stride);
    }
  }
}

template <class T>
[[gnu::noinline]] void multiply_deep(GemmMode mode, size_t m, size_t n, size_t k,
                                     const StridedMatrix<T>& a, const StridedMatrix<T>& b, T* c,
                                     size_t c_stride) {
  T packed[kSmallDepth * kLanes<T>];
  for (size_t j = 0; j < n; j += kLanes<T>) {
    const size_t width = std::min(kLanes<T>, n - j);
    const bool in_place = width == kLanes<T> && b.column_stride == 1;
    for (size_t p = 0; !in_place && p < k; ++p)
      store(packed + p * kLanes<T>, gather_row(b, p, j, n));
    multiply_columns(mode, m, width, k, a, in_place ? b.at(0, j) : packed,
                     in_place ? b.row_stride : ptrdiff_t{kLanes<T>}, c + j, c_stride);
  }
}

/// With the depth known, B's columns stay in registers and a row needs no inner loop.
template <size_t kDepth, class T>
[[gnu::noinline]] void multiply_shallow(GemmMode mode, size_t m, size_t n,
                                        const StridedMatrix<T>& a, const StridedMatrix<T>& b, T* c,
                                        size_t c_stride) {
  for (size_t j = 0; j < n; j += kLanes<T>) {
    const size_t width = std::min(kLanes<T>, n - j);
    Batch<T> b_rows[kDepth];
    if (width == kLanes<T> && b.column_stride == 1) {
      for (size_t p = 0; p < kDepth; ++p) b_rows[p] = load(b.at(p, j));
    } else {
      for (size_t p = 0; p < kDepth; ++p) b_rows[p] = gather_row(b, p, j, n);
    }
    const StridedMatrix<T> rows = a;
    for (size_t i = 0; i < m; ++i) {
      Batch<T> sums = T{0};
      for (size_t p = 0; p < kDepth; ++p)
        sums = multiply_add(Batch<T>(*rows.at(i, p)), b_rows[p], sums);
      write_sums(mode, sums, width, c + i * c_stride + j);
    }
  }
}

}  // namespace

template <class T>
void gemm_small(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
                const StridedMatrix<T>& b, T* c, size_t c_stride) {
  if (k == 2) return multiply_shallow<2>(mode, m, n, a, b, c, c_stride);
  if (k == 3) return multiply_shallow<3>(mode, m, n, a, b, c, c_stride);
  if (k == 4) return multiply_shallow<4>(mode, m, n, a, b, c, c_stride);
  multiply_deep(mode, m, n, k, a, b, c, c_stride);
}

template void gemm_small(GemmMode, size_t, size_t, size_t, const StridedMatrix<float>&,
                         const StridedMatrix<float>&, float*, size_t);
template void gemm_small(GemmMode, size_t, size_t, size_t, const StridedMatrix<double>&,
                         const StridedMatrix<double>&, double*, size_t);

}  // namespace nd::kernels
