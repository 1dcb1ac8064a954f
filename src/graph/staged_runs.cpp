#include "graph/staged_runs.h"

#include "array/elements.h"
#include "core/error.h"
#include "graph/executor.h"
#include "primitives/control/branch.h"
#include "program/packed_weights.h"
#include "program/trace.h"

namespace nd {
namespace {

/// A new prompt and its first tokens miss. Further misses mean that the cuts no longer fit.
constexpr int kMaxMisses = 3;

class StageRun {
 public:
  StageRun(const Graph& graph, bool training) : graph_(graph), training_(training) {}

  Arrays run(const Plan& plan, const Stages& stages, Arrays slots) {
    slots.resize(plan.slot_count);
    for (const Stage& stage : std::span(stages).first(stages.size() - 1)) {
      Arrays inputs = values_of(stage, slots);
      for (const uint32_t slot : stage.last_uses) slots[slot] = {};
      Arrays results = stage.programs ? run_steps(plan, stage, inputs)
                                      : run_branch(plan.steps[stage.first_step], stage, inputs);
      const auto& outputs = stage.programs ? stage.outputs : plan.steps[stage.first_step].outputs;
      for (size_t i = 0; i < results.size(); ++i) {
        if (outputs[i] != Plan::kNoSlot) slots[outputs[i]] = std::move(results[i]);
      }
    }
    return values_of(stages.back(), slots);
  }

  bool has_missed = false;

 private:
  static Arrays values_of(const Stage& stage, const Arrays& slots) {
    Arrays values;
    values.reserve(stage.inputs.size());
    for (const auto& [slot, source, _] : stage.inputs)
      values.push_back(source.array || slot == Plan::kNoSlot ? source.array : slots[slot]);
    return values;
  }

  Arrays run_branch(const Plan::Step& step, const Stage& stage, const Arrays& inputs) try {
    if (!inputs[0]) return {};
    check_condition(inputs[0]);
    const size_t block = *inputs[0].data<bool>() ? 0 : 1;
    const auto first = inputs.begin() + 1 + (block == 0 ? 0 : std::ssize(step.blocks[0].feeds));
    const Plan& plan = step.blocks[block];
    return run(plan, stage.blocks[block], {first, first + std::ssize(plan.feeds)});
  } catch (...) {
    rethrow_in(in_node(graph_.nodes()[step.node].name));
  }

  Arrays run_steps(const Plan& plan, const Stage& stage, const Arrays& inputs) {
    try {
      return run_steps(plan, stage, inputs, stage.programs->runs);
    } catch (const Error&) {
      if (!stage.programs->is_shared) throw;
    }
    // The error may have named a node of another stage.
    CompiledRuns own;
    return run_steps(plan, stage, inputs, own);
  }

  Arrays run_steps(const Plan& plan, const Stage& stage, const Arrays& inputs, CompiledRuns& runs) {
    const bool reads_inputs = stage.programs->reads_inputs;
    const auto is_parameter = [&](size_t i) {
      return inputs[i] &&
             !((reads_inputs || stage.inputs[i].is_known) && could_be_sizes(inputs[i]));
    };
    Dims key{training_};
    Arrays parameters;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const NDArray& x = inputs[i];
      if (is_parameter(i)) parameters.push_back(x);
      key.push_back(is_parameter(i) ? -1 : x ? static_cast<int64_t>(x.dtype()) : -2);
      if (!x || is_parameter(i)) continue;
      const NDArray elements = packed(x, DType::kInt64);
      key.push_back(static_cast<int64_t>(x.ndim()));
      for (const int64_t size : x.shape()) key.push_back(size);
      for (const int64_t each : std::span(elements.data<int64_t>(), x.size())) key.push_back(each);
    }
    RunningStatistics none;
    return runs.run(parameters, key, none, [&](Arrays placeholders, RunningStatistics&) {
      Trace& trace = *Trace::innermost();
      PlanRun steps(graph_, plan, {});
      for (const auto& [slot, source, _] : stage.captures) {
        mark_as_weights(source.array);
        if (source.kind == Source::kConstant) Trace::adopt_constant(source.array);
        steps.store(slot, source.array);
      }
      for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
        if (!inputs[i]) continue;
        const Evaluation evaluation;
        const NDArray x = is_parameter(i) ? placeholders[next++] : copy_elements(inputs[i]);
        x.buffer()->is_fed = stage.inputs[i].source.kind == Source::kFed;
        steps.store(stage.inputs[i].slot, x);
      }
      Arrays results = steps.run_steps(stage.first_step, stage.end_step, stage.outputs);
      if (trace.is_segmented()) stage.programs->reads_inputs = true;
      has_missed = has_missed || (stage.is_steady && !trace.is_segmented());
      return results;
    });
  }

  const Graph& graph_;
  bool training_;
};

}  // namespace

Arrays StagedRuns::run(const Graph& graph, const Plan& plan, const Arrays& feeds,
                       const Arrays& constants, bool training, CompiledRuns& whole) {
  const Dims key{training};
  // A profile charges each program's time to the nodes that it was traced from.
  if (!stages_.empty() && !context.profiler && !whole.has(feeds, key)) {
    StageRun run(graph, training);
    Arrays results = checked_results(graph, plan, run.run(plan, stages_, feeds));
    misses_ = run.has_missed ? misses_ + 1 : 0;
    if (misses_ > kMaxMisses) drop();
    return results;
  }
  std::optional<Signatures> seen;
  RunningStatistics none;
  Arrays results = whole.run(feeds, key, none, [&](Arrays fed, RunningStatistics&) {
    for (const NDArray& x : fed) x.buffer()->is_fed = true;
    for (const NDArray& x : constants) Trace::adopt_constant(fed.emplace_back(x));
    PlanRun run(graph, plan, std::move(fed), nullptr, nullptr, &seen.emplace());
    return checked_results(graph, plan, run.run_steps(0, plan.steps.size(), plan.fetched_slots));
  });
  if (!seen) return results;
  if (!latest_.of(plan).empty() && !seen->of(plan).empty()) {
    std::vector<Source> sources(feeds.size(), {Source::kFed});
    for (const NDArray& x : constants) sources.push_back({Source::kConstant, x});
    stages_ = cut_into_stages(graph, plan, std::move(sources), latest_, *seen);
  }
  latest_ = std::move(*seen);
  list();
  return results;
}

void StagedRuns::drop() {
  latest_ = {};
  stages_.clear();
  misses_ = 0;
}

}  // namespace nd
