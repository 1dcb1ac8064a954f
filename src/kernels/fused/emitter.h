#pragma once

#include <span>
#include <string>

#include "kernels/fused/schedule.h"

// Writes WebAssembly SIMD for the instructions that are a few machine instructions each. The
// others stay calls of the eager loops, so every result has the eager bits.
namespace nd::kernels {

bool can_emit(const FusedProgram& program, const Instruction& instruction);

/// A module whose Code::Function computes the run for `count` points, and stores those `leaving`
/// it. It touches just `count` elements at each place, and computes no address from data.
std::string emit(const FusedProgram& program, const Schedule& schedule,
                 std::span<const uint32_t> run, std::span<const uint32_t> leaving);

}  // namespace nd::kernels
