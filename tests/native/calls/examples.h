#pragma once

#include "argument_maker.h"

namespace nd {

/// Right calls of an op whose arguments must agree too closely for a search to come upon one
/// soon, or upon one with a window of some size.
std::vector<Call> example_calls(const RegisteredOp& op);

}  // namespace nd
