// Pools and morphological dilation, with their gradients.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/image/morphology.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "ops/tensorflow/window_attributes.h"
#include "primitives/conv/pool.h"
#include "primitives/convert.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// The maximum of each run of channels.
NDArray pool_channels(const NDArray& x, const Dims& size, const WindowAttributes& window) {
  const int64_t run = size.back();
  if (size != Dims{1, 1, 1, run} || window.strides != size || x.ndim() != 4 ||
      (x.dim(-1) != kUnknown && x.dim(-1) % run != 0)) {
    fail(ErrorCode::kUnsupported, "expected a pool along the channels to divide them evenly, with ",
         "strides of its size, got ksize ", size, " and strides ", window.strides, " for ",
         x.shape());
  }
  const int64_t runs = x.dim(-1) == kUnknown ? kUnknown : x.dim(-1) / run;
  return max(reshape(x, x.shape().first(3) + Shape{runs, run}), Dims{-1});
}

NDArray pool_maxima(const NDArray& x, const Dims& size, const Dims& strides, Padding padding,
                    const Dims& explicit_paddings, DataFormat format) {
  const WindowAttributes window{strides, padding, explicit_paddings, format};
  if (format == DataFormat::kNHWC && size.size() == 4 && size.back() > 1) {
    return pool_channels(x, size, window);
  }
  const NDArray images = window.enter(x);
  const Sliding sliding = window.slide(images.shape(), window.spatial("ksize", size));
  return window.leave(max_pool(images, sliding), x.dtype());
}

NDArray pool_averages(const NDArray& x, const Dims& size, const Dims& strides, Padding padding,
                      const Dims& explicit_paddings, DataFormat format) {
  const WindowAttributes window{strides, padding, explicit_paddings, format};
  const NDArray images = window.enter(x);
  const Sliding sliding = window.slide(images.shape(), window.spatial("ksize", size));
  return window.leave(average_pool(images, sliding, false), x.dtype());
}

Arrays pool_and_locate(const NDArray& x, const Dims& size, const Dims& strides, Padding padding,
                       DType index_dtype, bool counts_batch) {
  const WindowAttributes window{strides, padding};
  const NDArray images = window.enter(x);
  const Sliding sliding = window.slide(images.shape(), window.spatial("ksize", size));
  NDArray positions = max_positions(images, sliding);
  if (!counts_batch && !inferring()) {
    positions = remainder(positions, integer_number(element_count(x.shape().from(1))));
  }
  return {window.leave(max_pool(images, sliding), x.dtype()), astype(positions, index_dtype)};
}

NDArray maxima_gradient(const NDArray& x, const NDArray& /*y*/, const NDArray& gradient,
                        const Dims& size, const Dims& strides, Padding padding,
                        const Dims& explicit_paddings, DataFormat format) {
  return pull_back(astype(x, gradient.dtype()), gradient, [&](const NDArray& watched) {
    return pool_maxima(watched, size, strides, padding, explicit_paddings, format);
  });
}

/// Adds each gradient at its position. The window has no say in that.
NDArray scatter_to_maxima(const NDArray& x, const NDArray& gradient, const NDArray& positions,
                          bool counts_batch) {
  require_axes_of("an input", x, 4, "[batch, height, width, channels]");
  require_shape_of("argmax", positions, gradient.shape());
  require_shape_of("grad", gradient, Shape{x.dim(0)} + Shape::filled(3, kUnknown));
  if (inferring() || gradient.size() == 0) return filled(x.shape(), 0.0, gradient.dtype());
  const int64_t rows = counts_batch ? 1 : x.dim(0);
  const Shape flat{rows, x.size() / rows};
  const NDArray places = reshape(as_indices_below(flat[1], positions, "argmax"), {rows, -1});
  return reshape(
      scatter_add(flat, select_along_axis(flat, places, 1), reshape(gradient, {rows, -1})),
      x.shape());
}

