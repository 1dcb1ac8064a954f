#include "kernels/linalg/structure.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// A difference is plain if it exceeds both this share of the elements on the diagonal beside it,
/// and this share of the largest element.
constexpr double kLocalTolerance = 0x1p-8;
constexpr double kGlobalTolerance = 0x1p-13;

/// The largest |x[i] - y[i × step]|, or without y the largest |x[i]|. NaN is passed over.
template <class T>
[[gnu::noinline]] T largest_gap(const T* x, size_t count, const T* y = nullptr, size_t step = 0) {
  Batch<T> lanes(0);
  const auto take = [&](Batch<T> gaps) { lanes = select(lanes < abs(gaps), abs(gaps), lanes); };
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kLanes<T> <= count; i += kLanes<T>) {
    Vector<T> others = {};
    for (size_t lane = 0; y && lane < kLanes<T>; ++lane) others[lane] = y[(i + lane) * step];
    take(load(x + i) - as_batch<T>(others));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) take(Batch<T>(x[i] - (y ? y[i * step] : 0)));
  return reduce_max(lanes);
}

template <class T>
struct Square {
  /// The columns of a row that lie strictly above, or below, the diagonal.
  struct Run {
    size_t first;
    size_t count;
  };
  Run run(size_t row, bool above) const { return above ? Run{row + 1, n - row - 1} : Run{0, row}; }

  /// The largest element of a row's run, or its largest distance from its mirror image.
  T largest_in(size_t row, bool above, bool from_mirror) const {
    const auto [first, count] = run(row, above);
    if (count == 0) return 0;
    return largest_gap(data + row * n + first, count,
                       from_mirror ? data + first * n + row : nullptr, n);
  }

  T largest_in_triangle(bool above, bool from_mirror = false) const {
    T largest = 0;
    for (size_t row = 0; row < n; ++row) {
      largest = std::max(largest, largest_in(row, above, from_mirror));
    }
    return largest;
  }

  double at(size_t row, size_t column) const { return data[row * n + column]; }

  /// The element after the first `allowed` in a triangle that lie further from 0, or from their
  /// mirror images, than `floor` plus `share` of the elements around them.
  std::optional<StrayElement> find(bool above, bool from_mirror, double floor, double share,
                                   int allowed = 0) const {
    for (size_t row = 0; row < n; ++row) {
      if (largest_in(row, above, from_mirror) <= floor) continue;
      const auto [first, count] = run(row, above);
      for (size_t column = first; column < first + count; ++column) {
        const double mirror = from_mirror ? at(column, row) : 0;
        const double around =
            std::max(std::sqrt(std::fabs(at(row, row))) * std::sqrt(std::fabs(at(column, column))),
                     std::fabs(mirror));
        if (std::fabs(at(row, column) - mirror) > floor + share * around && allowed-- == 0) {
          return StrayElement{0, row, column};
        }
      }
    }
    return std::nullopt;
  }

  const T* data;
  size_t n;
};

template <class T>
std::optional<StrayElement> find_in(Square<T> a, bool above, Structure structure, double epsilon) {
  const bool is_symmetric = structure == Structure::kSymmetric;
  if (a.largest_in_triangle(above, is_symmetric) == 0) return std::nullopt;

  const double floor = largest_gap(a.data, a.n * a.n) * std::max(kGlobalTolerance, 2 * epsilon);
  const double share = std::max(kLocalTolerance, 4 * epsilon);
  const double largest_read = a.largest_in_triangle(!above);
  if (largest_read == 0) {
    // All that the matrix says lies in the wrong triangle. Two elements there are no finite
    // difference, however small they are.
    if (const auto stray = a.find(above, false, 0, std::max(0x1p-20, 4 * epsilon), 1)) return stray;
  } else if (structure == Structure::kPackedFactors) {
    return std::nullopt;
  }
  const auto stray = a.find(above, false, floor, share);
  return stray && is_symmetric ? a.find(above, true, floor, share) : stray;
}

}  // namespace

template <class T>
std::optional<StrayElement> find_stray(const T* matrices, size_t batch, size_t n, bool reads_lower,
                                       Structure structure, double epsilon) {
  for (size_t i = 0; i < batch; ++i) {
    const auto stray = find_in<T>({matrices + i * n * n, n}, reads_lower, structure, epsilon);
    if (stray) return StrayElement{i, stray->row, stray->column};
  }
  return std::nullopt;
}

template std::optional<StrayElement> find_stray(const float*, size_t, size_t, bool, Structure,
                                                double);
template std::optional<StrayElement> find_stray(const double*, size_t, size_t, bool, Structure,
                                                double);

}  // namespace nd::kernels
