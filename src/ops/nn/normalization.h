#pragma once

#include <optional>

#include "ops/nn/features.h"

namespace nd {

/// A value of each for every channel.
struct Moments {
  NDArray mean;
  NDArray variance;
};

struct BatchNormResult {
  NDArray y;
  /// Those that it used.
  Moments moments;
};

/// Standardises each channel by the moments, or by the batch's if they are null, and then scales
/// and offsets it. It converts no dtype. With `folds_mean`, a given mean goes into the offset,
/// which leaves one pass over x but loses digits if the mean is large.
BatchNormResult normalize_channels(const NDArray& x, const Features& channels, const NDArray& scale,
                                   const NDArray& offset, const Moments& moments, double epsilon,
                                   bool folds_mean = false);

/// The public ops. In training, batch_norm() reports the batch's moments to the running graph.
BatchNormResult batch_norm(const NDArray& x, const NDArray& scale, const NDArray& offset,
                           const Moments& running, int64_t axis, double epsilon, double momentum,
                           std::optional<bool> training);
NDArray group_norm(const NDArray& x, int64_t groups, const NDArray& scale, const NDArray& offset,
                   int64_t axis, double epsilon);

/// x / (bias + alpha × sum / divisor)^beta, where the sum is of the squares of nearby channels.
struct LocalResponse {
  /// x is float32 or float64.
  NDArray operator()(const NDArray& x, size_t axis) const;

  /// How many channels the sum reaches on each side.
  int64_t before;
  int64_t after;
  double divisor;
  double alpha;
  double beta;
  double bias;
};

/// Averages over `size` channels. Of an even number, the odd one out is before or after the centre.
NDArray local_response_norm(const NDArray& x, int64_t size, bool leans_before, double alpha,
                            double beta, double bias, int64_t axis);

}  // namespace nd
