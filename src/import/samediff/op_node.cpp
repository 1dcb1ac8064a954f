#include "import/samediff/op_node.h"

#include <algorithm>
#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "import/nd4j/add_op.h"
#include "import/samediff/flat_array.h"
#include "import/samediff/schema.h"

namespace nd::samediff {
namespace {

std::vector<DType> dtypes_in(const FlatTable& node, int field) {
  std::vector<DType> dtypes;
  for (const int64_t code : node.integers(field, 1)) dtypes.push_back(dtype_of(code));
  return dtypes;
}

/// The fields of the node's Java object, which alone hold some settings of legacy ops.
class Properties {
 public:
  explicit Properties(const FlatTable& node) : tables_(node.tables(FlatNode::kProperties)) {}

  const FlatTable* find(std::string_view name) const {
    for (const FlatTable& table : tables_) {
      if (table.text(FlatProperties::kName) == name) return &table;
    }
    return nullptr;
  }

  bool is_true(std::string_view name) const {
    const FlatTable* found = find(name);
    return found && found->integers(FlatProperties::kBools, 1).contains(1);
  }

  Dims integers(std::string_view name) const {
    const FlatTable* found = find(name);
    if (!found) return {};
    return found->integers(FlatProperties::kInts, 4) + found->integers(FlatProperties::kLongs, 8);
  }

  bool says(std::string_view name, std::string_view word) const {
    const FlatTable* found = find(name);
    return found && std::ranges::count(found->texts(FlatProperties::kTexts), word) > 0;
  }

 private:
  std::vector<FlatTable> tables_;
};

/// Puts a legacy op's settings into the lists, as ops/nd4j/row.h has them.
void read_legacy(GraphBuilder& builder, const FlatTable& node, nd4j::OpNode& op) {
  const int32_t type = node.integer(FlatNode::kOpType, 1);
  const Properties properties(node);
  const bool has_flags = type >= FlatNode::kFirstReduction && type <= FlatNode::kLastReduction;
  if (type == FlatNode::kRandom) {
    if (!op.inputs.empty()) return;
    op.i_args = properties.integers("shape");
    // Two samplers state float64 whatever they give.
    if (properties.says("dataType", "FLOAT")) op.output_dtypes = {DType::kFloat32};
    if (properties.says("dataType", "HALF")) op.output_dtypes = {DType::kFloat16};
    if (properties.says("dataType", "BFLOAT16")) op.output_dtypes = {DType::kBFloat16};
    return;
  }
  // Zeros are room for the kernel's own sums, unless they are a condition's.
  if (!properties.find("mode") && std::ranges::count(op.t_args, 0) == std::ssize(op.t_args)) {
    op.t_args.clear();
  }
  if (node.has(FlatNode::kScalar)) {
    const NDArray scalar = read_array(node.table(FlatNode::kScalar), builder.budget);
    if (scalar.size() != 1) fail(ErrorCode::kFormat, "its scalar is ", describe(scalar));
    op.t_args = to_doubles(scalar);
    if (is_integer(scalar.dtype()) && std::abs(op.t_args[0]) >= 0x1p53) {
      op.inputs.push_back(builder.graph.add_constant(builder.made_up_name("scalar"), scalar));
      op.t_args.clear();
    }
  } else if (has_flags || type == FlatNode::kDistance || type == FlatNode::kVariance) {
    // With axes in an input, `dimensions` has only those of the last run.
    if (op.inputs.size() <= (type == FlatNode::kDistance ? 2 : 1)) {
      if (properties.is_true("isEmptyReduce")) fail(ErrorCode::kUnsupported, "no axes");
      op.i_args = node.integers(FlatNode::kDimensions, 4);
    }
    op.b_args = {op.b_args.empty() ? properties.is_true("keepDims") : op.b_args[0]};
    if (type == FlatNode::kVariance) op.b_args.push_back(properties.is_true("biasCorrected"));
  }
}

}  // namespace

Edge add_op_node(GraphBuilder& builder, const std::string& name, const FlatTable& node,
                 Edges inputs) {
  nd4j::OpNode op{node.text(FlatNode::kOpName),           std::move(inputs),
                  node.integers(FlatNode::kIArgs, 8),     node.doubles(FlatNode::kTArgs),
                  node.integers(FlatNode::kBArgs, 1),     dtypes_in(node, FlatNode::kDArgs),
                  dtypes_in(node, FlatNode::kOutputTypes)};
  if (!node.texts(FlatNode::kStrings).empty()) fail(ErrorCode::kUnsupported, "string arguments");
  if (node.integer(FlatNode::kOpType, 1) != FlatNode::kCustom) read_legacy(builder, node, op);
  // A strict attempt shows the settings that are not supported. Other errors wait for a run.
  Graph& graph = builder.graph;
  try {
    graph.set_lenient(false);
    const Edge edge = nd4j::add_op(graph, name, op);
    graph.set_lenient(true);
    return edge;
  } catch (const Error& error) {
    graph.set_lenient(true);
    if (error.code() != ErrorCode::kUnsupported) return nd4j::add_op(graph, name, op);
    const std::string_view message = error.what();
    fail(ErrorCode::kUnsupported, message.substr(message.rfind(": ") + 2));
  }
}

}  // namespace nd::samediff
