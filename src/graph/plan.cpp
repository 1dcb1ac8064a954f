#include "graph/plan.h"

#include <algorithm>

#include "core/error.h"

namespace nd {
namespace {

/// Names every obstacle at once, so that one try tells a user all that is missing.
void check_runnable(const Graph& graph, const std::vector<Plan::Step>& steps) {
  std::string unsupported;
  std::string unfed;
  std::vector<std::string_view> types_named;
  for (const Plan::Step& step : steps) {
    const Node& node = graph.nodes()[step.node];
    if (node.kind == Node::Kind::kPlaceholder) {
      unfed +=
          text(unfed.empty() ? "" : ", ", "'", node.name, "' (", describe(node.outputs[0]), ")");
    } else if (node.kind == Node::Kind::kUnsupported &&
               std::ranges::find(types_named, node.foreign_op) == types_named.end()) {
      unsupported +=
          text(types_named.empty() ? "" : ", ", node.foreign_op, " (", in_node(node.name), ")");
      types_named.push_back(node.foreign_op);
    }
  }
  if (!unsupported.empty()) {
    fail(ErrorCode::kUnsupported, "the requested values need unsupported ops: ", unsupported);
  }
  if (!unfed.empty()) fail(ErrorCode::kArgument, "no value was fed for placeholder ", unfed);
}

}  // namespace

Plan::Plan(const Graph& graph, std::vector<Edge> fed, std::vector<Edge> fetched)
    : feeds(std::move(fed)), fetches(std::move(fetched)) {
  std::unordered_map<uint64_t, uint32_t> slots;
  for (Edge edge : feeds) {
    if (!slots.emplace(edge.key(), slot_count++).second) {
      fail(ErrorCode::kArgument, "'", graph.name_of(edge), "' is fed twice");
    }
  }

  // Walking backwards, the first reader met is the last to run.
  std::vector<bool> needed(graph.nodes().size());
  const auto read = [&](Edge edge, std::vector<uint32_t>* last_uses) {
    const auto [entry, is_new] = slots.emplace(edge.key(), slot_count);
    if (is_new) {
      needed[edge.node] = true;
      if (last_uses) last_uses->push_back(slot_count);
      ++slot_count;
    }
    return entry->second;
  };
  for (Edge edge : fetches) fetched_slots.push_back(read(edge, nullptr));
  for (uint32_t n = graph.nodes().size(); n-- > 0;) {
    if (!needed[n]) continue;
    const Node& node = graph.nodes()[n];
    Step step{n};
    for (const NodeArgument& argument : node.arguments) {
      for (Edge edge : argument.edges) step.inputs.push_back(read(edge, &step.last_uses));
    }
    for (uint32_t output = 0; output < node.outputs.size(); ++output) {
      const auto slot = slots.find(Edge{n, output}.key());
      step.outputs.push_back(slot != slots.end() && slot->second >= feeds.size() ? slot->second
                                                                                 : kNoSlot);
    }
    for (uint32_t block : node.blocks) {
      if (block == 0) break;
      const Region& region = graph.regions()[block];
      std::vector<Edge> inputs = region.parameters;
      inputs.insert(inputs.end(), region.captures.begin(), region.captures.end());
      step.blocks.emplace_back(graph, std::move(inputs), region.results);
    }
    steps.push_back(std::move(step));
  }
  std::ranges::reverse(steps);
  check_runnable(graph, steps);
}

}  // namespace nd
