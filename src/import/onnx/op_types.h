#pragma once

#include "import/translate.h"

namespace nd::onnx {

/// The op types that become ops.
const OpTypes& op_types();

/// What the importer itself makes of an op type.
enum class Role : uint8_t { kConstant, kIdentity, kIf, kLoop, kScan, kSequenceMap, kOp };

Role role_of(std::string_view type);

/// Those of both kinds.
std::vector<OpTypes::Entry> supported_types();

/// Fails unless we know what the op type means in that opset of the default domain.
void check_opset(std::string_view type, int64_t opset);

}  // namespace nd::onnx
