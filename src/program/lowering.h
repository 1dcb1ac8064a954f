#pragma once

#include "kernels/fused/instruction.h"
#include "program/regions.h"

namespace nd {

struct LoweredRegion {
  kernels::FusedProgram program;
  /// The program's arguments after its constants: first these values, then those.
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  /// The nodes whose pieces it reads.
  std::vector<uint32_t> pieces;
};

/// Turns the nodes of the region at that place into scalar instructions.
LoweredRegion lower(const Dataflow& flow, const FusedRegions& regions, uint32_t index);

}  // namespace nd
