#pragma once

#include "argument_maker.h"

namespace nd {

/// Right calls of an op whose arguments must agree too closely for a search to come upon one
/// soon, or upon one with a window of some size. ND4J's ops take those in
/// scripts/fixtures/nd4j-calls, among which are some to be refused.
std::vector<Call> example_calls(const RegisteredOp& op);

}  // namespace nd
