#include "import/onnx/importer.h"

#include "core/error.h"

namespace nd::onnx {
namespace {

constexpr uint64_t kMaxExpansion = 500'000;
/// Names grow with every level of nesting, and every node inside repeats them.
constexpr size_t kLongestStem = 256;

/// Its nodes, with those of its subgraphs. A long list of inputs or attributes counts as several.
uint64_t size_of(const Body& body) {
  constexpr size_t kItemsInNode = 8;
  uint64_t size =
      1 + body.initializers.size() + (body.inputs.size() + body.outputs.size()) / kItemsInNode;
  for (const NodeProto& node : body.nodes) {
    size += 1 + (node.inputs.size() + node.outputs.size() + node.attributes.size()) / kItemsInNode;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) size += size_of(*attribute.graph);
    }
  }
  return size;
}

}  // namespace

Importer::Importer(Model parsed, ExternalFiles files, Graph& graph, int64_t max_iterations,
                   Budget budget)
    : model(std::move(parsed)),
      files(files),
      graph(graph),
      max_iterations(max_iterations),
      budget(budget) {
  for (uint32_t i = 0; i < model.functions.size(); ++i) {
    function_places_.emplace(model.functions[i].key, i);
  }
}

Function* Importer::function_for(std::string_view key) {
  const auto found = function_places_.find(key);
  return found == function_places_.end() ? nullptr : &model.functions[found->second];
}

std::string Importer::made_up_name(std::string_view stem) {
  budget.spend(stem.size());
  // Numbered at once, since a branch or loop is added only after the nodes inside it.
  const bool is_long = stem.size() > kLongestStem;
  if (is_long) stem = "value";
  std::string name = is_long ? text(stem, "_", ++last_suffix_) : std::string(stem);
  while (graph.has_name(name) || model.graph.slot_of(name)) name = text(stem, "_", ++last_suffix_);
  return name;
}

void Importer::count_expansion(const Body& body) {
  expansion_ += size_of(body);
  if (expansion_ <= kMaxExpansion) return;
  fail(ErrorCode::kLimit, "the model's functions expand to more than ", kMaxExpansion, " nodes");
}

}  // namespace nd::onnx
