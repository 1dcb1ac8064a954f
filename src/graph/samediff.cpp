#include "graph/samediff.h"

#include <algorithm>

#include "array/elements.h"
#include "core/error.h"
#include "ops/registry/invoke.h"
#include "primitives/backward.h"

namespace nd {
namespace {

constexpr size_t kCachedPlans = 16;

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

/// One run of a plan. With a tape, every fetch but the first is watched from where it arises.
class Run {
 public:
  Run(const Graph& graph, const Plan& plan, Tape* tape)
      : graph_(graph),
        plan_(plan),
        tape_(tape),
        slots_(plan.slot_count),
        watched_(plan.slot_count) {
    if (!tape) return;
    for (uint32_t slot : std::span(plan.fetched_slots).subspan(1)) watched_[slot] = true;
  }

  Arrays fetch(std::span<const Feed> feeds) {
    for (uint32_t i = 0; i < feeds.size(); ++i) store(i, checked_feed(graph_, feeds[i]));
    for (const Plan::Step& step : plan_.steps) run(step);
    Arrays values;
    for (uint32_t slot : plan_.fetched_slots) values.push_back(slots_[slot]);
    return values;
  }

 private:
  void store(uint32_t slot, const NDArray& value) {
    if (slot != Plan::kNoSlot) slots_[slot] = watched_[slot] ? tape_->watch(value) : value;
  }

  void run(const Plan::Step& step) {
    const Node& node = graph_.nodes()[step.node];
    if (node.kind != Node::Kind::kOp) return store(step.outputs[0], node.outputs[0]);
    Arrays results;
    try {
      auto input = step.inputs.begin();
      run_op(*node.op, resolve_arguments(node, [&](Edge) { return slots_[*input++]; }), results);
    } catch (...) {
      rethrow_in(in_node(node.name));
    }
    for (size_t i = 0; i < results.size(); ++i) store(step.outputs.at(i), results[i]);
    for (uint32_t slot : step.last_uses) slots_[slot] = {};
  }

  const Graph& graph_;
  const Plan& plan_;
  Tape* tape_;
  Arrays slots_;
  std::vector<bool> watched_;
};

/// Copies each array that anything else still holds.
Arrays unshared(Arrays arrays) {
  for (NDArray& x : arrays) {
    const bool alone = x.header().references == 1 && x.buffer()->references == 1;
    if (!alone || !x.is_whole_buffer()) x = copy_elements(x);
  }
  return arrays;
}

}  // namespace

Arrays SameDiff::output(std::span<const Feed> feeds, const std::vector<Edge>& fetches) {
  Arrays values = Run(graph_, plan_for(feeds, fetches), nullptr).fetch(feeds);
  return unshared(std::move(values));
}

Arrays SameDiff::gradients(std::span<const Feed> feeds, Edge of, const std::vector<Edge>& targets) {
  std::vector<Edge> fetches = targets;
  fetches.insert(fetches.begin(), of);
  Arrays gradients;
  {
    Tape tape;
    const Arrays values = Run(graph_, plan_for(feeds, fetches), &tape).fetch(feeds);
    gradients = backward(tape, values[0], scalar(1, values[0].dtype()),
                         {values.data() + 1, targets.size()});
  }
  return unshared(std::move(gradients));
}

const Plan& SameDiff::plan_for(std::span<const Feed> feeds, const std::vector<Edge>& fetches) {
  std::vector<Edge> fed;
  for (const Feed& feed : feeds) fed.push_back(feed.edge);
  const auto cached = std::ranges::find_if(
      plans_, [&](const Plan& plan) { return plan.feeds == fed && plan.fetches == fetches; });
  if (cached != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, cached);
  } else {
    plans_.emplace_front(graph_, std::move(fed), fetches);
    if (plans_.size() > kCachedPlans) plans_.pop_back();
  }
  return plans_.front();
}

}  // namespace nd
