#include "graph/inference.h"

#include <algorithm>

#include "array/apply.h"
#include "core/error.h"
#include "ops/registry/invoke.h"

namespace nd {
namespace {

/// Results up to this size are computed while the graph is built, since they may be shapes or axes.
constexpr int64_t kSmallConstant = 2 * kMaxAxes;

bool is_small(const NDArray& x) {
  return x && x.has_rank() && x.size() != kUnknown && x.size() <= kSmallConstant;
}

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

Arrays infer_outputs(const Graph& graph, const Node& node, bool lenient) try {
  const RegisteredOp& op = *node.op;
  bool types_known = true;
  bool from_constants = !varies_between_runs(op);
  const std::vector<Value> values = resolve_arguments(node, [&](Edge edge) {
    NDArray x = known_of(graph, edge);
    types_known = types_known && x;
    from_constants = from_constants && is_small(x) && x.has_data();
    return x;
  });
  if (!types_known) return Arrays(result_count(op, Arguments(op.schema(), values)));
  Arrays outputs = inferred(op, values, lenient);
  if (!from_constants || !std::ranges::all_of(outputs, is_small)) return outputs;
  return computed(op, values, std::move(outputs));
} catch (const ShapeNotKnown&) {
  fail(ErrorCode::kShape, "cannot tell how many results there are");
}

}  // namespace nd
