#include "graph/folding.h"

#include <algorithm>
#include <cmath>

#include "graph/executor.h"
#include "graph/inference.h"
#include "graph/narrow_constants.h"
#include "graph/quantized_layers.h"
#include "graph/weight_uses.h"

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

/// The value that an edge only passes on, or transposes.
Edge viewed_by(const Graph& graph, Edge edge) {
  edge = graph.source_of(edge);
  const Node& node = graph.nodes()[edge.node];
  if (!runs_one_of(node, " transpose ") || node.arguments[0].edges.empty()) return edge;
  return graph.source_of(node.arguments[0].edges[0]);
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
  const std::vector<bool> integer_weights = find_integer_weights(graph, plan);
  NarrowConstants narrow_constants(graph);
  std::vector<Edge> narrow_edges;
  Arrays narrow_values;
  const auto stays_narrow = [&](Edge edge) {
    const auto kept = values_.find(edge.key());
    const NDArray x = kept != values_.end() ? kept->second : narrow_constants.fold(edge.node);
    if (!x || !source_of_weights(x)) return false;
    values_[edge.key()] = x;
    Cache::list();
    narrow_edges.push_back(edge);
    narrow_values.push_back(x);
    return true;
  };
  for (const Plan::Step& step : plan.steps) {
    const Node& node = graph.nodes()[step.node];
    const bool is_constant = node.kind == Node::Kind::kConstant;
    if (is_constant || node.kind == Node::Kind::kVariable)
      mark_as_constant(node.outputs[0], is_constant);
    const bool is_left_to_run = !step.outputs.empty() && step.outputs[0] != Plan::kNoSlot &&
                                integer_weights[step.outputs[0]];
    if (!is_constant && !(!is_left_to_run && std::ranges::all_of(step.inputs, is_fixed) &&
                          (stays_narrow({step.node}) || is_worth_folding(graph, node)))) {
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
    // A view of weights takes no more room.
    const Edge viewed = viewed_by(graph, edge);
    const bool is_free =
        graph.nodes()[viewed.node].kind == Node::Kind::kConstant || values_.contains(viewed.key());
    const double bytes = is_free ? 0 : inferred_bytes(graph.value_at(edge));
    if (bytes < 0x1p32 && (claim(static_cast<uint64_t>(bytes)) || is_free)) missing.push_back(edge);
  }
  const Arrays results = execute(graph, Plan(graph, narrow_edges, missing), narrow_values);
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
