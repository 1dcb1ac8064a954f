// The members of DynamicCustomOp as JavaScript calls them, under ND4J's names.
#include <memory>

#include "core/error.h"
#include "custom_op.h"

namespace nd::bindings {
namespace {

using emscripten::val;
using List = DynamicCustomOp::List;

DynamicCustomOp* construct(const JsValue& arguments) {
  auto op = std::make_unique<DynamicCustomOp>(arguments[0].string("the op's name"));
  const std::vector<JsValue> all = arguments.items();
  op->construct(std::span(all).subspan(1));
  return op.release();
}

val items_to_js(const DynamicCustomOp& op, std::span<const NodeArgument> items) {
  val list = val::array();
  Arrays arrays;
  for (size_t i = 0; i < items.size(); ++i) {
    if (const auto* x = std::get_if<NDArray>(&items[i].literal)) {
      arrays.push_back(*x);
    } else {
      list.set(i, items[i].edges.empty() ? scalar_to_js(items[i].literal)
                                         : value_to_js(op.graph(), items[i].edges[0]));
    }
  }
  // These come last, as nothing may fail once JavaScript owns them.
  const val instances = arrays_to_js(arrays);
  for (size_t i = 0, next = 0; i < items.size(); ++i) {
    if (std::holds_alternative<NDArray>(items[i].literal)) list.set(i, instances[next++]);
  }
  return list;
}

size_t index_in(const DynamicCustomOp::Items& items, const JsValue& given) {
  const int64_t index = given.integer("the index");
  if (index >= 0 && std::cmp_less(index, items.size())) return index;
  fail(ErrorCode::kArgument, "expected an index in [0, ", items.size(), "), got ", index);
}

val item_at(const DynamicCustomOp& op, List list, const JsValue& index) {
  const DynamicCustomOp::Items& items = op.items(list);
  // As in ND4J, an array that is not there is null.
  const bool holds_arrays = list == List::kInputs || list == List::kOutputs;
  if (holds_arrays && std::cmp_greater_equal(index.integer("the index"), items.size()))
    return val::null();
  return items_to_js(op, {&items[index_in(items, index)], 1})[0];
}

template <List kList>
struct ListMembers {
  static void add(DynamicCustomOp& op, const JsValue& values) { op.add(kList, values.items()); }
  static val all(DynamicCustomOp& op, const JsValue&) { return items_to_js(op, op.items(kList)); }
  static val at(DynamicCustomOp& op, const JsValue& index) { return item_at(op, kList, index[0]); }
  static val count(DynamicCustomOp& op, const JsValue&) { return val(op.items(kList).size()); }

  static void bind(const emscripten::class_<DynamicCustomOp>& op,
                   const std::array<const char*, 4>& names) {
    op.function(names[0], member<add>)
        .function(names[1], member<all>)
        .function(names[2], member<at>)
        .function(names[3], member<count>);
  }
};

void set_input_argument(DynamicCustomOp& op, const JsValue& arguments) {
  op.set_input(index_in(op.items(List::kInputs), arguments[0]), arguments[1]);
}

void clear_arrays(DynamicCustomOp& op, const JsValue&) { op.clear_arrays(); }
void set_samediff(DynamicCustomOp& op, const JsValue& arguments) { op.set_graph(arguments[0]); }
val op_name(DynamicCustomOp& op, const JsValue&) { return to_js(op.name()); }

val tensorflow_names(DynamicCustomOp& op, const JsValue&) {
  return list_to_js(op.tensorflow_names(), to_js);
}

val tensorflow_name(DynamicCustomOp& op, const JsValue&) {
  if (op.tensorflow_names().size() == 1) return to_js(op.tensorflow_names()[0]);
  fail(ErrorCode::kUnsupported, op.tensorflow_names().empty()
                                    ? "ND4J's class names no TensorFlow op"
                                    : "there are several: call tensorflowNames()");
}

val onnx_name(DynamicCustomOp&, const JsValue&) {
  fail(ErrorCode::kUnsupported, "ND4J's class names no ONNX op");
}

val exec(DynamicCustomOp& op, const JsValue& arguments) {
  arguments.require_count(0, 0);
  return arrays_to_js(op.exec());
}

val output_shapes(DynamicCustomOp& op, const JsValue&) {
  return list_to_js(op.infer(), [](const NDArray& y) { return type_to_js(y)["shape"]; });
}

val output_dtypes(DynamicCustomOp& op, const JsValue& arguments) {
  const JsValue given = arguments[0];
  if (given.is_given() && !given.is_list()) given.refuse("a list of dtypes", "the inputs");
  std::vector<DType> dtypes;
  for (const JsValue& item : given.items()) dtypes.push_back(item.dtype("an input"));
  const bool has_inputs = !given.is_given() && !op.items(List::kInputs).empty();
  return list_to_js(has_inputs ? op.infer() : op.infer_from(dtypes),
                    [](const NDArray& y) { return type_to_js(y)["dtype"]; });
}

val output_variables(DynamicCustomOp& op, const JsValue& arguments) {
  const uint32_t node = op.node(arguments[0].is_given() ? arguments[0].string("name") : "");
  val list = val::array();
  for (uint32_t i = 0; i < op.graph().nodes()[node].outputs.size(); ++i) {
    list.set(i, value_to_js(op.graph(), {node, i}));
  }
  return list;
}

val output_variable(DynamicCustomOp& op, const JsValue& arguments) {
  return output_variables(op, arguments)[0];
}

/// The gradients that are given make no difference to zeros.
val do_diff(DynamicCustomOp& op, const JsValue&) {
  return list_to_js(std::array{op.do_diff()},
                    [&](Edge edge) { return value_to_js(op.graph(), edge); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(op_members) {
  const emscripten::class_<DynamicCustomOp> op("DynamicCustomOp");
  op.constructor(&constructor<construct>, emscripten::allow_raw_pointers())
      .function("$opName", member<op_name>)
      .function("$tensorflowName", member<tensorflow_name>)
      .function("$tensorflowNames", member<tensorflow_names>)
      .function("$onnxName", member<onnx_name>)
      .function("$setInputArgument", member<set_input_argument>)
      .function("$clearArrays", member<clear_arrays>)
      .function("$setSameDiff", member<set_samediff>)
      .function("$exec", member<exec>)
      .function("$calculateOutputShape", member<output_shapes>)
      .function("$calculateOutputDataTypes", member<output_dtypes>)
      .function("$outputVariables", member<output_variables>)
      .function("$outputVariable", member<output_variable>)
      .function("$doDiff", member<do_diff>);
  ListMembers<List::kInputs>::bind(
      op, {"$addInputArgument", "$inputArguments", "$getInputArgument", "$numInputArguments"});
  ListMembers<List::kOutputs>::bind(
      op, {"$addOutputArgument", "$outputArguments", "$getOutputArgument", "$numOutputArguments"});
  ListMembers<List::kIArgs>::bind(op,
                                  {"$addIArgument", "$iArgs", "$getIArgument", "$numIArguments"});
  ListMembers<List::kTArgs>::bind(op,
                                  {"$addTArgument", "$tArgs", "$getTArgument", "$numTArguments"});
  ListMembers<List::kBArgs>::bind(op,
                                  {"$addBArgument", "$bArgs", "$getBArgument", "$numBArguments"});
  ListMembers<List::kDArgs>::bind(op,
                                  {"$addDArgument", "$dArgs", "$getDArgument", "$numDArguments"});
}

}  // namespace nd::bindings
