#include "primitives/random/sample.h"

#include <cmath>

#include "core/error.h"
#include "kernels/value_range.h"

namespace nd {

kernels::Draws draws_in(const NDArray& out, const Shape& parameter_shape) {
  const int64_t parameters = element_count(parameter_shape);
  return {out.data(), out.dtype(), static_cast<size_t>(out.size() / parameters),
          static_cast<size_t>(parameters)};
}

ParameterReader::ParameterReader(const NDArray& x, const Shape& shape)
    : x_(x), view_(x.strided()), shape_(shape) {}

void ParameterReader::operator()(size_t first, size_t count, double* values) const {
  kernels::Reader reader(view_, shape_, DType::kFloat64);
  reader.seek(first);
  reader.read(count, values);
}

NDArray sample(const Traits& traits, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream) {
  const auto fill = [sampler](const RandomStream::State& state, ArraySpan inputs,
                              const NDArray& out) {
    const ParameterReader read(inputs[0], inputs[0].shape());
    const kernels::Draws draws = draws_in(out, inputs[0].shape());
    if (state.index() == 0) return sampler.fast(std::get<0>(state), read, draws);
    sampler.tensorflow(std::get<1>(state), read, draws);
  };
  return draw(traits, {parameter}, {dtype, shape + parameter.shape()}, stream, fill);
}

NDArray sample(const Traits& traits, FastKernelOfTwo kernel, const Shape& shape,
               const NDArray& first, const NDArray& second, DType dtype, RandomStream& stream) {
  require_fast(stream);
  const Shape both = broadcast_shapes(first.shape(), second.shape());
  const auto fill = [=](const RandomStream::State& state, ArraySpan inputs, const NDArray& out) {
    kernel(std::get<0>(state), ParameterReader(inputs[0], both), ParameterReader(inputs[1], both),
           draws_in(out, both));
  };
  return draw(traits, {first, second}, {dtype, shape + both}, stream, fill);
}

void require_fast(const RandomStream& stream) {
  if (stream.is_fast()) return;
  fail(ErrorCode::kUnsupported, "TensorFlow has no such sampler for seeds to follow; ",
       "give rng: new nd.Generator(seed) instead");
}

void require_float(DType dtype) {
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
}

void require_within(const NDArray& x, double lowest, double highest, const char* expected) {
  verify({x}, [=](ArraySpan values) {
    const kernels::ValueRange range = kernels::value_range(values[0].strided());
    if (!range.has_nan && range.lowest >= lowest && range.highest <= highest) return;
    const double outside = range.lowest < lowest ? range.lowest : range.highest;
    fail(ErrorCode::kArgument, "expected ", expected, ", got ", range.has_nan ? NAN : outside);
  });
}

}  // namespace nd
