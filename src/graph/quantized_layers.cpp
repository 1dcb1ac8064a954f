#include "graph/quantized_layers.h"

#include <algorithm>

#include "graph/weight_uses.h"

namespace nd {
namespace {

constexpr uint32_t kNoSlot = Plan::kNoSlot;

bool is_product(const Node& node) {
  return runs_one_of(node, " onnx.Conv onnx.Gemm matmul conv1d conv2d conv3d ");
}

/// How many scales a node has that makes float32 of bytes, with constant scales along one axis at
/// most. It is 0 for any other node.
int64_t scale_count(const Graph& graph, const Node& node) {
  if (!runs_one_of(node, " onnx.DequantizeLinear dequantize ")) return 0;
  const auto argument = [&](size_t i) -> NDArray {
    const std::vector<Edge>& edges = node.arguments[i].edges;
    return edges.empty() ? NDArray() : graph.value_at(edges[0]);
  };
  const NDArray levels = argument(0);
  const NDArray scale = argument(1);
  const bool suits = levels && size_of(levels.dtype()) == 1 && scale && scale.has_data() &&
                     scale.ndim() <= 1 && node.outputs[0] &&
                     node.outputs[0].dtype() == DType::kFloat32;
  return suits ? scale.size() : 0;
}

/// Appends a step after those that were put off until it.
void append(const Plan::Step& step, const std::vector<const Plan::Step*>& put_off,
            std::vector<Plan::Step>& steps) {
  for (uint32_t slot : step.inputs) {
    if (slot == kNoSlot || !put_off[slot]) continue;
    append(*put_off[slot], put_off, steps);
    steps.back().joins_next = true;
  }
  steps.push_back(step);
}

void find_last_uses(Plan& plan) {
  std::vector<bool> is_live(plan.slot_count);
  std::fill_n(is_live.begin(), plan.feeds.size(), true);
  for (uint32_t slot : plan.fetched_slots) is_live[slot] = true;
  for (size_t i = plan.steps.size(); i-- > 0;) {
    Plan::Step& step = plan.steps[i];
    step.last_uses.clear();
    for (uint32_t slot : step.outputs) {
      if (slot != kNoSlot) is_live[slot] = false;
    }
    for (uint32_t slot : step.inputs) {
      if (slot == kNoSlot || is_live[slot]) continue;
      is_live[slot] = true;
      step.last_uses.push_back(slot);
    }
  }
}

}  // namespace

std::vector<bool> find_integer_weights(const Graph& graph, const Plan& plan) {
  std::vector<uint32_t> scales(plan.slot_count);
  std::vector<bool> found(plan.slot_count);
  for (const Plan::Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    const auto scales_of = [&](size_t i) {
      return i < step.inputs.size() && step.inputs[i] != kNoSlot ? scales[step.inputs[i]] : 0;
    };
    const int64_t count = scale_count(graph, node);
    if (count > 0 && step.outputs[0] != kNoSlot) scales[step.outputs[0]] = count;
    if (scales_of(0) == 1 && scales_of(1) > 0 && is_product(node)) found[step.inputs[1]] = true;
  }
  return found;
}

void join_quantized_layers(const Graph& graph, Plan& plan) {
  /// A product, a bias and a clip may come before a quantiser.
  constexpr uint32_t kMaxChain = 3;
  const std::vector<bool> weights = find_integer_weights(graph, plan);
  if (std::ranges::count(weights, true) == 0) return;
  // For a slot that only one step reads: how many steps may yet join a quantiser through it.
  std::vector<uint32_t> room(plan.slot_count);
  std::vector<bool> is_read(plan.slot_count);
  std::vector<const Plan::Step*> put_off(plan.slot_count);
  // What a dequantiser reads stays in place too, which keeps append() shallow.
  std::vector<bool> stays(plan.slot_count);
  for (uint32_t slot : plan.fetched_slots) stays[slot] = true;
  for (size_t i = plan.steps.size(); i-- > 0;) {
    const Plan::Step& step = plan.steps[i];
    const Node& node = graph.nodes()[step.node];
    const uint32_t out = step.outputs.size() == 1 ? step.outputs[0] : kNoSlot;
    const bool dequantizes = scale_count(graph, node) > 0;
    uint32_t left = runs_one_of(node, " onnx.QuantizeLinear quantize ") ? kMaxChain : 0;
    if (out != kNoSlot && is_read[out] && !stays[out]) {
      const bool joins = room[out] > 0 && (is_product(node) ||
                                           runs_one_of(node, " add relu relu6 clip onnx.MaxPool "));
      if (joins) left = room[out] - 1;
      if (joins || dequantizes) put_off[out] = &step;
    }
    for (uint32_t slot : step.inputs) {
      if (slot == kNoSlot) continue;
      room[slot] = is_read[slot] ? 0 : left;
      is_read[slot] = true;
      if (dequantizes) stays[slot] = true;
    }
  }
  std::vector<Plan::Step> steps;
  for (const Plan::Step& step : plan.steps) {
    const bool is_put_off =
        step.outputs.size() == 1 && step.outputs[0] != kNoSlot && put_off[step.outputs[0]];
    if (!is_put_off) append(step, put_off, steps);
  }
  plan.steps = std::move(steps);
  find_last_uses(plan);
}

}  // namespace nd
