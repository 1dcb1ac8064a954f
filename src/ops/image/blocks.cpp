#include "ops/image/blocks.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

int64_t blocks_in(int64_t size, int64_t block) {
  if (block < 1) fail(ErrorCode::kArgument, "expected a block size of 1 or more, got ", block);
  if (size == kUnknown) return kUnknown;
  if (size % block != 0) fail(ErrorCode::kShape, "expected a multiple of ", block, ", got ", size);
  return size / block;
}

/// Splits x's axes into `parts`, puts those in another order, and joins them again.
NDArray regroup(const NDArray& x, const Shape& parts, const Dims& order, const Shape& joined) {
  if (inferring()) return NDArray::without_data(x.dtype(), joined);
  return reshape(permute(reshape(x, parts), order), joined);
}

}  // namespace

Dims widths_of(const NDArray& pairs, size_t count, const char* role) {
  require_shape_of(role, pairs, {static_cast<int64_t>(count), 2});
  const Dims widths = pairs.has_data() ? known_integers(pairs) : Dims::filled(2 * count, kUnknown);
  for (int64_t width : widths) require_count(role, width);
  return widths;
}

NDArray space_to_batch(const NDArray& x, const Dims& block, const NDArray& paddings) {
  const size_t spatial = block.size();
  require_min_rank_of("input", x, 1 + spatial);
  const Dims widths = Dims{0, 0} + widths_of(paddings, spatial, "paddings") +
                      Dims::filled(2 * (x.ndim() - 1 - spatial), 0);
  const NDArray padded = pad(x, widths, PadMode::kConstant, scalar(0, x.dtype()));
  Shape joined = padded.shape();
  Shape parts = joined.first(1);
  Dims within;
  Dims across{0};
  for (size_t i = 0; i < spatial; ++i) {
    joined[1 + i] = blocks_in(joined[1 + i], block[i]);
    joined[0] = multiply_sizes(joined[0], block[i]);
    across.push_back(std::ssize(parts));
    within.push_back(std::ssize(parts) + 1);
    parts = parts + Shape{joined[1 + i], block[i]};
  }
  across.push_back(std::ssize(parts));
  parts.push_back(element_count(joined.from(1 + spatial)));
  return regroup(padded, parts, within + across, joined);
}

NDArray batch_to_space(const NDArray& x, const Dims& block, const NDArray& crops) {
  const size_t spatial = block.size();
  require_min_rank_of("input", x, 1 + spatial);
  const Dims widths = widths_of(crops, spatial, "crops");
  Shape joined = x.shape();
  Shape cropped = joined;
  Dims starts = Dims::filled(x.ndim(), 0);
  Dims order{std::ssize(block)};
  for (int64_t i : Dims::iota(spatial)) {
    cropped[0] = joined[0] = blocks_in(joined[0], block[i]);
    joined[1 + i] = multiply_sizes(joined[1 + i], block[i]);
    starts[1 + i] = widths[2 * i];
    const int64_t lost = add_sizes(widths[2 * i], widths[2 * i + 1]);
    cropped[1 + i] = lost == kUnknown ? kUnknown : add_sizes(joined[1 + i], -lost);
    require_count("a size after cropping", cropped[1 + i]);
    order = order + Dims{std::ssize(block) + 1 + i, i};
  }
  if (inferring()) return NDArray::without_data(x.dtype(), cropped);
  order.push_back(std::ssize(order));
  const Shape parts = block + joined.first(1) + x.shape().first(1 + spatial).from(1) +
                      Shape{element_count(joined.from(1 + spatial))};
  return window(regroup(x, parts, order, joined), starts, Dims::filled(x.ndim(), 1), cropped);
}

NDArray image_to_batch(const NDArray& x, const NDArray& paddings, int64_t block) {
  require_rank_of("input", x, 4);
  return space_to_batch(x, {block, block}, paddings);
}

NDArray batch_to_image(const NDArray& x, const NDArray& crops, int64_t block) {
  require_rank_of("input", x, 4);
  return batch_to_space(x, {block, block}, crops);
}

NDArray move_depth(const NDArray& x, int64_t block, ImageLayout layout, bool to_depth) {
  require_rank_of("input", x, 4);
  if (layout == ImageLayout::kChannelsFirst) {
    return move_axis(move_depth(move_axis(x, 1, 3), block, ImageLayout::kChannelsLast, to_depth), 3,
                     1);
  }
  const auto divided = [&](int64_t size) { return blocks_in(size, block); };
  const auto multiplied = [&](int64_t size) { return multiply_sizes(size, block); };
  const Shape& s = x.shape();
  const Shape joined =
      to_depth ? Shape{s[0], divided(s[1]), divided(s[2]), multiplied(multiplied(s[3]))}
               : Shape{s[0], multiplied(s[1]), multiplied(s[2]), divided(divided(s[3]))};
  const Shape parts = to_depth ? Shape{s[0], joined[1], block, joined[2], multiplied(s[3])}
                               : Shape{s[0], s[1], s[2], block, multiplied(joined[3])};
  return regroup(x, parts, {0, 1, 3, 2, 4}, joined);
}

}  // namespace nd
