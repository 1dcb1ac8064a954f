#pragma once

#include <string>
#include <string_view>

#include "core/shape.h"

namespace nd::tensorflow {

/// A box within a tensor, as partitioned variables and size-limited shards are stored.
struct TensorSlice {
  // Both fail unless the box lies within the whole.
  /// From a TensorSliceProto.
  static TensorSlice from_message(std::string_view message, const Shape& whole);
  /// From RestoreV2's text, which is empty for the whole tensor.
  static TensorSlice from_text(std::string_view part, const Shape& whole);

  TensorSlice overlap(const TensorSlice& other) const;
  /// The key of its entry in the checkpoint's index.
  std::string key(std::string_view tensor) const;

  Dims start;
  Shape shape;
  /// As the file has them, with -1 for a whole axis.
  Dims lengths;
};

}  // namespace nd::tensorflow
