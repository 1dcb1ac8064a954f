#include "kernels/fused/fused_loop.h"

#include <algorithm>
#include <cstring>

#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/index/rows.h"
#include "kernels/parallel.h"
#include "kernels/reduce/fold_loops.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlockBytes = 4096;
/// A shorter line costs more to begin than to copy.
constexpr size_t kMinLine = 128;
constexpr double kCyclesToBeginStage = 30;
/// Each block has this much room for its part of a total.
constexpr size_t kPartialBytes = sizeof(uint64_t);

size_t divide_up(size_t a, size_t b) { return (a - 1) / b + 1; }

}  // namespace

FusedLoop::FusedLoop(FusedProgram program) : program_(std::move(program)), line_(program_.points) {
  size_t width = sizeof(float);
  for (const Instruction& instruction : program_.instructions) {
    width = std::max(width, size_of(instruction.dtype));
    if (instruction.kind != Instruction::kTotal) continue;
    totals_.push_back(&instruction - program_.instructions.data());
  }
  // A block that stays within a line of a view can read that in place.
  const size_t columns = std::max<size_t>(program_.columns, 1);
  for (const Instruction& load : program_.instructions) {
    if (load.kind != Instruction::kLoad || load.is_per_row) continue;
    const Source& source = program_.sources[load.offset];
    const size_t line = source.period() == 0 ? source.contiguous_line() : 0;
    if (line >= kMinLine && line_ % line == 0 && line % columns == 0) line_ = line;
  }
  block_ = std::min(std::max<size_t>(kBlockBytes / width / columns, 1) * columns, line_);
  blocks_in_line_ = divide_up(line_, block_);
  block_count_ = program_.points / line_ * blocks_in_line_;
  cycles_ = (0.5 * program_.points + kCyclesToBeginStage * block_count_) *
            static_cast<double>(program_.instructions.size());
}

bool FusedLoop::can_overwrite(uint32_t argument) const {
  const std::vector<Instruction>& all = program_.instructions;
  const Instruction& store = all.back();
  const auto is_output = [](const Instruction& i) { return i.kind >= Instruction::kStore; };
  if (program_.points == 1 || store.kind != Instruction::kStore || store.is_per_row ||
      std::ranges::count_if(all, is_output) != 1) {
    return false;
  }
  // Every other instruction then leads to the stored one, and so comes before it.
  return std::ranges::all_of(all, [&](const Instruction& i) {
    if (i.kind != Instruction::kLoad) return is_output(i) || i.argument != argument;
    const Source& source = program_.sources[i.offset];
    return !source.reads(argument) ||
           (source.is_contiguous() && !i.is_per_row && size_of(i.dtype) == size_of(store.dtype));
  });
}

void FusedLoop::use(Schedule schedule) {
  if (program_.points == 1) scratch_.resize(schedule.scratch_bytes / sizeof(uint64_t));
  schedule_ = std::move(schedule);
}

void FusedLoop::emit() {
  has_tried_emitting_ = true;
  if (!Code::can_be_installed()) return;
  Schedule schedule(program_, block_, true);
  const auto is_ready = [](const Schedule::Stage& stage) {
    return !stage.code || stage.code->install();
  };
  if (std::ranges::all_of(schedule.stages, is_ready)) use(std::move(schedule));
}

void FusedLoop::run(std::byte** arguments) {
  if (!has_tried_emitting_) {
    cycles_so_far_ += cycles_;
    if (cycles_so_far_ > cycles_before_emitting) emit();
  }
  if (!schedule_) use(Schedule(program_, block_, false));
  arguments[FusedProgram::kConstants] = reinterpret_cast<std::byte*>(program_.constants.data());
  if (program_.points == 1) {
    arguments[schedule_->scratch_base] = reinterpret_cast<std::byte*>(scratch_.data());
    return run_stages(arguments, 0, 1, nullptr);
  }
  std::optional<Scratch<std::byte>> partials;
  if (!totals_.empty()) partials.emplace(uint64_t{kPartialBytes} * totals_.size() * block_count_);
  std::byte* const parts = partials ? partials->data() : nullptr;
  const bool fits_in_task = schedule_->scratch_bytes < Workspace::kTaskBytes / 2;
  split(block_count_, 1, fits_in_task ? cycles_ / 2 / block_count_ : 0,
        [&](size_t first, size_t count) { run_blocks(arguments, first, count, parts); });
  if (parts) finish_totals(arguments, parts);
}

