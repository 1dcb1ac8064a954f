#pragma once

#include "array/tape.h"
#include "graph/plan.h"

namespace nd {

/// Runs a plan, given a value for each of its feeds, and gives its fetches. With a tape, every
/// fetch but the first is watched from where it arises.
Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape = nullptr);

}  // namespace nd
