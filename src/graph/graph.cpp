#include "graph/graph.h"

#include <algorithm>
#include <charconv>

#include "array/assign.h"
#include "array/elements.h"
#include "core/error.h"
#include "graph/inference.h"
#include "ops/nd4j/table.h"

namespace nd {
namespace {

void give_own_generator(Node& node) {
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    if (node.op->schema().parameters[i].type != ParameterType::kStream) continue;
    Value& literal = node.arguments[i].literal;
    if (const nd4j::Row* row = node.op->nd4j_row()) {
      nd4j::give_seeded_stream(*row, node.arguments[nd4j::kIArgsParameter].literal, literal);
    }
    const auto* given = std::get_if<Ref<RandomStream>>(&literal);
    const Ref<RandomStream> parent = given ? *given : RandomStream::global();
    if (parent->is_fast()) literal = parent->spawn();
  }
}

}  // namespace

const NDArray& Graph::value_at(Edge edge) const {
  const Node& node = nodes_[edge.node];
  return node.outputs[node.kind == Node::Kind::kUnsupported ? 0 : edge.output];
}

Edge Graph::add_placeholder(const std::string& name, const NDArray& type) {
  return add({name, Node::Kind::kPlaceholder, {type}});
}

Edge Graph::add_constant(const std::string& name, const NDArray& value) {
  return add({name, Node::Kind::kConstant, {value}});
}

Edge Graph::add_variable(const std::string& name, const NDArray& value) {
  return add({name, Node::Kind::kVariable, {value}});
}

Edge Graph::add_op(const std::string& name, const RegisteredOp& op,
                   std::vector<NodeArgument> arguments) {
  check_name(name);
  check_inputs(arguments);
  Node node{name, Node::Kind::kOp, {}, &op, std::move(arguments)};
  try {
    infer_outputs(*this, node, is_lenient_);
  } catch (...) {
    rethrow_in(in_node(name));
  }
  give_own_generator(node);
  return add(std::move(node));
}

Edge Graph::add_unsupported(const std::string& name, std::string foreign_op,
                            std::vector<Edge> inputs) {
  Node node{name, Node::Kind::kUnsupported, {NDArray()}};
  node.arguments = {{{}, std::move(inputs)}};
  node.foreign_op = std::move(foreign_op);
  check_inputs(node.arguments);
  return add(std::move(node));
}

Edge Graph::add_forward(const std::string& name, std::vector<Edge> inputs,
                        std::vector<Edge> after) {
  Node node{name, Node::Kind::kForward};
  node.arguments = {{{}, std::move(inputs)}, {{}, std::move(after)}};
  check_inputs(node.arguments);
  for (Edge edge : node.arguments[0].edges) node.outputs.push_back(known_of(*this, edge));
  if (node.outputs.empty()) node.outputs = {NDArray::without_data(DType::kBool, {})};
  return add(std::move(node));
}

Edge Graph::add_merge(const std::string& name, const std::vector<Edge>& inputs,
                      std::vector<Edge> after) {
  if (inputs.empty()) fail(ErrorCode::kArgument, in_node(name), " has nothing to merge");
  Node node{name, Node::Kind::kMerge};
  node.arguments = {{{}, inputs}, {{}, std::move(after)}};
  check_inputs(node.arguments);
  NDArray type = value_at(inputs[0]);
  for (Edge edge : inputs) {
    const NDArray& other = value_at(edge);
    if (type && other && type.dtype() != other.dtype()) {
      fail(ErrorCode::kDType, in_node(name), " merges ", type.dtype(), " and ", other.dtype());
    }
    type = either_type(type, other);
  }
  node.outputs = {type, NDArray::without_data(DType::kInt32, {})};
  return add(std::move(node));
}

void Graph::set_stream(uint32_t node, const RandomStream::State& state) {
  for (NodeArgument& argument : nodes_.at(node).arguments) {
    if (auto* stream = std::get_if<Ref<RandomStream>>(&argument.literal)) (*stream)->state = state;
  }
}

void Graph::check_visible(Edge edge, uint32_t region) const {
  const Node* node = edge.node < nodes_.size() ? &nodes_[edge.node] : nullptr;
  if (!node || (node->kind != Node::Kind::kUnsupported && edge.output >= node->outputs.size())) {
    fail(ErrorCode::kArgument, "the graph has no output ", edge.output, " of node ", edge.node);
  }
  while (region != node->region && region != 0) region = regions_[region].parent;
  if (region == node->region) return;
  fail(ErrorCode::kArgument, "'", name_of(edge),
       "' exists only inside its branch or loop: return it from there");
}

