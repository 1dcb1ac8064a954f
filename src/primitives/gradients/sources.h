#pragma once

#include "array/tape.h"

namespace nd {

/// Where the elements that a view or a gather picks lie in its input. A position counts elements in
/// C order, whatever the input's strides.
struct Sources {
  /// Each element keeps its position, as in a reshape.
  static Sources in_order(const Step& step, size_t output);

  bool keeps_order() const;

  /// The input's positions, as a uint32 vector, for the output's; or if those are null, for all.
  NDArray locate(const NDArray& positions) const;

  Shape shape;  // the output's, or another with its elements in the same order
  Dims strides;
  int64_t offset = 0;
  NDArray table;  // if given, an index along axis 1 is first looked up in this
};

}  // namespace nd
