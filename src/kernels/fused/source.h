#pragma once

#include <cstddef>
#include <vector>

#include "core/shape.h"

namespace nd::kernels {

/// Where a fused loop finds an element for each point: in a strided view, or in several that each
/// fill a box, as the parts of a roll or a padding do.
class Source {
 public:
  struct Part {
    uint32_t argument;
    Dims start;
    Shape shape;
    Dims strides;
    int64_t offset;

    friend bool operator==(const Part&, const Part&) = default;
  };

  /// The points are the elements of `shape` in C order, which the parts cover once.
  Source(Shape shape, std::vector<Part> parts, size_t width);

  /// Whether the elements simply follow each other.
  bool is_contiguous() const { return is_one_view() && sizes_.size() == 1 && steps_are(width_); }
  bool reads(uint32_t argument) const;
  /// After how many points the elements repeat, or 0.
  size_t period() const;
  /// How many points lie along the last axis, if they are contiguous within a part; otherwise 0.
  size_t contiguous_line() const { return steps_are(width_) ? sizes_.back() : 0; }

  /// The elements for those points: in place if they are contiguous, and otherwise in `room`.
  std::byte* fetch(std::byte* const* arguments, size_t first, size_t count, std::byte* room) const;

 private:
  struct Extent {
    size_t start;
    size_t size;
    ptrdiff_t step;  // in bytes
  };
  struct Box {
    uint32_t argument;
    ptrdiff_t offset;  // in bytes
    std::vector<Extent> axes;
  };

  bool is_one_view() const { return boxes_.size() == 1; }
  bool steps_are(size_t step) const;

  size_t width_;
  std::vector<size_t> sizes_;
  std::vector<Box> boxes_;
};

}  // namespace nd::kernels
