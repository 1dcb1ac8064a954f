#pragma once

#include "array/tape.h"
#include "graph/plan.h"
#include "graph/signatures.h"
#include "graph/statistics.h"
#include "program/task.h"

namespace nd {

/// Calls the ops of a plan, given a value for each of its feeds. It can pause between any two, at
/// any depth of branches and loops.
class PlanRun {
 public:
  /// With a tape, every fetch but the first is watched from where it arises.
  PlanRun(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape = nullptr,
          RunningStatistics* statistics = nullptr, Signatures* signatures = nullptr);

  void store(uint32_t slot, const NDArray& value);
  /// Runs just those steps, whose inputs have been stored, and gives the values of some slots.
  Arrays run_steps(size_t first, size_t end, std::span<const uint32_t> wanted);

  /// True once it has ended.
  bool resume(Deadline& deadline);
  /// The fetches. One that stands on a branch that was not taken is null.
  Arrays results() const { return values_at(plan_.fetched_slots); }

 private:
  /// Null for a value that is not needed, or that stands on a branch that was not taken.
  NDArray at(uint32_t slot) const { return slot == Plan::kNoSlot ? NDArray() : slots_[slot]; }
  Arrays values_at(std::span<const uint32_t> slots) const;
  const Plan::Step& step() const { return plan_.steps[next_]; }
  const Node& node() const { return graph_.nodes()[step().node]; }

  /// Nothing if the node has paused.
  std::optional<Arrays> run_node(Deadline& deadline);
  bool is_dead() const;
  Arrays run_op_node();
  std::optional<Arrays> run_if(Deadline& deadline);
  std::optional<Arrays> run_while(Deadline& deadline);
  Arrays trace_while();
  Arrays run_gradient() const;

  /// Appends the values of one of the node's arguments.
  Arrays with_argument(Arrays values, size_t index) const;
  void start_block(size_t block, Arrays values);
  Arrays run_block(size_t block, ArraySpan values) const;

  const Graph& graph_;
  const Plan& plan_;
  Tape* tape_;
  RunningStatistics* statistics_;
  Signatures* signatures_;
  Arrays slots_;
  std::vector<bool> watched_;
  size_t next_ = 0;
  size_t end_ = plan_.steps.size();

  /// Of the branch or loop that is running.
  std::unique_ptr<PlanRun> block_;
  bool is_in_condition_ = false;
  Arrays loop_values_;
  int64_t turns_ = 0;
};

/// Fails if a fetch has no value, or is a list.
Arrays checked_results(const Graph& graph, const Plan& plan, Arrays results);

/// Runs a plan to its end, and gives its fetches.
Arrays execute(const Graph& graph, const Plan& plan, Arrays feeds, Tape* tape = nullptr,
               RunningStatistics* statistics = nullptr);

}  // namespace nd
