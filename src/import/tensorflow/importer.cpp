#include "import/tensorflow/importer.h"

#include "core/error.h"
#include "import/tensorflow/op_types.h"

namespace nd::tensorflow {

Function::Function(FunctionDef definition)
    : body(std::move(definition.nodes)),
      argument_count(definition.argument_count),
      results(std::move(definition.results)),
      effects(std::move(definition.effects)) {
  for (NodeInput& result : results) body.resolve(result, "result");
  for (NodeInput& effect : effects) body.resolve(effect, "result");
  for (uint32_t i = 0; i < results.size(); ++i)
    result_places.emplace(definition.result_names[i], i);
}

uint32_t Function::result_index(std::string_view name) const {
  const auto found = result_places.find(name);
  if (found != result_places.end()) return found->second;
  fail(ErrorCode::kFormat, "a called function has no output '", name, "'");
}

Importer::Importer(GraphDef file, Graph& graph, int64_t max_iterations, StreamedFile source)
    // The nodes of a loop are translated for its condition and for its body.
    : GraphBuilder(graph, {std::max<uint64_t>(file.byte_count, source.size), 2 * file.nodes.size(),
                           max_iterations}),
      source(std::move(source)),
      root(std::move(file.nodes)),
      producer_version(file.producer_version),
      library_(std::move(file.functions)),
      functions_(library_.size()),
      gradients_(file.gradients.begin(), file.gradients.end()) {
  for (uint32_t i = 0; i < library_.size(); ++i) function_places_.emplace(library_[i].first, i);
}

Function* Importer::function_named(std::string_view name) try {
  const auto found = function_places_.find(name);
  if (found == function_places_.end()) return nullptr;
  std::unique_ptr<Function>& function = functions_[found->second];
  if (!function) function = std::make_unique<Function>(FunctionDef(library_[found->second].second));
  return function.get();
} catch (...) {
  rethrow_in(text("function '", name, "'"));
}

Function* Importer::function_called_by(const NodeDef& node) {
  const Role role = role_of(node.op);
  if (role != Role::kCall && role != Role::kOp) return nullptr;
  return function_named(role == Role::kCall ? node.function("f") : node.op);
}

std::string_view Importer::gradient_of(std::string_view name) const {
  const auto found = gradients_.find(name);
  return found == gradients_.end() ? "" : found->second;
}

void Importer::count_node(const NodeDef& node) {
  budget.spend(Budget::kEdgeBytes * node.inputs.size());
  for (const auto& [key, value] : node.attributes) budget.spend(1 + key.size() + value.size());
  count_nodes(1);
}

}  // namespace nd::tensorflow
