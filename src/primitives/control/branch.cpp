#include "primitives/control/branch.h"

#include "array/apply.h"
#include "core/error.h"
#include "primitives/batch.h"
#include "primitives/control/call.h"
#include "primitives/convert.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/random/states.h"
#include "primitives/shape/views.h"
#include "program/execution.h"

namespace nd {
namespace {

constexpr TraitsByEffect kCond = traits_by_effect("cond");

/// The inputs are the predicate, then what each of the two branches captures.
struct Branches {
  Ref<Program> bodies[2];
  Streams streams;

  size_t first_input(size_t branch) const { return 1 + branch * bodies[0]->parameters.size(); }
  ArraySpan inputs_of(size_t branch, ArraySpan inputs) const {
    return {inputs.data() + first_input(branch), bodies[branch]->parameters.size()};
  }
};

class BranchTask : public Task {
 public:
  BranchTask(const Branches& branches, ArraySpan inputs)
      : branches_(branches), inputs_(inputs.begin(), inputs.end()) {}

  void start(std::span<const Slot> inputs) override {
    taken_ = *inputs[0].data() == std::byte{0};
    const ArraySpan own = branches_.inputs_of(taken_, inputs_);
    std::optional<Execution>& execution = executions_[taken_];
    if (!execution) execution.emplace(branches_.bodies[taken_]->executable_for(own));
    for (size_t i = 0; i < own.size(); ++i)
      execution->slot(i) = inputs[branches_.first_input(taken_) + i];
    if (!branches_.streams.empty()) states_ = Slot::of(states_of(branches_.streams));
  }

  bool resume(Deadline& deadline, std::span<Slot> outputs) override {
    Execution& execution = *executions_[taken_];
    if (!execution.resume(deadline)) return false;
    const Program& body = *branches_.bodies[taken_];
    results_.resize(body.results.size());
    for (size_t i = 0; i < results_.size(); ++i) results_[i] = execution.result(i);
    for (size_t i = 0; i < body.parameters.size(); ++i) execution.slot(i) = {};
    for (size_t i = 0; i < results_.size(); ++i) {
      const size_t bytes = bytes_of(body.results[i]);
      if (bytes > Slot::kMaxKeptBytes) execution.slot(execution.executable().results[i].value) = {};
      outputs[i].take(results_[i], bytes);
      results_[i] = {};
    }
    if (states_.buffer) outputs.back() = std::move(states_);
    return true;
  }

 private:
  const Branches& branches_;
  Arrays inputs_;  // only for their layouts
  std::optional<Execution> executions_[2];
  std::vector<Slot> results_;
  Slot states_;
  size_t taken_ = 0;
};

/// Runs both branches, which is right only if neither has an effect.
Arrays select(const NDArray& predicate, const Branches& branches, ArraySpan inputs) {
  Arrays results = replay(*branches.bodies[0], branches.inputs_of(0, inputs));
  const Arrays others = replay(*branches.bodies[1], branches.inputs_of(1, inputs));
  const NDArray flag = reshape(predicate, {});
  for (size_t i = 0; i < results.size(); ++i) results[i] = where(flag, results[i], others[i]);
  return results;
}

bool is_tiny(const Program& body) {
  constexpr size_t kMaxSteps = 64;
  const auto fits = [](const NDArray& x) { return !x || x.size() <= Dataflow::kMaxTinyElements; };
  return body.steps.size() <= kMaxSteps && std::ranges::all_of(body.results, fits) &&
         std::ranges::all_of(body.steps, [&](const TracedStep& step) {
           return step.primitive.is_view() ||
                  (step.primitive.is_kernel() && std::ranges::all_of(step.inputs, fits));
         });
}

struct Cond {
  const Traits& traits;
  Branches branches;

  Types infer(ArraySpan) const {
    Types types;
    for (const NDArray& y : branches.bodies[0]->results) types.push_back(type_of(y));
    if (!streams().empty()) types.push_back(states_type(streams()));
    return types;
  }
  std::unique_ptr<Task> task(ArraySpan inputs) const {
    return std::make_unique<BranchTask>(branches, inputs);
  }
  Arrays run(ArraySpan inputs) const { return task(inputs)->run(inputs, infer(inputs)); }

