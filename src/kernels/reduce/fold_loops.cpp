#include "kernels/reduce/fold_loops.h"

#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class T>
struct Sum {
  using Element = T;
  static constexpr T kIdentity = 0;

  template <class V>
  static V of(V a, V b) {
    return a + b;
  }
};

template <class T, bool kHighest>
struct Extreme {
  using Element = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kTop = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kBottom = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  static constexpr T kIdentity = kHighest ? kBottom : kTop;

  template <class V>
  static V of(V a, V b) {
    const V best = (kHighest ? a < b : b < a) ? b : a;  // a, if either is NaN
    if constexpr (std::is_integral_v<T>) {
      return best;
    } else if constexpr (std::is_same_v<V, T>) {
      return b != b ? b : best;
    } else {
      // A mask of ones is a NaN. WebAssembly's own min and max take several times as long.
      const auto is_nan = b != b;
      return __builtin_bit_cast(V, __builtin_bit_cast(decltype(is_nan), best) | is_nan);
    }
  }
};

template <class Op, size_t kVectors, class T>
Vector<T> fold_tree(const T* values) {
  if constexpr (kVectors == 1) {
    return as_vector(load(values));
  } else {
    constexpr size_t kHalf = kVectors / 2;
    return Op::of(fold_tree<Op, kHalf>(values), fold_tree<Op, kHalf>(values + kHalf * kLanes<T>));
  }
}

template <class Op>
void fold_runs(const void* source, size_t length, size_t count, void* out) {
  using T = Op::Element;
  constexpr size_t kTree = 8;
  const T* values = static_cast<const T*>(source);
  for (size_t run = 0; run < count; ++run) {
    T total = Op::kIdentity;
    size_t left = length;
    if (left >= 2 * kLanes<T>) {
      // Two totals take turns, which halves the chain along which rounding errors build up.
      Vector<T> lanes = as_vector(Batch<T>(total));
      Vector<T> other = lanes;
#pragma clang loop unroll(disable)
      for (; left >= kTree * kLanes<T>; left -= kTree * kLanes<T>, values += kTree * kLanes<T>) {
        lanes = std::exchange(other, Op::of(lanes, fold_tree<Op, kTree>(values)));
      }
      lanes = Op::of(lanes, other);
#pragma clang loop unroll(disable)
      for (; left >= kLanes<T>; left -= kLanes<T>, values += kLanes<T>) {
        lanes = Op::of(lanes, as_vector(load(values)));
      }
      constexpr size_t kHalf = kLanes<T> / 2;
      for (size_t i = 0; i < kHalf; ++i) {
        total = Op::of(total, Op::template of<T>(lanes[i], lanes[i + kHalf]));
      }
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; left > 0; --left) total = Op::of(total, *values++);
    static_cast<T*>(out)[run] = total;
  }
}

template <class Op, size_t kVectors, class T>
void fold_columns(const void* const* rows, size_t count, size_t column, T* out) {
  Vector<T> totals[kVectors];
  for (Vector<T>& total : totals) total = as_vector(Batch<T>(Op::kIdentity));
#pragma clang loop unroll(disable)
  for (size_t row = 0; row < count; ++row) {
    const T* values = static_cast<const T*>(rows[row]) + column;
    for (size_t k = 0; k < kVectors; ++k) {
      totals[k] = Op::of(totals[k], as_vector(load(values + k * kLanes<T>)));
    }
  }
  for (size_t k = 0; k < kVectors; ++k) store(out + column + k * kLanes<T>, as_batch<T>(totals[k]));
}

template <class Op>
void fold_rows(const void* const* rows, size_t count, size_t width, void* target) {
  using T = Op::Element;
  constexpr size_t kWide = 4;
  T* out = static_cast<T*>(target);
  size_t column = 0;
  for (; column + kWide * kLanes<T> <= width; column += kWide * kLanes<T>) {
    fold_columns<Op, kWide>(rows, count, column, out);
  }
#pragma clang loop unroll(disable)
  for (; column + kLanes<T> <= width; column += kLanes<T>) {
    fold_columns<Op, 1>(rows, count, column, out);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; column < width; ++column) {
    T total = Op::kIdentity;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t row = 0; row < count; ++row) {
      total = Op::of(total, static_cast<const T*>(rows[row])[column]);
    }
    out[column] = total;
  }
}

template <class Op>
constexpr FoldLoops kLoops{fold_runs<Op>, fold_rows<Op>};

template <class T>
FoldLoops extreme_loops(Fold fold) {
  return fold == Fold::kMax ? kLoops<Extreme<T, true>> : kLoops<Extreme<T, false>>;
}

}  // namespace

FoldLoops fold_loops(Fold fold, DType dtype) {
  if (fold == Fold::kSum) {
    if (dtype == DType::kFloat32) return kLoops<Sum<float>>;
    return dtype == DType::kFloat64 ? kLoops<Sum<double>> : kLoops<Sum<uint64_t>>;
  }
  if (dtype == DType::kFloat32) return extreme_loops<float>(fold);
  if (dtype == DType::kFloat64) return extreme_loops<double>(fold);
  if (dtype == DType::kInt32) return extreme_loops<int32_t>(fold);
  if (dtype == DType::kInt64) return extreme_loops<int64_t>(fold);
  return dtype == DType::kUInt64 ? extreme_loops<uint64_t>(fold) : extreme_loops<uint8_t>(fold);
}

DType folding_dtype(Fold fold, DType result) {
  if (is_float(result)) return widen_half(result);
  if (fold == Fold::kSum) return accumulator_for(result);
  if (result == DType::kUInt32) return DType::kInt64;
  return result == DType::kInt8 || size_of(result) == 2 ? DType::kInt32 : result;
}

}  // namespace nd::kernels
