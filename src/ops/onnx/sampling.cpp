// The ops that read or write an image at computed places.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/image/patches.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/onnx/window_attributes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/image/interpolate.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// Opset 16 has other names for the last two.
enum class Mode : uint8_t { kNearest, kLinear, kCubic, kBilinear, kBicubic };
enum class Padding : uint8_t { kZeros, kBorder, kReflection };

Dims spatial_sizes(const Shape& shape) {
  if (shape.size() < 3) {
    fail(ErrorCode::kShape, "expected a shape [batch, channels, ...spatial], got ", shape);
  }
  return shape.from(2);
}

NDArray grid_sample(const NDArray& x, const NDArray& grid, Mode mode, Padding padding,
                    bool aligned) {
  const Dims sizes = spatial_sizes(x.shape());
  require_shape_of("grid", grid,
                   image_shape(x.dim(0), Dims::filled(sizes.size(), kUnknown), std::ssize(sizes)));
  const Precision precision({x});
  const NDArray extents = astype(int64_vector(sizes), precision.working());
  const NDArray shifted = precision.widen(flip(grid, {std::ssize(sizes) + 1})) + 1;
  const NDArray points = aligned ? shifted / 2 * (extents - 1) : (shifted * extents - 1) / 2;
  const auto index = static_cast<int>(mode);
  const NDArray values =
      interpolate(precision.widen(move_axis(x, 1, -1)), points,
                  static_cast<Interpolation>(mode > Mode::kCubic ? index - 2 : index),
                  padding == Padding::kReflection && aligned ? Boundary::kReflect
                                                             : static_cast<Boundary>(padding));
  return astype(move_axis(values, -1, 1), x.dtype());
}

NDArray affine_grid(const NDArray& theta, const Shape& shape, bool aligned) {
  const Dims sizes = spatial_sizes(shape);
  const int64_t rank = std::ssize(sizes);
  require_shape_of("theta", theta, {shape[0], rank, rank + 1});
  const Shape grid_shape = image_shape(theta.dim(0), sizes, rank);
  checked_element_count(grid_shape, inferring());
  if (inferring()) return NDArray::without_data(theta.dtype(), grid_shape);
  Arrays columns;
  for (int64_t axis = rank; axis-- > 0;) {
    const auto size = static_cast<double>(sizes[axis]);
    const NDArray places = (iota(sizes[axis], DType::kFloat64) * 2 - (size - 1)) /
                           (aligned && size > 1 ? size - 1 : size);
    columns.push_back(broadcast_to(
        reshape(places, Shape{sizes[axis]} + Shape::filled(rank - 1 - axis, 1)), sizes));
  }
  columns.push_back(filled(sizes, 1, DType::kFloat64));
  const Precision precision({theta});
  const NDArray points = reshape(precision.widen(stack(columns, -1)), {-1, rank + 1});
  return reshape(precision.finish(matmul(points, precision.widen(swap_axes(theta, 1, 2)))),
                 grid_shape);
}

NDArray columns_to_image(const NDArray& x, const Dims& image, const Dims& block,
                         const Arguments& arguments) {
  require_axes_of("input", x, 3, "[batch, channels × block, blocks]");
  if (image.empty()) fail(ErrorCode::kShape, "expected an image_shape with sizes");
  if (block.size() != image.size()) {
    fail(ErrorCode::kArgument, "expected ", image.size(), " numbers for block_shape, got ", block);
  }
  const Sliding sliding = window_of(arguments, block).over(image);
  const int64_t taps = element_count(block);
  const Shape leading{x.dim(0), x.dim(1) / taps};
  require_shape_of("input", x, {x.dim(0), leading[1] * taps, element_count(sliding.output)});
  if (inferring()) return NDArray::without_data(x.dtype(), leading + image);
  const NDArray blocks = swap_axes(reshape(x, leading + Shape{taps, x.dim(2)}), 2, 3);
  const NDArray padded = scatter_add(leading + padded_sizes(sliding), select_patches(sliding, 2),
                                     reshape(blocks, leading + sliding.output + block));
  return window(padded, Dims{0, 0} + sliding.before, Dims::filled(padded.ndim(), 1),
                leading + image);
}

