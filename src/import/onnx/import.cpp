#include "import/onnx/import.h"

#include "core/error.h"
#include "import/file_kind.h"
#include "import/onnx/scope.h"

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
  Importer importer(parse(file), files, graph, max_iterations, bytes);
  const Edges outputs = Scope(importer).translate_all({});
  importer.files.check_sizes();
  importer.finish(outputs);
}

}  // namespace nd::onnx
