#include "kernels/fused/source.h"

#include <algorithm>

#include "kernels/copy.h"

namespace nd::kernels {

Source::Source(Shape shape, std::vector<Part> parts, size_t width) : width_(width) {
  const auto bytes = static_cast<ptrdiff_t>(width);
  for (const Part& part : parts) {
    boxes_.push_back({part.argument, static_cast<ptrdiff_t>(part.offset) * bytes});
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto size = static_cast<size_t>(shape[axis]);
    if (size == 1) continue;
    const auto extent_of = [&](size_t i) -> Extent {
      return {static_cast<size_t>(parts[i].start[axis]), static_cast<size_t>(parts[i].shape[axis]),
              static_cast<ptrdiff_t>(parts[i].strides[axis]) * bytes};
    };
    bool merges = !sizes_.empty();
    for (size_t i = 0; merges && i < parts.size(); ++i) {
      const Extent& outer = boxes_[i].axes.back();
      merges = extent_of(i).size == size &&
               (outer.size == 1 || outer.step == extent_of(i).step * static_cast<ptrdiff_t>(size));
    }
    if (merges) sizes_.back() *= size;
    if (!merges) sizes_.push_back(size);
    for (size_t i = 0; i < parts.size(); ++i) {
      std::vector<Extent>& axes = boxes_[i].axes;
      if (merges)
        axes.back() = {axes.back().start * size, axes.back().size * size, extent_of(i).step};
      if (!merges) axes.push_back(extent_of(i));
    }
  }
}

bool Source::steps_are(size_t step) const {
  const auto widest =
      std::ranges::max_element(boxes_, {}, [](const Box& box) { return box.axes.back().size; });
  return widest->axes.back().step == static_cast<ptrdiff_t>(step);
}

bool Source::reads(uint32_t argument) const {
  return std::ranges::find(boxes_, argument, &Box::argument) != boxes_.end();
}

size_t Source::period() const {
  if (!is_one_view() || boxes_[0].axes[0].step != 0) return 0;
  size_t period = 1;
  for (size_t axis = 1; axis < sizes_.size(); ++axis) period *= sizes_[axis];
  return period;
}

std::byte* Source::fetch(std::byte* const* arguments, size_t first, size_t count,
                         std::byte* room) const {
  const size_t last = sizes_.size() - 1;
  size_t at[kMaxAxes + 1];
  for (size_t axis = last; axis > 0; first /= sizes_[axis--]) at[axis] = first % sizes_[axis];
  at[0] = first;
  for (size_t done = 0; done < count;) {
    const size_t column = at[last];
    const size_t length = std::min(count - done, sizes_[last] - column);
    for (const Box& box : boxes_) {
      const Extent& line = box.axes[last];
      const size_t from = std::max(column, line.start);
      const size_t to = std::min(column + length, line.start + line.size);
      if (from >= to) continue;
      bool is_inside = true;
      std::byte* elements = arguments[box.argument] + box.offset +
                            static_cast<ptrdiff_t>(from - line.start) * line.step;
      for (size_t axis = 0; is_inside && axis < last; ++axis) {
        const size_t index = at[axis] - box.axes[axis].start;
        is_inside = index < box.axes[axis].size;
        if (is_inside) elements += static_cast<ptrdiff_t>(index) * box.axes[axis].step;
      }
      if (!is_inside) continue;
      if (to - from == count && line.step == static_cast<ptrdiff_t>(width_)) return elements;
      copy_row(elements, line.step, room + (done + from - column) * width_,
               static_cast<ptrdiff_t>(width_), width_, to - from);
    }
    done += length;
    at[last] = 0;
    for (size_t axis = last; axis-- > 0;) {
      if (++at[axis] < sizes_[axis]) break;
      at[axis] = 0;
    }
  }
  return room;
}

}  // namespace nd::kernels
