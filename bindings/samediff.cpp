#include "graph/samediff.h"

#include <emscripten/bind.h>

#include "array/elements.h"
#include "boundary.h"
#include "core/error.h"
#include "frame.h"
#include "import/tensorflow/import.h"

// JavaScript knows a value by its node's index and its output's. Lists of them are in the frame.
namespace nd::bindings {
namespace {

using emscripten::val;

SameDiff* create() { return new SameDiff(); }

/// The frame holds the placeholder's type.
uint32_t add_placeholder(SameDiff& sd, const std::string& name) {
  return sd.graph().add_placeholder(name, std::get<NDArray>(FrameReader().value())).node;
}

uint32_t add_constant(SameDiff& sd, const std::string& name, Handle value) {
  return sd.graph().add_constant(name, copy_elements(borrow(value))).node;
}

uint32_t add_variable(SameDiff& sd, const std::string& name, Handle value) {
  return sd.graph().add_variable(name, copy_elements(borrow(value))).node;
}

/// The frame holds the arguments.
uint32_t add_op(SameDiff& sd, const std::string& name, uint32_t index) {
  const RegisteredOp& op = all_ops()[index];
  return sd.graph().add_op(name, op, FrameReader().node_arguments(op.schema())).node;
}

std::string unused_name(SameDiff& sd, const std::string& stem) {
  return sd.graph().unused_name(stem);
}

uint32_t node_count(SameDiff& sd) { return sd.graph().nodes().size(); }
void truncate(SameDiff& sd, uint32_t count) { sd.graph().truncate(count); }

uint32_t output_count(SameDiff& sd, uint32_t node) {
  return sd.graph().nodes()[node].outputs.size();
}

val value_to_js(const Graph& graph, Edge edge) {
  val info = type_to_js(graph.value_at(edge));
  info.set("name", graph.name_of(edge));
  info.set("node", edge.node);
  info.set("output", edge.output);
  return info;
}

val value_at(SameDiff& sd, uint32_t node, uint32_t output) {
  return value_to_js(sd.graph(), {node, output});
}

val find(SameDiff& sd, const std::string& name) {
  return value_to_js(sd.graph(), sd.graph().find(name));
}

val inputs(SameDiff& sd) {
  return list_to_js(sd.graph().nodes_of_kind(Node::Kind::kPlaceholder),
                    [&](Edge edge) { return value_to_js(sd.graph(), edge); });
}

val outputs(SameDiff& sd) {
  return list_to_js(sd.graph().final_outputs(),
                    [&](Edge edge) { return value_to_js(sd.graph(), edge); });
}

val unsupported(SameDiff& sd) {
  return list_to_js(sd.graph().nodes_of_kind(Node::Kind::kUnsupported), [&](Edge edge) {
    val info = val::object();
    info.set("node", sd.graph().nodes()[edge.node].name);
    info.set("op", sd.graph().nodes()[edge.node].foreign_op);
    return info;
  });
}

std::vector<Feed> read_feeds(FrameReader& frame) {
  std::vector<Feed> feeds(frame.word());
  for (Feed& feed : feeds) feed = {frame.edge(), borrow(frame.word())};
  return feeds;
}

std::vector<Edge> read_edges(FrameReader& frame) {
  std::vector<Edge> edges(frame.word());
  for (Edge& edge : edges) edge = frame.edge();
  return edges;
}

/// The frame holds the feeds, then the fetches.
void output(SameDiff& sd) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  Arrays results = sd.output(feeds, read_edges(frame));
  write_results(results);
}

/// The frame holds the feeds, then the targets.
void gradients(SameDiff& sd, uint32_t node, uint32_t output) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  Arrays results = sd.gradients(feeds, {node, output}, read_edges(frame));
  write_results(results);
}

void assign(SameDiff& sd, uint32_t node, Handle value) { sd.graph().assign({node}, borrow(value)); }

void import_tensorflow(SameDiff& sd, Handle bytes) try {
  const NDArray file = borrow(bytes);
  tensorflow::import_graph_def({file.data<char>(), static_cast<size_t>(file.size())}, sd.graph());
} catch (...) {
  rethrow_in("importTensorFlow");
}

}  // namespace

EMSCRIPTEN_BINDINGS(samediff) {
  emscripten::class_<SameDiff>("SameDiff")
      .class_function("create", guarded<create>, emscripten::return_value_policy::take_ownership())
      .function("addPlaceholder", guarded<add_placeholder>)
      .function("addConstant", guarded<add_constant>)
      .function("addVariable", guarded<add_variable>)
      .function("addOp", guarded<add_op>)
      .function("unusedName", guarded<unused_name>)
      .function("nodeCount", node_count)
      .function("truncate", truncate)
      .function("outputCount", output_count)
      .function("valueAt", guarded<value_at>)
      .function("find", guarded<find>)
      .function("inputs", guarded<inputs>)
      .function("outputs", guarded<outputs>)
      .function("unsupported", guarded<unsupported>)
      .function("output", guarded<output>)
      .function("gradients", guarded<gradients>)
      .function("assign", guarded<assign>)
      .function("importTensorFlow", guarded<import_tensorflow>);
}

}  // namespace nd::bindings
