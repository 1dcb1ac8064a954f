#include "primitives/random/sample.h"

#include <cmath>

#include "core/error.h"
#include "kernels/value_range.h"

namespace nd {

NDArray draw(const Primitive& primitive, ArraySpan inputs, DType dtype, const Shape& shape,
             RandomStream& stream, FunctionRef<void(const NDArray& out)> compute,
             const Dims& saved) {
  NDArray result = apply(primitive, inputs, dtype, shape, compute, saved);
  if (!inferring()) stream.advance(kernels::kBlocksPerElement * result.size());
  return result;
}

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

NDArray sample(const Primitive& primitive, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream) {
  const auto compute = [&](const NDArray& out) {
    const ParameterReader read(parameter, parameter.shape());
    const kernels::Draws draws = draws_in(out, parameter.shape());
    if (stream.is_fast()) return sampler.fast(std::get<0>(stream.state), read, draws);
    sampler.tensorflow(std::get<1>(stream.state), read, draws);
  };
  return draw(primitive, {parameter}, dtype, shape + parameter.shape(), stream, compute);
}

NDArray sample(const Primitive& primitive, FastKernelOfTwo kernel, const Shape& shape,
               const NDArray& first, const NDArray& second, DType dtype, RandomStream& stream) {
  require_fast(stream);
  const Shape both = broadcast_shapes(first.shape(), second.shape());
  return draw(primitive, {first, second}, dtype, shape + both, stream, [&](const NDArray& out) {
    kernel(std::get<0>(stream.state), ParameterReader(first, both), ParameterReader(second, both),
           draws_in(out, both));
  });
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
  if (!x.has_data()) return;
  const kernels::ValueRange range = kernels::value_range(x.strided());
  if (!range.has_nan && range.lowest >= lowest && range.highest <= highest) return;
  const double outside = range.lowest < lowest ? range.lowest : range.highest;
  fail(ErrorCode::kArgument, "expected ", expected, ", got ", range.has_nan ? NAN : outside);
}

}  // namespace nd
