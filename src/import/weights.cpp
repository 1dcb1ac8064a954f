#include "import/weights.h"

#include <algorithm>

namespace nd {
namespace {

constexpr std::string_view kStatisticNames[] = {"moving_mean", "moving_var", "running_mean",
                                                "running_var"};

bool is_setting(const Parameter& parameter) {
  const bool takes_values =
      parameter.type == ParameterType::kArray || parameter.type == ParameterType::kArrays;
  return !takes_values || parameter.is_fixed;
}

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.kind == Node::Kind::kOp && std::ranges::count(ops, node.op->name()) > 0;
}

/// The node that gives an argument, or its value before any change of dtype or shape.
uint32_t origin_of(const Graph& graph, Edge edge) {
  for (;;) {
    edge = graph.source_of(edge);
    const Node& node = graph.nodes()[edge.node];
    const bool only_converts = is_one_of(
        node, {"astype", "reshape", "expand_dims", "tf.Cast", "tf.Reshape", "tf.Switch",
               "onnx.Cast", "onnx.CastLike", "onnx.Reshape", "onnx.Unsqueeze", "onnx._Default"});
    if (!only_converts || node.arguments[0].edges.empty()) return edge.node;
    edge = node.arguments[0].edges[0];
  }
}

/// The origin of a node's argument. The node's own index stands for one that is a literal or
/// absent.
uint32_t operand(const Graph& graph, uint32_t n, size_t i) {
  const auto& arguments = graph.nodes()[n].arguments;
  const bool has_edge = i < arguments.size() && !arguments[i].edges.empty();
  return has_edge ? origin_of(graph, arguments[i].edges[0]) : n;
}

/// Fixes the scales and zero points of a dequantisation that is written out in arithmetic:
/// `(cast(levels) - zero_point) * scale`, whose scale may be a product of several.
void fix_quantization(const Graph& graph, std::vector<bool>& is_fixed) {
  const auto& nodes = graph.nodes();
  const auto fix_scale = [&](uint32_t n) {
    is_fixed[n] = true;
    if (!is_one_of(nodes[n], {"multiply"})) return;
    is_fixed[operand(graph, n, 0)] = is_fixed[operand(graph, n, 1)] = true;
  };
  const auto holds = [&](uint32_t n, auto test) {
    return !nodes[n].outputs.empty() && nodes[n].outputs[0] && test(nodes[n].outputs[0].dtype());
  };
  const auto is_byte = [](DType dtype) { return is_integer(dtype) && size_of(dtype) == 1; };
  std::vector<bool> is_levels(nodes.size());
  for (uint32_t n = 0; n < nodes.size(); ++n) {
    const uint32_t first = operand(graph, n, 0);
    const uint32_t second = operand(graph, n, 1);
    if (nodes[n].kind == Node::Kind::kConstant) {
      is_levels[n] = holds(n, is_byte);
    } else if (is_one_of(nodes[n], {"onnx.MatMulInteger", "onnx.ConvInteger", "onnx._Int4"})) {
      is_levels[n] = true;
    } else if (is_one_of(nodes[n], {"multiply", "divide", "onnx.Div"})) {
      if (is_levels[first] != is_levels[second]) fix_scale(is_levels[first] ? second : first);
    } else if (is_one_of(nodes[n], {"subtract"})) {
      is_levels[n] = is_levels[first];
      if (is_levels[n]) is_fixed[second] = true;
    } else if (is_one_of(nodes[n], {"take", "tf.GatherV2", "transpose"})) {
      is_levels[n] = is_levels[first];
    } else if (is_one_of(nodes[n], {"add", "tf.MatMul", "tf.BatchMatMulV3"})) {
      is_levels[n] = (is_levels[first] || is_levels[second]) && holds(n, is_integer);
    }
  }
}

/// Fixes the statistics of a normalisation that is written out in arithmetic, as Keras does:
/// `x * inverse + (offset - mean * inverse)` with `inverse = rsqrt(variance + epsilon) * scale`, or
/// `(x - mean) / sqrt(variance)`. Their names are lost in freezing, and a trained variance could
/// turn negative.
void fix_statistics(const Graph& graph, std::vector<bool>& is_fixed) {
  const auto& nodes = graph.nodes();
  const auto is_constant = [&](uint32_t n) { return nodes[n].kind == Node::Kind::kConstant; };
  // The root of a constant variance, perhaps bounded, inverted or multiplied by constants.
  std::vector<bool> is_deviation(nodes.size());
  for (uint32_t n = 0; n < nodes.size(); ++n) {
    const uint32_t first = operand(graph, n, 0);
    const uint32_t second = operand(graph, n, 1);
    if (is_one_of(nodes[n], {"rsqrt", "sqrt"})) {
      const bool is_sum = is_one_of(nodes[first], {"add"});
      const uint32_t variance = is_sum ? operand(graph, first, 0) : first;
      const uint32_t epsilon = is_sum ? operand(graph, first, 1) : first;
      if (!is_constant(variance) || !is_constant(epsilon)) continue;
      is_deviation[n] = is_fixed[variance] = is_fixed[epsilon] = true;
    } else if (is_one_of(nodes[n], {"subtract"})) {
      if (!is_deviation[second] || !is_one_of(nodes[second], {"multiply"})) continue;
      is_fixed[operand(graph, second, 0)] = is_fixed[operand(graph, second, 1)] = true;
    } else if (is_one_of(nodes[n], {"clip", "reciprocal"})) {
      is_deviation[n] = is_deviation[first];
    } else if (is_one_of(nodes[n], {"multiply", "divide", "onnx.Div"})) {
      if (!is_deviation[first] && !is_deviation[second]) continue;
      const uint32_t other = is_deviation[first] ? second : first;
      is_deviation[n] = is_constant(other);
      if (is_one_of(nodes[other], {"negative"})) is_fixed[operand(graph, other, 0)] = true;
      if (is_one_of(nodes[other], {"subtract"})) is_fixed[operand(graph, other, 1)] = true;
    }
  }
}

}  // namespace

Edge constant_behind(const Graph& graph, Edge edge) {
  edge = graph.source_of(edge);
  const Node& node = graph.nodes()[edge.node];
  const bool has_default = is_one_of(node, {"onnx._Default"}) && !node.arguments[0].edges.empty();
  return has_default ? node.arguments[0].edges[0] : edge;
}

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
  fix_quantization(graph, is_fixed);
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
