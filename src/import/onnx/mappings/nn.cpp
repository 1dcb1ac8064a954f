#include "import/onnx/mappings/families.h"

namespace nd::onnx {
namespace {

constexpr Mapping kMappings[] = {
    {"MatMul", "matmul"},
    {"Relu", "relu"},
    {"LeakyRelu", "leaky_relu"},
    {"Elu", "elu"},
    {"Celu", "celu"},
    {"Mish", "mish"},
    {"Softplus", "softplus"},
    {"Softsign", "softsign"},
    {"HardSwish", "hard_swish"},
    {"HardSigmoid", "hard_sigmoid(x, alpha=@alpha|0.2, beta=@beta)"},
    {"Softmax", "softmax(x, axis=@axis)", 13},
    {"LogSoftmax", "log_softmax(x, axis=@axis)", 13},
    {"GlobalAveragePool", "global_avg_pool(x, keepdims=true, layout='channelsFirst')"},
    {"GlobalMaxPool", "global_max_pool(x, keepdims=true, layout='channelsFirst')"},
    {"Dropout", "onnx.Dropout(x, ratio=@ratio, is_test=@is_test, float_mask=true, opset=@opset)"},
    {"Dropout", "onnx.Dropout", 10},

    {"com.microsoft.Gelu", "onnx.Gelu(x)"},
    {"com.microsoft.QuickGelu", "onnx.Swish(x, alpha=@alpha|1.702)"},
    {"com.microsoft.QuantizeLinear", "onnx.QuantizeLinear"},
    {"com.microsoft.DequantizeLinear", "onnx.DequantizeLinear"},
};

}  // namespace

std::span<const Mapping> nn_mappings() { return kMappings; }

}  // namespace nd::onnx
