#include "import/onnx/import.h"

#include "core/error.h"
#include "import/file_kind.h"
#include "import/onnx/scope.h"
#include "import/weights.h"

namespace nd::onnx {
namespace {

Model parse(std::string_view file) try { return Model(file); } catch (...) {
  rethrow_in("could not read the file as an ONNX model");
}

}  // namespace

void import_model(std::string_view file, ExternalFiles files, Graph& graph,
                  int64_t max_iterations) {
  refuse_other_kinds(file, FileKind::kOnnx);
  uint64_t bytes = file.size();
  for (const ExternalFile& external : files) bytes += external.bytes.size();
  Importer importer(parse(file), files, graph, max_iterations, Budget(bytes));
  graph.set_lenient(true);
  const Edges outputs = Scope(importer).translate_all({});
  importer.files.check_sizes();
  graph.set_lenient(false);
  graph.declare({outputs, static_cast<uint32_t>(graph.nodes().size())});
  mark_weights(graph, importer.weights);
}

}  // namespace nd::onnx