NDArray averages_gradient(const Shape& shape, const NDArray& gradient, const Dims& size,
                          const Dims& strides, Padding padding, const Dims& explicit_paddings,
                          DataFormat format) {
  return pull_back(filled(shape, 0.0, gradient.dtype()), gradient, [&](const NDArray& watched) {
    return pool_averages(watched, size, strides, padding, explicit_paddings, format);
  });
}

NDArray dilate(const NDArray& x, const NDArray& filter, const Dims& strides, const Dims& rates,
               Padding padding) {
  const WindowAttributes attributes{.strides = strides, .padding = padding, .dilations = rates};
  return dilate_images(x, filter, attributes.window(dilation_size(x, filter)));
}

NDArray dilation_input_gradient(const NDArray& x, const NDArray& filter, const NDArray& gradient,
                                const Dims& strides, const Dims& rates, Padding padding) {
  return pull_back(x, gradient, [&](const NDArray& watched) {
    return dilate(watched, filter, strides, rates, padding);
  });
}

NDArray dilation_filter_gradient(const NDArray& x, const NDArray& filter, const NDArray& gradient,
                                 const Dims& strides, const Dims& rates, Padding padding) {
  return pull_back(filter, gradient, [&](const NDArray& watched) {
    return dilate(x, watched, strides, rates, padding);
  });
}

constexpr const char* kMaxima = "NaN wins, and an int64 of 2^53 or more is an error.";

// The size and strides are attributes, or in the V2 types inputs.
#define ND_POOL_OPTIONS "ksize: ints, strides: ints, *, " ND_PADDING ", " ND_DATA_FORMAT

constexpr Op kOps[] = {
    {"tf.MaxPool(input: array, " ND_POOL_OPTIONS ") -> output: input", kMaxima, bind<pool_maxima>,
     kAnySizes, "max_pool2d"},
    {"tf.MaxPool3D(input: array, " ND_POOL_OPTIONS ") -> output: input", "", bind<pool_maxima>,
     kAnySizes, "max_pool3d"},
    {"tf.AvgPool(value: array, " ND_POOL_OPTIONS ") -> output: value", "", bind<pool_averages>,
     kAnySizes, "avg_pool2d"},
    {"tf.AvgPool3D(input: array, " ND_POOL_OPTIONS ") -> output: input", "", bind<pool_averages>,
     kAnySizes, "avg_pool3d"},
    {"tf.MaxPoolWithArgmax(input: array, *, ksize: ints, strides: ints, padding: 'VALID'|'SAME', "
     "Targmax: dtype = int64, include_batch_in_index: bool = false) "
     "-> output: input, argmax: Targmax",
     kMaxima, bind<pool_and_locate>, kAnySizes, "max_pool2d"},
    {"tf.MaxPoolGrad(orig_input: array, orig_output: array, grad: array, " ND_POOL_OPTIONS ") "
     "-> output: grad",
     "", bind<maxima_gradient>, kAnySizes},
    {"tf._ScatterToMaxima(input: array, grad: array, argmax: array, *, countsBatch: bool = false) "
     "-> output: grad",
     "", bind<scatter_to_maxima>, kAnySizes},
    {"tf.AvgPoolGrad(orig_input_shape: shape, grad: array, " ND_POOL_OPTIONS ") -> output: grad",
     "", bind<averages_gradient>, kAnySizes},
    {"tf.Dilation2D(input: array, filter: array, *, strides: ints, rates: ints, "
     "padding: 'VALID'|'SAME') -> output: input",
     "", bind<dilate>, kAnySizes},
    {"tf.Dilation2DBackpropInput(input: array, filter: array, out_backprop: array, *, "
     "strides: ints, rates: ints, padding: 'VALID'|'SAME') -> in_backprop: input",
     "", bind<dilation_input_gradient>, kAnySizes},
    {"tf.Dilation2DBackpropFilter(input: array, filter: array, out_backprop: array, *, "
     "strides: ints, rates: ints, padding: 'VALID'|'SAME') -> filter_backprop: filter",
     "", bind<dilation_filter_gradient>, kAnySizes},
};

}  // namespace

std::span<const Op> pooling_ops() { return kOps; }

}  // namespace nd::tensorflow
