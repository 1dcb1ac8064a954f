// Body's names and the order of its nodes.
#include "core/error.h"
#include "graph/graph.h"
#include "import/onnx/model_proto.h"

namespace nd::onnx {
namespace {

constexpr uint32_t kNoNode = UINT32_MAX;

std::vector<std::string_view> names_read_by(const NodeProto& node) {
  std::vector<std::string_view> names = node.inputs;
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    for (std::string_view name : attribute.graph->outer_names) names.push_back(name);
  }
  return names;
}

/// Depth first, with a stack of its own. Nodes that are in order already stay so.
std::vector<uint32_t> sorted(const std::vector<NodeProto>& nodes,
                             std::vector<std::vector<uint32_t>> sources) {
  enum State : uint8_t { kUnseen, kWaiting, kPlaced };
  std::vector<uint8_t> states(nodes.size(), kUnseen);
  std::vector<uint32_t> order;
  std::vector<uint32_t> waiting;
  const auto reach = [&](uint32_t n) {
    if (states[n] == kWaiting) {
      fail(ErrorCode::kFormat, in_node(nodes[n].label()), " is part of a cycle");
    }
    if (states[n] == kPlaced) return;
    states[n] = kWaiting;
    waiting.push_back(n);
  };
  for (uint32_t first = 0; first < nodes.size(); ++first) {
    for (reach(first); !waiting.empty();) {
      const uint32_t n = waiting.back();
      if (sources[n].empty()) {
        states[n] = kPlaced;
        order.push_back(n);
        waiting.pop_back();
      } else {
        reach(sources[n].back());
        sources[n].pop_back();
      }
    }
  }
  return order;
}

}  // namespace

void Body::link() {
  std::vector<uint32_t> producers;
  const auto define = [&](std::string_view name, uint32_t node) {
    if (name.empty()) fail(ErrorCode::kFormat, "an input or initializer has no name");
    if (!slots.emplace(name, static_cast<uint32_t>(producers.size())).second) {
      fail(ErrorCode::kFormat, "the value '", name, "' is defined twice");
    }
    producers.push_back(node);
  };
  for (const ValueInfo& input : inputs) define(input.name, kNoNode);
  for (const Tensor& tensor : initializers) {
    // One that is also an input is that input's default.
    if (slot_of(tensor.name()).value_or(kNoNode) >= inputs.size()) define(tensor.name(), kNoNode);
  }
  for (uint32_t n = 0; n < nodes.size(); ++n) {
    for (std::string_view name : nodes[n].outputs) {
      if (!name.empty()) define(name, n);
    }
  }

  std::unordered_map<std::string_view, uint32_t> seen;
  const auto producer_of = [&](std::string_view name) {
    if (const std::optional<uint32_t> slot = slot_of(name)) return producers[*slot];
    if (!name.empty() && seen.emplace(name, kNoNode).second) outer_names.push_back(name);
    return kNoNode;
  };
  std::vector<std::vector<uint32_t>> sources(nodes.size());
  for (uint32_t n = 0; n < nodes.size(); ++n) {
    for (std::string_view name : names_read_by(nodes[n])) {
      if (const uint32_t source = producer_of(name); source != kNoNode)
        sources[n].push_back(source);
    }
  }
  for (const ValueInfo& output : outputs) producer_of(output.name);
  order = sorted(nodes, std::move(sources));
}

std::optional<uint32_t> Body::slot_of(std::string_view name) const {
  const auto found = slots.find(name);
  return found == slots.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace nd::onnx
