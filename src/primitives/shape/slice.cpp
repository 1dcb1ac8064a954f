#include "primitives/shape/slice.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using Kind = Slice::Kind;

[[noreturn]] void refuse(std::string_view item) {
  fail(ErrorCode::kArgument, "expected a whole number, 'start:stop:step', '...' or 'None' for ",
       "each axis, got '", item, "'");
}

/// Removes the text up to the next separator, and that too.
std::string_view take_field(std::string_view& text, char separator) {
  const size_t end = std::min(text.find(separator), text.size());
  const std::string_view field = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return field;
}

std::optional<int64_t> parse_bound(std::string_view field, std::string_view item) {
  if (field.empty()) return std::nullopt;
  int64_t value = 0;
  const auto [end, error] = std::from_chars(&field.front(), &field.back() + 1, value);
  if (error != std::errc() || end != &field.back() + 1) refuse(item);
  return std::max(value, -INT64_MAX);
}

Slice parse_slice(std::string_view item) {
  if (item == "...") return {Kind::kEllipsis};
  if (item == "None" || item == "newaxis") return {Kind::kNewAxis};
  const auto colons = std::ranges::count(item, ':');
  if (item.empty() || colons > 2) refuse(item);
  std::string_view rest = item;
  return {colons == 0 ? Kind::kIndex : Kind::kRange, parse_bound(take_field(rest, ':'), item),
          parse_bound(take_field(rest, ':'), item), parse_bound(trim(rest), item).value_or(1)};
}

struct Range {
  int64_t start;
  int64_t size;
};

Range resolve_range(const Slice& item, int64_t size) {
  if (item.step == 0) fail(ErrorCode::kArgument, "a slice's step cannot be 0");
  if (size == kUnknown) return {0, kUnknown};
  const bool forward = item.step > 0;
  const int64_t lowest = forward ? 0 : -1;
  const int64_t highest = forward ? size : size - 1;
  const auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, lowest, highest);
  };
  const int64_t start = item.start ? clamp(*item.start) : forward ? lowest : highest;
  const int64_t stop = item.stop ? clamp(*item.stop) : forward ? highest : lowest;
  const int64_t span = forward ? stop - start : start - stop;
  return {start, span <= 0 ? 0 : (span - 1) / std::abs(item.step) + 1};
}

Range resolve_index(int64_t index, int64_t size, size_t axis) {
  if (size == kUnknown) return {0, 1};
  if (index < -size || index >= size) {
    fail(ErrorCode::kArgument, "index ", index, " is out of range for axis ", axis, " of size ",
         size);
  }
  return {index < 0 ? index + size : index, 1};
}

}  // namespace

std::vector<Slice> parse_slices(std::string_view index) {
  std::vector<Slice> items;
  while (!trim(index).empty()) items.push_back(parse_slice(take_field(index, ',')));
  return items;
}

NDArray slice(const NDArray& x, const std::vector<Slice>& index) {
  const auto count = [&](Kind kind) -> size_t {
    return std::ranges::count(index, kind, &Slice::kind);
  };
  const size_t indexed = count(Kind::kIndex) + count(Kind::kRange);
  if (indexed > x.ndim()) {
    fail(ErrorCode::kShape, "expected at most ", x.ndim(), " indices for shape ", x.shape(),
         ", got ", indexed);
  }
  if (count(Kind::kEllipsis) > 1) fail(ErrorCode::kArgument, "expected '...' at most once");

  Dims starts = Dims::filled(x.ndim(), 0);
  Dims steps = Dims::filled(x.ndim(), 1);
  Shape sizes = x.shape();
  Dims dropped;
  Dims added;
  size_t axis = 0;
  for (const Slice& item : index) {
    if (item.kind == Kind::kEllipsis) {
      axis += x.ndim() - indexed;
    } else if (item.kind == Kind::kNewAxis) {
      added.push_back(static_cast<int64_t>(axis - dropped.size() + added.size()));
    } else {
      const Range range = item.kind == Kind::kIndex ? resolve_index(*item.start, sizes[axis], axis)
                                                    : resolve_range(item, sizes[axis]);
      if (item.kind == Kind::kIndex) dropped.push_back(static_cast<int64_t>(axis));
      starts[axis] = range.start;
      steps[axis] = item.step;
      sizes[axis++] = range.size;
    }
  }
  NDArray result = window(x, starts, steps, sizes);
  if (!dropped.empty()) result = squeeze(result, dropped);
  return added.empty() ? result : expand_dims(result, added);
}

}  // namespace nd
