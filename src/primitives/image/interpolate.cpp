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

/// The places in a step's saved integers. Each point set's image follows the orders.
enum Setting : uint8_t {
  kInterpolation,
  kBoundary,
  kTransposed,
  kOrders,
  kSources = kOrders + kernels::Interpolator::kMaxRank,
};

NDArray run(const NDArray& x, const NDArray& points, const Shape& shape, const Dims& settings);

/// A slope in the points is the interpolant of one order more, so that this holds at every order.
NDArray interpolation_gradient(const Backward& b) {
  const NDArray& points = b.input(1);
  const bool transposed = b.saved()[kTransposed] != 0;
  Dims settings = b.saved();
  settings[kTransposed] = b.index() == 0 && !transposed;
  if (b.index() == 0) return run(b.grad(), points, b.input().shape(), settings);
  const NDArray& images = transposed ? b.grad() : b.input();
  const NDArray& values = transposed ? b.input() : b.grad();
  Arrays slopes;
  for (int64_t axis = 0; axis < points.dim(-1); ++axis) {
    Dims raised = settings;
    ++raised[kOrders + axis];
    const NDArray terms = run(images, points, values.shape(), raised) * values;
    slopes.push_back(sum(transposed ? terms : without_unused(b, terms), Dims{-1}));
  }
  return stack(slopes, -1);
}

constexpr Primitive kInterpolate{"interpolate", interpolation_gradient};

NDArray run(const NDArray& x, const NDArray& points, const Shape& shape, const Dims& settings) {
  const bool transposed = settings[kTransposed] != 0;
  const auto fill = [&](const NDArray& out) {
    if (transposed) clear(out);
    if (x.size() == 0 && transposed) return;
    if (x.size() == 0) fail(ErrorCode::kShape, "cannot sample the empty images ", x.shape());
    const NDArray source = packed(x, out.dtype());
    const NDArray places = packed(points, out.dtype());
    const NDArray& images = transposed ? out : source;
    const NDArray& values = transposed ? source : out;
    kernels::Interpolator how{static_cast<Interpolation>(settings[kInterpolation]),
                              static_cast<Boundary>(settings[kBoundary]),
                              static_cast<size_t>(images.dim(-1)), images.ndim() - 2};
    for (size_t axis = 0; axis < how.rank; ++axis) {
      how.sizes[axis] = images.shape()[axis + 1];
      how.orders[axis] = settings[kOrders + axis];
    }
    const size_t sets = points.dim(0);
    const size_t count = points.size() / sets / how.rank;
    for (size_t set = 0; set < sets; ++set) {
      const size_t image = settings.size() > kSources ? settings[kSources + set] : set;
      const size_t start = image * (images.size() / images.dim(0));
      const auto read = [&]<class T>(T* pixels) {
        kernels::interpolate(how, pixels + start, places.data<T>() + set * count * how.rank, count,
                             values.data<T>() + set * count * how.channels, transposed);
      };
      out.dtype() == DType::kFloat32 ? read(images.data<float>()) : read(images.data<double>());
    }
  };
  const auto compute = [&](const NDArray& out) {
    // Any number of the points may fall on one pixel.
    const bool are_long =
        transposed && std::cmp_greater(element_count(points.shape().first(points.ndim() - 1)),
                                       kernels::LongSum::kRun);
    fill_with_sums(out, are_long, fill);
  };
  return apply(kInterpolate, {x, points}, x.dtype(), shape, compute, settings);
}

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
  Dims settings = Dims::filled(kSources, 0);
  settings[kInterpolation] = static_cast<int64_t>(interpolation);
  settings[kBoundary] = static_cast<int64_t>(boundary);
  if (sources && !inferring()) settings = settings + image_indices(sources, images.dim(0));
  Shape shape = points.shape();
  shape.back() = images.dim(-1);
  return run(images, points, shape, settings);
}

}  // namespace nd
