#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "array/ndarray.h"

namespace nd {

/// One item of a NumPy basic index.
struct Slice {
  enum class Kind : uint8_t { kIndex, kRange, kEllipsis, kNewAxis };

  Kind kind;
  std::optional<int64_t> start;  // or the index
  std::optional<int64_t> stop;
  int64_t step = 1;
};

/// Reads an index as Python writes it, such as "1:, ::-2, ..., None, 0".
std::vector<Slice> parse_slices(std::string_view index);

/// A view.
NDArray slice(const NDArray& x, const std::vector<Slice>& index);

}  // namespace nd