/// Samples the input at each tap's moved place, and multiplies those columns by the weights.
NDArray deform_conv(const NDArray& x, const NDArray& weights, const NDArray& offsets,
                    const NDArray& bias, const NDArray& mask, int64_t groups, int64_t offset_groups,
                    const Arguments& arguments) {
  const Dims image = spatial_sizes(x.shape());
  const Sliding sliding = window_for(arguments, x, weights).over(image);
  const int64_t batch = x.dim(0);
  const int64_t channels = x.dim(1);
  const int64_t filters = weights.dim(0);
  if (groups < 1 || offset_groups < 1 || channels % groups != 0 || filters % groups != 0 ||
      channels % offset_groups != 0) {
    fail(ErrorCode::kShape, "cannot split ", channels, " channels and ", filters, " filters into ",
         groups, " groups and ", offset_groups, " offset groups");
  }
  const int64_t rank = std::ssize(sliding.size);
  const int64_t taps = element_count(sliding.size);
  const int64_t places = element_count(sliding.output);
  const int64_t moves = multiply_sizes(offset_groups, taps);
  require_shape_of("W", weights, Shape{filters, channels / groups} + sliding.size);
  require_shape_of("offset", offsets, Shape{batch, multiply_sizes(moves, rank)} + sliding.output);
  require_shape_of("mask", mask, Shape{batch, moves} + sliding.output);
  require_shape_of("B", bias, {filters});
  const Shape shape = Shape{batch, filters} + sliding.output;
  if (inferring()) return NDArray::without_data(x.dtype(), shape);

  const Precision precision({x});
  const int64_t sets = batch * offset_groups;
  const int64_t depth = channels / offset_groups;
  const auto by_place = [&](const NDArray& values, int64_t width) {
    return move_axis(reshape(precision.widen(values), {sets, taps, width, places}), 3, 1);
  };
  Arrays grid;
  for (int64_t axis = 0; axis < rank; ++axis) {
    grid.push_back(
        broadcast_to(tap_coordinates(sliding, axis) - integer_number(sliding.before[axis]),
                     sliding.output + sliding.size));
  }
  NDArray columns = interpolate(
      move_axis(reshape(precision.widen(x), Shape{sets, depth} + sliding.input), 1, -1),
      by_place(offsets, rank) + reshape(precision.widen(stack(grid, -1)), {places, taps, rank}),
      Interpolation::kLinear, Boundary::kZeros);
  if (mask) columns = columns * by_place(mask, 1);
  const int64_t inner = channels / groups * taps;
  NDArray y = matmul(reshape(precision.widen(weights), {groups, filters / groups, inner}),
                     reshape(swap_axes(columns, 1, 3), {batch, groups, inner, places}));
  if (bias) y = y + reshape(precision.widen(bias), {groups, filters / groups, 1});
  return reshape(precision.finish(y), shape);
}

constexpr Op kOps[] = {
    {"onnx.GridSample(X: array, grid: array, *, mode: "
     "'nearest'|'linear'|'cubic'|'bilinear'|'bicubic' = 'linear', padding_mode: "
     "'zeros'|'border'|'reflection' = 'zeros', align_corners: bool = false) -> Y: X",
     "Up to three spatial axes.", bind<grid_sample>, kAnySizes},
    {"onnx.AffineGrid(theta: array, size: shape, *, align_corners: bool = false) -> grid: theta",
     "", bind<affine_grid>, kAnySizes},
    {"onnx.Col2Im(input: array, image_shape: ints, block_shape: ints, *, strides: ints?, "
     "dilations: ints?, pads: ints?) -> output: input",
     "", bind<columns_to_image>},
    {"onnx.DeformConv(X: array, W: array, offset: array, B: array?, mask: array?, *, "
     "group: int = 1, offset_group: int = 1, dilations: ints?, " ND_ONNX_STEPS ") -> Y: X",
     "Up to three spatial axes.", bind<deform_conv>},
};

}  // namespace

std::span<const Op> sampling_ops() { return kOps; }

}  // namespace nd::onnx
