#include "graph/samediff.h"

#include <algorithm>

#include "array/assign.h"
#include "array/elements.h"
#include "core/error.h"
#include "graph/quantized_layers.h"
#include "graph/wide_halves.h"
#include "primitives/backward.h"
#include "primitives/convert.h"
#include "program/trace.h"

namespace nd {
namespace {

constexpr size_t kCachedPlans = 16;

NDArray checked_feed(const Graph& graph, const Feed& feed) try {
  const NDArray& type = graph.value_at(feed.edge);
  if (!type) return feed.value;
  const NDArray& value = feed.value;
  const bool same_shape = !type.has_rank() || shapes_agree(type.shape(), value.shape());
  if (same_shape && value.dtype() == type.dtype() && !type.is_list()) return value;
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
                        bool training, bool optimize) {
  const RunMode mode(training);
  const std::shared_ptr<Plans> held = plans_for(feeds, fetches);
  Plans& plans = *held;
  Arrays values = checked_feeds(graph_, feeds);
  const auto compiled = [&] {
    const Cache::InUse in_use;
    Arrays constants;
    const Plan& plan = folded_plan(plans, constants);
    return plans.staged.run(graph_, plan, values, constants, training, plans.compiled);
  };
  std::optional<Arrays> results = optimize ? try_compiled(plans, compiled) : std::nullopt;
  if (!results) {
    results = unshared(
        checked_results(graph_, plans.plain, execute(graph_, plans.plain, std::move(values))));
  }
  return plans.updates.apply(graph_, std::move(*results));
}

std::optional<Arrays> SameDiff::try_compiled(Plans& plans, FunctionRef<Arrays()> run) {
  // Inside grad, jit or vmap, each primitive must be seen by those.
  if (context.interpreter || Tape::any_recording()) return std::nullopt;
  std::vector<RandomStream::State> states;
  states.reserve(plans.streams.size());
  for (const RandomStream* stream : plans.streams) states.push_back(stream->state);
  try {
    return unshared(run());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is handled below
  }
  for (size_t i = 0; i < states.size(); ++i) plans.streams[i]->state = states[i];
  Cache::drop_all();
  Buffer::forget_addresses();
  return std::nullopt;
}

const Plan& SameDiff::folded_plan(Plans& plans, Arrays& feeds) {
  if (!plans.folded || plans.generation != constants_.generation()) {
    plans.staged.drop();
    plans.folded.reset();
    std::vector<Edge> fed = plans.plain.feeds;
    for (Edge edge : constants_.fold(graph_, plans.plain)) fed.push_back(edge);
    plans.generation = constants_.generation();
    plans.folded.emplace(graph_, std::move(fed), plans.plain.fetches);
    join_quantized_layers(graph_, *plans.folded);
    keep_halves_wide(graph_, *plans.folded);
  }
  for (Edge edge : std::span(plans.folded->feeds).subspan(plans.plain.feeds.size())) {
    feeds.push_back(constants_.at(edge));
  }
  return *plans.folded;
}

SameDiff::PausingRun::PausingRun(SameDiff& sd, std::span<const Feed> feeds,
                                 const std::vector<Edge>& fetches, bool training, bool optimize)
    : graph_(sd.graph_), training_(training), optimizes_(optimize) {
  if (context.interpreter || Tape::any_recording()) {
    fail(ErrorCode::kTrace, "a run that pauses cannot be part of grad, jit or vmap");
  }
  const RunMode mode(training);
  const Cache::InUse in_use;
  Plans& plans = *sd.plans_for(feeds, fetches);
  Arrays values = checked_feeds(graph_, feeds);
  for (const NDArray& x : values) guard_.watch(*x.buffer());
  for (Edge edge : graph_.nodes_of_kind(Node::Kind::kVariable))
    guard_.watch(*graph_.value_at(edge).buffer());
  guard_.pause();
  // Other runs may push the plan out of the cache meanwhile.
  plan_.emplace(optimize ? sd.folded_plan(plans, values) : plans.plain);
  run_.emplace(graph_, *plan_, std::move(values));
  updates_ = plans.updates;
}

std::optional<Arrays> SameDiff::PausingRun::resume(Deadline deadline) {
  guard_.resume();
  const RunMode mode(training_);
  std::optional<Cache::InUse> in_use;
  std::optional<Trace> trace;
  if (optimizes_) {
    in_use.emplace();
    trace.emplace(Trace::Kind::kRun).end_segment();
  }
  const bool has_ended = run_->resume(deadline);
  if (trace) trace->end_segment();
  trace.reset();
  if (!has_ended) return std::nullopt;
  Arrays results = checked_results(graph_, *plan_, run_->results());
  run_.reset();
  return updates_->apply(graph_, unshared(materialized(std::move(results))));
}

Arrays SameDiff::value_and_gradients(std::span<const Feed> feeds, Edge of,
                                     const std::vector<Edge>& targets, bool training,
                                     bool zeros_for_unreached) {
  std::vector<Edge> fetches = targets;
  fetches.insert(fetches.begin(), of);
  // A custom gradient's rule may run the graph, which may push the plans out of the cache.
  const std::shared_ptr<Plans> held = plans_for(feeds, fetches);
  Plans& plans = *held;
  const Arrays values = checked_feeds(graph_, feeds);
  const auto differentiate = [&](const Plan& plan, Arrays fed, RunningStatistics& statistics) {
    Tape tape;
    Arrays found;
    {
      const RunMode mode(training);
      found = checked_results(
          graph_, plan,
          execute(graph_, plan, std::move(fed), &tape, training ? &statistics : nullptr));
      statistics.finish();
    }
    Arrays results = (zeros_for_unreached ? backward : reached_gradients)(
        tape, {found[0]}, {scalar(1, found[0].dtype())}, {found.data() + 1, targets.size()},
        BackwardMode::kGradient);
    results.insert(results.begin(), found[0]);
    return results;
  };
  RunningStatistics statistics;
  // The modes of output() are 0 and 1.
  const int mode = 2 + 2 * zeros_for_unreached + training;
  // Folding, or packing in place, would hide a constant from the tape.
  const bool keeps_constants = std::ranges::all_of(targets, [&](Edge edge) {
    const Node::Kind kind = graph_.nodes()[edge.node].kind;
    return kind == Node::Kind::kVariable || kind == Node::Kind::kPlaceholder;
  });
  const Setting in_place(reads_weights_in_place, true);
  std::optional<Arrays> results = try_compiled(plans, [&] {
    std::optional<Cache::InUse> in_use;
    if (keeps_constants) in_use.emplace();
    Arrays constants;
    const Plan& plan = keeps_constants ? folded_plan(plans, constants) : plans.plain;
    return plans.compiled.run(values, {mode}, statistics, [&](Arrays fed, RunningStatistics& own) {
      for (const NDArray& x : constants) Trace::adopt_constant(fed.emplace_back(x));
      return differentiate(plan, std::move(fed), own);
    });
  });
  if (!results) results = unshared(differentiate(plans.plain, values, statistics = {}));
  statistics_ = std::move(statistics);
  return std::move(*results);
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

std::shared_ptr<SameDiff::Plans> SameDiff::plans_for(std::span<const Feed> feeds,
                                                     const std::vector<Edge>& fetches) {
  if (unfrozen_count_ != graph_.unfrozen_count()) {
    unfrozen_count_ = graph_.unfrozen_count();
    forget_plans();
  }
  std::vector<Edge> fed;
  for (const Feed& feed : feeds) fed.push_back(feed.edge);
  const auto cached = std::ranges::find_if(plans_, [&](const std::shared_ptr<Plans>& plans) {
    const std::span<const Edge> all = plans->plain.fetches;
    return plans->plain.feeds == fed &&
           std::ranges::equal(all.first(all.size() - plans->updates.size()), fetches);
  });
  if (cached != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, cached);
  } else {
    for (Edge edge : fed) graph_.check_visible(edge, 0);
    for (Edge edge : fetches) graph_.check_visible(edge, 0);
    Plan plan(graph_, std::move(fed), fetches);
    StateUpdates updates(graph_, plan);
    auto plans = std::make_shared<Plans>(std::move(plan), std::move(updates));
    collect_streams(graph_, plans->plain, plans->streams);
    plans_.push_front(std::move(plans));
    planned_count_ = graph_.nodes().size();
    if (plans_.size() > kCachedPlans) plans_.pop_back();
  }
  return plans_.front();
}

}  // namespace nd
