#pragma once

#include "core/ref.h"
#include "kernels/fused/code.h"
#include "kernels/fused/instruction.h"

namespace nd::kernels {

/// An address, as an entry of a fused loop's table of pointers and the bytes beyond it. The table
/// begins with the arguments, then the scratch space; later entries change with each block.
struct Place {
  uint32_t base;
  ptrdiff_t offset;
};

/// The order in which a block of points passes through a program, and where each value waits.
struct Schedule {
  /// With `emits`, each run of simple instructions becomes one emitted function.
  Schedule(const FusedProgram& program, size_t block, bool emits);

  /// One instruction, or with `code` all those that it computes.
  struct Stage {
    uint32_t instruction;
    Ref<Code> code;
  };

  struct Value {
    /// Where those that read it find its block.
    Place place{};
    /// Its part of the scratch space, for a load to be copied to.
    ptrdiff_t room = 0;
    /// For a load that repeats, so that its room is filled once.
    size_t period = 0;
    /// For a scalar that a stage needs as a block.
    bool is_filled = false;
    /// For a store whose operand is computed straight into its target.
    bool is_direct = false;
  };

  std::vector<Stage> stages;
  std::vector<Value> values;  // one for each instruction
  /// The direct stores, and the instructions whose rooms are filled before the first block.
  std::vector<uint32_t> direct_stores;
  std::vector<uint32_t> prefilled;
  uint32_t scratch_base;
  size_t table_size;
  size_t scratch_bytes = 0;
};

inline Place place_of_scalar(const Instruction& scalar) {
  return {scalar.argument, scalar.offset * static_cast<ptrdiff_t>(size_of(scalar.dtype))};
}

}  // namespace nd::kernels