  /// The branch that was taken runs again, under a tape.
  Arrays gradients(const Backward& b) const {
    const std::vector<bool>& wanted = b.entry().followed;
    const auto through = [&](size_t branch) {
      require_replayable(*branches.bodies[branch]);
      NDArray states = streams().empty() ? NDArray() : b.entry().outputs.back();
      const auto body = [&](ArraySpan inputs) {
        return replay_from(states, branches.streams, *branches.bodies[branch],
                           branches.inputs_of(branch, inputs));
      };
      return pull_back(body, b.inputs(), wanted, b.grads(), b.pass().mode());
    };
    const Arrays found = cond(b.input(0), [&] { return through(0); }, [&] { return through(1); });
    return at_places(wanted, found);
  }
  NDArray vjp(const Backward& b) const {
    return gradient_among(b, [&] { return gradients(b); });
  }

  Arrays batch(const Batch& batch) const {
    if (traits.effect > (batch.varies(0) ? Effect::kNone : Effect::kMayFail)) return {};
    const auto vectorized = [&](FunctionRef<Arrays(ArraySpan)> function) {
      const Vectorizer vectorizer(batch.size());
      Arrays inputs;
      for (size_t i = 0; i < batch.input_count(); ++i) {
        inputs.push_back(batch.varies(i) ? vectorizer.enter(batch.input(i)) : batch.input(i));
      }
      Arrays results = function(inputs);
      for (NDArray& y : results) y = vectorizer.leave(y);
      return results;
    };
    if (batch.varies(0)) {
      return vectorized([&](ArraySpan inputs) { return select(inputs[0], branches, inputs); });
    }
    const auto take = [&](size_t branch) {
      return vectorized([&](ArraySpan inputs) {
        return replay(*branches.bodies[branch], branches.inputs_of(branch, inputs));
      });
    };
    return cond(batch.input(0), [&] { return take(0); }, [&] { return take(1); });
  }

  bool writes(size_t input) const {
    const size_t branch = input >= branches.first_input(1);
    const std::vector<bool>& is_written = branches.bodies[branch]->is_written;
    const size_t parameter = input - branches.first_input(branch);
    return parameter < is_written.size() && is_written[parameter];
  }
  Streams streams() const { return branches.streams; }
  std::vector<Program*> programs() const {
    return {branches.bodies[0].get(), branches.bodies[1].get()};
  }
};

Branch traced(FunctionRef<Arrays()> function) {
  Trace trace(Trace::Kind::kBody);
  return {trace, function()};
}

}  // namespace

Arrays choose(const NDArray& predicate, const Branch& if_true, const Branch& if_false) {
  const Arrays& first = if_true.body->results;
  const Arrays& second = if_false.body->results;
  for (size_t i = 0; i < first.size(); ++i) {
    const bool same_dtype = first[i].dtype() == second[i].dtype();
    if (same_dtype && first[i].shape() == second[i].shape()) continue;
    fail(same_dtype ? ErrorCode::kShape : ErrorCode::kDType, "the branches give ",
         describe(first[i]), " and ", describe(second[i]), " as result ", i);
  }
  Branches branches{{if_true.body, if_false.body}, if_true.body->streams};
  add_streams(branches.streams, if_false.body->streams);
  Arrays inputs{predicate};
  for (const Branch* branch : {&if_true, &if_false}) {
    inputs.insert(inputs.end(), branch->captures.begin(), branch->captures.end());
  }
  const Effect effect = std::max(if_true.body->effect, if_false.body->effect);
  // A few scalars more cost less than a branch, which would split their fused code.
  const bool is_batched =
      std::ranges::any_of(inputs, [](const NDArray& x) { return bool(x.examples()); });
  if (effect == Effect::kNone && !is_batched && is_tiny(*if_true.body) && is_tiny(*if_false.body)) {
    return select(predicate, branches, inputs);
  }
  Arrays results = apply_many(Cond{kCond[static_cast<size_t>(effect)], branches}, inputs);
  results.resize(first.size());
  return results;
}

Arrays cond(const NDArray& predicate, FunctionRef<Arrays()> if_true,
            FunctionRef<Arrays()> if_false) {
  if (is_known(predicate)) return (*predicate.data<bool>() ? if_true : if_false)();
  const Branch first = traced(if_true);
  return choose(predicate, first, traced(if_false));
}

}  // namespace nd
