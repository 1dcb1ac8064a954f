#include <cmath>

#include "kernels/nn/row_loops.h"
#include "kernels/nn/rows.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

template <class T>
[[gnu::noinline]] T mean_above(const T* row, size_t length, T base) {
  return static_cast<T>(sum_along<T>(length, [=](auto at) { return at(row) - base; }) / length);
}

template <class T>
[[gnu::noinline]] T standardize_row(size_t length, bool centred, double epsilon, const T* x, T* y) {
  // The mean is held in two parts, since the factor would magnify its rounding.
  const T rough = centred ? mean_above(x, length, T{0}) : 0;
  const T rest = centred ? mean_above(x, length, rough) : 0;
  const auto distance = [=](auto at) { return (at(x) - rough) - rest; };
  const double squares = sum_along<T>(length, [=](auto at) { return distance(at) * distance(at); });
  const auto factor = static_cast<T>(1 / std::sqrt(squares / length + epsilon));
  fill_along(y, length, [=](auto at) { return distance(at) * factor; });
  return factor;
}

template <class T>
[[gnu::noinline]] void gradient_row(size_t length, bool centred, const T* g, const T* y, T factor,
                                    T* out) {
  const T mean = centred ? mean_above(g, length, T{0}) : 0;
  const auto along_y =
      static_cast<T>(sum_along<T>(length, [=](auto at) { return at(g) * at(y); }) / length);
  fill_along(out, length, [=](auto at) { return ((at(g) - mean) - at(y) * along_y) * factor; });
}

}  // namespace

template <class T>
void standardize(Rows rows, bool centred, double epsilon, const T* x, T* y, T* factors) {
  split(rows.count, 1, 2.0 * rows.length, [&](size_t first, size_t count) {
    for (size_t r = first, at = r * rows.length; r < first + count; ++r, at += rows.length) {
      factors[r] = standardize_row(rows.length, centred, epsilon, x + at, y + at);
    }
  });
}

template <class T>
void standardize_gradient(Rows rows, bool centred, const T* g, const T* y, const T* factors,
                          T* out) {
  for (size_t r = 0, at = 0; r < rows.count; ++r, at += rows.length) {
    gradient_row(rows.length, centred, g + at, y + at, factors[r], out + at);
  }
}

template void standardize(Rows, bool, double, const float*, float*, float*);
template void standardize(Rows, bool, double, const double*, double*, double*);
template void standardize_gradient(Rows, bool, const float*, const float*, const float*, float*);
template void standardize_gradient(Rows, bool, const double*, const double*, const double*,
                                   double*);

}  // namespace nd::kernels
