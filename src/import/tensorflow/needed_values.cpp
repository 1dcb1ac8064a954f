#include "import/tensorflow/needed_values.h"

#include <numeric>

#include "import/tensorflow/op_types.h"

namespace nd::tensorflow {
namespace {

/// Deeper calls are taken to need every argument, since the stack is small.
constexpr int kMaxDepth = 16;

/// Empty if the node is no call that can be followed.
std::vector<bool> needed_arguments(Importer& importer, const NodeDef& node, int depth) {
  Function* function = depth < kMaxDepth ? importer.function_called_by(node) : nullptr;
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

std::vector<bool> assigned_arguments(Importer& importer, const NodeDef& node, int depth) {
  if (is_assignment(node.op)) return {true};
  Function* function = depth < kMaxDepth ? importer.function_called_by(node) : nullptr;
  if (!function) return {};
  if (!function->assigned_arguments) {
    function->assigned_arguments.emplace();
    std::vector<uint32_t> all(function->body.nodes().size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<bool> assigned = assigned_values(importer, function->body, all, depth + 1);
    assigned.resize(function->argument_count);
    function->assigned_arguments = std::move(assigned);
  }
  return *function->assigned_arguments;
}

}  // namespace

std::vector<bool> assigned_values(Importer& importer, const Body& body,
                                  const std::vector<uint32_t>& nodes, int depth) {
  std::vector<bool> assigned(body.nodes().size());
  for (uint32_t n : nodes) {
    const NodeDef& node = body.nodes()[n];
    const std::vector<bool> arguments = assigned_arguments(importer, node, depth);
    for (size_t i = 0; i < std::min(arguments.size(), node.inputs.size()); ++i) {
      if (arguments[i]) assigned[body.origin_of(node.inputs[i]).source] = true;
    }
  }
  return assigned;
}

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
