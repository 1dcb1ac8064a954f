#include "ops/nn/pooling.h"

#include "core/error.h"
#include "ops/families.h"
#include "ops/nn/window_options.h"
#include "primitives/conv/pool.h"
#include "primitives/convert.h"
#include "primitives/reduce/reduce.h"
#include "primitives/reduce/statistics.h"

namespace nd {
namespace {

enum class Kind : uint8_t { kMax, kAverage };

/// The dtype of the kernel that pools this one. A maximum of integers is exact in a wider float.
DType working_dtype(const NDArray& x, Kind kind) {
  if (kind == Kind::kMax && is_integer(x.dtype()) && size_of(x.dtype()) < 8) {
    return size_of(x.dtype()) < 4 ? DType::kFloat32 : DType::kFloat64;
  }
  return widen_half(image_dtype({x}));
}

NDArray pool(Kind kind, const NDArray& given, const Window& window, bool counts_padding) {
  const NDArray x = to_channels_last(astype(given, working_dtype(given, kind)), window.layout);
  const Sliding sliding = window.over(spatial_sizes_of(x.shape()));
  const NDArray y =
      kind == Kind::kMax ? max_pool(x, sliding) : average_pool(x, sliding, counts_padding);
  return astype(from_channels_last(y, window.layout), given.dtype());
}

[[gnu::noinline]] NDArray run(const NDArray& x, const Arguments& arguments, size_t rank,
                              Kind kind) {
  const WindowOptions options(arguments, rank);
  options.check_images(x);
  return pool(kind, x, options.window(), arguments.flag("countIncludePad"));
}

template <size_t kRank, Kind kKind>
NDArray pooling(const NDArray& x, const Arguments& arguments) {
  return run(x, arguments, kRank, kKind);
}

Dims spatial_axes(const NDArray& x, ImageLayout layout) {
  if (x.ndim() < 3) {
    fail(ErrorCode::kShape, "expected x to have batch, channel and spatial axes, got shape ",
         x.shape());
  }
  Dims axes = Dims::iota(x.ndim()).from(1);
  axes.erase(layout == ImageLayout::kChannelsFirst ? 0 : axes.size() - 1);
  return axes;
}

NDArray global_average_pool(const NDArray& x, bool keepdims, ImageLayout layout) {
  return mean(x, spatial_axes(x, layout), keepdims);
}

NDArray global_max_pool(const NDArray& x, bool keepdims, ImageLayout layout) {
  return max(x, spatial_axes(x, layout), keepdims);
}

constexpr Op kOps[] = {
    {"nn.maxPool1d(x: array, size: ints, *, stride: ints?, "
     "ceilMode: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "maxPool2d along one spatial axis.", bind<pooling<1, Kind::kMax>>},
    {"nn.maxPool2d(x: array, size: ints, *, stride: ints?, "
     "ceilMode: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "The maximum of each window of x [N, H, W, C]; NaN wins. The stride defaults to the size.",
     bind<pooling<2, Kind::kMax>>},
    {"nn.maxPool3d(x: array, size: ints, *, stride: ints?, "
     "ceilMode: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "maxPool2d along three spatial axes.", bind<pooling<3, Kind::kMax>>},
    {"nn.avgPool1d(x: array, size: ints, *, stride: ints?, ceilMode: bool = false, "
     "countIncludePad: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "avgPool2d along one spatial axis.", bind<pooling<1, Kind::kAverage>>},
    {"nn.avgPool2d(x: array, size: ints, *, stride: ints?, ceilMode: bool = false, "
     "countIncludePad: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "The mean of each window of x [N, H, W, C]. The stride defaults to the size.",
     bind<pooling<2, Kind::kAverage>>},
    {"nn.avgPool3d(x: array, size: ints, *, stride: ints?, ceilMode: bool = false, "
     "countIncludePad: bool = false, " ND_WINDOW_OPTIONS ") -> y: x",
     "avgPool2d along three spatial axes.", bind<pooling<3, Kind::kAverage>>},
    {"nn.globalAvgPool(x: array, *, keepdims: bool = false, " ND_LAYOUT ") -> y: quotient(x)",
     "The mean over all spatial axes.", bind<global_average_pool>},
    {"nn.globalMaxPool(x: array, *, keepdims: bool = false, " ND_LAYOUT ") -> y: x",
     "The maximum over all spatial axes.", bind<global_max_pool>},
};

}  // namespace

NDArray max_pooling(const NDArray& x, const Window& window) {
  return pool(Kind::kMax, x, window, false);
}

NDArray average_pooling(const NDArray& x, const Window& window, bool counts_padding) {
  return pool(Kind::kAverage, x, window, counts_padding);
}

std::span<const Op> pooling_ops() { return kOps; }

}  // namespace nd
