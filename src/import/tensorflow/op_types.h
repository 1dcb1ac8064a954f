#pragma once

#include "import/translate.h"

namespace nd::tensorflow {

/// The op types that become ops.
const OpTypes& op_types();

/// What the importer itself makes of an op type.
enum class Role : uint8_t {
  kPlaceholder,
  kConstant,
  kNothing,
  kFirstInput,
  kAllInputs,
  kAssert,
  kMerge,
  kCall,
  kIf,
  kCase,
  kWhile,
  kVariable,
  kOp,
};

Role role_of(std::string_view type);

/// Whether a control input must run an op of that type, though nothing reads its results.
bool has_effect(std::string_view type);

/// Whether it gives all of its first input a new value, or adds to it or subtracts from it.
bool is_assignment(std::string_view type);

/// Those of both kinds.
std::vector<OpTypes::Entry> supported_types();

}  // namespace nd::tensorflow
