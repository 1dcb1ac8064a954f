#pragma once

#include <optional>
#include <vector>

#include "array/ndarray.h"

namespace nd {

/// A value that a training step should leave in place of another, such as a running mean.
struct Statistic {
  NDArray current;
  NDArray next;
};

/// While one exists, a graph is running, in training or for inference.
class RunMode {
 public:
  explicit RunMode(bool training);
  ~RunMode();
  RunMode(const RunMode&) = delete;
  RunMode& operator=(const RunMode&) = delete;

  /// What an op whose `training` parameter is absent should follow; nothing in an eager call.
  static std::optional<bool> training();

  /// If `current` is a variable, `fit` overwrites it with `next` at the end of the step.
  static void report(const NDArray& current, const NDArray& next);

  std::vector<Statistic> take_statistics() { return std::move(statistics_); }

 private:
  bool training_;
  RunMode* outer_;
  std::vector<Statistic> statistics_;
};

}  // namespace nd
