#include "import/nd4j/add_op.h"

#include "core/text.h"

namespace nd::nd4j {
namespace {

template <class List>
NodeArgument unless_empty(const List& list) {
  return {list.empty() ? Value() : Value(list)};
}

NodeArgument names_of(const std::vector<DType>& dtypes) {
  std::string names;
  for (const DType dtype : dtypes) names += text(names.empty() ? "" : " ", dtype);
  return unless_empty(names);
}

}  // namespace

Edge add_op(Graph& graph, const std::string& name, const OpNode& node) {
  const RegisteredOp* op = op_named(text("nd4j.", node.op));
  if (!op) return graph.add_unsupported(name, std::string(node.op), node.inputs);
  std::vector<NodeArgument> arguments = {{{}, node.inputs},         unless_empty(node.i_args),
                                         unless_empty(node.t_args), unless_empty(node.b_args),
                                         names_of(node.d_args),     names_of(node.output_dtypes)};
  arguments.resize(op->schema().parameters.size());
  return graph.add_op(name, *op, std::move(arguments));
}

}  // namespace nd::nd4j