void FusedLoop::run_blocks(std::byte* const* arguments, size_t first_block, size_t block_count,
                           std::byte* partials) const {
  const Schedule& schedule = *schedule_;
  const Workspace space(schedule.scratch_bytes + schedule.table_size * sizeof(void*));
  auto* const scratch = space.as<std::byte>();
  auto** const table = reinterpret_cast<std::byte**>(scratch + schedule.scratch_bytes);
  std::copy_n(arguments, program_.argument_count, table);
  table[schedule.scratch_base] = scratch;

  for (uint32_t index : schedule.prefilled) {
    const Instruction& own = program_.instructions[index];
    const Schedule::Value& value = schedule.values[index];
    const size_t width = size_of(own.dtype);
    std::byte* const room = scratch + value.room;
    if (own.kind == Instruction::kScalar) {
      fill(room, table[own.argument] + place_of_scalar(own).offset, width, block_);
    } else {
      // It is longer than a line, so it is always copied.
      program_.sources[own.offset].fetch(table, 0, block_ + value.period, room);
    }
  }
  for (size_t block = first_block; block < first_block + block_count; ++block) {
    const size_t within = block % blocks_in_line_ * block_;
    const size_t first = block / blocks_in_line_ * line_ + within;
    for (uint32_t index : schedule.direct_stores) {
      const Instruction& store = program_.instructions[index];
      const size_t position = store.is_per_row ? first / program_.columns : first;
      table[schedule.values[store.operands[0]].place.base] =
          table[store.argument] + (store.offset + position) * size_of(store.dtype);
    }
    run_stages(table, first, std::min(block_, line_ - within),
               partials ? partials + block * kPartialBytes : nullptr);
  }
}

void FusedLoop::run_stages(std::byte** table, size_t first, size_t count,
                           std::byte* partials) const {
  for (const Schedule::Stage& stage : schedule_->stages) {
    const bool is_per_row = program_.instructions[stage.instruction].is_per_row;
    const size_t own_count = is_per_row ? count / program_.columns : count;
    if (stage.code) {
      stage.code->function()(table, own_count);
    } else {
      interpret(stage.instruction, table, is_per_row ? first / program_.columns : first, own_count,
                partials);
    }
  }
}

void FusedLoop::interpret(uint32_t index, std::byte** table, size_t first, size_t count,
                          std::byte* partials) const {
  const Instruction& own = program_.instructions[index];
  const Schedule::Value* const values = schedule_->values.data();
  const auto address = [&](uint32_t i) {
    return table[values[i].place.base] + values[i].place.offset;
  };
  const size_t width = size_of(own.dtype);
  const size_t columns = program_.columns;
  const DType operand_dtype = program_.instructions[own.operands[0]].dtype;
  switch (own.kind) {
    case Instruction::kLoad: {
      const Schedule::Value& value = values[index];
      std::byte* const room = table[schedule_->scratch_base] + value.room;
      table[value.place.base] = value.period > 0
                                    ? room + first % value.period * width
                                    : program_.sources[own.offset].fetch(table, first, count, room);
      return;
    }
    case Instruction::kMap: {
      const void* inputs[kMaxLoopInputs] = {};
      for (size_t i = 0; i < own.arity; ++i) inputs[i] = address(own.operands[i]);
      return own.loop(inputs, address(index), count);
    }
    case Instruction::kCast:
      return cast(operand_dtype, address(own.operands[0]), own.dtype, address(index), count);
    case Instruction::kGather:
      return gather_elements(table[own.argument] + place_of_scalar(own).offset, own.step,
                             reinterpret_cast<const uint32_t*>(address(own.operands[0])), count,
                             width, address(index));
    case Instruction::kFold:
      return fold_loops(own.fold, own.dtype)
          .runs(address(own.operands[0]), columns, count, address(index));
    case Instruction::kBroadcast:
      for (size_t row = 0; row < count / columns; ++row) {
        fill(address(index) + row * columns * width, address(own.operands[0]) + row * width, width,
             columns);
      }
      return;
    case Instruction::kStore:
      return copy_row(address(own.operands[0]), static_cast<ptrdiff_t>(width),
                      table[own.argument] + (own.offset + first * own.step) * width,
                      static_cast<ptrdiff_t>(own.step * width), width, count);
    case Instruction::kTotal: {
      const size_t total = std::ranges::find(totals_, index) - totals_.begin();
      return fold_loops(own.fold, operand_dtype)
          .runs(address(own.operands[0]), count, 1,
                partials + total * block_count_ * kPartialBytes);
    }
    case Instruction::kScalar:
      return;
  }
}

// The blocks' parts meet in a fixed order, so any number of threads gives the same bits.
void FusedLoop::finish_totals(std::byte* const* arguments, const std::byte* partials) const {
  for (uint32_t index : totals_) {
    const Instruction& own = program_.instructions[index];
    const DType dtype = program_.instructions[own.operands[0]].dtype;
    const Shape shape{static_cast<int64_t>(block_count_)};
    const Dims strides{static_cast<int64_t>(kPartialBytes / size_of(dtype))};
    alignas(8) std::byte total[kPartialBytes];
    fold_axis(own.fold, {const_cast<std::byte*>(partials), dtype, shape, strides},
              {1, block_count_, 1}, dtype, total);
    cast(dtype, total, own.dtype, arguments[own.argument] + place_of_scalar(own).offset, 1);
    partials += block_count_ * kPartialBytes;
  }
}

}  // namespace nd::kernels
