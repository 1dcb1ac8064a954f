#include "import/tensorflow/mappings/families.h"

namespace nd::tensorflow {
namespace {

constexpr Mapping kMappings[] = {
    {"OneHot", "onehot(indices, depth:0, on, off, axis=@axis, dtype=@T)"},
    {"Rank", "rank(x)"},
    {"VariableShape", "tf.Shape"},
    {"ExpandDims", "expand_dims(x, axis)"},
    {"Transpose ConjugateTranspose", "transpose(x, axes:1)"},
    {"ReverseV2", "flip(x, axis:1)"},
    {"Roll", "roll(x, shift, axis)"},
    {"BroadcastTo", "broadcast_to(x, shape:1)"},
    {"Tile", "tile(x, reps:1)"},
    {"Pack", "stack(arrays, axis=@axis)"},
    {"Concat", "concat(axis, arrays)"},
    {"ConcatV2", "concat(arrays, axis)"},
    {"ParallelConcat", "concat(arrays, _=@shape)"},
    {"Pad", "pad(x, padWidth:2)"},
    {"PadV2", "pad(x, padWidth:2, constantValues:0)"},
    {"Fill", "full(shape, fillValue:0)"},
    {"Empty", "zeros(shape:1, dtype=@dtype, _=@init)"},
    {"ZerosLike", "zeros_like(x)"},
    {"OnesLike", "ones_like(x)"},
};

}  // namespace

std::span<const Mapping> array_mappings() { return kMappings; }

}  // namespace nd::tensorflow
