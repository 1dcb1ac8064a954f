#pragma once

#include <vector>

#include "kernels/elementwise/map.h"
#include "kernels/fused/source.h"
#include "kernels/reduce/fold.h"

// A fused loop computes a few scalars for each of many points. A short last axis, or a whole tiny
// array, is unrolled into several scalars of one point.
namespace nd::kernels {

/// One scalar of a point, or of a row of points.
struct Instruction {
  enum Kind : uint8_t {
    kScalar,  // the element `offset` of the argument, whatever the point
    kLoad,    // from sources[offset]
    kMap,     // the loop over the operands
    kCast,
    kGather,     // the element of the argument at `offset` plus the operand, which is below `step`
    kFold,       // the operand's row, to one value
    kBroadcast,  // the row's value, for each of its points
    kStore,      // the operand, to the element `offset` + point × `step` of the argument
    kTotal,      // the operand's fold over all points, to the element `offset` of the argument
  };

  Kind kind;
  DType dtype;
  bool is_per_row = false;
  uint8_t arity = 0;
  Fold fold{};
  /// Earlier instructions.
  uint32_t operands[kMaxLoopInputs] = {};
  Loop loop = nullptr;
  uint32_t argument = 0;
  ptrdiff_t offset = 0;
  uint32_t step = 1;
};

struct FusedProgram {
  /// The argument that holds `constants`. The caller's follow it.
  static constexpr uint32_t kConstants = 0;
  static constexpr size_t kMaxColumns = 4096;

  size_t points = 1;
  /// The points of a row, or 0 if there are no rows.
  size_t columns = 0;
  size_t argument_count = 1;
  std::vector<Instruction> instructions;
  std::vector<Source> sources;
  std::vector<uint64_t> constants;
};

}  // namespace nd::kernels
