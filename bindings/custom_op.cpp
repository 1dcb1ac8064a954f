#include "custom_op.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/foreign.h"
#include "ops/nd4j/table.h"
#include "ops/registry/invoke.h"
#include "primitives/convert.h"

namespace nd::bindings {
namespace {

constexpr std::string_view kPrefix = "nd4j.";

const RegisteredOp& nd4j_op(std::string_view name) {
  if (const RegisteredOp* op = op_named(text(kPrefix, name))) return *op;
  check_in_build(text(kPrefix, name));
  std::vector<std::string_view> names;
  for (const RegisteredOp& op : all_ops()) {
    if (op.nd4j_row()) names.push_back(std::string_view(op.name()).substr(kPrefix.size()));
  }
  fail(ErrorCode::kUnsupported, "ND4J's op '", name, "' is not supported", suggestion(name, names));
}

double to_double(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* large = std::get_if<uint64_t>(&value)) return static_cast<double>(*large);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  return std::get<double>(value);
}

const NDArray& array_in(const NodeArgument& item) { return std::get<NDArray>(item.literal); }

}  // namespace

DynamicCustomOp::DynamicCustomOp(std::string_view name) : op_(nd4j_op(name)) {}

std::string_view DynamicCustomOp::name() const {
  return std::string_view(op_.name()).substr(op_.nd4j_row() ? kPrefix.size() : 0);
}

void DynamicCustomOp::construct(std::span<const JsValue> arguments) {
  if (arguments.empty()) return;
  if (arguments[0].is_graph()) set_graph(arguments[0]);
  if (read_form(arguments.subspan(is_in_graph() ? 1 : 0))) return;
  fail(ErrorCode::kArgument, "no constructor takes these ", arguments.size(), " arguments");
}

bool DynamicCustomOp::read_form(std::span<const JsValue> arguments) {
  constexpr List kOrder[] = {kInputs, kOutputs, kTArgs, kIArgs};
  if (arguments.size() > (is_in_graph() ? 1 : std::size(kOrder))) return false;
  for (size_t i = 0; i < arguments.size(); ++i) add(kOrder[i], arguments[i].items());
  return true;
}

void DynamicCustomOp::set_graph(const JsValue& graph) {
  if (is_in_graph()) fail(ErrorCode::kArgument, "the op has a graph already");
  graph.graph();
  graph_ = graph;
}

SameDiff& DynamicCustomOp::samediff() const {
  if (!is_in_graph()) fail(ErrorCode::kArgument, "the op was not made in a graph");
  return graph_.graph();
}

void DynamicCustomOp::check_open() const {
  if (node_) fail(ErrorCode::kArgument, "this op is a node, whose arguments cannot change");
}

NodeArgument DynamicCustomOp::read(List list, const JsValue& value) const {
  const char* role = kListNames[list];
  switch (list) {
    case kInputs:
      if (!value.is_variable()) return {value.array(role)};
      if (!is_in_graph()) value.refuse("an array, as the op has no SameDiff,", role);
      return {{}, {value.edge(graph(), role)}};
    case kIArgs:
      return {value.integer(role)};
    case kTArgs:
      return {value.scalar(role)};
    case kBArgs:
      return {value.boolean(role)};
    case kDArgs:
      return {value.dtype(role)};
    default:
      if (!value.is_array()) value.refuse("an NDArray", role);
      return {value.array(role)};
  }
}

void DynamicCustomOp::add(List list, std::span<const JsValue> values) {
  check_open();
  Items longer = lists_[list];
  for (const JsValue& value : values) {
    // Java's int[] and its kin stand for their items.
    const bool is_several = list != kInputs && value.is_list();
    for (const JsValue& item : is_several ? value.items() : std::vector{value}) {
      longer.push_back(read(list, item));
    }
  }
  lists_[list] = std::move(longer);
}

void DynamicCustomOp::set_input(size_t index, const JsValue& value) {
  check_open();
  lists_[kInputs][index] = read(kInputs, value);
}

void DynamicCustomOp::clear_arrays() {
  check_open();
  lists_[kInputs].clear();
  lists_[kOutputs].clear();
  results_.clear();
}

const DynamicCustomOp::Items& DynamicCustomOp::items(List list) const {
  return list == kOutputs && lists_[list].empty() ? results_ : lists_[list];
}