void Graph::check_inputs(const std::vector<NodeArgument>& arguments) const {
  for (const NodeArgument& argument : arguments) {
    for (Edge edge : argument.edges) check_visible(edge, current_region_);
  }
}

void Graph::append(const Graph& other, const std::vector<std::optional<uint32_t>>& stand_ins) {
  if (other.current_region_ != 0) fail(ErrorCode::kArgument, "a branch or loop is being built");
  // Where each node goes, or the next that is copied.
  std::vector<uint32_t> places(other.nodes_.size() + 1, nodes_.size());
  for (size_t n = 0; n < stand_ins.size(); ++n) places[n + 1] = places[n] + !stand_ins[n];
  const auto renumber = [&](std::vector<Edge>& edges) {
    for (Edge& edge : edges) edge.node = stand_ins[edge.node].value_or(places[edge.node]);
  };
  for (size_t n = 0; n < stand_ins.size(); ++n) {
    if (stand_ins[n]) continue;
    Node node = other.nodes_[n];
    for (NDArray& x : node.outputs) {
      if (x && x.has_data() && !x.is_weak()) x = copy_elements(x);
    }
    for (NodeArgument& argument : node.arguments) {
      renumber(argument.edges);
      auto* const stream = std::get_if<Ref<RandomStream>>(&argument.literal);
      if (stream) *stream = RandomStream::at((*stream)->state);
    }
    add(std::move(node));
    nodes_.back().region = other.nodes_[n].region;
  }
  for (size_t r = 1; r < other.regions_.size(); ++r) {
    Region& region = regions_.emplace_back(other.regions_[r]);
    region.first_node = places[region.first_node];
    region.end_node = places[region.end_node];
    if (region.owner) region.owner = places[*region.owner];
    for (auto* edges : {&region.parameters, &region.captures, &region.results}) renumber(*edges);
  }
  declared_ = other.declared_;
  renumber(declared_.outputs);
  declared_.node_count = places[std::min<size_t>(declared_.node_count, stand_ins.size())];
}

void Graph::truncate(size_t nodes, size_t regions) {
  for (; nodes_.size() > nodes; nodes_.pop_back()) node_named_.erase(nodes_.back().name);
  while (current_region_ >= regions) current_region_ = regions_[current_region_].parent;
  while (regions_.size() > regions) regions_.pop_back();
}

std::string Graph::unused_name(std::string_view stem) {
  std::string name(stem);
  while (node_named_.contains(name)) name = text(stem, "_", ++last_suffix_[std::string(stem)]);
  return name;
}

Edge Graph::find(std::string_view name) const {
  if (const auto found = node_named_.find(std::string(name)); found != node_named_.end()) {
    if (nodes_[found->second].outputs.empty()) {
      fail(ErrorCode::kArgument, in_node(name), " has no outputs");
    }
    return {found->second};
  }
  if (const size_t colon = name.rfind(':'); colon != std::string_view::npos) {
    const auto found = node_named_.find(std::string(name.substr(0, colon)));
    uint32_t output = 0;
    const auto [end, error] = std::from_chars(&name[colon] + 1, &name.back() + 1, output);
    if (found != node_named_.end() && error == std::errc() && end == &name.back() + 1) {
      const Node& node = nodes_[found->second];
      if (node.kind == Node::Kind::kUnsupported || output < node.outputs.size()) {
        return {found->second, output};
      }
      fail(ErrorCode::kArgument, "there is no value '", name, "': ", in_node(node.name), " has ",
           node.outputs.size(), node.outputs.size() == 1 ? " output" : " outputs");
    }
  }
  std::vector<std::string_view> names;
  names.reserve(nodes_.size());
  for (const Node& node : nodes_) names.push_back(node.name);
  fail(ErrorCode::kArgument, "the graph has no value named '", name, "'", suggestion(name, names));
}

std::string Graph::name_of(Edge edge) const {
  const std::string& name = nodes_[edge.node].name;
  return edge.output == 0 ? name : text(name, ":", edge.output);
}

std::vector<Edge> Graph::nodes_of_kind(Node::Kind kind) const {
  std::vector<Edge> edges;
  for (uint32_t n = 0; n < nodes_.size(); ++n) {
    if (nodes_[n].kind == kind) edges.push_back({n});
  }
  return edges;
}

