#pragma once

#include "array/tape.h"
#include "core/function_ref.h"
#include "graph/plan.h"
#include "graph/statistics.h"

namespace nd {

/// Told of each node that has run, apart from those inside branches and loops.
using NodeObserver = FunctionRef<void(uint32_t node)>;

/// Runs a plan, given a value for each of its feeds, and gives its fetches. With a tape, every
/// fetch but the first is watched from where it arises.
Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape = nullptr,
               const NodeObserver* observer = nullptr, RunningStatistics* statistics = nullptr);

}  // namespace nd
