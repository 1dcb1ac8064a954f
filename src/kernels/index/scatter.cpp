#include <algorithm>
#include <type_traits>

#include "kernels/copy_bytes.h"
#include "kernels/index/rows.h"
#include "kernels/reader.h"
#include "kernels/width.h"

namespace nd::kernels {
namespace {

/// Applies `count` runs of `length` updates to rows that are `inner` elements apart.
using Loop = void (*)(const void* updates, const uint32_t* positions, size_t count, size_t length,
                      size_t inner, void* target);

template <Combine kCombine, class T>
T combined(T old, T update) {
  if constexpr (kCombine == Combine::kUpdate) {
    return update;
  } else if constexpr (kCombine == Combine::kAdd) {
    return old + update;
  } else if constexpr (kCombine == Combine::kMultiply) {
    return old * update;
  } else {
    const bool wins = kCombine == Combine::kMin ? update < old : update > old;
    return wins || update != update ? update : old;
  }
}

template <Combine kCombine, class T>
void combine_runs(const void* source, const uint32_t* positions, size_t count, size_t length,
                  size_t inner, void* target) {
  const T* __restrict updates = static_cast<const T*>(source);
  T* __restrict rows = static_cast<T*>(target);
  if (inner == 1) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < count; ++i) {
      rows[positions[i]] = combined<kCombine>(rows[positions[i]], updates[i]);
    }
    return;
  }
  for (size_t i = 0; i < count; ++i, updates += length) {
    T* row = rows + positions[i] * inner;
    if constexpr (kCombine == Combine::kUpdate) {
      copy_bytes(reinterpret_cast<const std::byte*>(updates), reinterpret_cast<std::byte*>(row),
                 length * sizeof(T));
    } else {
#pragma clang loop unroll(disable) interleave(disable)
      for (size_t j = 0; j < length; ++j) row[j] = combined<kCombine>(row[j], updates[j]);
    }
  }
}

/// Signed sums and products run unsigned, where they wrap.
template <class T, class Wrapping = T>
Loop arithmetic_loop(Combine combine) {
  if (combine == Combine::kAdd) return combine_runs<Combine::kAdd, Wrapping>;
  if (combine == Combine::kMultiply) return combine_runs<Combine::kMultiply, Wrapping>;
  return combine == Combine::kMin ? combine_runs<Combine::kMin, T> : combine_runs<Combine::kMax, T>;
}

Loop loop_for(Combine combine, DType dtype) {
  if (combine == Combine::kUpdate) {
    Loop loop = nullptr;
    by_width(size_of(dtype), [&]<class T>(T) { loop = combine_runs<Combine::kUpdate, T>; });
    return loop;
  }
  if (dtype == DType::kFloat32) return arithmetic_loop<float>(combine);
  if (dtype == DType::kFloat64) return arithmetic_loop<double>(combine);
  if (dtype == DType::kInt32) return arithmetic_loop<int32_t, uint32_t>(combine);
  if (dtype == DType::kInt64) return arithmetic_loop<int64_t, uint64_t>(combine);
  if (dtype == DType::kUInt64) return arithmetic_loop<uint64_t>(combine);
  trap_on_dtype();
}

}  // namespace

DType combining_dtype(Combine combine, DType dtype) {
  if (combine == Combine::kUpdate) return dtype;
  if (is_float(dtype)) return widen_half(dtype);
  if (dtype == DType::kUInt32) return DType::kInt64;
  return size_of(dtype) == 8 ? dtype : DType::kInt32;
}

void scatter_rows(const StridedView& updates, const RowChoice& choice, Combine combine, DType dtype,
                  std::byte* target) {
  const Loop loop = loop_for(combine, dtype);
  const size_t width = size_of(dtype);
  const size_t inner = choice.inner;
  const size_t rows_at_once = std::max<size_t>(Reader::kChunk / inner, 1);
  Reader reader(updates, dtype);
  for (size_t block = 0; block < choice.outer; ++block, target += choice.rows * inner * width) {
    for (size_t done = 0, count = 0; done < choice.count; done += count) {
      count = std::min(rows_at_once, choice.count - done);
      for (size_t column = 0, length = 0; column < inner; column += length) {
        length = std::min(Reader::kChunk, inner - column);
        loop(reader.next(count * length), choice.positions + done, count, length, inner,
             target + column * width);
      }
    }
  }
}

}  // namespace nd::kernels
