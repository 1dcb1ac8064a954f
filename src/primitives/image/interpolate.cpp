#include "primitives/image/interpolate.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/long_sum.h"
#include "primitives/conv/sliding.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/index/positions.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/join.h"

namespace nd {
namespace {

/// The inputs are the images, or if it is transposed the values, and the points.
struct Interpolate {
  static constexpr Traits traits{.name = "interpolate", .effect = Effect::kMayFail};
  Interpolation interpolation;
  Boundary boundary;
  /// The image of each set of points, unless each has its own.
  Dims images_of_sets;
  Shape shape;
  bool is_transposed = false;
  /// Of the derivative along each axis.
  int64_t orders[kernels::Interpolator::kMaxRank] = {};

  Type infer(ArraySpan inputs) const { return {inputs[0].dtype(), shape}; }

  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray& points = inputs[1];
    // Any number of the points may fall on one pixel.
    const bool are_long =
        is_transposed && std::cmp_greater(element_count(points.shape().first(points.ndim() - 1)),
                                          kernels::LongSum::kRun);
    fill_with_sums(out, are_long, [&](const NDArray& sums) { fill(inputs[0], points, sums); });
  }

  void fill(const NDArray& x, const NDArray& points, const NDArray& out) const {
    if (is_transposed) clear(out);
    if (x.size() == 0 && is_transposed) return;
    if (x.size() == 0) fail(ErrorCode::kShape, "cannot sample the empty images ", x.shape());
    const NDArray source = packed(x, out.dtype());
    const NDArray places = packed(points, out.dtype());
    const NDArray& images = is_transposed ? out : source;
    const NDArray& values = is_transposed ? source : out;
    kernels::Interpolator how{interpolation, boundary, static_cast<size_t>(images.dim(-1)),
                              images.ndim() - 2};
    for (size_t axis = 0; axis < how.rank; ++axis) {
      how.sizes[axis] = images.shape()[axis + 1];
      how.orders[axis] = orders[axis];
    }
    const size_t sets = points.dim(0);
    const size_t count = points.size() / sets / how.rank;
    for (size_t set = 0; set < sets; ++set) {
      const size_t start =
          (images_of_sets.empty() ? set : images_of_sets[set]) * (images.size() / images.dim(0));
      const auto read = [&]<class T>(T* pixels) {
        kernels::interpolate(how, pixels + start, places.data<T>() + set * count * how.rank, count,
                             values.data<T>() + set * count * how.channels, is_transposed);
      };
      out.dtype() == DType::kFloat32 ? read(images.data<float>()) : read(images.data<double>());
    }
  }

  /// A slope in the points is the interpolant of one order more, so that this holds at every order.
  NDArray vjp(const Backward& b) const {
    const NDArray& points = b.input(1);
    const NDArray& images = is_transposed ? b.grad() : b.input();
    const NDArray& values = is_transposed ? b.input() : b.grad();
    Interpolate other = *this;
    other.is_transposed = b.index() == 0 && !is_transposed;
    other.shape = b.index() == 0 ? b.input().shape() : values.shape();
    if (b.index() == 0) return apply(other, {b.grad(), points});
    Arrays slopes;
    for (int64_t axis = 0; axis < points.dim(-1); ++axis) {
      Interpolate raised = other;
      ++raised.orders[axis];
      const NDArray terms = apply(raised, {images, points}) * values;
      slopes.push_back(sum(is_transposed ? terms : without_unused(b, terms), Dims{-1}));
    }
    return stack(slopes, -1);
  }
  Dims attributes() const {
    return integers_of(interpolation, boundary, is_transposed || std::ranges::max(orders) > 0) +
           images_of_sets;
  }
};

}  // namespace

Dims image_indices(const NDArray& sources, int64_t batch) {
  Dims indices;
  for (const double index : to_doubles(as_integers(sources, "the boxes' images"))) {
    if (index < 0 || index >= static_cast<double>(batch)) {
      fail(ErrorCode::kArgument, "a box names image ", index, " of ", batch);
    }
    indices.push_back(static_cast<int64_t>(index));
  }
  return indices;
}

NDArray interpolate(const NDArray& images, const NDArray& points, Interpolation interpolation,
                    Boundary boundary, const NDArray& sources) {
  const auto rank = static_cast<int64_t>(images.ndim()) - 2;
  if (rank < 1 || rank > int64_t{kernels::Interpolator::kMaxRank}) {
    fail(ErrorCode::kShape, "expected images with 1 to 3 spatial axes, got ", images.shape());
  }
  const Shape sets = sources ? sources.shape() : images.shape().first(1);
  if (points.ndim() < 2 || !shapes_agree({points.dim(0), points.dim(-1)}, sets + Shape{rank})) {
    fail(ErrorCode::kShape, "expected sets of points ", sets, " of ", rank,
         " coordinates each, got ", points.shape());
  }
  Interpolate primitive{interpolation, boundary, {}, points.shape()};
  if (sources && !inferring()) primitive.images_of_sets = image_indices(sources, images.dim(0));
  primitive.shape.back() = images.dim(-1);
  return apply(primitive, {images, points});
}

}  // namespace nd
