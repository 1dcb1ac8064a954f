#include "graph/samediff.h"

#include <algorithm>

#include "array/assign.h"
#include "array/deferral.h"
#include "array/elements.h"
#include "array/list.h"
#include "core/error.h"
#include "primitives/backward.h"
#include "primitives/convert.h"

namespace nd {
namespace {

constexpr size_t kCachedPlans = 16;

/// The tape of the run in progress. It is off the stack, so that it outlasts an interrupted one.
struct RunTape : Tape {
  RunTape() { latest = this; }
  ~RunTape() { latest = nullptr; }

  static inline RunTape* latest = nullptr;
};

NDArray checked_feed(const Graph& graph, const Feed& feed) try {
  const NDArray& type = graph.value_at(feed.edge);
  if (!type) return feed.value;
  const NDArray& value = feed.value;
  const bool same_shape = !type.has_rank() || shapes_agree(type.shape(), value.shape());
  if (same_shape && value.dtype() == type.dtype()) return value;
  fail(same_shape ? ErrorCode::kDType : ErrorCode::kShape, "expected ", describe(type), ", got ",
       describe(value));
} catch (...) {
  rethrow_in(text("feed '", graph.name_of(feed.edge), "'"));
}

Arrays checked_feeds(const Graph& graph, std::span<const Feed> feeds) {
  Arrays values;
  for (const Feed& feed : feeds) values.push_back(checked_feed(graph, feed));
  return values;
}

Arrays checked_results(const Graph& graph, const Plan& plan, Arrays results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] && !ArrayList::is_in(results[i])) continue;
    fail(ErrorCode::kArgument, "'", graph.name_of(plan.fetches[i]),
         results[i] ? "' is a list of arrays, which cannot be fetched"
                    : "' has no value in this run: it stands on a branch that was not taken");
  }
  return results;
}

void collect_streams(const Graph& graph, const Plan& plan, std::vector<RandomStream*>& streams) {
  for (const Plan::Step& step : plan.steps) {
    for (const Plan& block : step.blocks) collect_streams(graph, block, streams);
    for (const NodeArgument& argument : graph.nodes()[step.node].arguments) {
      const auto* stream = std::get_if<Ref<RandomStream>>(&argument.literal);
      if (stream) streams.push_back(stream->get());
    }
  }
}

}  // namespace

Arrays SameDiff::output(std::span<const Feed> feeds, const std::vector<Edge>& fetches,
                        bool training, bool optimize, const NodeObserver* observer) {
  const RunMode mode(training);
  Plans& plans = plans_for(feeds, fetches);
  Arrays values = checked_feeds(graph_, feeds);
  // Inside grad(), each primitive must be seen by the tape.
  if (optimize && !Tape::any_recording()) {
    if (std::optional<Arrays> results = try_optimized(plans, values)) return std::move(*results);
  }
  values = execute(graph_, plans.plain, std::move(values), nullptr, observer);
  return unshared(checked_results(graph_, plans.plain, std::move(values)));
}

std::optional<Arrays> SameDiff::try_optimized(Plans& plans, const Arrays& feeds) {
  std::vector<RandomStream::State> states;
  states.reserve(plans.streams.size());
  for (const RandomStream* stream : plans.streams) states.push_back(stream->state);
  try {
    return unshared(checked_results(graph_, plans.plain, run_optimized(plans, feeds)));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is handled below
  }
  for (size_t i = 0; i < states.size(); ++i) plans.streams[i]->state = states[i];
  Cache::drop_all();
  Buffer::forget_addresses();
  return std::nullopt;
}

Arrays SameDiff::run_optimized(Plans& plans, Arrays feeds) {
  const Cache::InUse in_use;
  if (!plans.folded || plans.generation != constants_.generation()) {
    plans.folded.reset();
    plans.generation = constants_.generation();
    std::vector<Edge> fed = plans.plain.feeds;
    for (Edge edge : constants_.fold(graph_, plans.plain)) fed.push_back(edge);
    plans.folded.emplace(graph_, std::move(fed), plans.plain.fetches);
  }
  for (Edge edge : std::span(plans.folded->feeds).subspan(feeds.size())) {
    feeds.push_back(constants_.at(edge));
  }
  const Deferral deferral(true);
  Arrays results = execute(graph_, *plans.folded, std::move(feeds));
  for (size_t i = 0; i < results.size(); ++i) {
    try {
      if (results[i]) results[i].data();
    } catch (...) {
      rethrow_in(in_node(graph_.nodes()[plans.plain.fetches[i].node].name));
    }
  }
  return results;
}

Arrays SameDiff::value_and_gradients(std::span<const Feed> feeds, Edge of,
                                     const std::vector<Edge>& targets, bool training,
                                     bool zeros_for_unreached) {
  std::vector<Edge> fetches = targets;
  fetches.insert(fetches.begin(), of);
  const Plan& plan = plans_for(feeds, fetches).plain;
  Arrays results;
  {
    const auto tape = std::make_unique<RunTape>();
    Arrays values;
    {
      const RunMode mode(training);
      RunningStatistics statistics;
      values = checked_results(graph_, plan,
                               execute(graph_, plan, checked_feeds(graph_, feeds), tape.get(),
                                       nullptr, training ? &statistics : nullptr));
      statistics.finish();
      statistics_ = std::move(statistics);
    }
    results = (zeros_for_unreached ? backward : reached_gradients)(
        *tape, values[0], scalar(1, values[0].dtype()), {values.data() + 1, targets.size()});
    results.insert(results.begin(), values[0]);
  }
  return unshared(std::move(results));
}

void SameDiff::reset_tape() {
  if (RunTape::latest) RunTape::latest->stop();
}

void SameDiff::truncate(size_t nodes, size_t regions) {
  if (nodes < planned_count_) forget_plans();
  graph_.truncate(nodes, regions);
}

void SameDiff::forget_plans() {
  plans_.clear();
  constants_.drop();
  planned_count_ = 0;
}

SameDiff::Plans& SameDiff::plans_for(std::span<const Feed> feeds,
                                     const std::vector<Edge>& fetches) {
  if (thawed_count_ != graph_.thawed_count()) {
    thawed_count_ = graph_.thawed_count();
    forget_plans();
  }
  std::vector<Edge> fed;
  for (const Feed& feed : feeds) fed.push_back(feed.edge);
  const auto cached = std::ranges::find_if(plans_, [&](const Plans& plans) {
    return plans.plain.feeds == fed && plans.plain.fetches == fetches;
  });
  if (cached != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, cached);
  } else {
    for (Edge edge : fed) graph_.check_visible(edge, 0);
    for (Edge edge : fetches) graph_.check_visible(edge, 0);
    Plans plans{Plan(graph_, std::move(fed), fetches)};
    collect_streams(graph_, plans.plain, plans.streams);
    plans_.push_front(std::move(plans));
    planned_count_ = graph_.nodes().size();
    if (plans_.size() > kCachedPlans) plans_.pop_back();
  }
  return plans_.front();
}

}  // namespace nd
