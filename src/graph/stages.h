#pragma once

#include <memory>

#include "graph/compiled_runs.h"
#include "graph/signatures.h"

namespace nd {

/// Where a slot's value comes from.
struct Source {
  enum Kind : uint8_t { kComputed, kFed, kConstant, kVariable };

  Kind kind = kComputed;
  /// Of a constant or a variable.
  NDArray array;
};

/// Steps of a plan that are compiled on their own.
struct Stage {
  struct Input {
    uint32_t slot;
    Source source;
    /// Whether a trace needs its elements.
    bool is_known;
  };
  /// Stages that do the same to other values, as a model's layers do, share these.
  struct Programs {
    CompiledRuns runs;
    bool is_shared = false;
    /// Set once a trace has read an input, so that the next is given all that could be sizes.
    bool reads_inputs = false;
  };

  uint32_t first_step = 0;
  uint32_t end_step = 0;
  /// Whether the same programs are expected to serve every run.
  bool is_steady = false;
  std::vector<Input> inputs;
  /// Constants and variables, which a program captures.
  std::vector<Input> captures;
  std::vector<uint32_t> outputs;
  /// The inputs that nothing reads later.
  std::vector<uint32_t> last_uses;
  std::shared_ptr<Programs> programs;
  /// For a lone branch, in place of programs: the stages of each block.
  std::vector<std::vector<Stage>> blocks;
};
using Stages = std::vector<Stage>;

/// Cuts a plan between the steps whose inputs differed in two traces and those whose did not. There
/// are no stages if too few steps were steady. The last stage has no steps, and gives the fetches.
Stages cut_into_stages(const Graph& graph, const Plan& plan, std::vector<Source> feeds,
                       const Signatures& before, const Signatures& now);

}  // namespace nd
