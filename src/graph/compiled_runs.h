#pragma once

#include <list>

#include "core/cache.h"
#include "core/function_ref.h"
#include "graph/statistics.h"
#include "program/executable.h"

namespace nd {

/// The programs of one plan, for the latest layouts of its feeds.
class CompiledRuns : public Cache {
 public:
  /// Calls the graph's ops on placeholders for the feeds.
  using Function = FunctionRef<Arrays(Arrays feeds, RunningStatistics& statistics)>;

  /// Runs the program for such feeds and that `mode`, tracing it first if need be. A run whose
  /// course depends on elements is no program, and is traced each time.
  Arrays run(const Arrays& feeds, int mode, RunningStatistics& statistics, Function function);

  void drop() override { runs_.clear(); }

 private:
  struct Run {
    int mode;
    Arrays feeds;  // only for their layouts
    Ref<Executable> executable;
    /// Their values are the program's last results.
    RunningStatistics statistics;
  };

  std::list<Run> runs_;  // the most recently used first
};

/// What a segment has computed, on the buffers that hold its bytes.
Arrays materialized(Arrays arrays);

}  // namespace nd
