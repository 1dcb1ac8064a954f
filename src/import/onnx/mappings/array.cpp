#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

constexpr Mapping kMappings[] = {
    {"Transpose", "transpose(x, axes=@perm)"},
    {"Concat", "concat(arrays, axis=@axis)"},
    {"Gather", "take(x, indices, axis=@axis|0)"},
    {"GatherND", "gather_nd(x, indices, batchDims=@batch_dims)"},
    {"Compress", "compress(x, condition, axis=@axis)"},
    {"Scatter", "onnx.ScatterElements"},

    {"RandomUniform", "uniform(shape=@shape, low=@low, high=@high, dtype=@dtype, validate=false)"},
    {"RandomNormal", "normal(shape=@shape, mean=@mean, std=@scale, dtype=@dtype, validate=false)"},
    {"Multinomial",
     "categorical(logits:2, shape=@sample_size|1, dtype=@dtype, batchFirst=true, validate=false)"},
};

}  // namespace

std::span<const Mapping> array_mappings() { return kMappings; }

}  // namespace nd::onnx
