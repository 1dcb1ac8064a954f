#pragma once

#include "core/function_ref.h"
#include "ops/nn/operands.h"

namespace nd {

/// What recurrent layers share: checked weights with the gates side by side, and the loop over
/// time.
struct Recurrence {
  /// From one step's projected input and the state, the next state. Its first array is the output.
  using Step = FunctionRef<Arrays(const NDArray& projected, const Arrays& state)>;

  struct Sequence {
    NDArray x;
    NDArray lengths;
    bool time_major;
    bool reverse;
  };

  Recurrence(const Precision& precision, int64_t gates, const NDArray& input_weights,
             const NDArray& recurrent_weights, const NDArray& bias);

  /// A null array of the state stands for zeros.
  Arrays run_once(const NDArray& x, const Arrays& state, Step step) const;
  /// The outputs, followed by the final state.
  Arrays run(const Sequence& sequence, Arrays state, Step step) const;

  Precision precision;
  NDArray input_weights;
  NDArray recurrent_weights;
  NDArray bias;
  int64_t units;

 private:
  Arrays start(Arrays state, int64_t batch) const;
  Arrays finish(Arrays results) const;
};

}  // namespace nd
