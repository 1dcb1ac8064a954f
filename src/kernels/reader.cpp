#include "kernels/reader.h"

#include <algorithm>

#include "kernels/cast.h"
#include "kernels/copy.h"

namespace nd::kernels {

Reader::Reader(const StridedView& view, const Shape& shape, DType dtype)
    : rows_(shape, {&view, 1}), stored_(view.dtype), wanted_(dtype), width_(size_of(view.dtype)) {}

const void* Reader::next(size_t count) {
  const std::byte* start = here();
  const bool within_row = count <= left_in_row();
  if (within_row && rows_are_contiguous() && stored_ == wanted_) {
    skip_in_row(count);
    return start;
  }
  if (within_row && rows_.step(0) == 0) {
    if (start != repeated_ || count > repeats_) {
      alignas(16) std::byte value[kMaxElementSize] = {};
      if (stored_ != wanted_) cast(stored_, start, wanted_, value, 1);
      const void* element = stored_ == wanted_ ? static_cast<const void*>(start) : value;
      fill(chunk_, element, size_of(wanted_), count);
      repeated_ = start;
      repeats_ = count;
    }
    skip_in_row(count);
    return chunk_;
  }
  repeats_ = 0;
  read(count, chunk_);
  return chunk_;
}

const void* Reader::next(size_t count, void* spare) {
  if (count <= left_in_row() && rows_are_contiguous() && stored_ == wanted_) return next(count);
  read(count, spare);
  return spare;
}

void Reader::read(size_t count, void* target) {
  auto* to = static_cast<std::byte*>(target);
  if (stored_ == wanted_) return gather(count, to);
  if (rows_are_contiguous() && count <= left_in_row()) {
    cast(stored_, here(), wanted_, to, count);
    return skip_in_row(count);
  }
  alignas(16) std::byte gathered[kChunk * kMaxElementSize];
  while (count > 0) {
    const size_t step = std::min(count, kChunk);
    gather(step, gathered);
    cast(stored_, gathered, wanted_, to, step);
    to += step * size_of(wanted_);
    count -= step;
  }
}

void Reader::seek(size_t position) {
  rows_.seek(position / rows_.length());
  column_ = position % rows_.length();
}

size_t Reader::preferred_count(size_t count) const {
  constexpr size_t kLongRow = 48;
  if (rows_.length() < kLongRow) return std::min(count, kChunk);
  const bool in_place = rows_are_contiguous() && stored_ == wanted_;
  return std::min({count, left_in_row(), in_place ? count : kChunk});
}

void Reader::skip_in_row(size_t count) {
  column_ += count;
  if (column_ < rows_.length()) return;
  column_ = 0;
  rows_.next();
}

void Reader::gather(size_t count, std::byte* target) {
  while (count > 0) {
    const size_t step = std::min(count, left_in_row());
    copy_row(here(), rows_.step(0), target, width_, width_, step);
    skip_in_row(step);
    target += step * width_;
    count -= step;
  }
}

}  // namespace nd::kernels
