#pragma once

#include "ops/nn/operands.h"

namespace nd {

/// What recurrent layers share: checked weights with the gates side by side, and the loop over
/// time.
class Recurrence {
 public:
  struct Weights {
    NDArray input;      // [in, gates × units]
    NDArray recurrent;  // [units, gates × units]
    NDArray bias;       // or null
    /// Whether the two matrices are integer levels, which a subclass multiplies by as they are.
    bool are_levels = false;
  };

  struct Sequence {
    NDArray x;
    NDArray lengths;
    bool time_major;
    bool reverse;
  };

  Recurrence(const Precision& precision, int64_t gates, const Weights& given);
  virtual ~Recurrence() = default;

  /// The input's product, with the bias.
  virtual NDArray project(const NDArray& x) const;
  /// From one step's projected input and the state, the next state. Its first array is the output.
  virtual Arrays step(const NDArray& projected, const Arrays& state) const = 0;

  /// A null array of the state stands for zeros.
  Arrays run_once(const NDArray& x, const Arrays& state) const;
  /// The outputs, followed by the final state.
  Arrays run(const Sequence& sequence, Arrays state) const;

  Precision precision;
  Weights weights;
  int64_t units;

 private:
  /// Advances the state through every step, and gives the output of each.
  Arrays unroll(const NDArray& projected, const NDArray& active, bool reverse, Arrays& state) const;
  Arrays start(Arrays state, int64_t batch) const;
  Arrays finish(Arrays results) const;
};

}  // namespace nd
