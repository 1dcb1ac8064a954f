// Graph's regions, and the nodes that run them.
#include <algorithm>

#include "core/error.h"
#include "graph/graph.h"

namespace nd {
namespace {

/// Plans and runs recurse over nested regions, and the stack is small.
constexpr int kMaxNesting = 64;

void check_count(const char* what, size_t expected, size_t count) {
  if (count != expected) fail(ErrorCode::kArgument, "expected ", expected, what, ", got ", count);
}

}  // namespace

NDArray either_type(const NDArray& a, const NDArray& b) {
  if (!a || !b) return {};
  if (a.is_list() && b.is_list()) return a;
  if (!a.has_rank() || !b.has_rank() || a.ndim() != b.ndim()) {
    return NDArray::without_rank(a.dtype());
  }
  Shape shape = a.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != b.shape()[axis]) shape[axis] = kUnknown;
  }
  return NDArray::without_data(a.dtype(), shape);
}

void check_condition(const NDArray& condition) {
  if (!condition) return;
  const bool is_bool = condition.dtype() == DType::kBool;
  if (is_bool && (!condition.has_rank() || sizes_agree(condition.size(), 1))) return;
  fail(is_bool ? ErrorCode::kShape : ErrorCode::kDType, "expected one bool for the condition, got ",
       describe(condition));
}

void check_differentiable(const NDArray& value) {
  if (!value) return;
  if (value.is_list())
    fail(ErrorCode::kDType, "expected the function to give floats, got ", describe(value));
  if (!is_float(value.dtype()))
    fail(ErrorCode::kDType, "expected the function to give floats, got ", value.dtype());
  if (!value.has_rank() || sizes_agree(value.size(), 1)) return;
  fail(ErrorCode::kShape, "expected the function to give one value, got ", value.shape(),
       ": sum it");
}

void check_loop_variable(size_t index, const NDArray& parameter, const NDArray& value) {
  if (!parameter || !value) return;
  // A type that is no list may still stand for one, since saved files do not mark them.
  const bool same_dtype =
      parameter.dtype() == value.dtype() && !(parameter.is_list() && value.has_data());
  const bool same_shape =
      !parameter.has_rank() || !value.has_rank() || shapes_agree(parameter.shape(), value.shape());
  if (same_dtype && same_shape) return;
  fail(same_dtype ? ErrorCode::kShape : ErrorCode::kDType, "expected loop variable ", index,
       " to stay ", describe(parameter), ", got ", describe(value),
       same_dtype ? "; the option shapes can let it vary" : "");
}

uint32_t Graph::begin_region() {
  int depth = 0;
  for (uint32_t region = current_region_; region != 0; region = regions_[region].parent) ++depth;
  if (depth == kMaxNesting) {
    fail(ErrorCode::kLimit, "branches and loops nest at most ", kMaxNesting, " deep");
  }
  regions_.push_back({current_region_, static_cast<uint32_t>(nodes_.size())});
  return current_region_ = regions_.size() - 1;
}

Edge Graph::add_parameter(const std::string& name, const NDArray& type) {
  if (current_region_ == 0) fail(ErrorCode::kArgument, "only a loop has parameters");
  const Edge edge = add({name, Node::Kind::kParameter, {either_type(type, type)}});
  regions_[current_region_].parameters.push_back(edge);
  return edge;
}

void Graph::end_region(std::vector<Edge> results) {
  if (current_region_ == 0) fail(ErrorCode::kArgument, "no branch or loop is being built");
  const uint32_t index = current_region_;
  Region& region = regions_[index];
  current_region_ = region.parent;
  region.is_open = false;
  region.end_node = nodes_.size();

  std::vector<Edge> read = results;
  for (Edge edge : results) check_visible(edge, index);
  for (uint32_t n = region.first_node; n < region.end_node; ++n) {
    if (nodes_[n].region != index) continue;
    for (const NodeArgument& argument : nodes_[n].arguments) {
      read.insert(read.end(), argument.edges.begin(), argument.edges.end());
    }
  }
  std::erase_if(read, [&](Edge edge) { return nodes_[edge.node].region == index; });
  std::unordered_map<uint64_t, uint32_t> seen;
  for (Edge edge : read) {
    if (seen.emplace(edge.key(), 0).second) region.captures.push_back(edge);
  }
  region.results = std::move(results);
}

