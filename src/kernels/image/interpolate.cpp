#include "kernels/image/interpolate.h"

#include <algorithm>
#include <cmath>

#include "kernels/image/sparse_rows.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

constexpr size_t kMaxTaps = 4 * 4 * 4;
constexpr double kFarthest = 0x1p52;

/// The weights of up to four neighbours, as cubics in the distance from the pixel before the point.
struct Weights {
  Vector<float, 4> by_power[4];
};

constexpr Weights kWeights[] = {
    {{{1}}},
    {{{1}, {-1, 1}}},
    {{{0, 1}, {-0.75, 0, 0.75}, {1.5, -2.25, 1.5, -0.75}, {-0.75, 1.25, -1.25, 0.75}}},
};

[[gnu::noinline]] Weights differentiated(Weights weights, uint32_t order) {
  auto& [constant, linear, square, cube] = weights.by_power;
#pragma clang loop unroll(disable)
  for (; order > 0; --order) {
    constant = linear;
    linear = square * 2;
    square = cube * 3;
    cube = Vector<float, 4>{};
  }
  return weights;
}

/// The pixel that stands for one outside the axis, or -1 for none.
[[gnu::noinline]] int64_t fold_index(int64_t index, int64_t size, Boundary boundary) {
  if (boundary == Boundary::kZeros) return -1;
  if (boundary == Boundary::kEdge || size == 1) return index < 0 ? 0 : size - 1;
  const int64_t repeats_edge = boundary == Boundary::kSymmetric ? 1 : 0;
  const int64_t period = 2 * (size - 1 + repeats_edge);
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase - repeats_edge;
}

/// Each axis repeats the taps so far for its neighbours, into the next kMaxTaps of the two lists.
template <class T>
[[gnu::noinline]] size_t find_taps(const Interpolator& how, const Weights* polynomials,
                                   const T* point, uint32_t* indices, T* weights) {
  using Four = Vector<T, 4>;
  const size_t width = size_t{1} << static_cast<size_t>(how.interpolation);
  size_t count = 1;
  size_t stride = 1;
  indices[0] = 0;
  weights[0] = 1;
#pragma clang loop unroll(disable)
  for (size_t axis = how.rank; axis-- > 0; stride *= how.sizes[axis]) {
    const T place = std::clamp<T>(point[axis], -kFarthest, kFarthest);
    const T whole = width == 1 ? std::rint(place) : std::floor(place);
    // A NaN reads the first pixels, with weights that are NaN.
    const int64_t first = std::isnan(place) ? 0 : static_cast<int64_t>(whole) - (width == 4);
    Four factors = {};
    for (size_t power = 4; power-- > 0;) {
      factors = factors * (place - whole) +
                __builtin_convertvector(polynomials[axis].by_power[power], Four);
    }
    uint32_t* next_indices = indices + kMaxTaps;
    T* next_weights = weights + kMaxTaps;
    size_t next = 0;
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < width; ++k) {
      int64_t index = first + static_cast<int64_t>(k);
      if (static_cast<uint64_t>(index) >= how.sizes[axis]) {
        index = fold_index(index, how.sizes[axis], how.boundary);
        if (index < 0) continue;
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t t = 0; t < count; ++t, ++next) {
        next_indices[next] = indices[t] + static_cast<size_t>(index) * stride;
        next_weights[next] = weights[t] * factors[k];
      }
    }
    count = next;
    indices = next_indices;
    weights = next_weights;
  }
  return count;
}

/// The common case: the four taps of a bilinear point, if all are inside the image.
template <class T>
bool find_inner_taps(const Interpolator& how, const T* point, uint32_t* indices, T* weights) {
  const T y = point[0];
  const T x = point[1];
  if (!(y >= 0 && x >= 0 && y < static_cast<T>(how.sizes[0] - 1) &&
        x < static_cast<T>(how.sizes[1] - 1))) {
    return false;
  }
  const uint32_t first = static_cast<uint32_t>(y) * how.sizes[1] + static_cast<uint32_t>(x);
  const T down = y - std::floor(y);
  const T across = x - std::floor(x);
  for (uint32_t corner = 0; corner < 4; ++corner) {
    indices[corner] = first + corner / 2 * how.sizes[1] + corner % 2;
    weights[corner] = (corner % 2 ? across : 1 - across) * (corner / 2 ? down : 1 - down);
  }
  return true;
}

}  // namespace

template <class T>
void interpolate(const Interpolator& how, T* image, const T* points, size_t count, T* values,
                 bool transposed) {
  Weights polynomials[Interpolator::kMaxRank];
#pragma clang loop unroll(disable)
  for (size_t axis = 0; axis < how.rank; ++axis) {
    polynomials[axis] =
        differentiated(kWeights[static_cast<size_t>(how.interpolation)], how.orders[axis]);
  }
  uint32_t indices[(Interpolator::kMaxRank + 1) * kMaxTaps];
  T weights[(Interpolator::kMaxRank + 1) * kMaxTaps];
  const size_t last = how.rank * kMaxTaps;
  WeightedRows<T> rows{indices + last, weights + last, 0};
  const bool is_bilinear = how.interpolation == Interpolation::kLinear && how.rank == 2 &&
                           how.orders[0] + how.orders[1] == 0;
  for (size_t i = 0; i < count; ++i, points += how.rank, values += how.channels) {
    rows.count = is_bilinear && find_inner_taps(how, points, indices + last, weights + last)
                     ? 4
                     : find_taps(how, polynomials, points, indices, weights);
    transposed ? add_to_rows(image, how.channels, rows, values)
               : sum_rows(image, how.channels, rows, values);
  }
}

template void interpolate(const Interpolator&, float*, const float*, size_t, float*, bool);
template void interpolate(const Interpolator&, double*, const double*, size_t, double*, bool);

}  // namespace nd::kernels
