#pragma once

#include <string_view>
#include <vector>

#include "array/ndarray.h"

namespace nd {

/// The elements of a tensor, as its file has them.
struct StoredBytes {
  /// An array of as many bytes. The first that is made of a whole part takes over its memory.
  NDArray to_array(DType dtype, const Shape& shape) const;

  std::string_view bytes;
  /// The part of a StreamedFile that they fill, if any.
  Buffer* part = nullptr;
};

/// A file whose tensors were each given a buffer as it arrived, so that none needs to be copied.
struct StreamedFile {
  struct Part {
    uint64_t offset;
    NDArray bytes;
  };

  /// One that is all there.
  StreamedFile(std::string_view whole = {}) : bytes(whole), size(whole.size()) {}

  /// For protobuf, in which a field that became a part is left empty, at the part's offset.
  StoredBytes field(std::string_view value) const;
  /// For raw numbers, whose parts have their offsets in the file. Empty if the range was not kept.
  StoredBytes range(uint64_t offset, uint64_t length) const;

  /// Protobuf without its parts, or the start of a file of raw numbers.
  std::string_view bytes;
  /// Of the original.
  uint64_t size;
  /// In the order of their offsets.
  std::vector<Part> parts;
};

}  // namespace nd
