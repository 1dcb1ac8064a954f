#pragma once

#include "array/primitive.h"
#include "core/function_ref.h"
#include "kernels/conv/window.h"

// The primitives of this folder take float32 or float64 images [batch, ...spatial, channels], with
// one to three spatial axes, and trust their caller to have checked the shapes.
namespace nd {

/// How a window moves. Each list has an entry for each spatial axis.
struct Sliding {
  Dims size;
  Dims stride;
  Dims dilation;
  Dims before;
  Dims after;
  Dims input;
  Dims output;

  kernels::Window window(int64_t batch) const;
  Dims attributes() const { return size + stride + dilation + before + after; }
};

inline Shape image_shape(int64_t batch, const Dims& spatial, int64_t channels) {
  return Shape{batch} + spatial + Shape{channels};
}

Form layer_form(Form::Layer layer, const Sliding& sliding, const NDArray& x);

/// A `batch` rule: examples of the first input, if they share the others, are only more images.
NDArray batch_of_images(const Primitive& primitive, const Batch& batch);

/// Zeros a contiguous array of floats, unseen by any tape.
void clear(const NDArray& x);

/// Has `fill` write to `out`; or, for sums too long for float32, to a float64 array that is then
/// rounded into it.
void fill_with_sums(const NDArray& out, bool are_long, FunctionRef<void(const NDArray&)> fill);

}  // namespace nd
