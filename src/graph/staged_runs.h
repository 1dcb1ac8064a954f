#pragma once

#include "graph/stages.h"

namespace nd {

/// Runs a plan whose feeds change their sizes, as a decoder's cache does with every token. It is
/// one program for each set of sizes, until two traces show that most steps stay the same. From
/// then on it is cut into stages, and only those that the sizes reach are traced again.
class StagedRuns : public Cache {
 public:
  /// The plan is fed `feeds` and then `constants`. No cache may be dropped meanwhile.
  Arrays run(const Graph& graph, const Plan& plan, const Arrays& feeds, const Arrays& constants,
             bool training, CompiledRuns& whole);

  void drop() override;

 private:
  Signatures latest_;
  Stages stages_;
  /// How many runs in a row have had to trace a steady stage.
  int misses_ = 0;
};

}  // namespace nd
