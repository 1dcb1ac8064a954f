#include "kernels/reduce/scan.h"

#include <algorithm>
#include <functional>
#include <type_traits>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// Where the walk along one block's axis starts, and its step, in elements.
struct Walk {
  Walk(AxisLayout layout, size_t block, bool reverse)
      : start((block * layout.length + (reverse ? layout.length - 1 : 0)) * layout.inner),
        step(static_cast<ptrdiff_t>(layout.inner) * (reverse ? -1 : 1)) {}

  size_t start;
  ptrdiff_t step;
};

/// A float32 sum would stop growing at 2^24 terms, so it runs in float64.
template <class T, class Op>
using Total =
    std::conditional_t<std::is_same_v<T, float> && std::is_same_v<Op, std::plus<>>, double, T>;

template <class T, class Op>
void scan_column(const T* values, ptrdiff_t step, size_t count, T* out) {
  Total<T, Op> total = *out = *values;
#pragma clang loop unroll(disable)
  while (--count > 0) {
    values += step;
    out += step;
    total = Op()(total, *values);
    *out = static_cast<T>(total);
  }
}

template <class T, class Op>
void scan_rows(const T* values, ptrdiff_t step, size_t count, size_t width, T* out) {
  std::copy_n(values, width, out);
  while (--count > 0) {
    const T* totals = out;
    values += step;
    out += step;
    size_t i = 0;
#pragma clang loop unroll(disable)
    for (; i + kLanes<T> <= width; i += kLanes<T>) {
      store(out + i, as_batch<T>(Op()(as_vector(load(totals + i)), as_vector(load(values + i)))));
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < width; ++i) out[i] = Op()(totals[i], values[i]);
  }
}

/// Takes a strip of columns at a time, whose float64 totals stay in the nearest cache.
void sum_rows_widely(const float* values, ptrdiff_t step, size_t count, size_t width, float* out) {
  constexpr size_t kStrip = 2048;
  double totals[kStrip];
  for (size_t first = 0; first < width; first += kStrip) {
    const size_t size = std::min(kStrip, width - first);
    std::fill_n(totals, size, -0.0);
    for (size_t row = 0; row < count; ++row) {
      const ptrdiff_t start = static_cast<ptrdiff_t>(row) * step + static_cast<ptrdiff_t>(first);
      const float* __restrict terms = values + start;
      float* __restrict sums = out + start;
#pragma clang loop unroll(disable) interleave(disable)
      for (size_t i = 0; i < size; ++i) sums[i] = static_cast<float>(totals[i] += terms[i]);
    }
  }
}

template <class T, class Op>
void scan_blocks(T identity, const void* source, AxisLayout layout, ScanOptions options,
                 void* target) {
  const size_t count = layout.length - options.exclusive;
  for (size_t block = 0; block < layout.outer; ++block) {
    const Walk walk(layout, block, options.reverse);
    const T* values = static_cast<const T*>(source) + walk.start;
    T* out = static_cast<T*>(target) + walk.start;
    if (options.exclusive) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = 0; i < layout.inner; ++i) out[i] = identity;
      if (count == 0) continue;
      out += walk.step;
    }
    if (layout.inner == 1) {
      scan_column<T, Op>(values, walk.step, count, out);
    } else if constexpr (!std::is_same_v<T, Total<T, Op>>) {
      sum_rows_widely(values, walk.step, count, layout.inner, out);
    } else {
      scan_rows<T, Op>(values, walk.step, count, layout.inner, out);
    }
  }
}

template <class T>
void scan_as(Scan scan, const void* values, AxisLayout layout, ScanOptions options, void* out) {
  if (scan == Scan::kSum) return scan_blocks<T, std::plus<>>(0, values, layout, options, out);
  scan_blocks<T, std::multiplies<>>(1, values, layout, options, out);
}

}  // namespace

void scan_axis(Scan scan, DType dtype, const void* values, AxisLayout layout, ScanOptions options,
               void* out) {
  if (dtype == DType::kFloat32) return scan_as<float>(scan, values, layout, options, out);
  if (dtype == DType::kFloat64) return scan_as<double>(scan, values, layout, options, out);
  scan_as<uint64_t>(scan, values, layout, options, out);
}

void linear_recurrence(const double* factors, const double* terms, AxisLayout layout, bool reverse,
                       double* out) {
  for (size_t block = 0; block < layout.outer; ++block) {
    const Walk walk(layout, block, reverse);
    std::fill_n(out + walk.start, layout.inner, 0.0);
    size_t row = walk.start;
    for (size_t done = 1; done < layout.length; ++done, row += walk.step) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = row; i < row + layout.inner; ++i) {
        // The first factor meets no state yet, so an infinite one must not make a NaN.
        out[i + walk.step] = done == 1 ? terms[i] : factors[i] * out[i] + terms[i];
      }
    }
  }
}

}  // namespace nd::kernels
