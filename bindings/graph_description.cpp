#include "graph_description.h"

#include "boundary.h"
#include "core/error.h"

namespace nd::bindings {
namespace {

using emscripten::val;

val number_to_js(double number) { return val(number); }
/// As text, which holds all 64 bits.
val whole_to_js(auto whole) { return to_js(text(whole)); }

val edges_to_js(const std::vector<Edge>& edges) {
  return list_to_js(edges, [](Edge edge) {
    return list_to_js(std::array{edge.node, edge.output}, number_to_js);
  });
}

val stream_to_js(const RandomStream& stream) {
  using Words = std::array<uint64_t, 3>;
  const Words words =
      std::visit([](const auto& state) { return std::bit_cast<Words>(state); }, stream.state);
  return list_to_js(words, whole_to_js<uint64_t>);
}

/// An object with one key, which says the argument's kind; with none if it is absent.
val argument_to_js(const NodeArgument& argument) {
  val info = val::object();
  const Value& value = argument.literal;
  if (!argument.edges.empty()) {
    info.set("edges", edges_to_js(argument.edges));
  } else if (const auto* real = std::get_if<double>(&value)) {
    info.set("number", *real);
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    info.set("integer", whole_to_js(*integer));
  } else if (const auto* natural = std::get_if<uint64_t>(&value)) {
    info.set("integer", whole_to_js(*natural));
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    info.set("bool", *flag);
  } else if (const auto* dtype = std::get_if<DType>(&value)) {
    info.set("dtype", to_js(name_of(*dtype)));
  } else if (const auto* integers = std::get_if<Dims>(&value)) {
    info.set("integers", list_to_js(*integers, whole_to_js<int64_t>));
  } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
    info.set("numbers", list_to_js(*reals, number_to_js));
  } else if (const auto* string = std::get_if<std::string>(&value)) {
    info.set("text", to_js(*string));
  } else if (const auto* stream = std::get_if<Ref<RandomStream>>(&value)) {
    info.set((*stream)->is_fast() ? "fastStream" : "tensorflowStream", stream_to_js(**stream));
  } else if (const auto* list = std::get_if<Arrays>(&value); list && list->empty()) {
    info.set("edges", val::array());
  } else if (is_given(value)) {
    fail(ErrorCode::kInternal, "a node holds an array that is not a constant node");
  }
  return info;
}

}  // namespace

val describe_node(SameDiff& sd, uint32_t index) {
  const Node& node = sd.graph().nodes().at(index);
  val info = val::object();
  info.set("name", to_js(node.name));
  info.set("kind", static_cast<int>(node.kind));
  info.set("op", to_js(node.op ? node.op->name() : node.foreign_op));
  info.set("outputs", list_to_js(node.outputs, type_to_js));
  info.set("arguments", list_to_js(node.arguments, argument_to_js));
  info.set("region", node.region);
  info.set("isWeight", node.is_weight);
  info.set("blocks", list_to_js(node.blocks, number_to_js));
  if (node.kind == Node::Kind::kWhile) {
    info.set("maxIterations", static_cast<double>(std::get<int64_t>(node.arguments[0].literal)));
  }
  return info;
}

val describe_declared(SameDiff& sd) {
  val info = val::object();
  info.set("outputs", edges_to_js(sd.graph().declared().outputs));
  info.set("nodeCount", sd.graph().declared().node_count);
  return info;
}

val describe_regions(SameDiff& sd) {
  return list_to_js(sd.graph().regions(), [](const Region& region) {
    val info = val::object();
    info.set("parent", region.parent);
    info.set("first", region.first_node);
    info.set("end", region.is_open ? val::null() : val(region.end_node));
    info.set("results", edges_to_js(region.results));
    return info;
  });
}

}  // namespace nd::bindings
