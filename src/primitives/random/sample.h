#pragma once

#include "array/apply.h"
#include "kernels/random/draws.h"
#include "primitives/random/stream.h"

namespace nd {

/// The same sampler on each stream.
struct SamplerKernels {
  void (*fast)(const kernels::FastState&, kernels::ReadParameters, const kernels::Draws&);
  void (*tensorflow)(const kernels::PhiloxState&, kernels::ReadParameters, const kernels::Draws&);
};

/// Draws an array of `shape` followed by the parameter's shape, and advances the stream.
NDArray sample(const Primitive& primitive, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream);

}  // namespace nd
