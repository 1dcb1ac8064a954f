#include "graph/stages.h"

#include <algorithm>

namespace nd {
namespace {

constexpr uint32_t kNoSlot = Plan::kNoSlot;
/// Fewer steady steps, not counting arithmetic on sizes, stay with the changing ones around them.
constexpr size_t kMinSteadySteps = 4;

/// Bytes that are equal only for stages whose programs are.
class Fingerprint {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void add(T value) {
    add_bytes(&value, sizeof(value));
  }
  template <std::ranges::range Range>
  void add(const Range& items) {
    add(items.size());
    for (const auto& item : items) add(item);
  }
  void add(const void* address) { add(reinterpret_cast<uintptr_t>(address)); }
  void add(std::monostate) {}
  void add(const Ref<RandomStream>& stream) { add(stream.get()); }
  void add(const NDArray& x) {
    const bool is_compared = x && x.buffer()->size() < Buffer::kLargeBytes && x.is_contiguous();
    add(is_compared || !x ? nullptr : &x.header());
    add(is_compared);
    if (!is_compared) return;
    add(x.dtype());
    add(x.is_weak());
    add(x.shape());
    add_bytes(x.data(), bytes_of(x));
  }

  std::string bytes;

 private:
  void add_bytes(const void* data, size_t count) {
    bytes.append(static_cast<const char*>(data), count);
  }
};

class Cutter {
 public:
  struct Shared {
    const Graph& graph;
    const Signatures& before;
    const Signatures& now;
    std::unordered_map<std::string, std::shared_ptr<Stage::Programs>> programs;
    size_t steps = 0;
    size_t steady_steps = 0;
    /// No program takes a list. The traces saw none, but a branch that they did not take may make
    /// one.
    bool may_have_lists = false;
  };

  Cutter(Shared& shared, const Plan& plan, std::vector<Source> feeds)
      : shared_(shared),
        plan_(plan),
        before_(shared.before.of(plan)),
        now_(shared.now.of(plan)),
        sources_(std::move(feeds)),
        last_readers_(plan.slot_count) {
    sources_.resize(plan.slot_count);
    for (uint32_t i = 0; i < plan.steps.size(); ++i) {
      const Plan::Step& step = plan.steps[i];
      for (const uint32_t slot : step.inputs) {
        if (slot != kNoSlot) last_readers_[slot] = i;
      }
      shared.may_have_lists |= !was_seen() && may_give_list(i);
      if (!is_stored(i) || step.outputs[0] == kNoSlot) continue;
      const bool is_variable = node(i).kind == Node::Kind::kVariable;
      sources_[step.outputs[0]] = {is_variable ? Source::kVariable : Source::kConstant,
                                   node(i).outputs[0]};
    }
    for (const uint32_t slot : plan.fetched_slots) {
      if (slot != kNoSlot) last_readers_[slot] = UINT32_MAX;
    }
  }

  Stages cut() {
    const std::vector<bool> changes = find_changes();
    uint32_t steady_start = 0;
    size_t steady_work = 0;
    for (uint32_t i = 0; i <= plan_.steps.size(); ++i) {
      const bool is_end = i == plan_.steps.size();
      if (!is_end && !changes[i]) {
        steady_work += !is_stored(i) && !gives_sizes(i);
        continue;
      }
      if (steady_work >= kMinSteadySteps) {
        add_stage(steady_start, false);
        add_stage(i, true);
      }
      steady_start = i + 1;
      steady_work = 0;
      if (is_end || can_enter(i)) add_stage(i, false);
      if (!is_end && can_enter(i)) add_branch(i);
    }
    Stage& last = stages_.emplace_back();
    for (const uint32_t slot : plan_.fetched_slots) last.inputs.push_back(input_at(slot));
    return std::move(stages_);
  }

 private:
  const Node& node(uint32_t step) const { return shared_.graph.nodes()[plan_.steps[step].node]; }
  bool is_stored(uint32_t step) const { return node(step).kind <= Node::Kind::kVariable; }
  bool was_seen() const { return !before_.empty() && !now_.empty(); }
  bool is_known(uint32_t slot) const {
    return slot != kNoSlot && was_seen() && now_[slot].is_known;
  }

  /// An optional result that nothing reads has no type either.
  bool may_give_list(uint32_t step) const {
    const NDArray* type = node(step).outputs.data();
    return std::ranges::any_of(plan_.steps[step].outputs, [&](uint32_t slot) {
      const NDArray& own = *type++;
      return slot != kNoSlot && (!own || own.is_list());
    });
  }

  Stage::Input input_at(uint32_t slot) const {
    return {slot, slot == kNoSlot ? Source() : sources_[slot], is_known(slot)};
  }

