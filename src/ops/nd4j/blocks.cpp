// The ops that cut images into patches, move blocks of them, or pad.
#include "ops/image/blocks.h"

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/image/morphology.h"
#include "ops/image/patches.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/nd4j/windows.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/image/resample.h"
#include "primitives/index/gather.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// Exchanges the axes of the windows' places with those of their taps.
NDArray swap_places_and_taps(const NDArray& x) { return permute(x, {0, 1, 4, 5, 2, 3}); }

/// Pads the end of the image as far as the last window reaches.
void reach_last_window(Sliding& s) {
  s.after = {0, 0};
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t reach =
        (s.output[axis] - 1) * s.stride[axis] + (s.size[axis] - 1) * s.dilation[axis] + 1;
    s.after[axis] = std::max<int64_t>(reach - s.before[axis] - s.input[axis], 0);
  }
}

/// x with [...places, ...taps] for the two axes from `first`. The windows begin at the padding that
/// `options` gives, even if the mode is same, which then only counts them.
NDArray patches_of(const NDArray& x, size_t first, const Window& options, double fill) {
  Sliding s = options.over(x.shape().from(first).first(2));
  require_window_range("padding", options.before, 0);
  const Shape shape = x.shape().first(first) + s.output + s.size + x.shape().from(first + 2);
  if (inferring() || shape.contains(0)) return filled(shape, 0, x.dtype());
  s.before = options.before;
  reach_last_window(s);
  const Dims widths = Dims::filled(2 * first, 0) +
                      Dims{s.before[0], s.after[0], s.before[1], s.after[1]} +
                      Dims::filled(4 - 2 * first, 0);
  return gather(pad(x, widths, PadMode::kConstant, scalar(fill, x.dtype())),
                select_patches(s, first));
}

/// From [batch, channels, height, width] to [batch, channels, ...taps, ...places].
NDArray image_to_columns(OpCall& call) {
  require_images(call[0], 2);
  return swap_places_and_taps(
      patches_of(call[0], 2, WindowArguments(call, 2).window, call.t(0, 0)));
}

/// The transpose of im2col. Its iArgs are strides, paddings, the image's size and dilations, and
/// taps that fall outside the image are dropped.
NDArray columns_to_image(OpCall& call) {
  const NDArray& x = call[0];
  require_axes_of("the input", x, 6, "[batch, channels, ...taps, ...places]");
  Sliding s{.size = x.shape().from(2).first(2),
            .stride = call.ints(0, 2),
            .dilation = call.ints(6, 2),
            .before = call.ints(2, 2),
            .input = call.ints(4, 2),
            .output = x.shape().from(4)};
  // Java appends the padding mode, but the paddings alone decide.
  call.i(8, 0);
  require_window_range("strides and dilations", s.stride + s.dilation, 1);
  require_window_range("paddings and sizes", s.before + s.input, 0);
  const Shape shape = x.shape().first(2) + s.input;
  if (inferring() || x.size() == 0) return filled(shape, 0, x.dtype());
  reach_last_window(s);
  const NDArray padded =
      scatter_add(shape.first(2) + padded_sizes(s), select_patches(s, 2), swap_places_and_taps(x));
  return window(padded, Dims{0, 0} + s.before, {1, 1, 1, 1}, shape);
}

/// In the mode same, ND4J pads the start by 1 if size × rate is 3 or more, unlike TensorFlow.
NDArray image_patches(OpCall& call) {
  require_images(call[0], 2);
  Window options{call.ints(0, 2), call.ints(2, 2), call.ints(4, 2),
                 choice<Window::Padding>("a padding mode", call.i(6), 2)};
  for (size_t axis = 0; axis < 2; ++axis) {
    options.before.push_back(options.padding == Window::Padding::kSame &&
                             multiply_sizes(options.size[axis], options.dilation[axis]) >= 3);
  }
  return merged_from(patches_of(call[0], 1, options, 0), 3);
}

