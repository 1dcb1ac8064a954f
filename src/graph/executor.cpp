#include "graph/executor.h"

#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "graph/settings.h"
#include "graph/wide_halves.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"
#include "primitives/control/branch.h"
#include "primitives/control/call.h"
#include "primitives/control/loop.h"
#include "primitives/control/loop_task.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"
#include "program/profiler.h"

namespace nd {
namespace {

constexpr double kCyclesPerNode = 10'000;
/// A run that may pause leaves no more work than this waiting, since only work takes time.
constexpr size_t kMaxStepsBeforePause = 12;

/// The trace of this very run, if it is optimised.
Trace* own_trace() {
  Trace* const trace = Trace::innermost();
  return trace && trace == context.interpreter && trace->kind() == Trace::Kind::kRun ? trace
                                                                                     : nullptr;
}

/// Inside jit or vmap, a condition may be known only in each run.
bool can_decide(const NDArray& condition) {
  check_condition(condition);
  return !context.interpreter || own_trace() || is_known(condition);
}

Arrays only_arrays(Arrays values) {
  if (std::ranges::all_of(values, [](const NDArray& x) { return !x || !x.is_list(); }))
    return values;
  fail(ErrorCode::kTrace,
       "a branch or loop that passes on lists of arrays cannot run inside jit or vmap");
}

/// A value that is not needed is null, and a program has no place for it.
struct Present {
  explicit Present(ArraySpan values) {
    for (const NDArray& x : values) {
      places.push_back(static_cast<bool>(x));
      if (x) arrays.push_back(x);
    }
  }

  std::vector<bool> places;
  Arrays arrays;
};

Arrays merged(const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) return {inputs[i], scalar(static_cast<double>(i), DType::kInt32)};
  }
  return Arrays(2);
}

}  // namespace

PlanRun::PlanRun(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape,
                 RunningStatistics* statistics, Signatures* signatures)
    : graph_(graph),
      plan_(plan),
      tape_(tape),
      statistics_(statistics),
      signatures_(signatures),
      slots_(plan.slot_count),
      watched_(tape ? plan.slot_count : 0) {
  if (tape) {
    for (uint32_t slot : std::span(plan.fetched_slots).subspan(1)) watched_[slot] = true;
  }
  for (uint32_t i = 0; i < feeds.size(); ++i) store(i, feeds[i]);
}

void PlanRun::store(uint32_t slot, const NDArray& value) {
  if (slot == Plan::kNoSlot) return;
  slots_[slot] = tape_ && value && watched_[slot] ? tape_->watch(value) : value;
  if (signatures_) signatures_->note(plan_, slot, value);
}

Arrays PlanRun::values_at(std::span<const uint32_t> slots) const {
  Arrays values;
  for (uint32_t slot : slots) values.push_back(at(slot));
  return values;
}

Arrays PlanRun::run_steps(size_t first, size_t end, std::span<const uint32_t> wanted) {
  next_ = first;
  end_ = end;
  Deadline never;
  resume(never);
  return values_at(wanted);
}

bool PlanRun::resume(Deadline& deadline) {
  while (next_ < end_) {
    const Node& own = node();
    if (own.kind <= Node::Kind::kVariable) {
      const NDArray& value = own.outputs[0];
      if (Cache::are_in_use()) mark_as_weights(value);
      Trace* const trace = Trace::innermost();
      if (trace && own.kind == Node::Kind::kConstant) trace->assume_constant(value);
      store(plan_.steps[next_++].outputs[0], value);
      continue;
    }
    if (tape_) tape_->set_node(&own.name);
    std::optional<Arrays> results;
    try {
      const Labelled label(own.name, step().node);
      results = run_node(deadline);
      if (results && results->size() != step().outputs.size()) {
        fail(ErrorCode::kShape, "expected ", step().outputs.size(), " results, got ",
             results->size());
      }
    } catch (...) {
      rethrow_in(in_node(own.name));
    }
    if (!results) return false;
    for (size_t i = 0; i < results->size(); ++i) store(step().outputs[i], (*results)[i]);
    for (uint32_t slot : step().last_uses) slots_[slot] = {};
    results.reset();

    Trace* const trace = own_trace();
    if (context.profiler && (!trace || trace->is_segmented()))
      context.profiler->charge({&step().node, 1});
    if (plan_.steps[next_++].joins_next) continue;
    if (trace && deadline.is_set() && trace->step_count() > kMaxStepsBeforePause)
      trace->end_segment();
    if (deadline.has_passed(kCyclesPerNode)) return false;
  }
  return true;
}

std::optional<Arrays> PlanRun::run_node(Deadline& deadline) {
  if (is_dead()) return Arrays(step().outputs.size());
  switch (node().kind) {
    case Node::Kind::kOp:
      return run_op_node();
    case Node::Kind::kIf:
      return run_if(deadline);
    case Node::Kind::kWhile:
      return run_while(deadline);
    case Node::Kind::kGradient:
      return run_gradient();
    case Node::Kind::kMerge:
      return merged(with_argument({}, 0));
    default:
      return node().arguments[0].edges.empty() ? Arrays{scalar(1, DType::kBool)}
                                               : with_argument({}, 0);
  }
}

/// Whether an input that the node cannot do without was not computed.
bool PlanRun::is_dead() const {
  const Node& own = node();
  std::span<const uint32_t> inputs = step().inputs;
  if (own.kind == Node::Kind::kForward) {
    inputs = inputs.subspan(own.arguments[0].edges.size());
  } else if (own.kind != Node::Kind::kOp) {
    inputs = inputs.first(own.kind == Node::Kind::kMerge ? 0 : own.arguments[0].edges.size());
  }
  return std::ranges::any_of(inputs,
                             [&](uint32_t slot) { return slot != Plan::kNoSlot && !slots_[slot]; });
}

