#include "kernels/transpose.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/simd.h"
#include "kernels/width.h"

namespace nd::kernels {
namespace {

// A block's source and target stay in the first-level cache together.
constexpr ptrdiff_t kBlockRows = 128;
constexpr ptrdiff_t kBlockColumnBytes = 64;

/// One square of vectors: log2(lanes) rounds of interleaving transpose it.
template <class T>
void transpose_tile(const std::byte* source, ptrdiff_t source_step, std::byte* target,
                    ptrdiff_t target_step) {
  constexpr ptrdiff_t kSide = kLanes<T>;
  Batch<T> tile[kSide];
  for (ptrdiff_t i = 0; i < kSide; ++i) {
    tile[i] = load(reinterpret_cast<const T*>(source + i * source_step));
  }
  for (ptrdiff_t round = 1; round < kSide; round *= 2) {
    Batch<T> mixed[kSide];
    for (ptrdiff_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = xsimd::zip_lo(tile[i], tile[i + kSide / 2]);
      mixed[2 * i + 1] = xsimd::zip_hi(tile[i], tile[i + kSide / 2]);
    }
    for (ptrdiff_t i = 0; i < kSide; ++i) tile[i] = mixed[i];
  }
  for (ptrdiff_t i = 0; i < kSide; ++i) {
    store(reinterpret_cast<T*>(target + i * target_step), tile[i]);
  }
}

template <class T>
[[gnu::noinline]] void transpose_block(const std::byte* source, ptrdiff_t source_step,
                                       std::byte* target, ptrdiff_t target_step, ptrdiff_t rows,
                                       ptrdiff_t columns) {
  constexpr ptrdiff_t kSide = kLanes<T>;
  constexpr ptrdiff_t kWidth = sizeof(T);
  const ptrdiff_t whole_rows = rows - rows % kSide;
  const ptrdiff_t whole_columns = columns - columns % kSide;
  for (ptrdiff_t j = 0; j < whole_columns; j += kSide) {
    for (ptrdiff_t i = 0; i < whole_rows; i += kSide) {
      transpose_tile<T>(source + i * source_step + j * kWidth, source_step,
                        target + j * target_step + i * kWidth, target_step);
    }
  }
  for (ptrdiff_t j = whole_columns; j < columns; ++j) {
    copy_row(source + j * kWidth, source_step, target + j * target_step, kWidth, kWidth, rows);
  }
  for (ptrdiff_t i = whole_rows; i < rows; ++i) {
    copy_row(source + i * source_step, kWidth, target + i * kWidth, target_step, kWidth,
             whole_columns);
  }
}

/// Three rows of 32-bit elements become triples, such as points in space. Gives how many it made.
size_t interleave_three(const std::byte* source, ptrdiff_t source_step, uint32_t* target,
                        size_t count) {
  const auto row = [&](ptrdiff_t i, size_t j) {
    return as_vector(load(reinterpret_cast<const uint32_t*>(source + i * source_step) + j));
  };
  size_t j = 0;
  for (; j + 4 <= count; j += 4, target += 12) {
    const Vector<uint32_t> x = row(0, j), y = row(1, j), z = row(2, j);
    const Vector<uint32_t> low = __builtin_shufflevector(x, y, 0, 4, 1, 5);
    const Vector<uint32_t> high = __builtin_shufflevector(x, y, 2, 6, 3, 7);
    const Vector<uint32_t> middle = __builtin_shufflevector(low, high, 3, 3, 4, 5);
    store(target, as_batch<uint32_t>(__builtin_shufflevector(low, z, 0, 1, 4, 2)));
    store(target + 4, as_batch<uint32_t>(__builtin_shufflevector(middle, z, 0, 5, 2, 3)));
    store(target + 8, as_batch<uint32_t>(__builtin_shufflevector(high, z, 6, 2, 3, 7)));
  }
  return j;
}

}  // namespace

void transpose(const std::byte* source, ptrdiff_t source_step, std::byte* target,
               ptrdiff_t target_step, size_t width, size_t rows, size_t columns) {
  if (rows == 3 && width == 4 && target_step == 12) {
    const size_t done =
        interleave_three(source, source_step, reinterpret_cast<uint32_t*>(target), columns);
    source += done * width;
    target += done * 12;
    columns -= done;
  }
  if (width == kMaxElementSize) {
    constexpr size_t kBand = 16;
    for (size_t i = 0; i < rows; i += kBand) {
      for (size_t j = 0; j < columns; ++j) {
        copy_row(source + static_cast<ptrdiff_t>(i) * source_step + j * width, source_step,
                 target + static_cast<ptrdiff_t>(j) * target_step + i * width, kMaxElementSize,
                 width, std::min(kBand, rows - i));
      }
    }
    return;
  }
  by_width(width, [&]<class T>(T) {
    constexpr ptrdiff_t kWidth = sizeof(T);
    const auto row_count = static_cast<ptrdiff_t>(rows);
    const auto column_count = static_cast<ptrdiff_t>(columns);
    const ptrdiff_t block_columns = rows < kBlockRows / 8 ? 256 : kBlockColumnBytes / kWidth;
    for (ptrdiff_t i = 0; i < row_count; i += kBlockRows) {
      for (ptrdiff_t j = 0; j < column_count; j += block_columns) {
        transpose_block<T>(source + i * source_step + j * kWidth, source_step,
                           target + j * target_step + i * kWidth, target_step,
                           std::min(kBlockRows, row_count - i),
                           std::min(block_columns, column_count - j));
      }
    }
  });
}

}  // namespace nd::kernels
