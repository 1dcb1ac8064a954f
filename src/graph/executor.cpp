#include "graph/executor.h"

#include <algorithm>

#include "array/deferral.h"
#include "array/elements.h"
#include "core/error.h"
#include "graph/settings.h"
#include "ops/registry/invoke.h"
#include "primitives/deferred/weights.h"

namespace nd {
namespace {

bool is_true(const NDArray& condition) {
  check_condition(condition);
  return *condition.data<uint8_t>() != 0;
}

Arrays merged(const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) return {inputs[i], scalar(static_cast<double>(i), DType::kInt32)};
  }
  return Arrays(2);
}

class Run {
 public:
  Run(const Graph& graph, const Plan& plan, Tape* tape, RunningStatistics* statistics)
      : graph_(graph),
        plan_(plan),
        tape_(tape),
        statistics_(statistics),
        slots_(plan.slot_count),
        watched_(tape ? plan.slot_count : 0) {
    if (!tape) return;
    for (uint32_t slot : std::span(plan.fetched_slots).subspan(1)) watched_[slot] = true;
  }

  Arrays fetch(Arrays feeds, const NodeObserver* observer) {
    for (uint32_t i = 0; i < feeds.size(); ++i) store(i, std::exchange(feeds[i], {}));
    for (const Plan::Step& step : plan_.steps) {
      run(step);
      if (observer) (*observer)(step.node);
    }
    Arrays values;
    for (uint32_t slot : plan_.fetched_slots) values.push_back(at(slot));
    return values;
  }

 private:
  /// Null for a value that is not needed, or that stands on a branch that was not taken.
  NDArray at(uint32_t slot) const { return slot == Plan::kNoSlot ? NDArray() : slots_[slot]; }

  void store(uint32_t slot, const NDArray& value) {
    if (slot == Plan::kNoSlot) return;
    slots_[slot] = tape_ && value && watched_[slot] ? tape_->watch(value) : value;
  }

  void run(const Plan::Step& step) {
    const Node& node = graph_.nodes()[step.node];
    if (node.kind == Node::Kind::kVariable && Deferral::is_on()) mark_as_weights(node.outputs[0]);
    if (node.kind <= Node::Kind::kVariable) return store(step.outputs[0], node.outputs[0]);
    if (tape_) tape_->set_node(&node.name);
    Arrays results;
    try {
      results = is_dead(node, step) ? Arrays(step.outputs.size()) : compute(node, step);
      if (results.size() != step.outputs.size()) {
        fail(ErrorCode::kShape, "expected ", step.outputs.size(), " results, got ", results.size());
      }
    } catch (...) {
      rethrow_in(in_node(node.name));
    }
    for (size_t i = 0; i < results.size(); ++i) store(step.outputs[i], results[i]);
    for (uint32_t slot : step.last_uses) slots_[slot] = {};
  }

  /// Whether an input that the node cannot do without was not computed.
  bool is_dead(const Node& node, const Plan::Step& step) const {
    std::span<const uint32_t> inputs = step.inputs;
    if (node.kind == Node::Kind::kForward) {
      inputs = inputs.subspan(node.arguments[0].edges.size());
    } else if (node.kind != Node::Kind::kOp) {
      inputs = inputs.first(node.kind == Node::Kind::kMerge ? 0 : node.arguments[0].edges.size());
    }
    return std::ranges::any_of(
        inputs, [&](uint32_t slot) { return slot != Plan::kNoSlot && !slots_[slot]; });
  }

  Arrays compute(const Node& node, const Plan::Step& step) const {
    if (node.kind == Node::Kind::kIf) return run_if(node, step);
    if (node.kind == Node::Kind::kWhile) return run_while(node, step);
    Arrays results;
    if (node.kind == Node::Kind::kOp) {
      auto input = step.inputs.begin();
      const auto arguments = resolve_arguments(node, [&](Edge) { return slots_[*input++]; });
      run_op(*node.op, arguments, results);
      if (statistics_) statistics_->observe(node, arguments, results);
      if (Tape::any_recording()) guard_settings(*node.op, arguments, results);
      return results;
    }
    results = with_argument({}, node, step, 0);
    if (node.kind == Node::Kind::kMerge) return merged(results);
    return results.empty() ? Arrays{scalar(1, DType::kBool)} : results;
  }

  /// Appends the values of one of the node's arguments.
  Arrays with_argument(Arrays values, const Node& node, const Plan::Step& step,
                       size_t index) const {
    size_t first = 0;
    for (size_t i = 0; i < index; ++i) first += node.arguments[i].edges.size();
    const size_t count = node.arguments[index].edges.size();
    for (uint32_t slot : std::span(step.inputs).subspan(first, count)) {
      values.push_back(at(slot));
    }
    return values;
  }

  Arrays run_block(const Node& node, const Plan::Step& step, size_t block, Arrays values) const {
    return execute(graph_, step.blocks[block],
                   with_argument(std::move(values), node, step, 1 + block), nullptr, nullptr,
                   statistics_);
  }

  Arrays run_if(const Node& node, const Plan::Step& step) const {
    return run_block(node, step, is_true(slots_[step.inputs[0]]) ? 0 : 1, {});
  }

  Arrays run_while(const Node& node, const Plan::Step& step) const {
    const int64_t limit = std::get<int64_t>(node.arguments[0].literal);
    Arrays values = with_argument({}, node, step, 0);
    for (int64_t done = 0;; ++done) {
      for (size_t i = 0; i < values.size(); ++i) check_loop_variable(i, node.outputs[i], values[i]);
      const NDArray condition = run_block(node, step, 0, values)[0];
      if (!condition) return Arrays(values.size());
      if (!is_true(condition)) return values;
      if (done >= limit) {
        fail(ErrorCode::kLimit, "the loop has not ended after maxIterations, ", limit);
      }
      values = run_block(node, step, 1, std::move(values));
    }
  }

  const Graph& graph_;
  const Plan& plan_;
  Tape* tape_;
  RunningStatistics* statistics_;
  Arrays slots_;
  std::vector<bool> watched_;
};

}  // namespace

Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape,
               const NodeObserver* observer, RunningStatistics* statistics) {
  return Run(graph, plan, tape, statistics).fetch(std::move(feeds), observer);
}

}  // namespace nd
