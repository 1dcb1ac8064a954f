#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/layers.h"
#include "ops/nn/recurrence.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"

namespace nd {
namespace {

/// Gates in the order input, forget, candidate, output. The state is hidden, cell.
struct Lstm : Recurrence {
  Lstm(const Precision& precision, const NDArray& input_weights, const NDArray& recurrent_weights,
       const NDArray& bias)
      : Recurrence(precision, 4, input_weights, recurrent_weights, bias) {}

  Arrays operator()(const NDArray& projected, const Arrays& state) const {
    const Arrays gates =
        split_into(projected + matmul(state[0], recurrent_weights), 1, Dims::filled(4, units));
    const NDArray cell =
        scale_and_offset(state[1], sigmoid(gates[1]), sigmoid(gates[0]) * tanh(gates[2]));
    return {sigmoid(gates[3]) * tanh(cell), cell};
  }
};

/// Gates in the order update, reset, candidate.
struct Gru : Recurrence {
  Gru(const Precision& precision, const NDArray& input_weights, const NDArray& recurrent_weights,
      const NDArray& bias, const NDArray& given_recurrent_bias, bool reset_after)
      : Recurrence(precision, 3, input_weights, recurrent_weights, bias),
        sizes{multiply_sizes(2, units), units},
        weights(split_into(this->recurrent_weights, 1, sizes)),
        reset_after(reset_after) {
    require_shape_of("a recurrentBias", given_recurrent_bias, {multiply_sizes(3, units)});
    biases = given_recurrent_bias ? split_into(precision.widen(given_recurrent_bias), 0, sizes)
                                  : Arrays(2);
  }

  Arrays operator()(const NDArray& projected, const Arrays& state) const {
    const NDArray& hidden = state[0];
    const Arrays inputs = split_into(projected, 1, sizes);
    const Arrays gates =
        split_into(sigmoid(inputs[0] + linear(hidden, weights[0], biases[0])), 1, {units, units});
    const NDArray& update = gates[0];
    const NDArray& reset = gates[1];
    const NDArray recalled = reset_after ? reset * linear(hidden, weights[1], biases[1])
                                         : linear(reset * hidden, weights[1], biases[1]);
    const NDArray candidate = tanh(inputs[1] + recalled);
    return {scale_and_offset(hidden - candidate, update, candidate)};
  }

  Dims
      sizes;  // of the two gates together and of the candidate, as `weights` and `biases` are split
  Arrays weights;
  Arrays biases;
  bool reset_after;
};

Arrays lstm(const NDArray& x, const NDArray& input_weights, const NDArray& recurrent_weights,
            const NDArray& bias, const NDArray& hidden, const NDArray& cell, const NDArray& lengths,
            bool time_major, bool reverse) {
  const Lstm layer(Precision({x, input_weights, recurrent_weights, bias, hidden, cell}),
                   input_weights, recurrent_weights, bias);
  return layer.run({x, lengths, time_major, reverse}, {hidden, cell}, layer);
}

Arrays lstm_cell(const NDArray& x, const NDArray& hidden, const NDArray& cell,
                 const NDArray& input_weights, const NDArray& recurrent_weights,
                 const NDArray& bias) {
  const Lstm layer(Precision({x, input_weights, recurrent_weights, bias, hidden, cell}),
                   input_weights, recurrent_weights, bias);
  return layer.run_once(x, {hidden, cell}, layer);
}

Arrays gru(const NDArray& x, const NDArray& input_weights, const NDArray& recurrent_weights,
           const NDArray& bias, const NDArray& recurrent_bias, bool reset_after,
           const NDArray& hidden, const NDArray& lengths, bool time_major, bool reverse) {
  const Gru layer(Precision({x, input_weights, recurrent_weights, bias, recurrent_bias, hidden}),
                  input_weights, recurrent_weights, bias, recurrent_bias, reset_after);
  return layer.run({x, lengths, time_major, reverse}, {hidden}, layer);
}

Arrays gru_cell(const NDArray& x, const NDArray& hidden, const NDArray& input_weights,
                const NDArray& recurrent_weights, const NDArray& bias,
                const NDArray& recurrent_bias, bool reset_after) {
  const Gru layer(Precision({x, input_weights, recurrent_weights, bias, recurrent_bias, hidden}),
                  input_weights, recurrent_weights, bias, recurrent_bias, reset_after);
  return layer.run_once(x, {hidden}, layer);
}

#define LSTM_DTYPE "quotient(x, inputWeights, recurrentWeights, bias, hidden, cell)"
#define GRU_DTYPE "quotient(x, inputWeights, recurrentWeights, bias, recurrentBias, hidden)"

constexpr Op kOps[] = {
    {"nn.lstm(x: array, inputWeights: array, recurrentWeights: array, bias: array?, *, "
     "hidden: array?, cell: array?, lengths: indices?, timeMajor: bool = false, "
     "reverse: bool = false) "
     "-> outputs: " LSTM_DTYPE ", lastHidden: " LSTM_DTYPE ", lastCell: " LSTM_DTYPE,
     "An LSTM over x [batch, time, in], from the state hidden and cell or from zeros. The weights' "
     "columns are the input, forget, candidate and output gates.",
     bind<lstm>},
    {"nn.lstmCell(x: array, hidden: array, cell: array, inputWeights: array, "
     "recurrentWeights: array, bias: array?) -> nextHidden: " LSTM_DTYPE ", nextCell: " LSTM_DTYPE,
     "One step of `lstm`, for x [batch, in].", bind<lstm_cell>},
    {"nn.gru(x: array, inputWeights: array, recurrentWeights: array, bias: array?, *, "
     "recurrentBias: array?, resetAfter: bool = true, hidden: array?, lengths: indices?, "
     "timeMajor: bool = false, reverse: bool = false) "
     "-> outputs: " GRU_DTYPE ", lastHidden: " GRU_DTYPE,
     "A GRU over x [batch, time, in], from the state hidden or from zeros. The weights' columns "
     "are the update, reset and candidate gates. With resetAfter, the reset follows the product.",
     bind<gru>},
    {"nn.gruCell(x: array, hidden: array, inputWeights: array, recurrentWeights: array, "
     "bias: array?, *, recurrentBias: array?, resetAfter: bool = true) -> nextHidden: " GRU_DTYPE,
     "One step of `gru`, for x [batch, in].", bind<gru_cell>},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd
