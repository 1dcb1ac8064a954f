#include "import/tensorflow/import.h"

#include "core/error.h"
#include "import/file_kind.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/scope.h"

namespace nd::tensorflow {
namespace {

GraphDef parse(std::string_view file) try { return GraphDef(file); } catch (...) {
  rethrow_in("could not read the file as a binary TensorFlow GraphDef");
}

/// A GraphDef names no outputs: they are the results of the nodes that nothing reads.
bool gives_outputs(const Body& body, uint32_t node) {
  const Role role = role_of(body.nodes()[node].op);
  return !body.is_read(node) && role != Role::kPlaceholder && role != Role::kConstant &&
         role != Role::kAssert && role != Role::kVariable && !is_a(body.nodes()[node], "Switch");
}

}  // namespace

void import_graph_def(const StreamedFile& file, Graph& graph, int64_t max_iterations) {
  refuse_other_kinds(file.bytes, FileKind::kGraphDef);
  Importer importer(parse(file.bytes), graph, max_iterations, file);
  Scope scope(importer);
  std::vector<Edge> outputs;
  for (uint32_t n = 0; n < importer.root.nodes().size(); ++n) {
    if (importer.root.is_in_loop(n)) continue;
    const Symbols& values = scope.require(n).values;
    if (!gives_outputs(importer.root, n)) continue;
    for (const Symbol& value : values) outputs.push_back(scope.edge_of(value));
  }
  importer.finish(outputs);
}

}  // namespace nd::tensorflow
