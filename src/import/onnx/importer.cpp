#include "import/onnx/importer.h"

namespace nd::onnx {
namespace {

constexpr size_t kMaxNameLength = 256;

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

Importer::Importer(Model parsed, ExternalData files, Graph& graph, int64_t max_iterations,
                   uint64_t file_bytes)
    : GraphBuilder(graph, {.file_bytes = file_bytes,
                           .max_iterations = max_iterations,
                           .max_name_length = kMaxNameLength}),
      model(std::move(parsed)),
      files(std::move(files)) {
  for (uint32_t i = 0; i < model.functions.size(); ++i) {
    function_places_.emplace(model.functions[i].key, i);
  }
}

Function* Importer::function_for(std::string_view key) {
  const auto found = function_places_.find(key);
  return found == function_places_.end() ? nullptr : &model.functions[found->second];
}

void Importer::count_expansion(const Body& body) { count_nodes(size_of(body)); }

bool Importer::file_has(std::string_view name) const {
  return model.graph.slot_of(name).has_value();
}

}  // namespace nd::onnx
