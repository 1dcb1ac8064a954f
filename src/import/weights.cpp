#include "import/weights.h"

#include <algorithm>

namespace nd {
namespace {

constexpr std::string_view kSettings[] = {
    "mean",     "variance",       "input_mean", "input_var", "min",
    "max",      "scales",         "roi",        "ratio",     "on",
    "off",      "attn_mask",      "cos_cache",  "sin_cache", "window",
    "exponent", "constant_value", "off_and_on", "start",     "limit",
    "delta"};
constexpr std::string_view kStatisticNames[] = {"moving_mean", "moving_var", "running_mean",
                                                "running_var"};

bool is_setting(const Parameter& parameter) {
  const bool takes_values =
      parameter.type == ParameterType::kArray || parameter.type == ParameterType::kArrays;
  return !takes_values || parameter.name.ends_with("_scale") ||
         std::ranges::count(kSettings, parameter.name) > 0;
}

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.kind == Node::Kind::kOp && std::ranges::count(ops, node.op->name()) > 0;
}

/// The node that gives an argument, or its value before any change of dtype or shape.
uint32_t origin_of(const Graph& graph, Edge edge) {
  for (;;) {
    edge = graph.source_of(edge);
    const Node& node = graph.nodes()[edge.node];
    const bool only_converts =
        is_one_of(node, {"astype", "reshape", "expand_dims", "tf.Cast", "tf.Reshape", "tf.Switch",
                         "onnx.CastLike", "onnx.Reshape"});
    if (!only_converts || node.arguments[0].edges.empty()) return edge.node;
    edge = node.arguments[0].edges[0];
  }
}

}  // namespace

void mark_weights(Graph& graph, const std::vector<uint32_t>& constants) {
  std::vector<bool> is_fixed(graph.nodes().size());
  const auto fix = [&](const NodeArgument& argument) {
    for (Edge edge : argument.edges) is_fixed[origin_of(graph, edge)] = true;
  };
  const auto is_constant = [&](Edge edge) {
    return graph.nodes()[origin_of(graph, edge)].kind == Node::Kind::kConstant;
  };
  for (const Node& node : graph.nodes()) {
    if (node.kind != Node::Kind::kOp) continue;
    for (size_t i = 0; i < node.arguments.size(); ++i) {
      if (is_setting(node.op->schema().parameters[i])) fix(node.arguments[i]);
    }
    // Keras writes batch norm out, with rsqrt(variance + epsilon). A trained variance could turn
    // negative.
    if (!is_one_of(node, {"rsqrt", "sqrt"}) || node.arguments[0].edges.empty()) continue;
    const Node& sum = graph.nodes()[origin_of(graph, node.arguments[0].edges[0])];
    const auto all_constant = [&](const NodeArgument& term) {
      return std::ranges::all_of(term.edges, is_constant);
    };
    if (is_one_of(sum, {"add"}) && std::ranges::all_of(sum.arguments, all_constant)) {
      std::ranges::for_each(sum.arguments, fix);
    }
  }
  for (uint32_t n : constants) {
    const Node& node = graph.nodes()[n];
    const auto is_in_name = [&](std::string_view part) {
      return node.name.find(part) != std::string::npos;
    };
    if (is_float(node.outputs[0].dtype()) && !is_fixed[n] &&
        std::ranges::none_of(kStatisticNames, is_in_name)) {
      graph.mark_weight(n);
    }
  }
}

}  // namespace nd
