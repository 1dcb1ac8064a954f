// What an exporter asks of the module: the nodes that it needs, and the primitives behind each.
// web/lib/export/tracing/transcript.ts is the other side.
#include <emscripten/bind.h>

#include "array/elements.h"
#include "array/mode.h"
#include "boundary.h"
#include "core/text.h"
#include "frame.h"
#include "graph/executor.h"
#include "graph/samediff.h"
#include "ops/registry/invoke.h"
#include "program/transcript.h"

namespace nd::bindings {
namespace {

using emscripten::val;

/// As text, which holds all 64 bits.
val integers_to_js(const Dims& integers) { return to_js(text(integers)); }

val array_to_js(const NDArray& x) {
  if (!x) return val::null();
  val info = type_to_js(x);
  info.set("id", reinterpret_cast<uintptr_t>(&x.header()));
  info.set("buffer", reinterpret_cast<uintptr_t>(x.buffer()));
  const auto offset = static_cast<int64_t>(x.header().offset / size_of(x.dtype()));
  info.set("layout", integers_to_js(Dims{offset} + x.strides()));
  if (!x.buffer()->is_placeholder) {
    const NDArray elements = packed(x);
    const val view(emscripten::typed_memory_view(bytes_of(x), elements.data<uint8_t>()));
    info.set("bytes", view.call<val>("slice"));
  }
  return info;
}

val step_to_js(const Step& step) {
  val info = val::object();
  info.set("name", to_js(step.primitive.name()));
  info.set("isView", step.primitive.is_view());
  info.set("attributes", integers_to_js(step.primitive.attributes()));
  info.set("inputs", list_to_js(step.inputs, array_to_js));
  info.set("outputs", list_to_js(step.outputs, array_to_js));
  return info;
}

/// Each array without data among the values becomes a parameter, for `run`.
val transcribe(std::vector<Value>& values, FunctionRef<Arrays()> run) {
  const RunMode inference(false);
  Transcript transcript;
  Arrays parameters;
  const auto fill = [&](NDArray& x) {
    if (!x.has_data()) parameters.push_back(x = transcript.parameter(type_of(x)));
  };
  for (Value& value : values) {
    if (auto* x = std::get_if<NDArray>(&value)) fill(*x);
    if (auto* list = std::get_if<Arrays>(&value)) std::ranges::for_each(*list, fill);
  }
  const Arrays results = run();
  if (std::ranges::any_of(results, [](const NDArray& x) { return x && x.is_list(); }))
    fail_to_read();
  transcript.close();
  val info = val::object();
  info.set("parameters", list_to_js(parameters, array_to_js));
  info.set("steps", list_to_js(transcript.steps, step_to_js));
  info.set("results", list_to_js(results, array_to_js));
  return info;
}

/// The frame holds the arguments.
val transcribe_op(uint32_t index) {
  const RegisteredOp& op = all_ops()[index];
  std::vector<Value> values;
  FrameReader().values(op.schema(), values);
  return transcribe(values, [&] {
    Arrays results;
    run_op(op, values, results);
    return results;
  });
}

std::vector<Edge> read_edges(FrameReader& frame) {
  std::vector<Edge> edges(frame.word());
  for (Edge& edge : edges) edge = frame.edge();
  return edges;
}

/// The frame holds the edges to feed, those to fetch, and a list of the arrays to feed.
val transcribe_nodes(SameDiff& sd) {
  FrameReader frame;
  std::vector<Edge> feeds = read_edges(frame);
  const Plan plan(sd.graph(), std::move(feeds), read_edges(frame));
  std::vector<Value> values{frame.value()};
  return transcribe(values, [&] { return execute(sd.graph(), plan, std::get<Arrays>(values[0])); });
}

/// For each node, which of its outputs a run computes. The frame holds the feeds and the fetches.
val needed_values(SameDiff& sd) {
  FrameReader frame;
  const std::vector<Edge> feeds = read_edges(frame);
  const Needs needs(sd.graph(), feeds, read_edges(frame));
  uint32_t index = 0;
  return list_to_js(sd.graph().nodes(), [&](const Node& node) {
    Edge edge{index++};
    return list_to_js(node.outputs, [&](const NDArray&) {
      return val(needs.computes({edge.node, edge.output++}));
    });
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(exporter) {
  emscripten::function("transcribeOp", guarded<transcribe_op>);
  emscripten::function("transcribeNodes", guarded<transcribe_nodes>);
  emscripten::function("neededValues", guarded<needed_values>);
}

}  // namespace nd::bindings
