#include "graph_members.h"

#include "primitives/convert.h"

namespace nd::bindings {
namespace {

using emscripten::val;

SameDiff* construct(const JsValue& arguments) {
  arguments.require_count(0, 0);
  return new SameDiff();
}

/// (name, dtype, shape?)
val placeholder(SameDiff& sd, const JsValue& arguments) {
  arguments.require_count(2, 3);
  const DType dtype = arguments[1].dtype("dtype");
  const NDArray type = arguments[2].is_given()
                           ? NDArray::without_data(dtype, arguments[2].shape(true))
                           : NDArray::without_rank(dtype);
  return value_to_js(sd.graph(), sd.graph().add_placeholder(arguments[0].string("name"), type));
}

/// (name, value)
template <Edge (Graph::*kAdd)(const std::string&, const NDArray&)>
val add_value(SameDiff& sd, const JsValue& arguments) {
  arguments.require_count(2, 2);
  const NDArray value = copy(arguments[1].array("value"));
  return value_to_js(sd.graph(), (sd.graph().*kAdd)(arguments[0].string("name"), value));
}

val get_variable(SameDiff& sd, const JsValue& arguments) {
  return value_to_js(sd.graph(), arguments[0].edge(sd.graph(), "name"));
}

/// (variable, value)
void assign(SameDiff& sd, const JsValue& arguments) {
  arguments.require_count(2, 2);
  sd.graph().assign(arguments[0].edge(sd.graph(), "variable"), arguments[1].array("value"));
}

std::vector<Feed> feeds_in(const Graph& graph, const JsValue& given) {
  std::vector<Feed> feeds;
  for (const JsValue& entry : given.entries("feeds")) {
    feeds.push_back({entry[0].edge(graph, "feeds"), entry[1].array("feeds")});
  }
  return feeds;
}

std::vector<Edge> edges_in(const Graph& graph, const JsValue& given, const char* role) {
  if (!given.is_list()) given.refuse("a list of variables or names", role);
  std::vector<Edge> edges;
  for (const JsValue& item : given.items()) edges.push_back(item.edge(graph, role));
  return edges;
}

bool is_training(const JsValue& flag) { return flag.is_given() && flag.boolean("training"); }

/// (feeds, fetches, training?)
val output(SameDiff& sd, const JsValue& arguments) {
  arguments.require_count(2, 3);
  const Graph& graph = sd.graph();
  return arrays_to_js(sd.output(feeds_in(graph, arguments[0]),
                                edges_in(graph, arguments[1], "fetches"),
                                is_training(arguments[2])));
}

/// (feeds, loss, targets, training?)
val calculate_gradients(SameDiff& sd, const JsValue& arguments) {
  arguments.require_count(3, 4);
  const Graph& graph = sd.graph();
  Arrays results = sd.value_and_gradients(
      feeds_in(graph, arguments[0]), arguments[1].edge(graph, "loss"),
      edges_in(graph, arguments[2], "targets"), is_training(arguments[3]), true);
  results.erase(results.begin());
  return arrays_to_js(results);
}

}  // namespace

void bind_public_members(const emscripten::class_<SameDiff>& graph) {
  graph.constructor(&constructor<construct>, emscripten::allow_raw_pointers())
      .function("$placeholder", member<placeholder>)
      .function("$constant", member<add_value<&Graph::add_constant>>)
      .function("$variable", member<add_value<&Graph::add_variable>>)
      .function("$getVariable", member<get_variable>)
      .function("$assign", member<assign>)
      .function("$output", member<output>)
      .function("$calculateGradients", member<calculate_gradients>);
}

}  // namespace nd::bindings
