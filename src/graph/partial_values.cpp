#include "graph/partial_values.h"

#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "graph/inference.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "ops/registry/invoke.h"

namespace nd {
namespace {

bool may_hold_sizes(const NDArray& x) {
  return is_small(x) && (x.dtype() == DType::kInt32 || x.dtype() == DType::kInt64);
}

/// Empty if no element is known, or if all are.
Dims partial_value_at(const Graph& graph, Edge edge) {
  edge = graph.source_of(edge);
  const std::vector<Dims>& values = graph.nodes()[edge.node].partial_values;
  return edge.output < values.size() ? values[edge.output] : Dims();
}

/// Stands in for numbers with their places in a table. An op that only moves numbers about then
/// shows where each one goes, so it needs no rule of its own.
class Labels {
 public:
  Dims label(const Dims& numbers) {
    const Dims labels = Dims::iota(table_.size() + numbers.size()).from(table_.size());
    table_ = table_ + numbers;
    return labels;
  }

  /// A number that the dtype cannot hold would wrap or be refused, so it is left unknown.
  Dims numbers_of(const NDArray& labels) const {
    Dims numbers = pick(table_, known_integers(labels));
    for (int64_t& n : numbers) {
      if (labels.dtype() == DType::kInt32 && n != static_cast<int32_t>(n)) n = kUnknown;
    }
    return numbers;
  }

 private:
  Dims table_;
};

/// Replaces x by an array whose sizes are labels.
bool label_sizes(Labels& labels, NDArray& x) {
  if (!x.has_rank()) return false;
  x = NDArray::without_data(x.dtype(), labels.label(x.shape()));
  return true;
}

/// Replaces x, which is the value of the edge, by an array whose elements are labels.
bool label_elements(Labels& labels, const Graph& graph, Edge edge, NDArray& x) {
  if (!may_hold_sizes(x)) return false;
  Dims numbers = x.has_data() ? known_integers(x) : partial_value_at(graph, edge);
  if (numbers.empty()) numbers = Dims::filled(x.size(), kUnknown);
  x = packed(int64_vector(labels.label(numbers)), x.dtype())
          .view(x.shape(), contiguous_strides(x.shape()));
  return true;
}

bool has_nd4j_flag(const Node& node, nd4j::RowFlag flag) {
  return node.op->nd4j_row() && (node.op->nd4j_row()->flags & flag);
}

/// An ND4J op has all its inputs in one list, so it cannot be given a shape as an argument.
void merge_last_input_into_shape(const Graph& graph, Node& node) {
  const std::vector<Edge>& inputs = node.arguments[0].edges;
  NDArray& result = node.outputs[0];
  if (inputs.empty() || !result.has_rank() ||
      (inputs.size() == 1 && has_nd4j_flag(node, nd4j::kMoves)))
    return;
  const Dims sizes = partial_value_at(graph, inputs.back());
  if (sizes.size() != result.ndim() || sizes.empty()) return;
  Shape shape = result.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (sizes[axis] >= 0) shape[axis] = sizes[axis];
  }
  result = NDArray::without_data(result.dtype(), shape);
}

/// Labels the op's first array parameter. False unless that can be done, and all else is known.
bool label_arguments(Labels& labels, const Graph& graph, const Node& node,
                     std::vector<Value>& values) {
  const std::vector<Parameter>& parameters = node.op->schema().parameters;
  const size_t labelled =
      std::ranges::find_if(parameters, &Parameter::takes_arrays) - parameters.begin();
  for (size_t i = 0; i < values.size(); ++i) {
    const std::vector<Edge>& edges = node.arguments[i].edges;
    if (i == labelled && edges.empty()) return false;
    const bool labels_all = !node.op->nd4j_row() || has_nd4j_flag(node, nd4j::kJoins);
    auto* list = std::get_if<Arrays>(&values[i]);
    for (size_t k = 0; k < edges.size(); ++k) {
      NDArray& x = list ? (*list)[k] : std::get<NDArray>(values[i]);
      const bool is_ready = i != labelled || (k > 0 && !labels_all) ? x.has_data()
                            : node.op->has(kGivesSizes)
                                ? label_sizes(labels, x)
                                : label_elements(labels, graph, edges[k], x);
      if (!is_ready) return false;
    }
  }
  return true;
}

}  // namespace

void use_partial_shapes(const Graph& graph, const Node& node, std::vector<Value>& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const std::vector<Edge>& edges = node.arguments[i].edges;
    if (node.op->schema().parameters[i].type != ParameterType::kShape || edges.empty()) continue;
    Dims sizes = partial_value_at(graph, edges[0]);
    if (sizes.empty() || graph.value_at(edges[0]).ndim() != 1) continue;
    values[i] = std::move(sizes);
  }
}

void infer_partial_values(const Graph& graph, const std::vector<Value>& given, Node& node) try {
  const RegisteredOp& op = *node.op;
  if (has_nd4j_flag(node, nd4j::kShapedByLast)) merge_last_input_into_shape(graph, node);
  if (!op.has(kGivesSizes) && !op.has(kMovesElements)) return;
  if (!std::ranges::all_of(node.outputs, may_hold_sizes)) return;
  Labels labels;
  std::vector<Value> values = given;
  if (!label_arguments(labels, graph, node, values)) return;
  Arrays moved;
  if (op.has(kGivesSizes)) {
    moved = infer_op(op, values);
  } else {
    run_op(op, values, moved);
  }
  node.partial_values.resize(moved.size());
  for (size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i].has_data() || moved[i].shape() != node.outputs[i].shape()) return;
    const Dims numbers = labels.numbers_of(moved[i]);
    const size_t unknown = std::ranges::count(numbers, kUnknown);
    if (unknown == 0) {
      const Shape& shape = moved[i].shape();
      node.outputs[i] =
          packed(int64_vector(numbers), moved[i].dtype()).view(shape, contiguous_strides(shape));
    } else if (unknown < numbers.size()) {
      node.partial_values[i] = numbers;
    }
  }
} catch (const Error& error) {
  // The run that needs this node reports any other error.
  if (error.code() == ErrorCode::kOutOfMemory) throw;
}

}  // namespace nd
