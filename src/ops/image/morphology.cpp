#include "ops/image/morphology.h"

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {

Dims dilation_size(const NDArray& x, const NDArray& filter) {
  require_axes_of("an input", x, 4, "[batch, height, width, channels]");
  require_axes_of("a filter", filter, 3, "[height, width, channels]");
  require_shape_of("a filter", filter, {filter.dim(0), filter.dim(1), x.dim(-1)});
  return filter.shape().first(2);
}

NDArray dilate_images(const NDArray& x, const NDArray& filter, const Window& options) {
  const Sliding sliding = options.over(spatial_sizes_of(x.shape()));
  const NDArray lowest = scalar(-largest_value(x.dtype()), x.dtype());
  NDArray best = filled(image_shape(x.dim(0), sliding.output, x.dim(-1)), lowest, x.dtype());
  if (inferring() || best.size() == 0) return best;
  for (int64_t tap = 0; tap < filter.dim(0) * filter.dim(1); ++tap) {
    const Dims place{tap / filter.dim(1), tap % filter.dim(1), 0};
    Dims starts = Dims::filled(4, 0);
    Dims widths = Dims::filled(8, 0);
    Shape sizes = x.shape();
    for (size_t axis = 0; axis < 2; ++axis) {
      const int64_t first = place[axis] * sliding.dilation[axis] - sliding.before[axis];
      const auto [begin, end] = kernels::steps_within(first, sliding.stride[axis],
                                                      sliding.output[axis], sliding.input[axis]);
      starts[axis + 1] = first + begin * sliding.stride[axis];
      sizes[axis + 1] = end - begin;
      widths[2 * axis + 2] = begin;
      widths[2 * axis + 3] = sliding.output[axis] - end;
    }
    if (sizes.contains(0)) continue;
    const NDArray sums = window(x, starts, Dims{1} + sliding.stride + Dims{1}, sizes) +
                         window(filter, place, {1, 1, 1}, {1, 1, x.dim(-1)});
    best = clip(best, pad(sums, widths, PadMode::kConstant, lowest), {});
  }
  return best;
}

}  // namespace nd
