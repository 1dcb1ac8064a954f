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

  /// Runs the program for such feeds, tracing it first if need be. `key` holds whatever else the
  /// function depends on. A run whose course depends on elements is no program, and is traced each
  /// time.
  Arrays run(const Arrays& feeds, const Dims& key, RunningStatistics& statistics,
             Function function);
  bool has(const Arrays& feeds, const Dims& key) { return find(feeds, key) != runs_.end(); }

  void drop() override { runs_.clear(); }

 private:
  struct Run {
    Dims key;
    Arrays feeds;  // only for their layouts
    Ref<Executable> executable;
    /// Their values are the program's last results.
    RunningStatistics statistics;
  };

  std::list<Run>::iterator find(const Arrays& feeds, const Dims& key);

  std::list<Run> runs_;  // the most recently used first
};

/// What a segment has computed, on the buffers that hold its bytes.
Arrays materialized(Arrays arrays);

}  // namespace nd