Arrays PlanRun::run_op_node() {
  const Node& own = node();
  size_t next = 0;
  const auto arguments = resolve_arguments(own, [&](Edge) {
    const size_t i = next++;
    const NDArray& x = slots_[step().inputs[i]];
    return step().computes_wide ? widened_input(own, i, x) : x;
  });
  Arrays results;
  run_op(*own.op, arguments, results);
  if (step().computes_wide && !step().stays_wide) round_results(own, results);
  if (statistics_) statistics_->observe(own, arguments, results);
  if (Tape::open_tapes() != 0) guard_settings(*own.op, arguments, results);
  return results;
}

Arrays PlanRun::with_argument(Arrays values, size_t index) const {
  const auto count_of = [&](size_t i) {
    if (i == 0 || step().blocks.empty()) return node().arguments[i].edges.size();
    const Region& region = graph_.regions()[node().blocks[i - 1]];
    return step().blocks[i - 1].feeds.size() - region.parameters.size();
  };
  size_t first = 0;
  for (size_t i = 0; i < index; ++i) first += count_of(i);
  for (uint32_t slot : std::span(step().inputs).subspan(first, count_of(index))) {
    values.push_back(at(slot));
  }
  return values;
}

void PlanRun::start_block(size_t block, Arrays values) {
  block_ = std::make_unique<PlanRun>(graph_, step().blocks[block],
                                     with_argument(std::move(values), 1 + block), nullptr,
                                     statistics_, signatures_);
}

Arrays PlanRun::run_block(size_t block, ArraySpan values) const {
  return execute(graph_, step().blocks[block],
                 with_argument({values.begin(), values.end()}, 1 + block));
}

std::optional<Arrays> PlanRun::run_if(Deadline& deadline) {
  const NDArray& condition = slots_[step().inputs[0]];
  if (!block_ && !can_decide(condition)) {
    std::vector<bool> places;
    const auto branch = [&](size_t block) {
      const Present results(only_arrays(run_block(block, {})));
      if (block == 1 && results.places != places) fail_to_read();
      places = results.places;
      return results.arrays;
    };
    const Arrays results = cond(condition, [&] { return branch(0); }, [&] { return branch(1); });
    return at_places(places, results);
  }
  if (!block_) start_block(*condition.data<bool>() ? 0 : 1, {});
  if (!block_->resume(deadline)) return std::nullopt;
  return std::exchange(block_, nullptr)->results();
}

std::optional<Arrays> PlanRun::run_while(Deadline& deadline) {
  const int64_t limit = std::get<int64_t>(node().arguments[0].literal);
  const auto start_turn = [&](Arrays values) {
    for (size_t i = 0; i < values.size(); ++i) check_loop_variable(i, node().outputs[i], values[i]);
    start_block(0, loop_values_ = std::move(values));
    is_in_condition_ = true;
  };
  if (!block_) {
    // The next run may take other turns, so this one is no program.
    if (Trace* const trace = own_trace()) trace->end_segment();
    turns_ = 0;
    start_turn(with_argument({}, 0));
  }
  while (block_->resume(deadline)) {
    Arrays results = std::exchange(block_, nullptr)->results();
    if (!is_in_condition_) {
      start_turn(std::move(results));
      if (deadline.has_passed(kCyclesPerNode)) break;
      continue;
    }
    if (!results[0]) return Arrays(std::exchange(loop_values_, {}).size());
    if (!can_decide(results[0])) return trace_while();
    if (!*results[0].data<bool>()) return std::exchange(loop_values_, {});
    if (turns_++ >= limit) fail_as_endless(limit);
    start_block(1, std::exchange(loop_values_, {}));
    is_in_condition_ = false;
  }
  return std::nullopt;
}

/// The rest of the loop, as one step.
Arrays PlanRun::trace_while() {
  const Present start(only_arrays(std::exchange(loop_values_, {})));
  const auto with_condition = [&](const Arrays& values) {
    Arrays carry = Present(values).arrays;
    carry.insert(carry.begin(), reshape(run_block(0, values)[0], {}));
    return carry;
  };
  const auto values_in = [&](ArraySpan carry) {
    return at_places(start.places, {carry.data() + 1, carry.size() - 1});
  };
  LoopTrace trace(with_condition(at_places(start.places, start.arrays)), {});
  const Arrays next = only_arrays(run_block(1, values_in(trace.parameters())));
  if (Present(next).places != start.places) fail_to_read();
  const int64_t limit = std::get<int64_t>(node().arguments[0].literal);
  return values_in(trace.finish_while(with_condition(next), limit - turns_));
}

Arrays PlanRun::run_gradient() const {
  const Arrays inputs = with_argument({}, 0);
  Tape tape;
  Arrays watched;
  for (const NDArray& x : inputs) watched.push_back(tape.watch(x));
  Arrays results = run_block(0, watched);
  if (!results[0]) return Arrays(step().outputs.size());
  check_differentiable(results[0]);
  const Arrays gradients = backward(tape, {results[0]}, {scalar(1, results[0].dtype())}, watched);
  results.insert(results.end(), gradients.begin(), gradients.end());
  return results;
}

Arrays checked_results(const Graph& graph, const Plan& plan, Arrays results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] && !results[i].is_list()) continue;
    fail(ErrorCode::kArgument, "'", graph.name_of(plan.fetches[i]),
         results[i] ? "' is a list of arrays, which cannot be fetched"
                    : "' has no value in this run: it stands on a branch that was not taken");
  }
  return results;
}

Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape,
               RunningStatistics* statistics) {
  return PlanRun(graph, plan, std::exchange(feeds, {}), tape, statistics)
      .run_steps(0, plan.steps.size(), plan.fetched_slots);
}

}  // namespace nd
