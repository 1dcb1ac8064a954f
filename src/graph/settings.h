#pragma once

#include "ops/registry/registry.h"

namespace nd {

/// Makes it an error for a gradient to reach a float setting, such as an epsilon, through these
/// results. It would otherwise be zero. A foreign op's list of floats only sizes its result.
void guard_settings(const RegisteredOp& op, std::span<const Value> arguments, Arrays& results);

}  // namespace nd
