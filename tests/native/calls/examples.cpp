#include "examples.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "array/elements.h"
#include "core/text.h"
#include "ops/registry/call.h"

namespace nd {
namespace {

/// `ops` are registry names, apart by spaces. An argument is `name=value`, or a value for the next
/// parameter. A value is a literal as in a signature, or one of these:
///
///   int32[2, 3]      an array of plain values; f stands for float32
///   int32[3](4, 5)   an array that repeats these values
///   list[3, 2]       a list of the rows of f[3, 2]
///   (f[2] int8[])    arrays for a parameter that takes several
///   unset[3]         a list with room for 3 float32 elements
struct Example {
  const char* ops;
  const char* arguments;
};

constexpr Example kExamples[] = {
    // Windows.
    {"conv1d depthwise_conv1d conv_transpose1d", "f[2, 9, 3], f[3, 3, 3]"},
    {"conv2d depthwise_conv2d conv_transpose2d", "f[2, 5, 6, 3], f[3, 2, 3, 3]"},
    {"conv3d depthwise_conv3d conv_transpose3d", "f[1, 3, 5, 4, 3], f[2, 3, 2, 3, 3]"},
    {"max_pool2d avg_pool2d extract_patches", "f[2, 5, 6, 3], [3, 2]"},
    {"max_pool2d avg_pool2d", "f[1, 9, 17, 1], 5, stride=1, padding='same'"},
    {"max_pool3d avg_pool3d", "f[1, 3, 5, 4, 3], 3, stride=1"},
    {"tf.Conv2D tf.DepthwiseConv2dNative",
     "f[2, 5, 6, 3], f[3, 2, 3, 1], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.Conv3D", "f[1, 3, 5, 4, 3], f[2, 3, 2, 3, 2], strides=[1, 1, 2, 1, 1], padding='SAME'"},
    {"tf.Conv2DBackpropInput",
     "[2, 5, 6, 3], f[3, 2, 3, 3], f[2, 3, 6, 3], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.Conv2DBackpropFilter",
     "f[2, 5, 6, 3], [3, 2, 3, 3], f[2, 3, 6, 3], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.DepthwiseConv2dNativeBackpropInput",
     "[2, 5, 6, 3], f[3, 2, 3, 1], f[2, 3, 6, 3], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.DepthwiseConv2dNativeBackpropFilter",
     "f[2, 5, 6, 3], [3, 2, 3, 1], f[2, 3, 6, 3], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.Conv3DBackpropInputV2",
     "[1, 3, 5, 4, 3], f[2, 3, 2, 3, 2], f[1, 3, 3, 4, 2], strides=[1, 1, 2, 1, 1], "
     "padding='SAME'"},
    {"tf.Conv3DBackpropFilterV2",
     "f[1, 3, 5, 4, 3], [2, 3, 2, 3, 2], f[1, 3, 3, 4, 2], strides=[1, 1, 2, 1, 1], "
     "padding='SAME'"},
    {"tf.MaxPool tf.AvgPool tf.MaxPoolWithArgmax",
     "f[2, 5, 6, 3], [1, 3, 2, 1], [1, 2, 1, 1], padding='SAME'"},
    {"tf.MaxPool3D tf.AvgPool3D",
     "f[1, 3, 5, 4, 3], [1, 2, 3, 2, 1], strides=[1, 1, 2, 1, 1], padding='SAME'"},
    {"tf.MaxPoolGrad",
     "f[2, 5, 6, 3], f[2, 3, 6, 3], f[2, 3, 6, 3], [1, 3, 2, 1], [1, 2, 1, 1], padding='SAME'"},
    {"tf.AvgPoolGrad", "[2, 5, 6, 3], f[2, 3, 6, 3], [1, 3, 2, 1], [1, 2, 1, 1], padding='SAME'"},
    {"tf.Dilation2D",
     "f[2, 5, 6, 3], f[3, 2, 3], strides=[1, 2, 1, 1], padding='SAME', rates=[1, 1, 2, 1]"},
    {"tf.Dilation2DBackpropInput tf.Dilation2DBackpropFilter",
     "f[2, 5, 6, 3], f[3, 2, 3], f[2, 3, 6, 3], strides=[1, 2, 1, 1], padding='SAME', rates=[1, 1, "
     "2, 1]"},
    {"tf.ExtractImagePatches", "f[2, 5, 6, 3], [1, 3, 2, 1], strides=[1, 2, 1, 1], padding='SAME'"},
    {"tf.SpaceToBatchND tf.BatchToSpaceND", "f[4, 4, 2, 3], [2, 2], int32[2, 2](1)"},
    {"tf.SpaceToBatch tf.BatchToSpace", "f[4, 4, 2, 3], int32[2, 2](1), 2"},
    {"onnx.AveragePool onnx.LpPool", "f[2, 5, 6, 3], kernel_shape=[3, 2]"},
    {"onnx.MaxPool", "f[2, 5, 6, 3], kernel_shape=[3, 2], outputs=2"},
    {"onnx.ConvInteger", "uint8[2, 3, 5, 4], uint8[2, 3, 3, 2]"},
    {"onnx.QLinearConv",
     "uint8[2, 3, 5, 4], f[], uint8[], uint8[2, 3, 3, 2], f[], uint8[], f[], uint8[]"},
    {"onnx.DeformConv", "f[1, 2, 4, 4], f[3, 2, 2, 2], f[1, 8, 3, 3]"},
    {"onnx.Col2Im", "f[1, 8, 9], [4, 4], [2, 2]"},
    {"onnx.CausalConvWithState", "f[2, 3, 5], f[3, 1, 2]"},

    // Layers.
    {"lstm", "f[2, 3, 3], f[3, 8], f[2, 8]"},
    {"gru", "f[2, 3, 3], f[3, 6], f[2, 6]"},
    {"gru_cell", "f[2, 3], f[2, 2], f[3, 6], f[2, 6]"},
    {"lstm_cell", "f[2, 3], f[2, 2], f[2, 2], f[3, 8], f[2, 8]"},
    {"tf.LSTMBlockCell", "f[2, 3], f[2, 2], f[2, 2], f[5, 8], f[2], f[2], f[2], f[8]"},
    {"tf.BlockLSTM tf.BlockLSTMV2",
     "3, f[4, 2, 3], f[2, 2], f[2, 2], f[5, 8], f[2], f[2], f[2], f[8]"},
    {"tf.GRUBlockCell", "f[2, 3], f[2, 2], f[5, 4], f[5, 2], f[4], f[2]"},
    {"onnx.RNN", "f[3, 2, 3], f[1, 2, 3], f[1, 2, 2]"},
    {"onnx.GRU", "f[3, 2, 3], f[1, 6, 3], f[1, 6, 2]"},
    {"onnx.LSTM", "f[3, 2, 3], f[1, 8, 3], f[1, 8, 2]"},
    {"tf.FusedBatchNormV3", "f[2, 5, 6, 3], f[3], f[3], f[3], f[3]"},
    {"tf.FusedBatchNormGradV3", "f[2, 5, 6, 3], f[2, 5, 6, 3], f[3], f[3], f[3]"},
    {"onnx.BatchNormalization", "f[2, 3, 4], f[3], f[3], f[3], f[3], opset=15, outputs=1"},
    {"onnx.GroupNormalization", "f[2, 4, 3], f[4], f[4], 2, opset=21"},
    {"rotary_embedding", "f[2, 3, 5], f[3, 2], f[3, 2]"},
    {"local_response_norm", "f[2, 5], 3"},
    {"quantize", "f[2, 3], f[3], int8[3]"},
    {"dequantize", "int8[2, 3], f[3], int8[3]"},
    {"onnx.RotaryEmbedding", "f[1, 2, 3, 4], f[1, 3, 2], f[1, 3, 2]"},
    {"onnx.LinearAttention",
     "f[1, 3, 4], f[1, 3, 4], f[1, 3, 4], decay=f[1, 3, 2], f[1, 3, 2], 2, 2"},
    {"onnx.QLinearMatMul", "uint8[2, 3], f[], uint8[], uint8[3, 2], f[], uint8[], f[], uint8[]"},
    {"tf.SparseSoftmaxCrossEntropyWithLogits", "f[2, 3], int32[2]"},
    {"tf.SparseTensorDenseAdd", "int64[2, 2](0, 1, 1, 2), f[2], [2, 3], f[2, 3]"},
    {"dequantize_blocks", "uint8[3, 2, 8], f[3, 2], uint8[3, 1], 4, 16, [3, 20], false, float32"},

    // onnxruntime's own.
    {"onnx._Int4", "uint8[5], shape=[3, 3], signed=true"},
    {"onnx.com.microsoft.Attention",
     "f[2, 3, 5], f[5, 12], f[12], int32[2](2), f[2, 2, 2, 1, 2], num_heads=2, outputs=2"},
    {"onnx.com.microsoft.MultiHeadAttention",
     "f[2, 3, 4], f[2, 2, 4], f[2, 2, 4], f[12], int32[2, 2], num_heads=2, outputs=4"},
    {"onnx.com.microsoft.GroupQueryAttention",
     "f[2, 1, 8], f[2, 1, 4], f[2, 1, 4], f[2, 1, 3, 4], f[2, 1, 3, 4], int32[2](3, 1), 4, "
     "f[5, 2], f[5, 2], head_sink=f[2], num_heads=2, kv_num_heads=1, local_window_size=2, "
     "do_rotary=true, qk_output=1, outputs=4"},
    {"onnx.com.microsoft.RotaryEmbedding", "f[2, 3, 8], int64[1](1), f[5, 2], f[5, 2]"},
    {"onnx.com.microsoft.SkipLayerNormalization "
     "onnx.com.microsoft.SkipSimplifiedLayerNormalization",
     "f[2, 3], f[2, 3], f[3], f[3], has_statistics=true"},
    {"onnx.com.microsoft.EmbedLayerNormalization",
     "int32[2, 3](0, 1), word_embedding=f[4, 5], f[3, 5], gamma=f[5], f[5]"},
    {"onnx.com.microsoft.FusedConv", "f[2, 3, 5, 4], f[2, 3, 3, 2], activation='Relu'"},
    {"onnx.com.microsoft.QLinearAdd onnx.com.microsoft.QLinearMul",
     "uint8[2, 3], f[], uint8[], uint8[3], f[], uint8[], f[], uint8[]"},
    {"onnx.com.microsoft.QLinearWhere",
     "bool[3], uint8[2, 3], f[], uint8[], uint8[3], f[], uint8[], f[], uint8[]"},
    {"onnx.com.microsoft.QLinearSigmoid onnx.com.microsoft.QLinearLeakyRelu "
     "onnx.com.microsoft.QLinearGlobalAveragePool",
     "uint8[2, 3, 4], f[], uint8[], f[], uint8[]"},
    {"onnx.com.microsoft.QLinearSoftmax", "uint8[2, 3], f[], uint8[], f[], uint8[], opset=13"},
    {"onnx.com.microsoft.QLinearAveragePool",
     "uint8[2, 3, 4], f[], uint8[], f[], uint8[], kernel_shape=[2]"},
    {"onnx.com.microsoft.QLinearConcat", "f[], uint8[], (uint8[2] f[] uint8[]), 0"},
    {"onnx.com.microsoft.QGemm", "uint8[2, 3], f[], uint8[], int8[3, 2], f[2], int8[2], int32[2]"},
    {"onnx.com.microsoft.MatMulIntegerToFloat", "uint8[2, 3], int8[3, 2], f[], f[2]"},
    {"onnx.com.microsoft.DynamicQuantizeMatMul", "f[2, 3], int8[3, 2], f[2]"},
    {"onnx.com.microsoft.DynamicQuantizeLSTM",
     "f[3, 2, 3], int8[1, 3, 8], int8[1, 2, 8], W_scale=f[1], int8[1], f[1, 8], int8[1, 8]"},
    {"onnx.com.microsoft.MatMulNBits",
     "f[2, 20], uint8[3, 2, 8], f[3, 2], uint8[3, 1], K=20, N=3, block_size=16"},
    {"onnx.com.microsoft.MatMulNBits",
     "f[2, 20], uint8[3, 2, 8], f[3, 2], g_idx=int32[20](0, 1), K=20, N=3, block_size=16"},
    {"onnx.com.microsoft.MatMulBnb4", "f[2, 7], uint8[11], f[2], 7, 3, 16, 1"},
    {"onnx.com.microsoft.GatherBlockQuantized",
     "uint8[3, 10], int32[2](2, 0), f[3, 2], uint8[3, 1], block_size=16"},

    // Classical models.
    {"onnx.ai.onnx.ml.ArrayFeatureExtractor", "f[2, 3], int64[2](2, 0)"},
    {"onnx.ai.onnx.ml.Imputer", "f[2, 3], imputed_value_floats=f[3]"},
    {"onnx.ai.onnx.ml.OneHotEncoder", "int64[2, 3], cats_int64s=int64[3](0, 1, 2)"},
    {"onnx.ai.onnx.ml.FeatureVectorizer", "(f[2, 3] int32[2, 1]), [2, 2]"},
    {"onnx.ai.onnx.ml.LinearRegressor", "f[2, 3], f[6], f[2], 2"},
    {"onnx.ai.onnx.ml.LinearClassifier", "f[2, 3], f[6], f[2], classlabels_ints=int64[2]"},
    {"onnx.ai.onnx.ml.SVMRegressor", "f[2, 3], f[2], f[1], 2, support_vectors=f[6]"},
    {"onnx.ai.onnx.ml.SVMClassifier",
     "f[2, 3], f[8], f[3], [1, 2, 1], f[3], f[3], f[12], 'RBF', [0.5, 0, 3], "
     "classlabels_ints=int64[3]"},
    {"onnx._Forest",
     "f[9, 3], int32[12](0, 1, -2, -2, 0, 0, -1, -1, 0, 0, -1, -2), int32[1](0), int32[1](4), "
     "int32[2](0, 1), float64[2], leaf_count=2, target_count=2, aggregate='SUM'"},
    {"onnx._Classify", "f[2, 3], int64[3], true"},
    {"onnx._Columns", "f[2, 3], 3"},
    {"onnx._LookUp", "f[2, 3], f[2](0, 1), int64[2], int64[1]"},

    // NumPy's functions of samples.
    {"convolve correlate", "f[40], f[19]"},
    {"convolve correlate", "int32[3], int32[21], 'same'"},
    {"interp", "f[2, 3], f[3](0, 1, 2), f[3]"},
    {"digitize", "f[2, 3], f[3](2, 1, 0)"},
    {"gradient", "f[3, 4], (f[] f[4](0, 1, 3, 4)), edgeOrder=2"},
    {"polyfit", "f[5](0, 1, 2, 3, 4), f[5, 2], 2, cov=true"},
    {"histogram2d", "f[5], f[5], (int32[](2) f[3](0, 1, 2))"},
    {"unravel_index", "int32[2, 2](0, 5), [2, 3]"},
    {"multivariate_normal", "[3], f[2], f[2, 2](2, 1, 1, 2)"},

    // Boxes.
    {"non_max_suppression soft_non_max_suppression", "f[5, 4], f[5], 3"},
    {"tf.NonMaxSuppressionV4", "f[5, 4], f[5], 3, 0.5, 0"},
    {"tf.NonMaxSuppressionV5", "f[5, 4], f[5], 3, 0.5, 0, 0.5"},
    {"tf.NonMaxSuppressionWithOverlaps", "f[5, 5], f[5], 3, 0.5, 0"},
    {"tf.CombinedNonMaxSuppression", "f[2, 5, 1, 4], f[2, 5, 2], 2, 3, 0.5, 0"},
    {"onnx.NonMaxSuppression", "f[2, 5, 4], f[2, 2, 5], 3"},
    {"crop_and_resize tf.CropAndResize", "f[2, 5, 6, 3], f[2, 4], int32[2], [3, 2]"},
    {"tf.DrawBoundingBoxesV2", "f[2, 5, 6, 3], f[2, 2, 4]"},
    {"onnx.RoiAlign", "f[2, 5, 6, 3], f[2, 4], int64[2], opset=16"},
    {"onnx.AffineGrid", "f[2, 2, 3], [2, 1, 3, 4]"},
    {"tf.ImageProjectiveTransformV3", "f[2, 5, 6, 3], f[2, 8], [3, 4], interpolation='BILINEAR'"},

    // Stateless samplers.
    {"stateless_uniform stateless_normal stateless_truncated_normal stateless_bits",
     "[2, 3], seed=int32[2]"},
    {"stateless_poisson stateless_gamma stateless_categorical", "[2, 3], f[3], seed=int32[2]"},

    // Lists.
    {"tf.TensorListLength onnx.SequenceErase onnx._HasValue onnx._Unwrap", "list[3, 2]"},
    {"onnx.SequenceLength", "(list[3, 2] list[3, 1])"},
    {"onnx.SequenceInsert", "list[3, 2], f[2], 1"},
    {"onnx.SequenceAt onnx.ConcatFromSequence", "list[3, 2], 0, element_dtype=float32"},
    {"tf.TensorListElementShape", "list[3, 2], int32"},
    {"tf.TensorListPushBack onnx._Append", "list[3, 2], f[2]"},
    {"tf.TensorListResize", "list[3, 2], 5"},
    {"tf.TensorListSetItem", "list[3, 2], 1, f[2]"},
    {"tf.TensorListScatterIntoExistingList", "list[3, 2], f[2, 2], [2, 0]"},
    {"tf.TensorListPopBack tf.TensorListStack", "list[3, 2], int32[](-1), float32"},
    {"tf.TensorListGetItem tf.TensorListGather", "list[3, 2], 1, int32[](-1), float32"},
    {"tf.TensorListConcatV2", "list[3, 2], element_dtype=float32"},
    {"tf.TensorArrayWriteV3", "unset[3], 1, f[2], f[]"},
    {"tf.TensorArrayScatterV3", "unset[3], [2, 0], f[2, 2], f[]"},
    {"tf.TensorArraySplitV3", "unset[2], f[3, 2], [1, 2], f[]"},
    {"tf.TensorArrayReadV3", "list[3, 2], 1, f[], float32"},
    {"tf.TensorArrayGatherV3", "list[3, 2], int32[2], f[], float32"},
    {"tf.TensorArrayConcatV3", "list[3, 2], f[], float32"},
    {"tf.TensorArraySizeV3", "list[3, 2], f[]"},
    {"onnx._Stack", "list[3, 2], dtype=float32, axis=0, reverse=false"},
};

NDArray array_from(std::string_view description) {
  const size_t open = description.find('[');
  const size_t close = description.find(']') + 1;
  const auto numbers_in = [](std::string_view list) {
    const std::string bracketed = text("[", list.substr(1, list.size() - 2), "]");
    return std::get<std::vector<double>>(parse_literal(bracketed));
  };
  Shape shape;
  for (const double size : numbers_in(description.substr(open, close - open))) {
    shape.push_back(static_cast<int64_t>(size));
  }
  const std::string_view kind = description.substr(0, open);
  const DType dtype = dtype_named(kind).value_or(DType::kFloat32);
  if (kind == "unset") return call("tf._TensorArray", {shape[0]}, {{"dtype", dtype}});
  if (kind == "list") {
    return call("tf.TensorListFromTensor",
                {ArgumentMaker::plain_array(dtype, shape), scalar(-1, DType::kInt32)});
  }
  if (close == description.size()) return ArgumentMaker::plain_array(dtype, shape);
  const std::vector<double> values = numbers_in(description.substr(close));
  const NDArray x = NDArray::empty(DType::kFloat64, shape);
  for (int64_t i = 0; i < x.size(); ++i) x.data<double>()[i] = values[i % values.size()];
  return copy_elements(x, dtype);
}

/// One of the lines that scripts/fixtures/nd4j-calls.js explains, after the names of its ops.
Call nd4j_call_from(std::string_view words, const Schema& schema) {
  Call values(schema.parameters.size());
  Arrays inputs;
  for (std::string_view word : split_outside_brackets(words, ' ')) {
    if (word.find('=') == std::string_view::npos) {
      // The ends of a range serve for the numbers within it.
      std::string input(word);
      if (const size_t dots = input.find(".."); dots != std::string::npos)
        input.replace(dots, 2, ",");
      inputs.push_back(array_from(input));
    } else if (word.starts_with("d=")) {
      values[schema.index_of("dArgs")] = std::string(word.substr(2));
    } else if (word[1] == '=') {
      std::vector<double> list;
      for (std::string_view item : split_outside_brackets(word.substr(2), ',')) {
        list.push_back(item == "true" ? 1 : std::strtod(std::string(item).c_str(), nullptr));
      }
      values[schema.index_of(text(word.substr(0, 1), "Args"))] = list;
    }
  }
  values[0] = inputs;
  return values;
}

/// For each of ND4J's ops, by registry name, the lines that call it.
const std::multimap<std::string, std::string>& nd4j_lines() {
  static const auto lines = [] {
    std::multimap<std::string, std::string> found;
    const std::filesystem::directory_iterator folder(ND_ND4J_CALLS);
    for (const auto& list : std::set<std::filesystem::path>(begin(folder), end(folder))) {
      std::ifstream file(list);
      for (std::string line; std::getline(file, line);) {
        const size_t colon = line.find(": ");
        if (line.starts_with('#') || colon == std::string::npos) continue;
        for (std::string_view op : split_outside_brackets({line.data(), colon}, ' ')) {
          found.emplace(text("nd4j.", op), line.substr(colon + 2));
        }
      }
    }
    return found;
  }();
  return lines;
}

Value value_from(std::string_view description) {
  if (description.starts_with('(')) {
    Arrays arrays;
    const std::string_view items = description.substr(1, description.size() - 2);
    for (std::string_view item : split_outside_brackets(items, ' ')) {
      arrays.push_back(array_from(item));
    }
    return arrays;
  }
  const size_t open = description.find('[');
  if (open == 0 || open == std::string_view::npos) return parse_literal(description);
  return array_from(description);
}

Call call_from(std::string_view arguments, const Schema& schema) {
  Call values(schema.parameters.size());
  size_t index = 0;
  for (std::string_view argument : split_outside_brackets(arguments, ',')) {
    if (const size_t equals = argument.find('='); equals != std::string_view::npos) {
      index = schema.index_of(argument.substr(0, equals));
      argument.remove_prefix(equals + 1);
    }
    values.at(index++) = value_from(argument);
  }
  return values;
}

}  // namespace

std::vector<Call> example_calls(const RegisteredOp& op) {
  std::vector<Call> calls;
  for (auto [line, end] = nd4j_lines().equal_range(op.name()); line != end; ++line) {
    calls.push_back(nd4j_call_from(line->second, op.schema()));
  }
  for (const auto& [ops, arguments] : kExamples) {
    for (std::string_view name : split_outside_brackets(ops, ' ')) {
      if (name == op.name()) calls.push_back(call_from(arguments, op.schema()));
    }
  }
  return calls;
}

}  // namespace nd
