#include "program/integer_layers.h"

#include "array/elements.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

using Result = kernels::Requantization::Result;

kernels::LevelFormat format_of(DType dtype, const NDArray& zero) {
  return level_format(dtype, zero ? to_doubles(zero)[0] : 0);
}

NDArray by_channel(const NDArray& values, DType dtype, int64_t channels) {
  NDArray row = NDArray::empty(dtype, {channels + int64_t{kernels::kChannelPadding}});
  write_elements(scalar(0, dtype), row);
  if (values) write_elements(values, row.view({channels}, {1}));
  return row;
}

/// Contiguous uint8, with each channel that many times.
NDArray unsigned_levels(const NDArray& x, int64_t repeats) {
  const NDArray repeated = x.view(x.shape() + Shape{repeats}, x.strides() + Dims{0});
  if (x.dtype() == DType::kUInt8) return packed(repeats == 1 ? x : repeated);
  NDArray levels = copy_elements(repeated);
  kernels::flip_signs(levels.data<uint8_t>(), levels.size());
  return levels;
}

}  // namespace

kernels::LevelFormat level_format(DType dtype, double zero) {
  const uint8_t flip = dtype == DType::kInt8 ? 0x80 : 0;
  return {flip, static_cast<uint8_t>(zero + flip)};
}

kernels::Window window_of_rows(int64_t rows) {
  kernels::Window window;
  window.axes[kernels::Window::kAxes - 1] = {.input = rows, .output = rows};
  return window;
}

void IntegerConvolve::eval(ArraySpan inputs, const NDArray& y) const {
  /// With fewer pixels, transposing the weights in each run would be much of the work.
  constexpr int64_t kMinPixels = 32;
  const NDArray& given = inputs[kWeights];
  const int64_t width = y.dim(-1);
  if (inputs[kX].size() == 0) {
    // One term of zero stands in for none.
    Arrays own(inputs.begin(), inputs.end());
    const NDArray zero = scalar(0, DType::kUInt8);
    own[kX] = zero.view({y.size() / width, 1}, {0, 0});
    own[kXZero] = zero;
    own[kWeights] = zero.view({1, width}, {0, 0});
    return IntegerConvolve{window_of_rows(y.size() / width), type, low, high}.eval(own, y);
  }
  const auto depth = static_cast<size_t>(given.dim(-2));
  size_t groups = inputs[kX].dim(-1) / depth;
  // A depthwise layer with a multiplier is one without, of repeated channels.
  const int64_t repeats = depth == 1 && groups > 1 ? width / static_cast<int64_t>(groups) : 1;
  groups *= repeats;

  const Dims order = Dims{std::ssize(given.shape()) - 1, std::ssize(given.shape()) - 2} +
                     Dims::iota(given.ndim() - 2);
  const bool has_outputs_first =
      !given.is_contiguous() && y.size() / width >= kMinPixels &&
      given.view(pick(given.shape(), order), pick(given.strides(), order)).is_contiguous();
  const NDArray weights = has_outputs_first ? given : row_major(given);
  const NDArray x = unsigned_levels(inputs[kX], repeats);
  const NDArray zeros = by_channel(inputs[kWeightZero], DType::kInt32, width);
  const NDArray bias = by_channel(inputs[kBias], DType::kInt32, width);
  const NDArray factor = by_channel(inputs[kFactor], DType::kFloat32, width);
  const NDArray shift = by_channel(inputs[kShift], DType::kFloat32, width);
  const auto outputs = static_cast<size_t>(width);
  const kernels::LevelFormat format = format_of(y.dtype(), inputs[kYZero]);
  const Result result = size_of(y.dtype()) == 1 ? Result::kLevels
                        : is_float(y.dtype())   ? Result::kFloats
                                                : Result::kSums;
  kernels::convolve_levels({window, groups, depth, outputs / groups}, x.data<uint8_t>(),
                           format_of(inputs[kX].dtype(), inputs[kXZero]).zero,
                           {weights.data<uint8_t>(), has_outputs_first,
                            level_format(given.dtype(), 0).flip, zeros.data<int32_t>()},
                           {result,
                            bias.data<int32_t>(),
                            factor.data<float>(),
                            shift.data<float>(),
                            {format.flip, format.zero, low, high}},
                           y.data());
}

void IntegerAdd::eval(ArraySpan inputs, const NDArray& y) const {
  const NDArray left = packed(inputs[0]);
  const NDArray right = packed(inputs[1]);
  const auto side = [&](size_t i, const NDArray& x) -> kernels::ScaledLevels {
    return {x.data<uint8_t>(), sides[i].scale, sides[i].format};
  };
  kernels::add_levels(y.size(), side(0, left), side(1, right), side(2, y));
}

void IntegerMaxPool::eval(ArraySpan inputs, const NDArray& y) const {
  const NDArray x = packed(inputs[0]);
  kernels::pool_maximum_levels({window, static_cast<size_t>(y.dim(-1))}, x.data<uint8_t>(),
                               level_format(y.dtype(), 0).flip, y.data<uint8_t>());
}

}  // namespace nd
