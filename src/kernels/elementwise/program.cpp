#include "kernels/elementwise/program.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/linalg/pack.h"
#include "kernels/parallel.h"
#include "kernels/reader.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlockElements = 1024;

/// Where an instruction's values for the current block are.
struct Register {
  const void* values;
  std::byte* room;
  /// After how many elements a source repeats, if its room holds every block of it. Otherwise 0.
  size_t period;
  bool is_in_place;
};

size_t count_of(const Shape& shape) { return static_cast<size_t>(element_count(shape)); }

Register register_for(const Instruction& instruction) {
  if (instruction.kind != Instruction::kRead) return {};
  const StridedView& source = *instruction.source;
  const Shape& shape = *instruction.shape;
  const RowIterator rows(shape, {&source, 1});
  const size_t width = size_of(source.dtype);
  if (rows.axes().size() == 1 && rows.step(0) == static_cast<ptrdiff_t>(width) &&
      source.dtype == instruction.dtype) {
    return {.is_in_place = true};
  }
  const RowIterator::Axis& outermost = rows.axes().back();
  const size_t period = count_of(shape) / outermost.size;
  return {.period = outermost.step[0] == 0 && period <= kLongestProgramRow ? period : 0};
}

void read(const Instruction& instruction, size_t first, size_t count, std::byte* target) {
  Reader reader(*instruction.source, *instruction.shape, instruction.dtype);
  reader.seek(first);
  reader.read(count, target);
}

void run_block(std::span<const Instruction> program, Register* registers, size_t row, size_t rows) {
  for (size_t i = 0; i < program.size(); ++i) {
    const Instruction& instruction = program[i];
    Register& own = registers[i];
    const size_t width = size_of(instruction.dtype);
    const size_t first = row * instruction.length;
    const size_t count = rows * instruction.length;
    const void* operands[kMaxLoopInputs];
    for (size_t j = 0; j < kMaxLoopInputs; ++j)
      operands[j] = registers[instruction.operands[j]].values;
    const size_t other_length = program[instruction.operands[0]].length;
    own.values = own.room;
    if (instruction.kind == Instruction::kMap) {
      instruction.loop(operands, own.room, count);
    } else if (instruction.kind == Instruction::kFold) {
      const Shape shape{static_cast<int64_t>(rows * other_length)};
      const Dims strides{1};
      const StridedView runs{static_cast<std::byte*>(const_cast<void*>(operands[0])),
                             instruction.dtype, shape, strides};
      fold_axis(instruction.fold, runs, {count, other_length / instruction.length, 1},
                instruction.dtype, own.room);
    } else if (instruction.kind == Instruction::kSpread) {
      const size_t repeats = instruction.length / other_length;
      for (size_t j = 0; j < rows * other_length; ++j) {
        fill(own.room + j * repeats * width, static_cast<const std::byte*>(operands[0]) + j * width,
             width, repeats);
      }
    } else if (own.is_in_place) {
      own.values = instruction.source->data + first * width;
    } else if (own.period > 0) {
      own.values = own.room + first % own.period * width;
    } else {
      read(instruction, first, count, own.room);
    }
  }
}

}  // namespace

void run_program(std::span<const Instruction> program, size_t rows, std::byte* out) {
  const size_t longest = std::ranges::max_element(program, {}, &Instruction::length)->length;
  const size_t block = std::max<size_t>(kBlockElements / longest, 1);
  const auto room_for = [&](const Instruction& instruction, const Register& place) {
    const size_t count = place.is_in_place ? 0 : block * instruction.length + place.period;
    return round_up(count * size_of(instruction.dtype), 16);
  };
  const size_t table_bytes = round_up(program.size() * sizeof(Register), 16);
  size_t bytes = table_bytes;
  for (const Instruction& instruction : program)
    bytes += room_for(instruction, register_for(instruction));

  const double cycles =
      bytes <= Workspace::kTaskBytes ? 0.5 * static_cast<double>(longest * program.size()) : 0;
  split(rows, block, cycles, [&](size_t first, size_t count) {
    const Workspace space(bytes);
    auto* const registers = space.as<Register>();
    std::byte* room = space.as<std::byte>() + table_bytes;
    for (size_t i = 0; i < program.size(); ++i) {
      Register& place = registers[i] = register_for(program[i]);
      place.room = room;
      room += room_for(program[i], place);
      if (place.period > 0)
        read(program[i], 0, block * program[i].length + place.period, place.room);
    }
    const size_t row_bytes = program.back().length * size_of(program.back().dtype);
    for (size_t row = first, end = first + count; row < end;) {
      const size_t height = std::min(block, end - row);
      registers[program.size() - 1].room = out + row * row_bytes;
      run_block(program, registers, row, height);
      row += height;
    }
  });
}

}  // namespace nd::kernels
