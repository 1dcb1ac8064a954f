#include "ops/nn/features.h"

#include "ops/checks.h"
#include "primitives/shape/views.h"

namespace nd {

Features::Features(const NDArray& x, const Dims& axes)
    : split_(x.shape(), axes), aligned_(Shape::filled(x.ndim(), 1)) {
  for (int64_t axis : split_.reduced) sizes_.push_back(aligned_[axis] = x.dim(axis));
  aligned_ = aligned_.from(split_.reduced.empty() ? x.ndim() : split_.reduced[0]);
}

NDArray Features::align(const char* role, const NDArray& parameter) const {
  require_shape_of(role, parameter, sizes_);
  return !parameter || parameter.ndim() == aligned_.size() ? parameter
                                                           : reshape(parameter, aligned_);
}

}  // namespace nd