  /// For each step. Those that must be compiled together change together.
  std::vector<bool> find_changes() const {
    const auto differs = [&](uint32_t slot) {
      return slot != kNoSlot && before_[slot] != now_[slot];
    };
    std::vector<bool> changes;
    bool any = !was_seen();
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      any = any || std::ranges::any_of(plan_.steps[i].inputs, differs);
      if (plan_.steps[i].joins_next) continue;
      changes.resize(i + 1, any);
      any = !was_seen();
    }
    changes.resize(plan_.steps.size(), true);
    return changes;
  }

  bool gives_sizes(uint32_t step) const {
    return std::ranges::any_of(plan_.steps[step].outputs,
                               [&](uint32_t slot) { return is_known(slot); });
  }

  /// Exporters put a whole decoder in a branch, which chooses between a prompt and a next token.
  bool can_enter(uint32_t step) const {
    return was_seen() && node(step).kind == Node::Kind::kIf &&
           std::ranges::any_of(plan_.steps[step].blocks, [](const Plan& block) {
             return block.steps.size() > 8 * kMinSteadySteps;
           });
  }

  void add_branch(uint32_t step) {
    const Plan::Step& own = plan_.steps[step];
    Stage stage{.first_step = step, .end_step = next_ = step + 1};
    for (const uint32_t slot : own.inputs) stage.inputs.push_back(input_at(slot));
    stage.last_uses = own.last_uses;
    auto input = stage.inputs.begin() + 1;
    for (const Plan& block : own.blocks) {
      std::vector<Source> feeds;
      while (feeds.size() < block.feeds.size()) feeds.push_back(input++->source);
      stage.blocks.push_back(Cutter(shared_, block, std::move(feeds)).cut());
    }
    stages_.push_back(std::move(stage));
  }

  /// Of the steps that no stage has yet, up to `end`.
  void add_stage(uint32_t end, bool is_steady) {
    Stage stage{.first_step = std::exchange(next_, end), .end_step = end, .is_steady = is_steady};
    Fingerprint print;
    std::unordered_map<uint32_t, uint32_t> numbers{{kNoSlot, 0}};
    size_t count = 0;
    for (uint32_t i = stage.first_step; i < end; ++i) {
      if (is_stored(i)) continue;
      ++count;
      describe(i, print);
      for (const uint32_t slot : plan_.steps[i].inputs) {
        const auto [number, is_new] = numbers.try_emplace(slot, numbers.size());
        print.add(number->second);
        if (is_new) add_input(slot, stage, print);
      }
      for (const uint32_t slot : plan_.steps[i].outputs) {
        const bool leaves = slot != kNoSlot && last_readers_[slot] >= end;
        print.add(numbers.try_emplace(slot, numbers.size()).first->second);
        print.add(leaves);
        if (leaves) stage.outputs.push_back(slot);
      }
    }
    if (count == 0) return;
    shared_.steps += was_seen() ? count : 0;
    shared_.steady_steps += is_steady ? count : 0;
    std::shared_ptr<Stage::Programs>& programs = shared_.programs[print.bytes];
    if (programs) programs->is_shared = true;
    if (!programs) programs = std::make_shared<Stage::Programs>();
    stage.programs = programs;
    stages_.push_back(std::move(stage));
  }

  void describe(uint32_t step, Fingerprint& print) const {
    const Node& own = node(step);
    print.add(own.kind);
    print.add(own.op);
    print.add(plan_.steps[step].computes_wide);
    print.add(plan_.steps[step].stays_wide);
    print.add(own.blocks);
    print.add(own.outputs.size());
    print.add(own.arguments.size());
    for (const NodeArgument& argument : own.arguments) {
      print.add(argument.edges.size());
      print.add(argument.literal.index());
      std::visit([&](const auto& literal) { print.add(literal); }, argument.literal);
    }
  }

  void add_input(uint32_t slot, Stage& stage, Fingerprint& print) const {
    const Stage::Input input = input_at(slot);
    const auto& [kind, array] = input.source;
    print.add(kind);
    print.add(input.is_known);
    if (kind == Source::kConstant) print.add(array);
    if (kind == Source::kVariable) print.add(&array.header());
    (array ? stage.captures : stage.inputs).push_back(input);
    if (!array && last_readers_[slot] < stage.end_step) stage.last_uses.push_back(slot);
  }

  Shared& shared_;
  const Plan& plan_;
  std::span<const Signatures::Signature> before_;
  std::span<const Signatures::Signature> now_;
  std::vector<Source> sources_;
  std::vector<uint32_t> last_readers_;
  Stages stages_;
  uint32_t next_ = 0;
};

}  // namespace

Stages cut_into_stages(const Graph& graph, const Plan& plan, std::vector<Source> feeds,
                       const Signatures& before, const Signatures& now) {
  Cutter::Shared shared{graph, before, now};
  Stages stages = Cutter(shared, plan, std::move(feeds)).cut();
  const bool pays = 2 * shared.steady_steps > shared.steps && shared.steady_steps < shared.steps;
  return pays && !shared.may_have_lists ? std::move(stages) : Stages();
}

}  // namespace nd
