#include "import/tensorflow/needed_values.h"

#include "import/tensorflow/op_types.h"

namespace nd::tensorflow {
namespace {

/// Deeper calls are taken to need every argument, since the stack is small.
constexpr int kMaxDepth = 16;

/// Empty if the node is no call that can be followed.
std::vector<bool> needed_arguments(Importer& importer, const NodeDef& node, int depth) {
  if (role_of(node.op) != Role::kCall || depth == kMaxDepth) return {};
  const std::optional<std::string_view> attribute = node.message("f", NodeDef::kFunction);
  Function* function = attribute ? importer.function_named(Field::last(*attribute, 1)) : nullptr;
  if (!function) return {};
  if (!function->needed_arguments) {
    function->needed_arguments.emplace();  // the answer to a call of itself
    std::vector<bool> needed =
        needed_values(importer, function->body, function->results, depth + 1);
    needed.resize(function->argument_count);
    function->needed_arguments = std::move(needed);
  }
  return *function->needed_arguments;
}

}  // namespace

std::vector<bool> needed_values(Importer& importer, const Body& body,
                                std::span<const NodeInput> results, int depth) {
  std::vector<bool> needed(body.nodes().size());
  std::vector<uint32_t> pending;
  const auto need = [&](const NodeInput& input) {
    if (input.is_control || needed[input.source]) return;
    needed[input.source] = true;
    pending.push_back(input.source);
  };
  for (const NodeInput& result : results) need(result);
  while (!pending.empty()) {
    const NodeDef& node = body.nodes()[pending.back()];
    pending.pop_back();
    const std::vector<bool> arguments = needed_arguments(importer, node, depth);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (i >= arguments.size() || arguments[i]) need(node.inputs[i]);
    }
  }
  return needed;
}

}  // namespace nd::tensorflow
