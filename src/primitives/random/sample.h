#pragma once

#include "array/apply.h"
#include "kernels/random/draws.h"
#include "kernels/reader.h"
#include "primitives/random/stream.h"

// What the samplers' primitives share.
namespace nd {

/// For draws that do not vary smoothly with their parameters, unless `has_slope`. Those do, so
/// zeros would be a wrong gradient, and asking for one is an error.
constexpr Traits sampler_traits(const char* name, Donation donation = Donation::kNever,
                                bool has_slope = false) {
  return {.name = name, .donation = donation, .effect = Effect::kRandom, .is_flat = !has_slope};
}

/// `fill(state, inputs, out)` draws a result that is not empty. The stream then moves past the
/// call.
template <class Fill>
struct Draw {
  const Traits& traits;
  Ref<RandomStream> stream;
  Type type;
  Fill fill;
  /// Of TensorFlow's stream, if not the usual number for each element.
  std::optional<uint64_t> blocks;

  Type infer(ArraySpan) const { return type; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (out.size() > 0) fill(stream->state, inputs, out);
    stream->advance(blocks.value_or(kernels::kBlocksPerElement * out.size()));
  }
  Streams streams() const { return {stream.get()}; }
};

template <class Fill>
NDArray draw(const Traits& traits, ArraySpan inputs, const Type& type, RandomStream& stream,
             const Fill& fill, std::optional<uint64_t> blocks = {}) {
  return nd::apply(Draw<Fill>{traits, Ref<RandomStream>::share(&stream), type, fill, blocks},
                   inputs);
}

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
NDArray sample(const Traits& traits, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream);

using FastKernelOfTwo = void (*)(const kernels::FastState&, kernels::ReadParameters,
                                 kernels::ReadParameters, const kernels::Draws&);

/// Likewise for a sampler that TensorFlow lacks, with two parameters that broadcast together.
NDArray sample(const Traits& traits, FastKernelOfTwo kernel, const Shape& shape,
               const NDArray& first, const NDArray& second, DType dtype, RandomStream& stream);

void require_fast(const RandomStream& stream);
void require_float(DType dtype);

/// Refuses NaN and elements outside [lowest, highest], if x has data. `expected` names them.
void require_within(const NDArray& x, double lowest, double highest, const char* expected);

}  // namespace nd
