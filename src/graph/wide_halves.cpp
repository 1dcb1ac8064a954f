#include "graph/wide_halves.h"

#include <algorithm>

#include "graph/weight_uses.h"
#include "primitives/convert.h"

namespace nd {
namespace {

constexpr int64_t kMinWeights = 16384;
constexpr const char* kArithmetic =
    " add subtract multiply divide div onnx.Div pow onnx.Pow sqrt erf tanh sigmoid relu gelu where"
    " mean softmax matmul onnx.Gemm onnx.Conv onnx.ReduceMean onnx.LayerNormalization onnx.Gelu ";
constexpr const char* kMoves =
    " identity transpose reshape onnx.Reshape onnx.Split onnx.Slice onnx.Squeeze onnx.Unsqueeze ";

bool is_float16(const NDArray& x) { return x && x.dtype() == DType::kFloat16; }

void mark_steps(const Graph& graph, Plan& plan) {
  std::vector<bool> must_round(plan.slot_count);
  const auto round = [&](uint32_t slot) {
    if (slot != Plan::kNoSlot) must_round[slot] = true;
  };
  std::ranges::for_each(plan.fetched_slots, round);
  for (size_t i = plan.steps.size(); i-- > 0;) {
    Plan::Step& step = plan.steps[i];
    const Node& node = graph.nodes()[step.node];
    const NDArray type = node.outputs.empty() ? NDArray() : node.outputs[0];
    step.computes_wide = is_float16(type) && runs_one_of(node, kArithmetic);
    step.stays_wide = std::ranges::none_of(
        step.outputs, [&](uint32_t slot) { return slot != Plan::kNoSlot && must_round[slot]; });
    const bool takes_wide =
        step.computes_wide || (step.stays_wide && runs_one_of(node, kMoves)) ||
        (node.kind == Node::Kind::kOp && node.op->has(kGivesSizes)) ||
        (type && is_float(type.dtype()) && runs_one_of(node, " astype onnx.Cast "));
    if (!takes_wide) std::ranges::for_each(step.inputs, round);
    if (node.kind != Node::Kind::kIf) continue;
    for (Plan& block : step.blocks) mark_steps(graph, block);
  }
}

}  // namespace

void keep_halves_wide(const Graph& graph, Plan& plan) {
  const bool has_weights = std::ranges::any_of(graph.nodes(), [](const Node& node) {
    return node.kind == Node::Kind::kConstant && is_float16(node.outputs[0]) &&
           node.outputs[0].size() >= kMinWeights;
  });
  if (has_weights) mark_steps(graph, plan);
}

NDArray widened_input(const Node& node, size_t index, const NDArray& x) {
  // A product reads its weights narrow.
  const bool are_weights =
      index == 1 && !node.arguments[0].edges.empty() && runs_one_of(node, " matmul onnx.Gemm ");
  return is_float16(x) && !are_weights ? astype(x, DType::kFloat32) : x;
}

void round_results(const Node& node, Arrays& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] && is_float16(node.outputs[i])) results[i] = astype(results[i], DType::kFloat16);
  }
}

}  // namespace nd
