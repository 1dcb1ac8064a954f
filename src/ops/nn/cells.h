#pragma once

#include <optional>

#include "array/ndarray.h"
#include "core/function_ref.h"

// The equations of the recurrent cells. They begin at the gates' weighted sums, since the
// frameworks lay out and multiply the weights in different ways.
namespace nd {

struct Activation {
  static Activation sigmoid();
  static Activation tanh();

  NDArray operator()(const NDArray& x) const;

  NDArray (*function)(const NDArray& x, double alpha, double beta);
  double alpha = 0;
  double beta = 0;
  /// Bounds the argument on both sides.
  std::optional<double> clip;
};

struct LstmCell {
  /// Each is [batch, units].
  struct Gates {
    NDArray input;
    NDArray forget;
    NDArray candidate;
    NDArray output;
  };
  struct State {
    Gates gates;
    NDArray cell;
    NDArray activated_cell;
    NDArray hidden;
  };

  State step(const Gates& sums, const NDArray& cell) const;

  Activation gate_activation = Activation::sigmoid();
  Activation candidate_activation = Activation::tanh();
  Activation cell_activation = Activation::tanh();
  /// Applied to the next cell before anything reads it.
  std::optional<Activation> cell_limit;
  /// The weights [units] with which the gates see the cell, or null. The candidate has none.
  Gates peepholes;
  /// Whether the forget gate is 1 minus the input gate.
  bool couples_gates = false;
};

struct GruCell {
  struct State {
    NDArray update;
    NDArray reset;
    NDArray candidate;
    NDArray hidden;
  };

  /// `sums` is [batch, 2 × units], for the two gates. The candidate's sum depends on the reset
  /// gate.
  State step(const NDArray& sums, const NDArray& hidden,
             FunctionRef<NDArray(const NDArray& reset)> candidate_sum) const;

  Activation gate_activation = Activation::sigmoid();
  Activation candidate_activation = Activation::tanh();
  bool has_reset_first = false;
};

}  // namespace nd
