#include "graph/plan.h"

#include <algorithm>

#include "core/error.h"

namespace nd {

Plan::Plan(const Graph& graph, std::vector<Edge> fed, std::vector<Edge> fetched)
    : feeds(std::move(fed)), fetches(std::move(fetched)) {
  lay_out(graph, Needs(graph, feeds, fetches), 0, Dims::iota(fetches.size()));
}

Plan::Plan(const Graph& graph, const Needs& needs, uint32_t region, const Dims& results)
    : feeds(graph.regions()[region].parameters), fetches(graph.regions()[region].results) {
  for (Edge edge : graph.regions()[region].captures) feeds.push_back(edge);
  for (Edge edge : needs.feeds_within(graph.regions()[region])) feeds.push_back(edge);
  lay_out(graph, needs, region, results);
}

void Plan::lay_out(const Graph& graph, const Needs& needs, uint32_t region, const Dims& wanted) {
  std::unordered_map<uint64_t, uint32_t> slots;
  for (Edge edge : feeds) {
    if (!slots.emplace(edge.key(), slot_count++).second) {
      fail(ErrorCode::kArgument, "'", graph.name_of(edge), "' is fed twice");
    }
  }

  // Walking backwards, the first reader met is the last to run.
  const auto read = [&](Edge edge, std::vector<uint32_t>* last_uses) {
    const auto [entry, is_new] = slots.emplace(edge.key(), slot_count);
    if (is_new && last_uses) last_uses->push_back(slot_count);
    slot_count += is_new;
    return entry->second;
  };
  fetched_slots.resize(fetches.size(), kNoSlot);
  for (int64_t i : wanted) fetched_slots[i] = read(fetches[i], nullptr);

  const Region& span = graph.regions()[region];
  for (uint32_t n = region == 0 ? graph.nodes().size() : span.end_node; n-- > span.first_node;) {
    const Node& node = graph.nodes()[n];
    if (node.kind == Node::Kind::kParameter || !needs.runs(n)) continue;
    // Folding computes a region's constants without the node that runs it.
    const std::optional<uint32_t> owner = graph.regions()[node.region].owner;
    if (node.region != region && owner && needs.runs(*owner)) continue;
    Step step{n};
    for (size_t i = 0; i < node.arguments.size(); ++i) {
      for (Edge edge : node.arguments[i].edges) {
        step.inputs.push_back(needs.has(edge) ? read(edge, &step.last_uses) : kNoSlot);
      }
      if (i == 0 || node.blocks[0] == 0) continue;
      for (Edge edge : needs.feeds_within(graph.regions()[node.blocks[i - 1]])) {
        step.inputs.push_back(read(edge, &step.last_uses));
      }
    }
    Dims needed_outputs;
    for (uint32_t output = 0; output < node.outputs.size(); ++output) {
      const auto slot = slots.find(Edge{n, output}.key());
      const bool is_read = slot != slots.end() && slot->second >= feeds.size();
      step.outputs.push_back(is_read ? slot->second : kNoSlot);
      if (needs.computes({n, output})) needed_outputs.push_back(output);
    }
    if (node.kind == Node::Kind::kGradient) {
      needed_outputs = Dims::iota(graph.regions()[node.blocks[0]].results.size());
    }
    for (uint32_t block : node.blocks) {
      if (block == 0) break;
      const bool is_condition = node.kind == Node::Kind::kWhile && block == node.blocks[0];
      step.blocks.emplace_back(graph, needs, block, is_condition ? Dims{0} : needed_outputs);
    }
    steps.push_back(std::move(step));
  }
  std::ranges::reverse(steps);
}

}  // namespace nd
