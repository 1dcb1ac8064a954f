// What the module of nd4wasm/core has in place of ops/foreign.cpp and import.cpp.
#include "core/error.h"
#include "import.h"
#include "ops/foreign.h"

namespace nd {

void register_foreign_ops(std::vector<RegisteredOp>& /*ops*/) {}

void check_in_build(std::string_view op_name) {
  if (op_name.starts_with("tf.") || op_name.starts_with("onnx.") || op_name.starts_with("nd4j.")) {
    fail(ErrorCode::kUnsupported, "'nd4wasm/core' leaves out the importers' ops, such as '",
         op_name, "': import from 'nd4wasm' instead");
  }
}

void bindings::bind_importers(const emscripten::class_<SameDiff>& /*graph*/) {}

}  // namespace nd
