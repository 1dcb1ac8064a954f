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

/// Fixes the statistics of a normalisation that is written out in arithmetic, as Keras does:
/// `x * inverse + (offset - mean * inverse)` with `inverse = rsqrt(variance + epsilon) * scale`, or
/// `(x - mean) / sqrt(variance)`. Their names are lost in freezing, and a trained variance could
/// turn negative.
void fix_statistics(const Graph& graph, std::vector<bool>& is_fixed) {
  const auto& nodes = graph.nodes();
  // A node's own index stands for an operand that is a literal or absent.
  const auto operand = [&](uint32_t n, size_t i) {
    const auto& arguments = nodes[n].arguments;
    const bool has_edge = i < arguments.size() && !arguments[i].edges.empty();
    return has_edge ? origin_of(graph, arguments[i].edges[0]) : n;
  };
  const auto is_constant = [&](uint32_t n) { return nodes[n].kind == Node::Kind::kConstant; };
  // The root of a constant variance, perhaps bounded, inverted or multiplied by constants.
  std::vector<bool> is_deviation(nodes.size());
  for (uint32_t n = 0; n < nodes.size(); ++n) {
    const uint32_t first = operand(n, 0);
    const uint32_t second = operand(n, 1);
    if (is_one_of(nodes[n], {"rsqrt", "sqrt"})) {
      const bool is_sum = is_one_of(nodes[first], {"add"});
      const uint32_t variance = is_sum ? operand(first, 0) : first;
      const uint32_t epsilon = is_sum ? operand(first, 1) : first;
      if (!is_constant(variance) || !is_constant(epsilon)) continue;
      is_deviation[n] = is_fixed[variance] = is_fixed[epsilon] = true;
    } else if (is_one_of(nodes[n], {"subtract"})) {
      if (!is_deviation[second] || !is_one_of(nodes[second], {"multiply"})) continue;
      is_fixed[operand(second, 0)] = is_fixed[operand(second, 1)] = true;
    } else if (is_one_of(nodes[n], {"clip", "reciprocal"})) {
      is_deviation[n] = is_deviation[first];
    } else if (is_one_of(nodes[n], {"multiply", "divide", "onnx.Div"})) {
      if (!is_deviation[first] && !is_deviation[second]) continue;
      const uint32_t other = is_deviation[first] ? second : first;
      is_deviation[n] = is_constant(other);
      if (is_one_of(nodes[other], {"negative"})) is_fixed[operand(other, 0)] = true;
      if (is_one_of(nodes[other], {"subtract"})) is_fixed[operand(other, 1)] = true;
    }
  }
}

}  // namespace

void mark_weights(Graph& graph, const std::vector<uint32_t>& constants) {
  std::vector<bool> is_fixed(graph.nodes().size());
  for (const Node& node : graph.nodes()) {
    if (node.kind != Node::Kind::kOp) continue;
    for (size_t i = 0; i < node.arguments.size(); ++i) {
      if (!is_setting(node.op->schema().parameters[i])) continue;
      for (Edge edge : node.arguments[i].edges) is_fixed[origin_of(graph, edge)] = true;
    }
  }
  fix_statistics(graph, is_fixed);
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
