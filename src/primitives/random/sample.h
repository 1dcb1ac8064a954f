#pragma once

#include "array/apply.h"
#include "kernels/random/draws.h"
#include "kernels/reader.h"
#include "primitives/random/stream.h"

// What the samplers' primitives share.
namespace nd {

/// apply(), after which the stream moves past the call.
NDArray draw(const Primitive& primitive, ArraySpan inputs, DType dtype, const Shape& shape,
             RandomStream& stream, FunctionRef<void(const NDArray& out)> compute,
             const Dims& saved = {});

/// An output that is not empty, whose shape ends with that of the parameters.
kernels::Draws draws_in(const NDArray& out, const Shape& parameter_shape);

/// A kernel's ReadParameters, for an array broadcast to a shape that is not empty.
class ParameterReader {
 public:
  ParameterReader(const NDArray& x, const Shape& shape);
  void operator()(size_t first, size_t count, double* values) const;

 private:
  NDArray x_;
  kernels::StridedView view_;
  Shape shape_;
};

/// The same sampler on each stream.
struct SamplerKernels {
  void (*fast)(const kernels::FastState&, kernels::ReadParameters, const kernels::Draws&);
  void (*tensorflow)(const kernels::PhiloxState&, kernels::ReadParameters, const kernels::Draws&);
};

/// Draws an array of `shape` followed by the parameter's shape.
NDArray sample(const Primitive& primitive, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream);

using FastKernelOfTwo = void (*)(const kernels::FastState&, kernels::ReadParameters,
                                 kernels::ReadParameters, const kernels::Draws&);

/// Likewise for a sampler that TensorFlow lacks, with two parameters that broadcast together.
NDArray sample(const Primitive& primitive, FastKernelOfTwo kernel, const Shape& shape,
               const NDArray& first, const NDArray& second, DType dtype, RandomStream& stream);

void require_fast(const RandomStream& stream);
void require_float(DType dtype);

/// Refuses NaN and elements outside [lowest, highest], if x has data. `expected` names them.
void require_within(const NDArray& x, double lowest, double highest, const char* expected);

}  // namespace nd
