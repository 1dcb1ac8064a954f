#include "kernels/linalg/gemm_thin.h"

#include <algorithm>

#include "kernels/linalg/multiply_add.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// The sums of one pass. Each level of the pairwise recursion keeps as many on the stack.
template <class T>
constexpr size_t kPassSums = 8192 / sizeof(T);

/// The depth summed in one run. Along rows it is spread over lanes, and shorter runs would cut the
/// prefetcher's streams short.
constexpr size_t kRowRun = 2048;
constexpr size_t kColumnRun = 128;

/// The rows or columns read side by side. From main memory, 8 are up to a third faster than 4.
constexpr size_t kGroup = 8;

/// A rows×depth matrix times `count` vectors, which are the columns of `vectors`. Their results
/// follow one another in an array of sums.
template <class T>
struct ThinProduct {
  size_t rows;
  size_t count;
  StridedMatrix<T> matrix;
  StridedMatrix<T> vectors;
};

/// The elements of a strided vector side by side, copied into `space` unless they already are.
template <class T>
[[gnu::noinline]] const T* contiguous(const T* source, ptrdiff_t stride, size_t size, T* space) {
  if (stride == 1) return source;
  for (size_t i = 0; i < size; ++i) space[i] = source[static_cast<ptrdiff_t>(i) * stride];
  return space;
}

/// The dot products of x with kRows contiguous rows, each over kVectors vectors of partial sums.
template <size_t kRows, size_t kVectors, class T>
[[gnu::noinline]] void dot_rows(const T* first_row, ptrdiff_t stride, const T* x, size_t depth,
                                T* sums) {
  constexpr size_t kStep = kVectors * kLanes<T>;
  const StridedMatrix<T> rows{first_row, stride, 1};
  Batch<T> partial[kRows][kVectors];
  for (auto& row : partial) std::fill_n(row, kVectors, T{0});
  size_t p = 0;
  for (; p + kStep <= depth; p += kStep) {
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t column = p + v * kLanes<T>;
      const Batch<T> factors = load(x + column);
      for (size_t r = 0; r < kRows; ++r) {
        partial[r][v] = multiply_add(load(rows.at(r, column)), factors, partial[r][v]);
      }
    }
  }
  T totals[kRows];
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 1; v < kVectors; ++v) partial[r][0] += partial[r][v];
    totals[r] = xsimd::reduce_add(partial[r][0]);
  }
#pragma clang loop unroll(disable)
  for (; p < depth; ++p) {
    for (size_t r = 0; r < kRows; ++r) totals[r] += *rows.at(r, p) * x[p];
  }
  std::copy_n(totals, kRows, sums);
}

template <class T>
[[gnu::noinline]] void sum_along_rows(const ThinProduct<T>& product, size_t start, size_t depth,
                                      T* sums) {
  const auto [rows, count, matrix, vectors] = product;
  T vector_space[kThinSize][kRowRun];
  T row_space[kRowRun];
  const T* x[kThinSize];
  for (size_t v = 0; v < count; ++v) {
    x[v] = contiguous(vectors.at(start, v), vectors.row_stride, depth, vector_space[v]);
  }
  size_t i = 0;
  for (; matrix.column_stride == 1 && i + kGroup <= rows; i += kGroup) {
    for (size_t v = 0; v < count; ++v) {
      dot_rows<kGroup, 1>(matrix.at(i, start), matrix.row_stride, x[v], depth, sums + v * rows + i);
    }
  }
  for (; i < rows; ++i) {
    const T* row = contiguous(matrix.at(i, start), matrix.column_stride, depth, row_space);
    for (size_t v = 0; v < count; ++v) dot_rows<1, 4>(row, 0, x[v], depth, sums + v * rows + i);
  }
}