/// The middle two of four iArgs, or of an input's elements.
Dims spatial_steps(OpCall& call, size_t first, size_t input) {
  const Dims steps = call.has(input) ? call.integers_in(input) : call.ints(first, 4);
  if (steps.size() != 4 || steps[0] != 1 || steps[3] != 1) {
    fail(ErrorCode::kArgument, "expected rates and strides [1, height, width, 1], got ", steps);
  }
  return spatial_sizes_of(steps);
}

NDArray dilation(OpCall& call) {
  const NDArray filter = astype(call[1], call.dtype_of(0));
  return dilate_images(call[0], filter,
                       {.size = dilation_size(call[0], filter),
                        .stride = spatial_steps(call, 5, 3),
                        .dilation = spatial_steps(call, 1, 2),
                        .padding = choice<Window::Padding>("a padding mode", call.i(0), 2)});
}

/// The iArgs are a factor for each spatial axis, and then whether the channels come first.
[[gnu::noinline]] NDArray upsample(OpCall& call, size_t rank) {
  const Dims factors = call.ints(0, rank);
  require_window_range("a factor", factors, 1);
  const size_t first = call.i(rank, 0) != 0 ? 2 : 1;
  // Java's upsampling3d repeats a factor where libnd4j reads the format, and then adds its own.
  if (rank == 3) call.i(4, 0);
  const NDArray& x = call[0];
  require_images(x, rank);
  const Dims axes = Dims::iota(first + rank).from(first);
  Dims sizes;
  for (size_t i = 0; i < rank; ++i) sizes.push_back(multiply_sizes(x.dim(axes[i]), factors[i]));
  return resample(x, axes, sizes, [&](size_t axis, double position, Taps& taps) {
    taps.add(position / static_cast<double>(factors[axis - first]), 1);
  });
}

NDArray regroup_depth(OpCall& call, bool to_depth) {
  const bool is_last = choice<bool>("a data format", call.i(1), 2);
  return move_depth(call[0], call.i(0),
                    is_last ? ImageLayout::kChannelsLast : ImageLayout::kChannelsFirst, to_depth);
}

/// Java may write the size once for each axis.
int64_t square_block(OpCall& call) {
  if (call.i(1, call.i(0)) == call.i(0)) return call.i(0);
  fail(ErrorCode::kUnsupported, "expected a square block, got ", call.ints());
}

NDArray pad_input(OpCall& call) {
  constexpr PadMode kModes[] = {PadMode::kConstant, PadMode::kReflect, PadMode::kSymmetric};
  const PadMode mode = kModes[choice("a mode", call.i(0), 3)];
  const NDArray listed = number(call.t(0, 0));
  const NDArray fill = astype(call.has(2) ? call[2] : listed, call.dtype_of(0));
  return pad(call[0], widths_of(call[1], call[0].ndim(), "paddings"), mode,
             mode == PadMode::kConstant ? reshape(fill, {}) : NDArray());
}

constexpr Row kRows[] = {
    {"im2col", image_to_columns},
    {"col2im", columns_to_image},
    {"extract_image_patches", image_patches},
    {"dilation2d", dilation},
    {"upsampling2d", [](OpCall& call) { return upsample(call, 2); }},
    {"upsampling3d", [](OpCall& call) { return upsample(call, 3); }},
    {"space_to_depth", [](OpCall& call) { return regroup_depth(call, true); }},
    {"depth_to_space", [](OpCall& call) { return regroup_depth(call, false); }},
    {"space_to_batch",
     [](OpCall& call) { return image_to_batch(call[0], call[1], square_block(call)); }},
    {"batch_to_space",
     [](OpCall& call) { return batch_to_image(call[0], call[1], square_block(call)); }},
    {"pad", pad_input},
};

}  // namespace

Rows block_rows() { return kRows; }

}  // namespace nd::nd4j
