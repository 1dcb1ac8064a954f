#include "program/strides.h"

#include <algorithm>
#include <cstdlib>

namespace nd {
namespace {

Dims coordinates_of(int64_t offset, const Shape& shape) {
  Dims coordinates = shape;
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    coordinates[axis] = offset % shape[axis];
  }
  return coordinates;
}

}  // namespace

Dims strides_in(const Shape& shape, const Shape& own, const Dims& strides) {
  Dims result = Dims::filled(shape.size() - own.size(), 0);
  for (size_t axis = 0; axis < own.size(); ++axis)
    result.push_back(own[axis] == 1 ? 0 : strides[axis]);
  return result;
}

Layout coalesced(const Layout& layout) {
  Layout result{.offset = layout.offset};
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const int64_t size = layout.shape[axis];
    const int64_t stride = layout.strides[axis];
    if (size == 1) continue;
    if (!result.shape.empty() && result.strides.back() == stride * size) {
      result.shape.back() *= size;
      result.strides.back() = stride;
    } else {
      result.shape.push_back(size);
      result.strides.push_back(stride);
    }
  }
  return result;
}

std::optional<Dims> memory_order(const Layout& layout) {
  const auto spacing = [&](int64_t axis) {
    return layout.shape[axis] == 1 ? INT64_MAX : layout.strides[axis];
  };
  Dims order;
  for (int64_t axis : Dims::iota(layout.shape.size())) {
    size_t place = order.size();
    while (place > 0 && spacing(order[place - 1]) < spacing(axis)) --place;
    order.insert(place, axis);
  }
  const Layout sorted = coalesced({pick(layout.shape, order), pick(layout.strides, order)});
  if (sorted.strides != Dims{1} || coalesced(layout).strides == Dims{1}) return std::nullopt;
  return order;
}

std::optional<Layout> view_of_source(const Layout& view, const Layout& given) {
  const Layout source = coalesced(given);
  const Dims units = contiguous_strides(source.shape);
  Dims lowest = coordinates_of(view.offset, source.shape);
  Dims highest = lowest;
  Layout result{view.shape, Dims::filled(view.shape.size(), 0), source.offset};
  for (size_t axis = 0; axis < lowest.size(); ++axis)
    result.offset += lowest[axis] * source.strides[axis];
  for (size_t i = 0; i < view.shape.size(); ++i) {
    const int64_t stride = view.strides[i];
    if (view.shape[i] == 1 || stride == 0) continue;
    size_t axis = 0;
    while (units[axis] > std::abs(stride)) ++axis;
    if (stride % units[axis] != 0) return std::nullopt;
    const int64_t step = stride / units[axis];
    (step < 0 ? lowest : highest)[axis] += step * (view.shape[i] - 1);
    // Past its end, an index would carry into the next axis.
    if (lowest[axis] < 0 || highest[axis] >= source.shape[axis]) return std::nullopt;
    result.strides[i] = step * source.strides[axis];
  }
  return result;
}

Dims offsets_of(const Layout& layout) {
  Dims offsets{layout.offset};
  for (size_t axis = layout.shape.size(); axis-- > 0;) {
    const size_t inner = offsets.size();
    for (int64_t i = 1; i < layout.shape[axis]; ++i) {
      for (size_t j = 0; j < inner; ++j) offsets.push_back(offsets[j] + i * layout.strides[axis]);
    }
  }
  return offsets;
}

std::optional<Unrolled> unroll(const Layout& layout, int64_t width) {
  Layout points = coalesced(layout);
  Layout inner{.offset = std::exchange(points.offset, 0)};
  while (width > 1) {
    const int64_t size = std::min(points.shape.back(), width);
    if (width % size != 0 || points.shape.back() % size != 0) return std::nullopt;
    inner.shape.insert(0, size);
    inner.strides.insert(0, points.strides.back());
    width /= size;
    points.shape.back() /= size;
    points.strides.back() *= size;
    if (points.shape.back() > 1) continue;
    points.shape.erase(points.shape.size() - 1);
    points.strides.erase(points.shape.size());
  }
  return Unrolled{points, offsets_of(inner)};
}

std::optional<Box> box_of(const Layout& view, const Shape& whole) {
  const Layout plain = coalesced(view);
  if (plain.shape == Shape{element_count(whole)} && plain.strides[0] == 1) {
    return Box{Dims::filled(whole.size(), 0), whole};
  }
  if (view.shape.size() != whole.size()) return std::nullopt;
  Box box{coordinates_of(view.offset, whole), view.shape};
  const Dims strides = contiguous_strides(whole);
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const bool steps_by_one = box.shape[axis] == 1 || view.strides[axis] == strides[axis];
    if (!steps_by_one || box.start[axis] + box.shape[axis] > whole[axis]) return std::nullopt;
  }
  return box;
}

}  // namespace nd
