#pragma once

#include <optional>
#include <vector>

#include "array/context.h"

namespace nd {

/// A running average that a training step should move towards its batch's value.
struct Statistic {
  NDArray running;
  NDArray of_batch;
  double momentum;
};

/// While one exists, a graph is running, in training or for inference.
class RunMode {
 public:
  explicit RunMode(bool training) : training_(training) {}

  /// What an op whose `training` parameter is absent should follow; nothing in an eager call.
  static std::optional<bool> training();

  /// Asks `fit` to update the variable behind `running` at the end of the step.
  static void report(Statistic statistic);
  /// Those reported since this was last called.
  static std::vector<Statistic> take_statistics();

 private:
  bool training_;
  Setting<RunMode*> setting_{context.run_mode, this};
  std::vector<Statistic> statistics_;
};

}  // namespace nd
