#include "graph/samediff.h"

#include <emscripten/bind.h>
#include <emscripten/emscripten.h>

#include <map>

#include "boundary.h"
#include "core/error.h"
#include "frame.h"
#include "graph/quantize.h"
#include "graph_description.h"
#include "graph_members.h"
#include "import.h"
#include "import/weights.h"
#include "primitives/convert.h"
#include "program/profiler.h"

// JavaScript knows a value by its node's index and its output's. Lists of them are in the frame.
namespace nd::bindings {
namespace {

using emscripten::val;

/// The frame holds the placeholder's type.
uint32_t add_placeholder(SameDiff& sd, const std::string& name) {
  return sd.graph().add_placeholder(name, std::get<NDArray>(FrameReader().value())).node;
}

// These copy through a primitive, so that a gradient that is being taken passes into the graph.
uint32_t add_constant(SameDiff& sd, const std::string& name, Handle value) {
  return sd.graph().add_constant(name, copy(borrow(value))).node;
}

uint32_t add_variable(SameDiff& sd, const std::string& name, Handle value) {
  return sd.graph().add_variable(name, copy(borrow(value))).node;
}

/// Without a copy, for an array that nothing else will use.
uint32_t adopt_value(SameDiff& sd, const std::string& name, Handle value, bool is_variable) {
  Graph& graph = sd.graph();
  const NDArray x = borrow(value);
  return (is_variable ? graph.add_variable(name, x) : graph.add_constant(name, x)).node;
}

/// The frame holds the arguments.
uint32_t add_op(SameDiff& sd, const std::string& name, uint32_t index) {
  const RegisteredOp& op = all_ops()[index];
  return sd.graph().add_op(name, op, FrameReader().node_arguments(op.schema())).node;
}

val unused_name(SameDiff& sd, const std::string& stem) {
  return to_js(sd.graph().unused_name(stem));
}

uint32_t region_count(SameDiff& sd) { return sd.graph().regions().size(); }
uint32_t node_count(SameDiff& sd) { return sd.graph().nodes().size(); }
void truncate(SameDiff& sd, uint32_t nodes, uint32_t regions) { sd.truncate(nodes, regions); }

uint32_t output_count(SameDiff& sd, uint32_t node) {
  return sd.graph().nodes()[node].outputs.size();
}

val value_at(SameDiff& sd, uint32_t node, uint32_t output) {
  return value_to_js(sd.graph(), {node, output});
}

val find(SameDiff& sd, const std::string& name) {
  return value_to_js(sd.graph(), sd.graph().find(name));
}

val values_to_js(SameDiff& sd, const std::vector<Edge>& edges) {
  return list_to_js(edges, [&](Edge edge) { return value_to_js(sd.graph(), edge); });
}

template <Node::Kind kKind>
val values_of_kind(SameDiff& sd) {
  return values_to_js(sd, sd.graph().nodes_of_kind(kKind));
}

val outputs(SameDiff& sd) { return values_to_js(sd, sd.graph().final_outputs()); }

val unsupported(SameDiff& sd) {
  return list_to_js(sd.graph().nodes_of_kind(Node::Kind::kUnsupported), [&](Edge edge) {
    val info = val::object();
    info.set("node", to_js(sd.graph().nodes()[edge.node].name));
    info.set("op", to_js(sd.graph().nodes()[edge.node].foreign_op));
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
void output(SameDiff& sd, bool training, bool optimize) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  Arrays results = sd.output(feeds, read_edges(frame), training, optimize);
  write_results(results);
}

/// Sums the time of each set of nodes that run together.
class Times : public Profiler {
 public:
  void charge(std::span<const uint32_t> nodes) override {
    const double start = std::exchange(start_, emscripten_get_now());
    if (nodes.empty()) return;
    const auto [place, is_new] = places_.try_emplace({nodes.begin(), nodes.end()}, rows_.size());
    if (is_new) rows_.push_back({&place->first});
    rows_[place->second].ms += start_ - start;
    ++rows_[place->second].calls;
  }

  val to_js() const {
    return list_to_js(rows_, [](const Row& row) {
      val info = val::object();
      info.set("nodes", list_to_js(*row.nodes, [](uint32_t node) { return val(node); }));
      info.set("ms", row.ms);
      info.set("calls", row.calls);
      return info;
    });
  }

 private:
  struct Row {
    const std::vector<uint32_t>* nodes;
    double ms = 0;
    uint32_t calls = 0;
  };

  double start_ = emscripten_get_now();
  std::map<std::vector<uint32_t>, size_t> places_;
  std::vector<Row> rows_;
};

/// As output(). Gives the times.
val profile(SameDiff& sd, bool training, bool optimize) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  const std::vector<Edge> fetches = read_edges(frame);
  sd.plan(feeds, fetches);
  Times times;
  const Setting profiler(context.profiler, &times);
  Arrays results = sd.output(feeds, fetches, training, optimize);
  val rows = times.to_js();
  write_results(results);
  return rows;
}

/// As output().
SameDiff::PausingRun* start_output(SameDiff& sd, bool training, bool optimize) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  return new SameDiff::PausingRun(sd, feeds, read_edges(frame), training, optimize);
}

/// True once the frame holds the results.
bool resume(SameDiff::PausingRun& run, double milliseconds) {
  std::optional<Arrays> results = run.resume(Deadline(milliseconds));
  if (results) write_results(*results);
  return results.has_value();
}

/// The frame holds the feeds, then the targets.
void value_and_gradients(SameDiff& sd, uint32_t node, uint32_t output, bool training, bool zeros) {
  FrameReader frame;
  const std::vector<Feed> feeds = read_feeds(frame);
  Arrays results =
      sd.value_and_gradients(feeds, {node, output}, read_edges(frame), training, zeros);
  write_results(results);
}

void check_statistics(SameDiff& sd) { sd.check_statistics(); }
void commit_statistics(SameDiff& sd) { sd.commit_statistics(); }

/// The very array of a constant or variable, for an updater to write or a file to read.
Handle share_value(SameDiff& sd, uint32_t node) { return give_away(sd.graph().value_at({node})); }

/// The frame holds the inputs.
uint32_t add_unsupported(SameDiff& sd, const std::string& name, const std::string& foreign_op) {
  FrameReader frame;
  return sd.graph().add_unsupported(name, foreign_op, read_edges(frame)).node;
}

uint32_t begin_region(SameDiff& sd) { return sd.graph().begin_region(); }

/// The frame holds the parameter's type, which may be absent.
uint32_t add_parameter(SameDiff& sd, const std::string& name) {
  const Value type = FrameReader().value();
  return sd.graph().add_parameter(name, is_given(type) ? std::get<NDArray>(type) : NDArray()).node;
}

/// The frame holds the results.
void end_region(SameDiff& sd) {
  FrameReader frame;
  sd.graph().end_region(read_edges(frame));
}

/// The frame holds the condition, as a list of one.
uint32_t add_if(SameDiff& sd, const std::string& name, uint32_t if_true, uint32_t if_false) {
  FrameReader frame;
  return sd.graph().add_if(name, read_edges(frame).at(0), if_true, if_false).node;
}

/// The frame holds the initial values.
uint32_t add_while(SameDiff& sd, const std::string& name, uint32_t condition, uint32_t body,
                   double max_iterations) {
  FrameReader frame;
  const auto limit = static_cast<int64_t>(max_iterations);
  return sd.graph().add_while(name, read_edges(frame), condition, body, limit).node;
}

/// The frame holds the inputs.
uint32_t add_gradient(SameDiff& sd, const std::string& name, uint32_t function) {
  FrameReader frame;
  return sd.graph().add_gradient(name, read_edges(frame), function).node;
}

void set_stream(SameDiff& sd, uint32_t node, bool fast, uint64_t a, uint64_t b, uint64_t c) {
  using State = RandomStream::State;
  sd.graph().set_stream(
      node, fast ? State(kernels::FastState{a, b, c}) : State(kernels::PhiloxState{a, b, c}));
}

void assign(SameDiff& sd, uint32_t node, Handle value) { sd.graph().assign({node}, borrow(value)); }

/// The frame holds the inputs, then the edges to wait for.
uint32_t add_joint(SameDiff& sd, const std::string& name, bool merges) {
  FrameReader frame;
  const std::vector<Edge> inputs = read_edges(frame);
  Graph& graph = sd.graph();
  return (merges ? graph.add_merge(name, inputs, read_edges(frame))
                 : graph.add_forward(name, inputs, read_edges(frame)))
      .node;
}

void set_lenient(SameDiff& sd, bool lenient) { sd.graph().set_lenient(lenient); }

/// The frame holds the outputs.
void declare(SameDiff& sd, uint32_t node_count) {
  FrameReader frame;
  sd.graph().declare({read_edges(frame), node_count});
}

val weights(SameDiff& sd) {
  std::vector<Edge> edges;
  for (uint32_t n = 0; n < sd.graph().nodes().size(); ++n) {
    if (sd.graph().nodes()[n].is_weight) edges.push_back({n});
  }
  return values_to_js(sd, edges);
}

val float_constant_behind(SameDiff& sd, uint32_t node, uint32_t output) {
  const Edge source = constant_behind(sd.graph(), {node, output});
  return sd.graph().can_be_variable(source.node) ? value_to_js(sd.graph(), source) : val::null();
}

void quantize_into(SameDiff& sd, SameDiff& target, int32_t bits) {
  if (context.interpreter || Tape::any_recording()) {
    fail(ErrorCode::kTrace, "a graph cannot be quantised inside grad, jit or vmap");
  }
  quantize_weights(sd.graph(), bits, target.graph());
}

void mark_weight(SameDiff& sd, uint32_t node) { sd.graph().mark_weight(node); }
void make_variable(SameDiff& sd, uint32_t node) { sd.graph().make_variable(node); }

}  // namespace

EMSCRIPTEN_BINDINGS(samediff) {
  emscripten::class_<SameDiff::PausingRun>("GraphRun").function("resume", guarded<resume>);
  const emscripten::class_<SameDiff> graph("SameDiff");
  bind_public_members(graph);
  bind_importers(graph);
  graph.function("addPlaceholder", guarded<add_placeholder>)
      .function("addConstant", guarded<add_constant>)
      .function("addVariable", guarded<add_variable>)
      .function("adoptValue", guarded<adopt_value>)
      .function("addOp", guarded<add_op>)
      .function("unusedName", guarded<unused_name>)
      .function("nodeCount", node_count)
      .function("regionCount", region_count)
      .function("truncate", truncate)
      .function("outputCount", output_count)
      .function("valueAt", guarded<value_at>)
      .function("find", guarded<find>)
      .function("inputs", guarded<values_of_kind<Node::Kind::kPlaceholder>>)
      .function("variables", guarded<values_of_kind<Node::Kind::kVariable>>)
      .function("outputs", guarded<outputs>)
      .function("unsupported", guarded<unsupported>)
      .function("runOutput", guarded<output>)
      .function("startOutput", guarded<start_output>,
                emscripten::return_value_policy::take_ownership())
      .function("profile", guarded<profile>)
      .function("valueAndGradients", guarded<value_and_gradients>)
      .function("checkStatistics", guarded<check_statistics>)
      .function("commitStatistics", guarded<commit_statistics>)
      .function("shareValue", share_value)
      .function("addUnsupported", guarded<add_unsupported>)
      .function("beginRegion", guarded<begin_region>)
      .function("addParameter", guarded<add_parameter>)
      .function("endRegion", guarded<end_region>)
      .function("addIf", guarded<add_if>)
      .function("addWhile", guarded<add_while>)
      .function("addGradient", guarded<add_gradient>)
      .function("addJoint", guarded<add_joint>)
      .function("setLenient", set_lenient)
      .function("declare", guarded<declare>)
      .function("describeDeclared", guarded<describe_declared>)
      .function("weights", guarded<weights>)
      .function("floatConstantBehind", guarded<float_constant_behind>)
      .function("markWeight", guarded<mark_weight>)
      .function("makeVariable", guarded<make_variable>)
      .function("quantizeInto", guarded<quantize_into>)
      .function("setStream", guarded<set_stream>)
      .function("describeNode", guarded<describe_node>)
      .function("describeRegions", guarded<describe_regions>)
      .function("assignVariable", guarded<assign>);
}

}  // namespace nd::bindings
