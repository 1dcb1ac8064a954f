#include "ops/nn/pooling.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/onnx/lp_norm.h"
#include "ops/onnx/window_attributes.h"
#include "primitives/conv/pool.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Where each maximum stands in the flattened x. Column-major order reverses only the spatial axes.
NDArray indices_of_maxima(const NDArray& x, const Sliding& sliding, bool column_major) {
  const NDArray image = move_axis(astype(x, widen_half(float_for(x.dtype()))), 1, -1);
  const NDArray positions = move_axis(max_positions(image, sliding), -1, 1);
  if (inferring()) return astype(positions, DType::kInt64);
  Dims order = Dims::iota(x.ndim());
  Shape stored = x.shape();
  if (column_major) {
    std::reverse(order.begin() + 2, order.end());
    std::reverse(stored.begin() + 2, stored.end());
  }
  const NDArray indices = permute(reshape(iota(x.size(), DType::kInt64), stored), order);
  return take(ravel(move_axis(indices, 1, -1)), positions, 0);
}

Arrays pool_maxima(const NDArray& x, bool column_major, int64_t outputs,
                   const Arguments& arguments) {
  const Window window = window_for(arguments, x);
  const NDArray y = max_pooling(x, window);
  if (outputs == 1) return {y};
  return {y, indices_of_maxima(x, window.over(x.shape().from(2)), column_major)};
}

NDArray pool_averages(const NDArray& x, bool counts_padding, const Arguments& arguments) {
  return average_pooling(x, window_for(arguments, x), counts_padding);
}

NDArray lp_pooling(const NDArray& x, int64_t p, const Arguments& arguments) {
  const Window window = window_for(arguments, x);
  Sliding sliding = window.over(x.shape().from(2));
  // With padding under every overhang, all averages have the same divisor.
  for (size_t axis = 0; axis < sliding.after.size(); ++axis) {
    sliding.after[axis] += sliding.stride[axis];
  }
  const auto total = [&](const NDArray& powers) {
    return average_pool(powers, sliding, true) * static_cast<double>(element_count(sliding.size));
  };
  const Precision precision({x});
  const NDArray y = lp_norm(move_axis(precision.widen(x), 1, -1), p, total);
  return precision.finish(move_axis(y, -1, 1));
}

NDArray global_lp_pool(const NDArray& x, int64_t p) {
  const Dims spatial = Dims::iota(x.ndim()).from(normalize_axis(1, x.ndim()) + 1);
  const Precision precision({x});
  return precision.finish(
      lp_norm(precision.widen(x), p, [&](const NDArray& z) { return sum(z, spatial, true); }));
}

NDArray max_unpooling(const NDArray& x, const NDArray& indices,
                      const std::optional<Shape>& given_shape, const Arguments& arguments) {
  require_shape_of("indices", indices, x.shape());
  const Sliding sliding = slide_onto(arguments, window_for(arguments, x), x);
  const Shape implied = x.shape().first(2) + sliding.input;
  const Shape shape = given_shape.value_or(implied);
  if (shape.size() != implied.size() || !shapes_agree(shape.first(2), implied.first(2))) {
    fail(ErrorCode::kShape, "expected an output_shape with the rank, batch and channels of ",
         implied, ", got ", shape);
  }
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  const Shape flat{checked_element_count(shape)};
  const Selection places = select_slices(flat, as_indices_below(flat[0], indices, "indices"), 0);
  return reshape(scatter(filled(flat, 0.0, x.dtype()), places, x, Combine::kUpdate), shape);
}

constexpr Op kOps[] = {
    {"onnx.MaxPool(x: array, *, storage_order: bool = false, outputs: int, "
     "ceil_mode: bool = false, " ND_ONNX_WINDOW ") -> y: x, indices: int64",
     kWindowLimit, bind<pool_maxima>, kAnySizes, "max_pool2d"},
    {"onnx.AveragePool(x: array, *, count_include_pad: bool = false, "
     "ceil_mode: bool = false, " ND_ONNX_WINDOW ") -> y: x",
     kWindowLimit, bind<pool_averages>, kAnySizes, "avg_pool2d"},
    {"onnx.LpPool(x: array, *, p: int = 2, ceil_mode: bool = false, " ND_ONNX_WINDOW ") -> y: x",
     kWindowLimit, bind<lp_pooling>, kAnySizes},
    {"onnx.GlobalLpPool(x: array, *, p: int = 2) -> y: quotient(x)", "", bind<global_lp_pool>,
     kAnySizes},
    {"onnx.MaxUnpool(x: array, indices: indices, output_shape: shape?, *, " ND_ONNX_STEPS
     ") -> y: x",
     "The indices count within output_shape, as in onnxruntime and PyTorch.", bind<max_unpooling>,
     kAnySizes},
};

}  // namespace

std::span<const Op> pooling_ops() { return kOps; }

}  // namespace nd::onnx
