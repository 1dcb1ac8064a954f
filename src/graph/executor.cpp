#include "graph/executor.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/registry/invoke.h"

namespace nd {
namespace {

bool is_true(const NDArray& condition) {
  check_condition(condition);
  return *condition.data<uint8_t>() != 0;
}

class Run {
 public:
  Run(const Graph& graph, const Plan& plan, Tape* tape)
      : graph_(graph),
        plan_(plan),
        tape_(tape),
        slots_(plan.slot_count),
        watched_(tape ? plan.slot_count : 0) {
    if (!tape) return;
    for (uint32_t slot : std::span(plan.fetched_slots).subspan(1)) watched_[slot] = true;
  }

  Arrays fetch(Arrays feeds) {
    for (uint32_t i = 0; i < feeds.size(); ++i) store(i, std::exchange(feeds[i], {}));
    for (const Plan::Step& step : plan_.steps) run(step);
    Arrays values;
    for (uint32_t slot : plan_.fetched_slots) values.push_back(slots_[slot]);
    return values;
  }

 private:
  void store(uint32_t slot, const NDArray& value) {
    if (slot == Plan::kNoSlot) return;
    slots_[slot] = tape_ && watched_[slot] ? tape_->watch(value) : value;
  }

  void run(const Plan::Step& step) {
    const Node& node = graph_.nodes()[step.node];
    if (node.kind <= Node::Kind::kVariable) return store(step.outputs[0], node.outputs[0]);
    if (tape_) tape_->set_node(&node.name);
    Arrays results;
    try {
      if (node.kind == Node::Kind::kOp) {
        auto input = step.inputs.begin();
        run_op(*node.op, resolve_arguments(node, [&](Edge) { return slots_[*input++]; }), results);
      } else {
        results = node.kind == Node::Kind::kIf ? run_if(node, step) : run_while(node, step);
      }
      if (results.size() != step.outputs.size()) {
        fail(ErrorCode::kShape, "expected ", step.outputs.size(), " results, got ", results.size());
      }
    } catch (...) {
      rethrow_in(in_node(node.name));
    }
    for (size_t i = 0; i < results.size(); ++i) store(step.outputs[i], results[i]);
    for (uint32_t slot : step.last_uses) slots_[slot] = {};
  }

  /// Appends the values of one of the node's arguments.
  Arrays with_argument(Arrays values, const Node& node, const Plan::Step& step,
                       size_t index) const {
    size_t first = 0;
    for (size_t i = 0; i < index; ++i) first += node.arguments[i].edges.size();
    const size_t count = node.arguments[index].edges.size();
    for (uint32_t slot : std::span(step.inputs).subspan(first, count)) {
      values.push_back(slots_[slot]);
    }
    return values;
  }

  Arrays run_block(const Node& node, const Plan::Step& step, size_t block, Arrays values) const {
    return execute(graph_, step.blocks[block],
                   with_argument(std::move(values), node, step, 1 + block));
  }

  Arrays run_if(const Node& node, const Plan::Step& step) const {
    return run_block(node, step, is_true(slots_[step.inputs[0]]) ? 0 : 1, {});
  }

  Arrays run_while(const Node& node, const Plan::Step& step) const {
    const int64_t limit = std::get<int64_t>(node.arguments[0].literal);
    Arrays values = with_argument({}, node, step, 0);
    for (int64_t done = 0;; ++done) {
      for (size_t i = 0; i < values.size(); ++i) check_loop_variable(i, node.outputs[i], values[i]);
      if (!is_true(run_block(node, step, 0, values)[0])) return values;
      if (done >= limit) {
        fail(ErrorCode::kLimit, "the loop has not ended after maxIterations, ", limit);
      }
      values = run_block(node, step, 1, std::move(values));
    }
  }

  const Graph& graph_;
  const Plan& plan_;
  Tape* tape_;
  Arrays slots_;
  std::vector<bool> watched_;
};

}  // namespace

Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape) {
  return Run(graph, plan, tape).fetch(std::move(feeds));
}

}  // namespace nd
