#pragma once

#include <optional>

#include "kernels/elementwise/map.h"
#include "kernels/reduce/fold.h"

namespace nd::kernels {

inline constexpr size_t kLongestProgramRow = 4096;

/// One value of a program. All have as many rows, and a row depends only on the same row of others.
struct Instruction {
  enum Kind : uint8_t {
    kRead,    // the source, broadcast to the shape
    kMap,     // the loop over the operands
    kFold,    // equal runs of the operand's elements, each to one
    kSpread,  // each of the operand's elements, repeated
  };

  Kind kind;
  DType dtype;
  /// Of a row.
  size_t length;
  /// Earlier instructions.
  size_t operands[kMaxLoopInputs] = {};
  std::optional<StridedView> source;
  const Shape* shape = nullptr;
  Loop loop = nullptr;
  Fold fold{};
};

/// Runs the instructions on a few rows at a time, so that only the last one's value, a map or a
/// fold, leaves the cache. `out` may be exactly a contiguous source of its size.
void run_program(std::span<const Instruction> program, size_t rows, std::byte* out);

}  // namespace nd::kernels