Node Graph::control_node(const std::string& name, Node::Kind kind, NodeArgument inputs,
                         std::array<uint32_t, 2> blocks) const {
  Node node{name, kind};
  node.blocks = blocks;
  node.arguments = {std::move(inputs)};
  for (uint32_t block : std::span(blocks).first(kind == Node::Kind::kGradient ? 1 : 2)) {
    if (block >= regions_.size() || regions_[block].is_open || regions_[block].owner ||
        blocks[0] == blocks[1] || regions_[block].parent != current_region_) {
      fail(ErrorCode::kArgument, "region ", block, " cannot be run from here");
    }
    const size_t parameters = kind == Node::Kind::kIf ? 0 : node.arguments[0].edges.size();
    check_count(" parameters", parameters, regions_[block].parameters.size());
    node.arguments.push_back({{}, regions_[block].captures});
  }
  check_inputs(node.arguments);
  return node;
}

Edge Graph::add_control(Node node) {
  const Edge edge = add(std::move(node));
  for (uint32_t block : nodes_.back().blocks) {
    if (block != 0) regions_[block].owner = edge.node;
  }
  return edge;
}

Edge Graph::add_if(const std::string& name, Edge condition, uint32_t if_true,
                   uint32_t if_false) try {
  Node node = control_node(name, Node::Kind::kIf, {{}, {condition}}, {if_true, if_false});
  if (!is_lenient_) check_condition(value_at(condition));
  const std::vector<Edge>& first = regions_[if_true].results;
  const std::vector<Edge>& second = regions_[if_false].results;
  check_count(" results from each branch", first.size(), second.size());
  for (size_t i = 0; i < first.size(); ++i) {
    const NDArray& a = value_at(first[i]);
    const NDArray& b = value_at(second[i]);
    if (a && b && a.dtype() != b.dtype()) {
      fail(ErrorCode::kDType, "the branches give ", a.dtype(), " and ", b.dtype(), " as result ",
           i);
    }
    node.outputs.push_back(either_type(a, b));
  }
  return add_control(std::move(node));
} catch (...) {
  rethrow_in(in_node(name));
}

Edge Graph::add_while(const std::string& name, std::vector<Edge> initial, uint32_t condition,
                      uint32_t body, int64_t max_iterations) try {
  Node node = control_node(name, Node::Kind::kWhile, {max_iterations, initial}, {condition, body});
  check_count(" result from the condition", 1, regions_[condition].results.size());
  check_condition(value_at(regions_[condition].results[0]));
  check_count(" results from the body", initial.size(), regions_[body].results.size());
  for (size_t i = 0; i < initial.size(); ++i) {
    const NDArray& type = value_at(regions_[body].parameters[i]);
    for (Edge edge : {initial[i], regions_[body].results[i], regions_[condition].parameters[i]}) {
      check_loop_variable(i, type, value_at(edge));
    }
    // Saved files and JavaScript give a parameter only a dtype and a shape.
    if (const NDArray& first = value_at(initial[i]); first && first.is_list()) {
      node.outputs.push_back(first);
      continue;
    }
    node.outputs.push_back(type);
  }
  return add_control(std::move(node));
} catch (...) {
  rethrow_in(in_node(name));
}

Edge Graph::add_gradient(const std::string& name, std::vector<Edge> inputs, uint32_t function) try {
  Node node = control_node(name, Node::Kind::kGradient, {{}, inputs}, {function, 0});
  const Region& region = regions_[function];
  if (region.results.empty()) fail(ErrorCode::kArgument, "expected the function to give a value");
  check_differentiable(value_at(region.results[0]));
  for (Edge edge : region.results)
    node.outputs.push_back(either_type(value_at(edge), value_at(edge)));
  for (size_t i = 0; i < inputs.size(); ++i) {
    node.outputs.push_back(value_at(region.parameters[i]));
    check_loop_variable(i, node.outputs.back(), value_at(inputs[i]));
  }
  return add_control(std::move(node));
} catch (...) {
  rethrow_in(in_node(name));
}

}  // namespace nd
