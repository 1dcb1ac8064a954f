#include "ops/nn/window_options.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Keeps every position that a window can reach well within 64 bits.
constexpr int64_t kLargest = (int64_t{1} << 31) - 1;

void check_range(int64_t value, int64_t least, std::string_view role) {
  if (value < least || value > kLargest) {
    fail(ErrorCode::kArgument, "expected ", role, " from ", least, " to ", kLargest, ", got ",
         value);
  }
}

int64_t span_of(const Sliding& sliding, size_t axis) {
  if (sliding.size[axis] == kUnknown) return kUnknown;
  const int64_t span = multiply_sizes(sliding.size[axis] - 1, sliding.dilation[axis]) + 1;
  check_range(span, 1, "a dilated window size");
  return span;
}

Dims spatial_sizes(const NDArray& x) { return x.shape().first(x.ndim() - 1).from(1); }

}  // namespace

WindowOptions::WindowOptions(const Arguments& arguments, size_t rank)
    : arguments_(arguments),
      rank_(rank),
      channels_first_(arguments.get<Layout>(*find("layout")) == Layout::kChannelsFirst) {
  const size_t index = *find("padding");
  const Value& padding = arguments.values()[index];
  if (!is_given(padding) || std::holds_alternative<std::string>(padding)) {
    padding_ = arguments.get<Padding>(index);
  }
}

std::optional<size_t> WindowOptions::find(std::string_view name) const {
  const size_t index = arguments_.schema().index_of(name);
  if (index == arguments_.schema().parameters.size() || !arguments_.has(index)) return {};
  return index;
}

bool WindowOptions::flag(std::string_view name) const {
  const auto index = find(name);
  return index && arguments_.boolean(*index);
}

Dims WindowOptions::per_axis(std::string_view name, int64_t least) const {
  const Dims values = arguments_.integers(arguments_.schema().index_of(name));
  if (values.size() != 1 && values.size() != rank_) {
    fail(ErrorCode::kArgument, "expected one number, or one for each of ", rank_,
         " spatial axes, for ", name, ", got ", values);
  }
  for (int64_t value : values) check_range(value, least, name);
  return values.size() == 1 ? Dims::filled(rank_, values[0]) : values;
}

void WindowOptions::check_axes(const NDArray& x, const char* role, const char* last,
                               const char* first) const {
  if (x.ndim() == rank_ + 2) return;
  fail(ErrorCode::kShape, "expected ", role, " to have ", rank_ + 2, " axes, ",
       channels_first_ ? first : last, ", got shape ", x.shape());
}

NDArray WindowOptions::to_channels_last(const NDArray& x) const {
  check_axes(x, "x", "[batch, ...spatial, channels]", "[batch, channels, ...spatial]");
  return channels_first_ ? move_axis(x, 1, -1) : x;
}

NDArray WindowOptions::from_channels_last(const NDArray& y) const {
  return channels_first_ ? move_axis(y, -1, 1) : y;
}

void WindowOptions::read_pairs(const NDArray& given, Sliding& sliding) const {
  const auto rank = static_cast<int64_t>(rank_);
  const bool is_pairs = shapes_agree(given.shape(), {rank, 2});
  if (!is_pairs && given.ndim() > 0 && !shapes_agree(given.shape(), {rank})) {
    fail(ErrorCode::kShape, "expected one number, or a number or [before, after] pair for each of ",
         rank, " spatial axes, for padding, got shape ", given.shape());
  }
  if (!given.has_data()) {
    sliding.before = sliding.after = Dims::filled(rank_, kUnknown);
    return;
  }
  const std::vector<double> values = to_doubles(given);
  for (size_t i = 0; i < 2 * rank_; ++i) {
    const double value = values[is_pairs ? i : i / 2 % values.size()];
    if (!(value >= 0 && value <= kLargest) || value != static_cast<int32_t>(value)) {
      fail(ErrorCode::kArgument, "expected whole numbers from 0 to ", kLargest,
           " for padding, got ", value);
    }
    (i % 2 == 0 ? sliding.before : sliding.after)[i / 2] = static_cast<int64_t>(value);
  }
}

Sliding WindowOptions::read(const Dims& size) const {
  if (size.contains(0)) fail(ErrorCode::kShape, "expected a kernel with elements, got ", size);
  const Dims zeros = Dims::filled(rank_, 0);
  Sliding sliding{size, find("stride") ? per_axis("stride", 1) : size, per_axis("dilation", 1),
                  zeros, zeros};
  sliding.input = sliding.output = Dims::filled(rank_, kUnknown);
  if (padding_ == Padding::kExplicit) read_pairs(arguments_.array(*find("padding")), sliding);
  return sliding;
}

void WindowOptions::share_padding(int64_t total, size_t axis, Sliding& sliding) const {
  total = std::max<int64_t>(total, 0);
  sliding.before[axis] = (total + (padding_ == Padding::kSameLower)) / 2;
  sliding.after[axis] = total - sliding.before[axis];
}

Sliding WindowOptions::slide_over(const NDArray& x, const Dims& size) const {
  Sliding sliding = read(size);
  sliding.input = spatial_sizes(x);
  const bool rounds_up = flag("ceilMode");
  for (size_t axis = 0; axis < rank_; ++axis) {
    const int64_t input = sliding.input[axis];
    const int64_t stride = sliding.stride[axis];
    const int64_t span = span_of(sliding, axis);
    if (input == kUnknown || span == kUnknown || sliding.before[axis] == kUnknown) continue;
    int64_t& output = sliding.output[axis];
    if (keeps_size()) {
      output = (input + stride - 1) / stride;
      share_padding((output - 1) * stride + span - input, axis, sliding);
      continue;
    }
    const int64_t padded = sliding.before[axis] + input + sliding.after[axis];
    const int64_t room = padded - span + (rounds_up ? stride - 1 : 0);
    if (room < 0) {
      fail(ErrorCode::kShape, "expected the window to fit in spatial axis ", axis, ", got one of ",
           span, " over a padded size of ", padded);
    }
    output = room / stride + 1;
    // The window that rounding up adds must begin before the input ends.
    if (rounds_up && (output - 1) * stride >= sliding.before[axis] + input) --output;
  }
  return sliding;
}

Sliding WindowOptions::slide_onto(const NDArray& y, const Dims& size) const {
  Sliding sliding = read(size);
  sliding.output = spatial_sizes(y);
  const Dims extra = per_axis("outputPadding", 0);
  for (size_t axis = 0; axis < rank_; ++axis) {
    const int64_t stride = sliding.stride[axis];
    if (extra[axis] >= std::max(stride, sliding.dilation[axis])) {
      fail(ErrorCode::kArgument, "expected outputPadding below the stride or the dilation, got ",
           extra);
    }
    const int64_t strided = multiply_sizes(sliding.output[axis], stride);
    const int64_t span = span_of(sliding, axis);
    if (strided == kUnknown || span == kUnknown || sliding.before[axis] == kUnknown) continue;
    const int64_t overhang = span + extra[axis] - stride;
    if (keeps_size()) share_padding(overhang, axis, sliding);
    const int64_t cropped = sliding.before[axis] + sliding.after[axis];
    sliding.input[axis] = keeps_size() ? strided : add_sizes(strided, overhang - cropped);
    if (sliding.input[axis] < 0) {
      fail(ErrorCode::kShape, "expected padding of at most ", strided + overhang,
           " in spatial axis ", axis, ", got ", cropped);
    }
  }
  return sliding;
}

DType image_dtype(ArraySpan arrays) {
  const DType dtype = result_dtype(arrays);
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
  return dtype;
}

}  // namespace nd
