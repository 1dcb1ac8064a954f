#include "graph/inference.h"

#include <algorithm>

#include "array/apply.h"
#include "core/error.h"
#include "graph/partial_values.h"
#include "ops/registry/invoke.h"

namespace nd {
namespace {

Arrays inferred(const RegisteredOp& op, std::span<const Value> values, bool lenient) try {
  return infer_op(op, values);
} catch (const Error& error) {
  if (!lenient || error.code() == ErrorCode::kOutOfMemory) throw;
  return infer_dtypes(op, values);
}

Arrays computed(const RegisteredOp& op, std::span<const Value> values, Arrays types) try {
  Arrays results;
  run_op(op, values, results);
  return std::ranges::all_of(results, is_small) ? results : types;
} catch (const Error& error) {
  if (error.code() == ErrorCode::kOutOfMemory) throw;
  return types;  // the run that needs this node reports its error
}

}  // namespace

bool is_small(const NDArray& x) {
  return x && x.has_rank() && x.size() != kUnknown && x.size() <= int64_t{2 * kMaxAxes};
}

bool varies_between_runs(const RegisteredOp& op) {
  return op.has(kVaries) ||
         std::ranges::any_of(op.schema().parameters, [](const Parameter& parameter) {
           return parameter.type == ParameterType::kStream;
         });
}

NDArray known_of(const Graph& graph, Edge edge) {
  const NDArray& x = graph.value_at(edge);
  const bool may_change = graph.nodes()[edge.node].kind == Node::Kind::kVariable;
  return may_change ? NDArray::without_data(x.dtype(), x.shape()) : x;
}

void infer_outputs(const Graph& graph, Node& node, bool lenient) try {
  const RegisteredOp& op = *node.op;
  bool types_known = true;
  bool from_constants = !varies_between_runs(op);
  const std::vector<Value> values = resolve_arguments(node, [&](Edge edge) {
    NDArray x = known_of(graph, edge);
    types_known = types_known && x;
    from_constants = from_constants && is_small(x) && x.has_data();
    return x;
  });
  if (!types_known) {
    node.outputs = Arrays(result_count(op, Arguments(op.schema(), values)));
    return;
  }
  std::vector<Value> refined = values;
  use_partial_shapes(graph, node, refined);
  node.outputs = inferred(op, refined, lenient);
  if (!from_constants) return infer_partial_values(graph, values, node);
  if (std::ranges::all_of(node.outputs, is_small))
    node.outputs = computed(op, values, node.outputs);
} catch (const ShapeNotKnown&) {
  fail(ErrorCode::kShape, "cannot tell how many results there are");
}

}  // namespace nd
