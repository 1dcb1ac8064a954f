#pragma once

#include <array>

#include "ops/nn/cells.h"
#include "ops/nn/recurrence.h"

namespace nd {

/// The state is hidden, cell.
struct Lstm : Recurrence {
  Lstm(const Precision& precision, const Weights& weights) : Recurrence(precision, 4, weights) {}

  Arrays step(const NDArray& projected, const Arrays& state) const override;
  /// The hidden state's product.
  virtual NDArray recall(const NDArray& hidden) const;

  LstmCell cell;
  /// Where the input, forget, candidate and output gates stand among the weights' columns.
  std::array<uint8_t, 4> places{0, 1, 2, 3};
};

/// The weights' columns are the update, reset and candidate gates.
class Gru final : public Recurrence {
 public:
  /// What the reset gate scales. The last two differ only in the rounding of their gradients.
  enum class Reset : uint8_t {
    kState,
    kProduct,
    /// The candidate's columns of one product for all three gates.
    kJointProduct,
  };

  Gru(const Precision& precision, const Weights& weights, const NDArray& recurrent_bias,
      Reset reset);

  Arrays step(const NDArray& projected, const Arrays& state) const override;

  GruCell cell;

 private:
  /// Splits the last axis into the part of the two gates and that of the candidate.
  Arrays split(const NDArray& x) const;

  Arrays recurrent_weights_;
  Arrays recurrent_biases_;
  Reset reset_;
};

}  // namespace nd
