#include "graph/compiled_runs.h"

#include <algorithm>

#include "program/execution.h"
#include "program/trace.h"

namespace nd {
namespace {

constexpr size_t kMaxRuns = 8;

Arrays finish(Ref<Executable> executable, const Arrays& feeds, RunningStatistics& statistics) {
  Arrays results = Execution(std::move(executable)).run(feeds);
  const size_t count = results.size() - statistics.size();
  statistics.set_values({results.data() + count, statistics.size()});
  results.resize(count);
  return results;
}

}  // namespace

std::list<CompiledRuns::Run>::iterator CompiledRuns::find(const Arrays& feeds, const Dims& key) {
  return std::ranges::find_if(runs_, [&](const Run& run) {
    return run.key == key && std::ranges::equal(feeds, run.feeds, is_laid_out_as);
  });
}

Arrays CompiledRuns::run(const Arrays& feeds, const Dims& key, RunningStatistics& statistics,
                         Function function) {
  const auto found = find(feeds, key);
  if (found != runs_.end()) {
    // An allocation may drop the cache.
    std::list<Run> held;
    held.splice(held.begin(), runs_, found);
    Ref<Executable> executable = held.front().executable;
    statistics = held.front().statistics;
    runs_.splice(runs_.begin(), held);
    list();
    return finish(std::move(executable), feeds, statistics);
  }

  std::list<Run> added{{key}};
  Run& run = added.front();
  {
    Trace trace(Trace::Kind::kRun);
    for (const NDArray& x : feeds) run.feeds.push_back(trace.parameter_like(x));
    Arrays results = function(run.feeds, statistics);
    if (trace.is_segmented()) {
      trace.end_segment();
      trace.close();
      return materialized(std::move(results));
    }
    for (NDArray& value : statistics.take_values()) results.push_back(std::move(value));
    run.statistics = statistics;
    run.executable = Executable::compile(*trace.finish(std::move(results)));
  }
  Ref<Executable> executable = run.executable;
  runs_.splice(runs_.begin(), added);
  if (runs_.size() > kMaxRuns) runs_.pop_back();
  list();
  return finish(std::move(executable), feeds, statistics);
}

Arrays materialized(Arrays arrays) {
  for (NDArray& x : arrays) {
    if (!x || &x.buffer()->holder() == x.buffer()) continue;
    x = NDArray::over(Ref<Buffer>::share(&x.buffer()->holder()), x.header().offset, x.dtype(),
                      x.shape(), x.strides());
  }
  return arrays;
}

}  // namespace nd
