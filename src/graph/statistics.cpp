#include "graph/statistics.h"

#include <algorithm>
#include <ranges>

#include "array/assign.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

constexpr std::string_view kCopyingOps[] = {"astype", "copy",    "reshape",
                                            "ravel",  "tf.Cast", "onnx.CastLike"};

bool is_in_a_variable(const Graph& graph, const std::vector<Edge>& variables, const NDArray& x) {
  return std::ranges::any_of(
      variables, [&](Edge variable) { return graph.value_at(variable).buffer() == x.buffer(); });
}

/// The elements of `source` that a view of its contiguous copy shows.
NDArray same_view_of(const NDArray& source, const NDArray& view) {
  const auto offset = static_cast<int64_t>(view.header().offset / size_of(view.dtype()));
  return source.view(view.shape(), view.strides(), offset);
}

/// Writes to a view of a copy of sources[0], which is a view of a copy of sources[1], and so on.
void update(const NDArray& view, std::span<const NDArray> sources,
            FunctionRef<void(const NDArray& target)> write) {
  if (sources.empty()) return write(view);
  update(sources[0], sources.subspan(1), [&](const NDArray& source) {
    const NDArray elements = copy_elements(source);
    write(same_view_of(elements, view));
    assign(source, elements);
  });
}

}  // namespace

void RunningStatistics::observe(const Node& node, std::span<const Value> arguments,
                                const Arrays& results) {
  for (Statistic& statistic : RunMode::take_statistics()) {
    Reported reported{std::move(statistic), node.name, node.op->is_foreign()};
    for (const Copy& copy : std::views::reverse(copies_)) {
      if (copy.result.buffer() == reported.origin().buffer()) {
        reported.sources.push_back(copy.source);
      }
    }
    reported_.push_back(std::move(reported));
  }
  if (std::ranges::find(kCopyingOps, node.op->name()) == std::end(kCopyingOps)) return;
  const auto* source = std::get_if<NDArray>(arguments.data());
  if (source && is_float(source->dtype()) && is_float(results[0].dtype()) &&
      source->buffer() != results[0].buffer() && results[0].is_whole_buffer()) {
    copies_.push_back({results[0].alias(), source->alias()});
  }
}

void RunningStatistics::finish() { copies_ = std::vector<Copy>(); }

Arrays RunningStatistics::take_values() {
  Arrays values;
  for (Reported& reported : reported_) values.push_back(std::exchange(reported.of_batch, {}));
  return values;
}

void RunningStatistics::set_values(ArraySpan values) {
  for (size_t i = 0; i < values.size(); ++i) reported_[i].of_batch = values[i];
}

void RunningStatistics::check(const Graph& graph) const {
  if (reported_.empty()) return;
  const std::vector<Edge> variables = graph.nodes_of_kind(Node::Kind::kVariable);
  for (const Reported& reported : reported_) {
    const bool can_write = is_in_a_variable(graph, variables, reported.origin()) &&
                           is_float(reported.running.dtype()) && !reported.running.is_read_only() &&
                           std::ranges::none_of(reported.sources, &NDArray::is_read_only);
    if (can_write || reported.is_foreign) continue;
    fail(ErrorCode::kArgument, in_node(reported.node),
         ": its running mean or variance cannot be updated: make each a float sd.variable, or a "
         "slice or cast of one; or freeze the layer with { training: false }");
  }
}

void RunningStatistics::commit(const Graph& graph) {
  if (reported_.empty()) return;
  const std::vector<Edge> variables = graph.nodes_of_kind(Node::Kind::kVariable);
  for (const Reported& reported : std::exchange(reported_, {})) {
    if (!is_in_a_variable(graph, variables, reported.origin())) continue;
    // From the value that it has by now, since two nodes may share it.
    update(reported.running, reported.sources, [&](const NDArray& running) {
      const double kept = reported.momentum;
      if (kept == 0) return assign(running, copy_elements(reported.of_batch, running.dtype()));
      assign(running,
             copy_elements(running * kept + reported.of_batch * (1 - kept), running.dtype()));
    });
  }
}

}  // namespace nd