/// Adds kColumns contiguous columns to the sums, each times its element of x.
template <size_t kColumns, class T>
[[gnu::noinline]] void add_columns(const T* first_column, ptrdiff_t stride, const T* x,
                                   ptrdiff_t x_stride, size_t rows, T* sums) {
  const StridedMatrix<T> columns{first_column, 1, stride};
  T factors[kColumns];
  for (size_t j = 0; j < kColumns; ++j) factors[j] = x[static_cast<ptrdiff_t>(j) * x_stride];
  size_t i = 0;
  for (; i + kLanes<T> <= rows; i += kLanes<T>) {
    Batch<T> sum = load(sums + i);
    for (size_t j = 0; j < kColumns; ++j) {
      sum = multiply_add(load(columns.at(i, j)), Batch<T>(factors[j]), sum);
    }
    store(sums + i, sum);
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < rows; ++i) {
    T sum = sums[i];
    for (size_t j = 0; j < kColumns; ++j) sum += *columns.at(i, j) * factors[j];
    sums[i] = sum;
  }
}

template <class T>
[[gnu::noinline]] void sum_across_columns(const ThinProduct<T>& product, size_t start, size_t depth,
                                          T* sums) {
  const auto [rows, count, matrix, vectors] = product;
  std::fill_n(sums, rows * count, T{0});
  for (size_t p = start, end = start + depth; p < end;) {
    const bool grouped = end - p >= kGroup;
    const auto add = grouped ? add_columns<kGroup, T> : add_columns<1, T>;
    for (size_t v = 0; v < count; ++v) {
      add(matrix.at(0, p), matrix.column_stride, vectors.at(p, v), vectors.row_stride, rows,
          sums + v * rows);
    }
    p += grouped ? kGroup : 1;
  }
}

/// Sums a range of the depth by halves, so that the error grows only with its logarithm.
template <class T>
void sum_pairwise(const ThinProduct<T>& product, size_t start, size_t depth, T* sums) {
  const bool by_columns = product.matrix.row_stride == 1 && product.matrix.column_stride != 1 &&
                          product.rows >= kLanes<T>;
  const size_t run = by_columns ? kColumnRun : kRowRun;
  if (depth <= run) {
    return (by_columns ? sum_across_columns<T> : sum_along_rows<T>)(product, start, depth, sums);
  }
  const size_t half = ((depth - 1) / run + 1) / 2 * run;
  T second_sums[kPassSums<T>];
  sum_pairwise(product, start, half, sums);
  sum_pairwise(product, start + half, depth - half, second_sums);
  for (size_t i = 0; i < product.rows * product.count; ++i) sums[i] += second_sums[i];
}

template <class T>
[[gnu::noinline]] void write_sums(GemmMode mode, const T* sums, size_t count, T* c, size_t stride) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) write_sum(mode, sums[i], c[i * stride]);
}

}  // namespace

template <class T>
void gemm_thin(GemmMode mode, size_t m, size_t n, size_t k, const StridedMatrix<T>& a,
               const StridedMatrix<T>& b, T* c, size_t c_stride) {
  // With few rows, compute the transpose: Bᵀ·Aᵀ.
  const bool flipped = m < n;
  const ThinProduct<T> whole =
      flipped ? ThinProduct<T>{n, m, b.transposed(), a.transposed()} : ThinProduct<T>{m, n, a, b};
  const size_t row_stride = flipped ? 1 : c_stride;
  const size_t vector_stride = flipped ? c_stride : 1;

  const size_t pass_rows = kPassSums<T> / whole.count / kGroup * kGroup;
  split(whole.rows, pass_rows, static_cast<double>(k) / kLanes<T>, [&](size_t first, size_t count) {
    T sums[kPassSums<T>];
    for (size_t i = first; i < first + count; i += pass_rows) {
      const size_t rows = std::min(pass_rows, whole.rows - i);
      sum_pairwise<T>({rows, whole.count, whole.matrix.from(i, 0), whole.vectors}, 0, k, sums);
      for (size_t v = 0; v < whole.count; ++v) {
        write_sums(mode, sums + v * rows, rows, c + i * row_stride + v * vector_stride, row_stride);
      }
    }
  });
}

template void gemm_thin(GemmMode, size_t, size_t, size_t, const StridedMatrix<float>&,
                        const StridedMatrix<float>&, float*, size_t);
template void gemm_thin(GemmMode, size_t, size_t, size_t, const StridedMatrix<double>&,
                        const StridedMatrix<double>&, double*, size_t);

}  // namespace nd::kernels
