#include "ops/onnx/families.h"

namespace nd::onnx {

std::span<const Op> control_ops() { return {}; }

}  // namespace nd::onnx
