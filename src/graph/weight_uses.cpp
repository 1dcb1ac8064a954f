#include "graph/weight_uses.h"

#include "core/text.h"
#include "ops/nd4j/table.h"

namespace nd {
namespace {

constexpr std::string_view kPassesOn = " astype identity onnx.Cast onnx._Default tf.Cast ";
constexpr std::string_view kProducts =
    " matmul dot linear tensordot onnx.Gemm onnx.com.microsoft.FusedGemm "
    "onnx.com.microsoft.FusedMatMul onnx.com.microsoft.Attention tf.MatMul tf.BatchMatMulV3 "
    "nd4j.matmul nd4j.xw_plus_b nd4j.relu_layer ";
constexpr std::string_view kLookups =
    " take embedding tf.GatherV2 nd4j.gather nd4j.embedding_lookup ";
constexpr std::string_view kConvolutions =
    " conv1d conv2d conv3d onnx.Conv onnx.com.microsoft.FusedConv tf.Conv2D tf.Conv3D nd4j.conv1d "
    "nd4j.conv2d nd4j.conv3dnew ";

/// Whether a product transposes its left factor, which is 0, or its right.
bool transposes(const Node& node, size_t factor) {
  const auto is_set = [](const Value& value) {
    const auto* integer = std::get_if<int64_t>(&value);
    const auto* flag = std::get_if<bool>(&value);
    return (integer && *integer != 0) || (flag && *flag);
  };
  if (runs_one_of(node, " nd4j.matmul ")) {
    const auto* flags = std::get_if<Dims>(&node.arguments[nd4j::kIArgsParameter].literal);
    return flags && factor < flags->size() && (*flags)[factor] != 0;
  }
  constexpr const char* kFlags[][3] = {{"transA", "transpose_a", "adj_x"},
                                       {"transB", "transpose_b", "adj_y"}};
  return std::ranges::any_of(kFlags[factor], [&](const char* name) {
    const size_t i = node.op->schema().index_of(name);
    return i < node.arguments.size() && is_set(node.arguments[i].literal);
  });
}

uint8_t transposed(uint8_t uses) {
  constexpr uint8_t kSummed = kSummedAlongRows | kSummedAlongColumns;
  if ((uses & kLookedUp) != 0) return kOtherUse;
  return (uses & ~kSummed) | (uses & kSummedAlongRows) << 1 | (uses & kSummedAlongColumns) >> 1;
}

/// `own` is how the node itself is read.
uint8_t use_by(const Node& node, size_t operand, uint8_t own) {
  if (node.kind == Node::Kind::kForward) return own;
  if (operand == 0 && runs_one_of(node, kPassesOn)) return own;
  if (operand == 0 && runs_one_of(node, " transpose swap_axes ")) return transposed(own);
  if (operand == 0 && runs_one_of(node, kLookups)) return kLookedUp;
  if (operand == 1 && runs_one_of(node, kConvolutions)) return kFilter;
  if (operand > 1 || !runs_one_of(node, kProducts)) return kOtherUse;
  const uint8_t use = operand == 0 ? kSummedAlongRows | kLeftFactor : kSummedAlongColumns;
  return transposes(node, operand) ? transposed(use) : use;
}

}  // namespace

bool runs_one_of(const Node& node, std::string_view ops) {
  return node.kind == Node::Kind::kOp &&
         ops.find(text(" ", node.op->name(), " ")) != std::string_view::npos;
}

std::vector<uint8_t> weight_uses(const Graph& graph) {
  std::vector<uint8_t> uses(graph.nodes().size());
  for (size_t n = uses.size(); n-- > 0;) {
    const Node& node = graph.nodes()[n];
    size_t operand = 0;
    for (const NodeArgument& argument : node.arguments) {
      for (Edge edge : argument.edges) uses[edge.node] |= use_by(node, operand++, uses[n]);
      operand += argument.edges.empty();
      // The rest are what its regions capture, whose own nodes count.
      if (node.blocks[0] != 0) break;
    }
  }
  return uses;
}

int64_t block_for(int64_t k, int64_t longest) {
  while (longest > 32 && k % longest != 0) longest /= 2;
  return k <= 16 ? 16 : longest;
}

}  // namespace nd
