#include <cmath>
#include <vector>

#include "kernels/math/elementary.h"
#include "kernels/math/lanes.h"
#include "kernels/nn/row_loops.h"
#include "kernels/nn/rows.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

// Short rows go through exp and log together, as a block that stays in the cache.
constexpr size_t kBlockElements = 2048;
constexpr size_t kBlockRows = 128;

size_t rows_per_block(Rows rows) {
  return std::clamp<size_t>(kBlockElements / rows.length, 1, kBlockRows);
}

template <class T>
void in_place(const Loops& function, T* values, size_t count) {
  const void* const input = values;
  function[sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64](&input, values, count);
}

/// The greatest element, but no less than the lowest finite number, so that -infinity stays
/// -infinity when this is subtracted. NaN is passed over.
template <class T>
T peak_of(const T* row, size_t length) {
  T peak = std::numeric_limits<T>::lowest();
  if (length < kLanes<T>) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < length; ++i) peak = std::max(peak, row[i]);
    return peak;
  }
  Batch<T> even = math::at_least(Batch<T>(peak), load(row + length - kLanes<T>));
  Batch<T> odd = math::at_least(even, load(row));
#pragma clang loop unroll(disable)
  for (size_t i = length; i >= 2 * kLanes<T>; i -= 2 * kLanes<T>) {
    even = math::at_least(even, load(row + i - kLanes<T>));
    odd = math::at_least(odd, load(row + i - 2 * kLanes<T>));
  }
  // The loop leaves fewer than two vectors at the start, of which the first is in `odd`.
  if (length >= 2 * kLanes<T>) even = math::at_least(even, load(row + kLanes<T>));
  return xsimd::reduce_max(math::at_least(even, odd));
}

/// Some rows, of which exp(x - peak) and its sum have been taken.
template <class T>
struct Block {
  T peaks[kBlockRows];
  T totals[kBlockRows];

  [[gnu::noinline]] Block(Rows rows, const T* x, T* powers) {
    const size_t n = rows.length;
    for (size_t r = 0; r < rows.count; ++r, x += n) {
      const T peak = peaks[r] = peak_of(x, n);
      fill_along(powers + r * n, n, [=](auto at) { return at(x) - peak; });
    }
    in_place(kExp, powers, rows.count * n);
    for (size_t r = 0; r < rows.count; ++r, powers += n) {
      totals[r] = static_cast<T>(sum_along<T>(n, [=](auto at) { return at(powers); }));
    }
  }
};

template <class T>
[[gnu::noinline]] void softmax_block(Rows rows, SoftmaxKind kind, const T* x, T* y) {
  Block<T> block(rows, x, y);
  if (kind == SoftmaxKind::kLog) in_place(kLog, block.totals, rows.count);
  for (size_t r = 0; r < rows.count; ++r, x += rows.length, y += rows.length) {
    const T peak = block.peaks[r];
    const T total = block.totals[r];
    if (kind == SoftmaxKind::kLog) {
      fill_along(y, rows.length, [=](auto at) { return (at(x) - peak) - total; });
    } else if (kind == SoftmaxKind::kPlain || total != 0) {
      const T factor = 1 / total;
      fill_along(y, rows.length, [=](auto at) { return at(y) * factor; });
    }
  }
}

template <class T>
[[gnu::noinline]] T weighted_surprise(const T* x, const T* weights, size_t length, T peak,
                                      T log_total) {
  return static_cast<T>(sum_along<T>(length, [=]<class V>(At<V> at) {
    return at(weights) == V{} ? V{} : at(weights) * (log_total - (at(x) - peak));
  }));
}

template <class T>
[[gnu::noinline]] void softmax_gradient_row(size_t length, const T* g, const T* y, T* out) {
  const auto dot = static_cast<T>(sum_along<T>(length, [=](auto at) { return at(g) * at(y); }));
  fill_along(out, length, [=](auto at) { return at(y) * (at(g) - dot); });
}

}  // namespace

template <class T>
void softmax(Rows rows, SoftmaxKind kind, const T* x, T* y) {
  const size_t step = rows_per_block(rows);
  split(rows.count, step, 4.0 * rows.length, [&](size_t first, size_t count) {
    for (size_t r = first; r < first + count; r += step) {
      softmax_block({std::min(step, rows.count - r), rows.length}, kind, x + r * rows.length,
                    y + r * rows.length);
    }
  });
}

template <class T>
void softmax_gradient(Rows rows, const T* g, const T* y, T* out) {
  for (size_t r = 0, at = 0; r < rows.count; ++r, at += rows.length) {
    softmax_gradient_row(rows.length, g + at, y + at, out + at);
  }
}

template <class T>
void softmax_cross_entropy(Rows rows, const T* logits, const T* weights, const uint32_t* labels,
                           T* losses) {
  const size_t n = rows.length;
  const size_t step = std::min(rows_per_block(rows), rows.count);
  std::vector<T> powers(step * n);
  for (size_t first = 0; first < rows.count; first += step) {
    const size_t count = std::min(step, rows.count - first);
    Block<T> block({count, n}, logits + first * n, powers.data());
    in_place(kLog, block.totals, count);
    for (size_t i = 0, r = first; i < count; ++i, ++r) {
      const T* x = logits + r * n;
      losses[r] = weights
                      ? weighted_surprise(x, weights + r * n, n, block.peaks[i], block.totals[i])
                      : block.totals[i] - (x[labels[r]] - block.peaks[i]);
    }
  }
}

template void softmax(Rows, SoftmaxKind, const float*, float*);
template void softmax(Rows, SoftmaxKind, const double*, double*);
template void softmax_gradient(Rows, const float*, const float*, float*);
template void softmax_gradient(Rows, const double*, const double*, double*);
template void softmax_cross_entropy(Rows, const float*, const float*, const uint32_t*, float*);
template void softmax_cross_entropy(Rows, const double*, const double*, const uint32_t*, double*);

}  // namespace nd::kernels
