#include "primitives/conv/pool.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/conv/pool.h"
#include "kernels/linalg/long_sum.h"
#include "primitives/deferred/recipe.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <class T, class Out = T>
using Kernel = void (*)(const kernels::Pooling&, const T*, Out*);

template <class Narrow, class Wide>
void run(Kernel<float, Narrow> narrow, Kernel<double, Wide> wide, const NDArray& x,
         const NDArray& out, const Sliding& sliding, bool counts_padding = false) {
  const NDArray image = packed(seen_through(x));
  const kernels::Pooling pooling{sliding.window(x.dim(0)), static_cast<size_t>(x.dim(-1)),
                                 counts_padding};
  if (x.dtype() == DType::kFloat64) return wide(pooling, image.data<double>(), out.data<Wide>());
  narrow(pooling, image.data<float>(), out.data<Narrow>());
}

Shape with_spatial(const NDArray& x, const Dims& spatial) {
  return image_shape(x.dim(0), spatial, x.dim(-1));
}

NDArray max_gradient(const Backward& b) {
  if (b.grad().size() == 0) return {};
  const NDArray& x = b.input();
  const NDArray positions = ravel(max_positions(x, Sliding::restore(b.saved())));
  const Shape flat{x.size()};
  return reshape(scatter_add(flat, select_slices(flat, positions, 0), ravel(b.grad())), x.shape());
}

NDArray spread_gradient(const Backward& b) {
  return average_pool(b.grad(), Sliding::restore(b.saved()), b.saved().back());
}

constexpr Primitive kSpread{"average_pool_gradient", spread_gradient};

/// Whether so many windows overlap along an axis that float32 could not add up their shares.
bool has_long_sums(const Sliding& sliding) {
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const int64_t span = (sliding.size[axis] - 1) * sliding.dilation[axis] + 1;
    const int64_t overlap =
        std::min({sliding.size[axis], span / sliding.stride[axis], sliding.output[axis]});
    if (std::cmp_greater(overlap, kernels::LongSum::kRun)) return true;
  }
  return false;
}

NDArray average_gradient(const Backward& b) {
  if (b.grad().size() == 0) return {};
  const auto compute = [&](const NDArray& out) {
    const Sliding sliding = Sliding::restore(b.saved());
    fill_with_sums(out, has_long_sums(sliding), [&](const NDArray& sums) {
      clear(sums);
      run(kernels::spread_averages<float>, kernels::spread_averages<double>,
          packed(b.grad(), sums.dtype()), sums, sliding, b.saved().back());
    });
  };
  return apply(kSpread, {b.grad()}, b.grad().dtype(), b.input().shape(), compute, b.saved());
}

constexpr Primitive kMaxPool{"max_pool", max_gradient};
constexpr Primitive kMaxPositions{"max_positions", zero_gradient};
constexpr Primitive kAveragePool{"average_pool", average_gradient};

}  // namespace

NDArray max_pool(const NDArray& x, const Sliding& sliding) {
  const auto compute = [&](const NDArray& out) {
    run(kernels::pool_maxima<float>, kernels::pool_maxima<double>, x, out, sliding);
  };
  return apply(kMaxPool, {x}, x.dtype(), with_spatial(x, sliding.output), compute, sliding.save(0));
}

NDArray max_positions(const NDArray& x, const Sliding& sliding) {
  const auto compute = [&](const NDArray& out) {
    run(kernels::locate_maxima<float>, kernels::locate_maxima<double>, x, out, sliding);
  };
  return apply(kMaxPositions, {x}, DType::kInt32, with_spatial(x, sliding.output), compute);
}

NDArray average_pool(const NDArray& x, const Sliding& sliding, bool counts_padding) {
  const auto compute = [&](const NDArray& out) {
    run(kernels::pool_averages<float>, kernels::pool_averages<double>, x, out, sliding,
        counts_padding);
  };
  return apply(kAveragePool, {x}, x.dtype(), with_spatial(x, sliding.output), compute,
               sliding.save(counts_padding));
}

}  // namespace nd
