#pragma once

#include "kernels/strided.h"

namespace nd::kernels {

/// Hands out the elements of a view, broadcast to a non-empty shape, in C order and in the dtype
/// that a loop wants. Loops then need only be written for contiguous data of a few dtypes.
class Reader {
 public:
  /// The most elements that next() gives at once.
  static constexpr size_t kChunk = 512;

  Reader(const StridedView& view, const Shape& shape, DType dtype);
  Reader(const StridedView& view, DType dtype) : Reader(view, view.shape, dtype) {}

  /// The next `count` elements: in place where they are contiguous, else in the reader's chunk.
  const void* next(size_t count);

  /// Likewise for any number of them, with room for that many at `spare` in place of the chunk.
  const void* next(size_t count, void* spare);

  /// Writes the next `count` elements, any number of them.
  void read(size_t count, void* target);

  void seek(size_t position);

  /// As many of `count` as next() can give at once, and fewer if stopping at the end of this row
  /// saves it a copy. That is more than kChunk only in place.
  size_t preferred_count(size_t count) const;

 private:
  std::byte* here() const { return rows_.row(0) + static_cast<ptrdiff_t>(column_) * rows_.step(0); }
  size_t left_in_row() const { return rows_.length() - column_; }
  bool rows_are_contiguous() const { return rows_.step(0) == static_cast<ptrdiff_t>(width_); }
  void skip_in_row(size_t count);
  void gather(size_t count, std::byte* target);

  RowIterator rows_;
  size_t column_ = 0;
  DType stored_;
  DType wanted_;
  size_t width_;
  // The element that the chunk repeats, and how often.
  const std::byte* repeated_ = nullptr;
  size_t repeats_ = 0;
  alignas(16) std::byte chunk_[kChunk * kMaxElementSize];
};

}  // namespace nd::kernels