DynamicCustomOp::Items DynamicCustomOp::arguments(const Items& inputs) const {
  Items all(schema().parameters.size());
  Arrays arrays;
  Dims integers;
  Dims flags;
  std::vector<double> reals;
  std::string dtypes;
  for (const NodeArgument& input : inputs) {
    input.edges.empty() ? arrays.push_back(array_in(input))
                        : all[kInputs].edges.push_back(input.edges[0]);
  }
  for (const NodeArgument& item : lists_[kIArgs])
    integers.push_back(std::get<int64_t>(item.literal));
  for (const NodeArgument& item : lists_[kTArgs]) reals.push_back(to_double(item.literal));
  for (const NodeArgument& item : lists_[kBArgs]) flags.push_back(std::get<bool>(item.literal));
  for (const NodeArgument& item : lists_[kDArgs]) {
    dtypes += text(dtypes.empty() ? "" : " ", std::get<DType>(item.literal));
  }
  if (!arrays.empty()) all[kInputs].literal = std::move(arrays);
  if (!integers.empty()) all[kIArgs].literal = std::move(integers);
  if (!reals.empty()) all[kTArgs].literal = std::move(reals);
  if (!flags.empty()) all[kBArgs].literal = std::move(flags);
  if (!dtypes.empty()) all[kDArgs].literal = std::move(dtypes);
  if (const auto dtype = output_dtype()) all[nd4j::kDTypeParameter].literal = *dtype;
  return all;
}

std::optional<DType> DynamicCustomOp::output_dtype() const {
  if (lists_[kOutputs].empty()) return std::nullopt;
  return array_in(lists_[kOutputs][0]).dtype();
}

const NDArray& DynamicCustomOp::array_of(const NodeArgument& input) const {
  return input.edges.empty() ? array_in(input) : graph().value_at(input.edges[0]);
}

Arrays DynamicCustomOp::input_arrays() const {
  require_inputs();
  Arrays arrays;
  for (const NodeArgument& input : lists_[kInputs]) {
    arrays.push_back(array_of(input));
    if (!arrays.back()) fail(ErrorCode::kUnsupported, "an input follows an unsupported node");
  }
  return arrays;
}

std::vector<Value> DynamicCustomOp::values(const Arrays& inputs) const {
  Items items;
  for (const NDArray& x : inputs) items.push_back({x});
  std::vector<Value> all;
  for (NodeArgument& argument : arguments(items)) all.push_back(std::move(argument.literal));
  return all;
}

Arrays DynamicCustomOp::exec() {
  if (is_in_graph()) fail(ErrorCode::kArgument, "this op is a node; run it with sd.output()");
  const std::vector<Value> all = values(input_arrays());
  Arrays results;
  for (const NodeArgument& output : lists_[kOutputs]) results.push_back(array_in(output));
  results_.clear();
  if (results.empty()) {
    call_op(op_, all, results);
  } else {
    call_op_into(op_, all, results);
  }
  for (const NDArray& y : results) results_.push_back({y});
  return results;
}

Arrays DynamicCustomOp::infer() const {
  return node_ ? graph().nodes().at(*node_).outputs : infer_op(op_, values(input_arrays()));
}

Arrays DynamicCustomOp::infer_from(const std::vector<DType>& input_dtypes) const {
  Arrays types;
  for (const DType dtype : input_dtypes) types.push_back(NDArray::without_rank(dtype));
  return infer_dtypes(op_, values(types));
}

uint32_t DynamicCustomOp::add_node(const std::string& given_name) const {
  SameDiff& sd = samediff();
  Graph& graph = sd.graph();
  require_inputs();
  if (!lists_[kOutputs].empty()) fail(ErrorCode::kArgument, "outputs cannot be used in a graph");
  const size_t count = graph.nodes().size();
  try {
    Items inputs = lists_[kInputs];
    for (NodeArgument& input : inputs) {
      if (!input.edges.empty()) continue;
      input = {{}, {graph.add_constant(graph.unused_name("_constant"), copy(array_in(input)))}};
    }
    const std::string node_name = given_name.empty() ? graph.unused_name(name()) : given_name;
    return graph.add_op(node_name, op_, arguments(inputs)).node;
  } catch (...) {
    sd.truncate(count, graph.regions().size());
    throw;
  }
}

uint32_t DynamicCustomOp::node(const std::string& name) {
  if (!node_) node_ = add_node(name);
  const std::string& actual = graph().nodes().at(*node_).name;
  if (!name.empty() && name != actual)
    fail(ErrorCode::kArgument, "this op is the node '", actual, "' already");
  return *node_;
}

Edge DynamicCustomOp::do_diff() {
  if (!has_zero_gradient()) {
    fail(ErrorCode::kGradient, "ND4J's class has no doDiff: ask the graph for gradients");
  }
  samediff();
  require_inputs();
  DynamicCustomOp zeros("zeroslike");
  zeros.graph_ = graph_;
  zeros.lists_[kInputs] = {lists_[kInputs][0]};
  return {zeros.node()};
}

}  // namespace nd::bindings
