#include "graph/needs.h"

#include <algorithm>

#include "core/error.h"

namespace nd {

Needs::Needs(const Graph& graph, const std::vector<Edge>& feeds, const std::vector<Edge>& fetches)
    : graph_(graph), runs_(graph.nodes().size()) {
  for (Edge edge : feeds) {
    states_.emplace(edge.key(), kFed);
    if (graph.nodes()[edge.node].region != 0) inner_feeds_.push_back(edge);
  }
  for (Edge edge : fetches) need(edge);
  while (!pending_.empty()) {
    const Edge edge = pending_.back();
    pending_.pop_back();
    follow(edge);
  }
  check_runnable();
}

bool Needs::computes(Edge edge) const {
  const auto found = states_.find(edge.key());
  return found != states_.end() && found->second != kFed;
}

std::vector<Edge> Needs::feeds_within(const Region& region) const {
  std::vector<Edge> feeds;
  for (Edge edge : inner_feeds_) {
    if (edge.node >= region.first_node && edge.node < region.end_node) feeds.push_back(edge);
  }
  return feeds;
}

void Needs::need(Edge edge) {
  if (states_.emplace(edge.key(), kComputed).second) pending_.push_back(edge);
}

void Needs::follow(Edge edge) {
  const Node& node = graph_.nodes()[edge.node];
  const bool is_first = !runs_[edge.node];
  runs_[edge.node] = true;
  const auto results = [&](size_t block) -> auto& {
    return graph_.regions()[node.blocks[block]].results;
  };
  switch (node.kind) {
    case Node::Kind::kParameter: {
      const Region& region = graph_.regions()[node.region];
      if (graph_.nodes()[*region.owner].kind == Node::Kind::kGradient) return;
      const auto place = std::ranges::lower_bound(region.parameters, edge.node, {}, &Edge::node);
      return carry(*region.owner, place - region.parameters.begin());
    }
    case Node::Kind::kIf:
      need(node.arguments[0].edges[0]);
      need(results(0)[edge.output]);
      return need(results(1)[edge.output]);
    case Node::Kind::kWhile:
      need(node.arguments[0].edges[edge.output]);
      need(results(0)[0]);
      return need(results(1)[edge.output]);
    case Node::Kind::kGradient:
      for (Edge input : node.arguments[0].edges) need(input);
      for (Edge result : results(0)) need(result);
      return;
    case Node::Kind::kForward:
      if (!node.arguments[0].edges.empty()) need(node.arguments[0].edges[edge.output]);
      [[fallthrough]];
    default:
      for (size_t i = node.kind == Node::Kind::kForward; is_first && i < node.arguments.size();
           ++i) {
        for (Edge input : node.arguments[i].edges) need(input);
      }
  }
}

void Needs::carry(uint32_t loop, uint32_t variable) {
  const Edge output{loop, variable};
  need(output);
  uint32_t& state = states_[output.key()];
  if (state != kFed) return;
  state = kFedAndCarried;
  pending_.push_back(output);
}

/// Names every obstacle at once, so that one try tells a user all that is missing.
void Needs::check_runnable() const {
  std::string unsupported;
  std::string unfed;
  std::vector<std::string_view> types_named;
  for (uint32_t n = 0; n < runs_.size(); ++n) {
    if (!runs_[n]) continue;
    const Node& node = graph_.nodes()[n];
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
    fail(ErrorCode::kUnsupported, "the requested values need unsupported ops: ", unsupported,
         unsupported.find("/random_") == std::string::npos
             ? ""
             : "; if that is a Keras augmentation layer, export a function that calls "
               "model(x, training=False)");
  }
  if (!unfed.empty()) fail(ErrorCode::kArgument, "no value was fed for placeholder ", unfed);
}

}  // namespace nd
