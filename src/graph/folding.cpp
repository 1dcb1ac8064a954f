#include "graph/folding.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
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

/// Finds the values that follow from constants, and that a step which does not is going to read.
class FoldedConstants::Search {
 public:
  enum State : uint8_t { kVaries, kConstant, kFollows };
  struct Slot {
    State state = kVaries;
    Edge edge{};
  };

  Search(FoldedConstants& owner, const Graph& graph, bool enters_blocks)
      : owner_(owner), graph_(graph), enters_blocks_(enters_blocks), narrow_constants_(graph) {}

  /// `slots` begins with those of the plan's feeds.
  void visit(const Plan& plan, std::vector<Slot> slots) {
    slots.resize(plan.slot_count);
    const auto is_fixed = [&](uint32_t slot) {
      return slot == Plan::kNoSlot || slots[slot].state != kVaries;
    };
    const std::vector<bool> integer_weights = find_integer_weights(graph_, plan);
    for (const Plan::Step& step : plan.steps) {
      const Node& node = graph_.nodes()[step.node];
      const bool is_constant = node.kind == Node::Kind::kConstant;
      if (is_constant || node.kind == Node::Kind::kVariable)
        mark_as_constant(node.outputs[0], is_constant);
      const bool is_left_to_run = !step.outputs.empty() && step.outputs[0] != Plan::kNoSlot &&
                                  integer_weights[step.outputs[0]];
      if (!is_constant && !(!is_left_to_run && std::ranges::all_of(step.inputs, is_fixed) &&
                            (stays_narrow({step.node}) || is_worth_folding(graph_, node)))) {
        visit_inputs(step, slots);
        continue;
      }
      for (uint32_t output = 0; output < step.outputs.size(); ++output) {
        if (step.outputs[output] == Plan::kNoSlot) continue;
        slots[step.outputs[output]] = {is_constant ? kConstant : kFollows, {step.node, output}};
      }
    }
    list(plan.fetched_slots, slots);
  }

  std::vector<Edge> read;
  std::vector<Edge> narrow_edges;
  Arrays narrow_values;

 private:
  void list(std::span<const uint32_t> wanted, const std::vector<Slot>& slots) {
    for (uint32_t slot : wanted) {
      if (slot == Plan::kNoSlot || slots[slot].state != kFollows) continue;
      if (listed_.emplace(slots[slot].edge.key(), 0).second) read.push_back(slots[slot].edge);
    }
  }

  void visit_inputs(const Plan::Step& step, const std::vector<Slot>& slots) {
    if (step.blocks.empty() || !enters_blocks_) return list(step.inputs, slots);
    const Node& node = graph_.nodes()[step.node];
    size_t next = node.arguments[0].edges.size();
    list(std::span(step.inputs).first(next), slots);
    for (size_t block = 0; block < step.blocks.size(); ++block) {
      std::vector<Slot> feeds(step.blocks[block].feeds.size());
      for (Slot& capture : std::span(feeds).last(node.arguments[1 + block].edges.size())) {
        const uint32_t slot = step.inputs[next++];
        if (slot != Plan::kNoSlot) capture = slots[slot];
      }
      visit(step.blocks[block], std::move(feeds));
    }
  }

  bool stays_narrow(Edge edge) {
    const auto kept = owner_.values_.find(edge.key());
    const NDArray x =
        kept != owner_.values_.end() ? kept->second : narrow_constants_.fold(edge.node);
    if (!x || !source_of_weights(x)) return false;
    owner_.values_[edge.key()] = x;
    owner_.list();
    narrow_edges.push_back(edge);
    narrow_values.push_back(x);
    return true;
  }

  FoldedConstants& owner_;
  const Graph& graph_;
  bool enters_blocks_;
  NarrowConstants narrow_constants_;
  std::unordered_map<uint64_t, uint32_t> listed_;
};

std::vector<Edge> FoldedConstants::fold(const Graph& graph, const Plan& plan) {
  try {
    return fold(graph, plan, true);
  } catch (const Error&) {
    if (graph.regions().size() == 1) throw;
  }
  // What failed may stand in a branch that no run takes.
  return fold(graph, plan, false);
}

std::vector<Edge> FoldedConstants::fold(const Graph& graph, const Plan& plan,
                                        bool enters_blocks) try {
  Search search(*this, graph, enters_blocks);
  search.visit(plan, {});
  std::vector<Edge> read = std::move(search.read);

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
  const Arrays results =
      execute(graph, Plan(graph, search.narrow_edges, missing), search.narrow_values);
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
