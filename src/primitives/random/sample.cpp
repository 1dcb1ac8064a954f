#include "primitives/random/sample.h"

#include "kernels/reader.h"

namespace nd {

NDArray sample(const Primitive& primitive, const SamplerKernels& sampler, const Shape& shape,
               const NDArray& parameter, DType dtype, RandomStream& stream) {
  const auto compute = [&](const NDArray& out) {
    kernels::Reader reader(parameter.strided(), DType::kFloat64);
    const auto read = [&](size_t first, size_t count, double* values) {
      reader.seek(first);
      reader.read(count, values);
    };
    const kernels::Draws draws{out.data(), dtype,
                               static_cast<size_t>(out.size() / parameter.size()),
                               static_cast<size_t>(parameter.size())};
    if (stream.is_fast()) return sampler.fast(std::get<0>(stream.state), read, draws);
    sampler.tensorflow(std::get<1>(stream.state), read, draws);
  };
  NDArray result = apply(primitive, {parameter}, dtype, shape + parameter.shape(), compute);
  constexpr uint64_t kBlocksPerElement = 256;
  if (!inferring()) stream.advance(kBlocksPerElement * result.size());
  return result;
}

}  // namespace nd
