#include "ops/nn/window_options.h"

#include "array/elements.h"
#include "core/error.h"

namespace nd {

Dims WindowOptions::per_axis(std::string_view name, int64_t min) const {
  const Dims values = arguments_.integers(arguments_.schema().index_of(name));
  if (values.size() != 1 && values.size() != rank_) {
    fail(ErrorCode::kArgument, "expected one number, or one for each of ", rank_,
         " spatial axes, for ", name, ", got ", values);
  }
  require_window_range(name, values, min);
  return values.size() == 1 ? Dims::filled(rank_, values[0]) : values;
}

void WindowOptions::check_axes(const NDArray& x, const char* role, const char* last,
                               const char* first) const {
  if (x.ndim() == rank_ + 2) return;
  fail(ErrorCode::kShape, "expected ", role, " to have ", rank_ + 2, " axes, ",
       layout() == ImageLayout::kChannelsFirst ? first : last, ", got shape ", x.shape());
}

void WindowOptions::check_images(const NDArray& x) const {
  check_axes(x, "x", "[batch, ...spatial, channels]", "[batch, channels, ...spatial]");
}

void WindowOptions::read_pairs(const NDArray& given, Window& window) const {
  const auto rank = static_cast<int64_t>(rank_);
  const bool is_pairs = shapes_agree(given.shape(), {rank, 2});
  if (!is_pairs && given.ndim() > 0 && !shapes_agree(given.shape(), {rank})) {
    fail(ErrorCode::kShape, "expected one number, or a number or [before, after] pair for each of ",
         rank, " spatial axes, for padding, got shape ", given.shape());
  }
  window.padding = Window::Padding::kExplicit;
  window.before = window.after = Dims::filled(rank_, kUnknown);
  if (!given.has_data()) return;
  const std::vector<double> values = to_doubles(given);
  for (size_t i = 0; i < 2 * rank_; ++i) {
    const double value = values[is_pairs ? i : i / 2 % values.size()];
    if (!(value >= 0 && value <= INT32_MAX) || value != static_cast<int32_t>(value)) {
      fail(ErrorCode::kArgument, "expected whole numbers from 0 to ", INT32_MAX,
           " for padding, got ", value);
    }
    (i % 2 == 0 ? window.before : window.after)[i / 2] = static_cast<int64_t>(value);
  }
}

Window WindowOptions::window(const Dims& size) const {
  const bool has_stride = arguments_.has(arguments_.schema().index_of("stride"));
  Window window{.size = size,
                .stride = has_stride ? per_axis("stride", 1) : size,
                .dilation = per_axis("dilation", 1),
                .layout = layout()};
  if (arguments_.flag("ceilMode")) window.rounding = Window::Rounding::kUp;
  const size_t index = arguments_.schema().index_of("padding");
  const Value& padding = arguments_.values()[index];
  if (!is_given(padding) || std::holds_alternative<std::string>(padding)) {
    window.padding = arguments_.get<Window::Padding>(index);
  } else {
    read_pairs(arguments_.array(index), window);
  }
  return window;
}

}  // namespace nd