std::vector<Edge> Graph::final_outputs() const {
  const uint32_t first = std::min<size_t>(declared_.node_count, nodes_.size());
  std::vector<Dims> outputs_read(nodes_.size() - first);
  for (uint32_t n = first; n < nodes_.size(); ++n) {
    for (const NodeArgument& argument : nodes_[n].arguments) {
      for (Edge edge : argument.edges) {
        if (edge.node >= first) outputs_read[edge.node - first].push_back(edge.output);
      }
    }
  }
  std::vector<Edge> edges = declared_.outputs;
  for (uint32_t n = first; n < nodes_.size(); ++n) {
    const bool computes = nodes_[n].kind > Node::Kind::kVariable;
    if (!computes || nodes_[n].region != 0) continue;
    if (nodes_[n].kind == Node::Kind::kUnsupported && !outputs_read[n - first].empty()) continue;
    for (uint32_t output = 0; output < nodes_[n].outputs.size(); ++output) {
      if (!outputs_read[n - first].contains(output)) edges.push_back({n, output});
    }
  }
  return edges;
}

void Graph::declare(Declared declared) {
  for (Edge edge : declared.outputs) check_visible(edge, 0);
  declared_ = std::move(declared);
}

Edge Graph::source_of(Edge edge) const {
  while (nodes_[edge.node].kind == Node::Kind::kForward) {
    const std::vector<Edge>& inputs = nodes_[edge.node].arguments[0].edges;
    if (inputs.empty()) break;
    edge = inputs[edge.output];
  }
  return edge;
}

void Graph::mark_weight(uint32_t constant) { nodes_.at(constant).is_weight = true; }

bool Graph::can_be_variable(uint32_t n) const {
  const Node& node = nodes_.at(n);
  return (node.kind == Node::Kind::kConstant || node.kind == Node::Kind::kVariable) &&
         is_inexact(node.outputs[0].dtype());
}

void Graph::make_variable(uint32_t constant) {
  if (!can_be_variable(constant)) {
    fail(ErrorCode::kArgument, in_node(nodes_[constant].name), " is not a float constant");
  }
  nodes_[constant].kind = Node::Kind::kVariable;
  ++unfrozen_count_;
}

void Graph::assign(Edge variable, const NDArray& value) try {
  Node& node = nodes_[variable.node];
  if (node.kind != Node::Kind::kVariable) {
    fail(ErrorCode::kArgument, "only a variable can be assigned");
  }
  const NDArray& old = node.outputs[0];
  if (value.shape() != old.shape() || value.dtype() != old.dtype()) {
    fail(value.shape() != old.shape() ? ErrorCode::kShape : ErrorCode::kDType, "expected ",
         describe(old), ", got ", describe(value));
  }
  nd::assign(old, value);
} catch (...) {
  rethrow_in(in_node(nodes_[variable.node].name));
}

void Graph::check_name(const std::string& name) const {
  if (name.empty()) fail(ErrorCode::kArgument, "a node's name cannot be empty");
  if (node_named_.contains(name)) {
    fail(ErrorCode::kArgument, "the graph already has a node named '", name, "'");
  }
}

Edge Graph::add(Node node) {
  check_name(node.name);
  const auto index = static_cast<uint32_t>(nodes_.size());
  if (node.kind > Node::Kind::kVariable) node.region = current_region_;
  nodes_.push_back(std::move(node));
  try {
    node_named_.emplace(nodes_.back().name, index);
  } catch (...) {
    nodes_.pop_back();
    throw;
  }
  return {index};
}

std::vector<Value> resolve_arguments(const Node& node, FunctionRef<NDArray(Edge)> value_at) {
  std::vector<Value> values;
  values.reserve(node.arguments.size());
  for (const NodeArgument& argument : node.arguments) {
    const ParameterType type = node.op->schema().parameters[values.size()].type;
    if (argument.edges.empty()) {
      values.push_back(argument.literal);
    } else if (type != ParameterType::kArrays) {
      values.emplace_back(value_at(argument.edges[0]));
    } else {
      Arrays list;
      for (Edge edge : argument.edges) list.push_back(value_at(edge));
      values.emplace_back(std::move(list));
    }
  }
  return values;
}

std::string in_node(std::string_view name) { return text("node '", name, "'"); }

}  // namespace nd
