#pragma once

#include "primitives/reduce/axes.h"

namespace nd {

/// Some axes of x, which parameters such as a scale run along.
class Features {
 public:
  Features(const NDArray& x, const Dims& axes);

  /// The features' axes are those that it reduces.
  const Reduction& split() const { return split_; }
  const Dims& other_axes() const { return split_.kept; }
  const Shape& sizes() const { return sizes_; }

  /// A parameter, or null, checked and made ready to broadcast against x.
  NDArray align(const char* role, const NDArray& parameter) const;

 private:
  Reduction split_;
  Shape sizes_;
  Shape aligned_;
};

}  // namespace nd
