#pragma once

#include "array/ndarray.h"
#include "kernels/random/resolution.h"
#include "primitives/random/stream.h"

namespace nd {

using kernels::Distribution;

/// Refuses a float dtype that cannot resolve or hold the samples of some pair of parameters, and
/// names one that can. Parameters without data pass.
void require_resolution(Distribution distribution, const NDArray& first, const NDArray& second,
                        DType dtype);

/// A sampler of two parameters that, with `validate`, first requires that.
template <auto kSampler, Distribution kDistribution>
NDArray validated(const Shape& shape, const NDArray& first, const NDArray& second, DType dtype,
                  bool validate, RandomStream& stream) {
  if (validate) require_resolution(kDistribution, first, second, dtype);
  return kSampler(shape, first, second, dtype, stream);
}

}  // namespace nd
