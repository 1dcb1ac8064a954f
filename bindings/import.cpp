#include "import.h"

#include <emscripten/bind.h>

#include "core/error.h"
#include "import/onnx/import.h"
#include "import/onnx/op_types.h"
#include "import/tensorflow/import.h"
#include "import/tensorflow/op_types.h"

namespace nd::bindings {
namespace {

using emscripten::val;

std::string_view bytes_of(Handle handle) {
  const NDArray file = borrow(handle);
  return {file.data<char>(), static_cast<size_t>(file.size())};
}

val entry_to_js(const OpTypes::Entry& entry) {
  val info = val::object();
  info.set("type", to_js(entry.type));
  info.set("op", to_js(entry.op));
  info.set("limits", to_js(entry.limits));
  return info;
}

val tensorflow_types() { return list_to_js(tensorflow::supported_types(), entry_to_js); }
val onnx_types() { return list_to_js(onnx::supported_types(), entry_to_js); }

}  // namespace

void import_tensorflow(SameDiff& sd, Handle file, double max_iterations) {
  tensorflow::import_graph_def(bytes_of(file), sd.graph(), static_cast<int64_t>(max_iterations));
}

void import_onnx(SameDiff& sd, Handle file, val external, double max_iterations) {
  std::vector<onnx::ExternalFile> files(external["length"].as<size_t>());
  for (size_t i = 0; i < files.size(); ++i) {
    files[i] = {from_js(external[i]["location"]), bytes_of(external[i]["file"].as<Handle>())};
  }
  onnx::import_model(bytes_of(file), files, sd.graph(), static_cast<int64_t>(max_iterations));
}

EMSCRIPTEN_BINDINGS(import) {
  emscripten::function("tensorflowTypes", guarded<tensorflow_types>);
  emscripten::function("onnxTypes", guarded<onnx_types>);
}

}  // namespace nd::bindings
