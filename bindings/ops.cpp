#include <emscripten/bind.h>

#include "boundary.h"
#include "core/lasting.h"
#include "core/text.h"
#include "frame.h"
#include "ops/registry/invoke.h"

// Ops are known to JavaScript by their place in the registry. Their arguments are in the frame.
namespace nd::bindings {
namespace {

using emscripten::val;

/// No op has more parameters, and few calls have more results.
constexpr size_t kUsualCount = 32;

/// The lists of one call, emptied after it but kept, so that a call allocates none.
class Call {
 public:
  explicit Call(uint32_t index) : op(all_ops()[index]) {
    if (results.capacity() != 0) return;
    const Lasting lasting;
    values.reserve(kUsualCount);
    results.reserve(kUsualCount);
  }
  ~Call() { reset_call(); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  std::span<const Value> read_values() {
    frame.values(op.schema(), values);
    return values;
  }

  const RegisteredOp& op;
  FrameReader frame;
  static inline std::vector<Value> values;
  static inline Arrays results;
};

void run(uint32_t index) {
  Call call(index);
  const std::span<const Value> values = call.read_values();
  release_large_frame();
  call_op(call.op, values, Call::results);
  write_results(Call::results);
}

/// The list of outputs follows the arguments.
void run_into(uint32_t index) {
  Call call(index);
  const std::span<const Value> values = call.read_values();
  call_op_into(call.op, values, std::get<Arrays>(call.frame.value()));
}

val infer(uint32_t index) {
  Call call(index);
  return list_to_js(infer_op(call.op, call.read_values()), type_to_js);
}

val parameter_to_js(const Parameter& parameter) {
  val info = val::object();
  info.set("name", to_js(parameter.name));
  const std::string_view after_words =
      parameter.type_text.substr(parameter.type_text.rfind('|') + 1);
  info.set("type", to_js(parameter.type == ParameterType::kChoice ? "choice" : after_words));
  info.set("choices", list_to_js(parameter.choices, to_js));
  info.set("defaultText", to_js(parameter.default_text));
  info.set("optional", parameter.optional);
  info.set("namedOnly", parameter.named_only);
  return info;
}

val result_to_js(const Result& result) {
  val info = val::object();
  info.set("name", to_js(result.name));
  info.set("dtypeRule", to_js(result.dtype_rule));
  info.set("isList", result.is_list);
  return info;
}

val describe_op(const std::string& name) {
  const RegisteredOp& op = find_op(name);
  val info = val::object();
  info.set("index", static_cast<uint32_t>(&op - all_ops().data()));
  info.set("name", to_js(op.name()));
  info.set("path", to_js(op.path()));
  info.set("aliases", list_to_js(op.aliases(), to_js));
  info.set("doc", to_js(op.definition().doc));
  info.set("parameters", list_to_js(op.schema().parameters, parameter_to_js));
  info.set("results", list_to_js(op.schema().results, result_to_js));
  info.set("isMethod", op.has(kMethod));
  info.set("isPredicate", op.has(kPredicate));
  info.set("isVariadic", op.has(kVariadic));
  info.set("listsVectors", op.has(kListsVectors));
  info.set("isView", op.has(kView));
  info.set("differentiable", !op.has(kNoGradient));
  info.set("nd4jLayout", to_js(op.definition().nd4j_layout));
  return info;
}

val op_names() {
  std::vector<std::string_view> names;
  for (const RegisteredOp& op : all_ops()) {
    if (!op.has(kHidden) && !op.is_foreign()) names.push_back(op.name());
  }
  return list_to_js(names, to_js);
}

val all_op_names() {
  return list_to_js(all_ops(), [](const RegisteredOp& op) { return to_js(op.name()); });
}

/// The candidates are apart by spaces.
val suggest(const std::string& name, const std::string& candidates) {
  return to_js(suggestion(name, split_outside_brackets(candidates, ' ')));
}

}  // namespace

void reset_call() {
  Call::values.clear();
  Call::results.clear();
  if (Call::results.capacity() != kUsualCount) Call::results = Arrays();
}

EMSCRIPTEN_BINDINGS(ops) {
  emscripten::function("run", guarded<run>);
  emscripten::function("runInto", guarded<run_into>);
  emscripten::function("infer", guarded<infer>);
  emscripten::function("describeOp", guarded<describe_op>);
  emscripten::function("opNames", guarded<op_names>);
  emscripten::function("allOpNames", guarded<all_op_names>);
  emscripten::function("suggest", guarded<suggest>);
}

}  // namespace nd::bindings
