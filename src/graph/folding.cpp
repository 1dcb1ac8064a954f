#include "graph/folding.h"

#include <algorithm>
#include <cmath>

#include "graph/executor.h"
#include "graph/inference.h"

namespace nd {
namespace {

/// NaN if inference does not know.
double inferred_bytes(const NDArray& type) {
  const bool is_known = type && type.has_rank() && type.size() != kUnknown;
  return is_known ? static_cast<double>(type.size()) * size_of(type.dtype()) : NAN;
}

/// Not if keeping the results would take much more memory than the constants do, as for a fill.
bool is_worth_folding(const Graph& graph, const Node& node) {
  if (node.kind != Node::Kind::kOp) return node.kind == Node::Kind::kForward;
  double spare_bytes = 64 << 10;
  for (const NodeArgument& argument : node.arguments) {
    for (Edge edge : argument.edges) spare_bytes += 8 * inferred_bytes(graph.value_at(edge));
  }
  for (const NDArray& output : node.outputs) spare_bytes -= inferred_bytes(output);
  return spare_bytes >= 0 && !varies_between_runs(*node.op);
}

}  // namespace

std::vector<Edge> FoldedConstants::fold(const Graph& graph, const Plan& plan) try {
  enum State : uint8_t { kVaries, kConstant, kFollows, kListed };
  std::vector<State> states(plan.slot_count, kVaries);
  std::vector<Edge> edges(plan.slot_count);
  std::vector<Edge> read;
  const auto list = [&](uint32_t slot) {
    if (slot == Plan::kNoSlot || states[slot] != kFollows) return;
    states[slot] = kListed;
    read.push_back(edges[slot]);
  };
  const auto is_fixed = [&](uint32_t slot) {
    return slot == Plan::kNoSlot || states[slot] != kVaries;
  };
  for (const Plan::Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    const bool is_constant = node.kind == Node::Kind::kConstant;
    if (is_constant) mark_as_weights(node.outputs[0]);
    if (!is_constant &&
        !(std::ranges::all_of(step.inputs, is_fixed) && is_worth_folding(graph, node))) {
      std::ranges::for_each(step.inputs, list);
      continue;
    }
    for (uint32_t output = 0; output < step.outputs.size(); ++output) {
      if (step.outputs[output] == Plan::kNoSlot) continue;
      states[step.outputs[output]] = is_constant ? kConstant : kFollows;
      edges[step.outputs[output]] = {step.node, output};
    }
  }
  std::ranges::for_each(plan.fetched_slots, list);

  std::vector<Edge> missing;
  for (Edge edge : read) {
    if (values_.contains(edge.key())) continue;
    // A constant that is only passed on takes no more room.
    const bool is_free = graph.nodes()[graph.source_of(edge).node].kind == Node::Kind::kConstant;
    const double bytes = is_free ? 0 : inferred_bytes(graph.value_at(edge));
    if (bytes < 0x1p32 && claim(static_cast<uint64_t>(bytes))) missing.push_back(edge);
  }
  const Arrays results = execute(graph, Plan(graph, {}, missing), {});
  for (size_t i = 0; i < results.size(); ++i) {
    const NDArray& x = results[i];
    if (!x || x.is_list()) continue;
    if (!are_weights(x)) x.buffer()->stop_counting();
    mark_as_weights(x);
    values_[missing[i].key()] = x;
  }
  std::erase_if(read, [&](Edge edge) { return !values_.contains(edge.key()); });
  return read;
} catch (...) {
  drop();  // gives back what was claimed
  throw;
}

}  // namespace nd
