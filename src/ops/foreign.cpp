#include "ops/foreign.h"

#include "ops/nd4j/table.h"
#include "ops/onnx/families.h"
#include "ops/tensorflow/families.h"

namespace nd {

void register_foreign_ops(std::vector<RegisteredOp>& ops) {
  register_families(tensorflow::kFamilies, ops);
  register_families(onnx::kFamilies, ops);
  nd4j::register_rows(ops);
}

void check_in_build(std::string_view /*op_name*/) {}

}  // namespace nd
