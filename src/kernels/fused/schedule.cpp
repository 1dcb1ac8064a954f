#include "kernels/fused/schedule.h"

#include <algorithm>
#include <span>

#include "kernels/fused/emitter.h"

namespace nd::kernels {
namespace {

using Run = std::vector<uint32_t>;

constexpr uint32_t kNever = 0;
constexpr size_t kCacheLine = 64;

std::span<const uint32_t> operands_of(const Instruction& instruction) {
  return {instruction.operands, instruction.arity};
}

bool is_computed(const Instruction& instruction) {
  return instruction.kind >= Instruction::kMap && instruction.kind <= Instruction::kBroadcast;
}

/// Instructions go as early as they can, so that the simple ones gather in few runs. Each round
/// has the others first, then the simple ones for rows, then those for points.
std::vector<Run> runs_of(const FusedProgram& program, bool emits) {
  constexpr uint32_t kPhasesInRound = 3;
  const std::vector<Instruction>& all = program.instructions;
  std::vector<uint32_t> phases(all.size());
  std::vector<Run> by_phase;
  for (uint32_t i = 0; i < all.size(); ++i) {
    if (all[i].kind == Instruction::kScalar) continue;
    uint32_t phase = 0;
    if (emits) {
      for (uint32_t operand : operands_of(all[i])) phase = std::max(phase, phases[operand]);
      const uint32_t wanted = !can_emit(program, all[i]) ? 0 : all[i].is_per_row ? 1 : 2;
      while (phase % kPhasesInRound != wanted) ++phase;
    }
    phases[i] = phase;
    by_phase.resize(std::max<size_t>(by_phase.size(), phase + 1));
    by_phase[phase].push_back(i);
  }
  // The kernels take 16 bools in a vector, and emitted code only 4.
  const auto is_logic = [&](uint32_t i) {
    return all[i].dtype == DType::kBool && all[operands_of(all[i]).back()].dtype == DType::kBool;
  };
  std::vector<Run> runs;
  for (size_t phase = 0; phase < by_phase.size(); ++phase) {
    if (phase % kPhasesInRound == 0 ||
        (program.points > 1 && std::ranges::all_of(by_phase[phase], is_logic))) {
      for (uint32_t i : by_phase[phase]) runs.push_back({i});
    } else if (!by_phase[phase].empty()) {
      runs.push_back(std::move(by_phase[phase]));
    }
  }
  return runs;
}

/// Hands out rooms of one size, the most recently freed first, since that is still in the cache.
class Rooms {
 public:
  Rooms(size_t& total, size_t size) : total_(total), size_(size) {}

  ptrdiff_t add(size_t bytes) {
    // Rooms that lie a multiple of 4 KiB apart would compete for the same sets of the cache.
    const size_t padded = bytes < kCacheLine ? 16 : (bytes / kCacheLine + 1) * kCacheLine;
    return static_cast<ptrdiff_t>(
        std::exchange(total_, total_ + std::max(padded, (bytes + 15) & -16)));
  }
  ptrdiff_t take() {
    if (free_.empty()) return add(size_);
    const ptrdiff_t room = free_.back();
    free_.pop_back();
    return room;
  }
  void give_back(ptrdiff_t room) { free_.push_back(room); }

 private:
  size_t& total_;
  size_t size_;
  std::vector<ptrdiff_t> free_;
};

}  // namespace

Schedule::Schedule(const FusedProgram& program, size_t block, bool emits)
    : values(program.instructions.size()),
      scratch_base(program.argument_count),
      table_size(program.argument_count + 1) {
  const std::vector<Instruction>& all = program.instructions;
  const bool is_one_point = program.points == 1;
  const std::vector<Run> runs = runs_of(program, emits);

  // Stages count from 1 here.
  std::vector<uint32_t> stage_of(all.size(), kNever);
  std::vector<uint32_t> last_read(all.size(), kNever);
  std::vector<bool> is_stored(all.size());
  size_t width = 1;
  for (uint32_t i = 0; i < all.size(); ++i) {
    const Instruction& own = all[i];
    width = std::max(width, size_of(own.dtype));
    if (own.kind == Instruction::kScalar) values[i].place = place_of_scalar(own);
    const uint32_t operand = own.operands[0];
    if (own.kind != Instruction::kStore || (own.step != 1 && !is_one_point)) continue;
    if (!is_computed(all[operand]) || is_stored[operand]) continue;
    values[i].is_direct = is_stored[operand] = true;
    values[operand].place = is_one_point ? place_of_scalar(own) : Place{uint32_t(table_size++), 0};
    if (!is_one_point) direct_stores.push_back(i);
  }
  Rooms rooms(scratch_bytes, block * width);
  const auto is_emitted = [&](const Run& run) {
    return emits && can_emit(program, all[run[0]]) && (run.size() > 1 || is_one_point);
  };
  for (uint32_t stage = 1; stage <= runs.size(); ++stage) {
    for (uint32_t i : runs[stage - 1]) {
      stage_of[i] = stage;
      if (values[i].is_direct) continue;
      for (uint32_t operand : operands_of(all[i])) {
        if (stage_of[operand] != stage) last_read[operand] = stage;
        Value& value = values[operand];
        if (all[operand].kind != Instruction::kScalar || value.is_filled) continue;
        if (is_one_point || is_emitted(runs[stage - 1])) continue;
        value.is_filled = true;
        value.room = rooms.add(block * size_of(all[operand].dtype));
        value.place = {scratch_base, value.room};
        prefilled.push_back(operand);
      }
    }
  }

  std::vector<bool> has_room(all.size());
  for (uint32_t stage = 1; stage <= runs.size(); ++stage) {
    const Run& run = runs[stage - 1];
    if (values[run[0]].is_direct) continue;
    Run leaving;
    for (uint32_t i : run) {
      Value& value = values[i];
      if (all[i].kind == Instruction::kLoad) {
        const Source& source = program.sources[all[i].offset];
        value.place = {uint32_t(table_size++), 0};
        if (source.period() <= FusedProgram::kMaxColumns) value.period = source.period();
        if (value.period > 0) {
          value.room = rooms.add((block + value.period) * size_of(all[i].dtype));
          prefilled.push_back(i);
        }
        has_room[i] = value.period == 0 && !source.is_contiguous();
        if (has_room[i]) value.room = rooms.take();
      } else if (is_computed(all[i]) &&
                 (is_stored[i] || last_read[i] != kNever || run.size() == 1)) {
        leaving.push_back(i);
        has_room[i] = !is_stored[i];
        if (has_room[i]) value.place = {scratch_base, value.room = rooms.take()};
      }
    }
    stages.push_back(
        {run[0], is_emitted(run) ? Code::of(emit(program, *this, run, leaving)) : Ref<Code>()});
    for (uint32_t i : run) {
      for (uint32_t operand : operands_of(all[i])) {
        if (last_read[operand] != stage || !has_room[operand]) continue;
        has_room[operand] = false;
        rooms.give_back(values[operand].room);
      }
    }
  }
}

}  // namespace nd::kernels
