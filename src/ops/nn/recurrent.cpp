#include "ops/nn/recurrent.h"

#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/layers.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/join.h"

namespace nd {

NDArray Lstm::recall(const NDArray& hidden) const { return matmul(hidden, weights.recurrent); }

Arrays Lstm::step(const NDArray& projected, const Arrays& state) const {
  const Arrays sums = split_into(projected + recall(state[0]), 1, Dims::filled(4, units));
  const LstmCell::State next =
      cell.step({sums[places[0]], sums[places[1]], sums[places[2]], sums[places[3]]}, state[1]);
  return {next.hidden, next.cell};
}

Gru::Gru(const Precision& precision, const Weights& weights, const NDArray& recurrent_bias,
         Reset reset)
    : Recurrence(precision, 3, weights), reset_(reset) {
  require_shape_of("a recurrentBias", recurrent_bias, {multiply_sizes(3, units)});
  const NDArray bias = precision.widen(recurrent_bias);
  const bool is_joint = reset == Reset::kJointProduct;
  recurrent_weights_ = is_joint ? Arrays{this->weights.recurrent} : split(this->weights.recurrent);
  recurrent_biases_ = is_joint ? Arrays{bias} : split(bias);
}

Arrays Gru::split(const NDArray& x) const {
  return x ? split_into(x, x.ndim() - 1, {multiply_sizes(2, units), units}) : Arrays(2);
}

Arrays Gru::step(const NDArray& projected, const Arrays& state) const {
  const NDArray& hidden = state[0];
  const Arrays inputs = split(projected);
  const auto product = [&](const NDArray& x, size_t part) {
    return linear(x, recurrent_weights_[part], recurrent_biases_[part]);
  };
  const bool is_joint = reset_ == Reset::kJointProduct;
  const Arrays recalled = is_joint ? split(product(hidden, 0)) : Arrays{product(hidden, 0)};
  const auto candidate_sum = [&](const NDArray& reset) {
    if (reset_ == Reset::kState) return inputs[1] + product(reset * hidden, 1);
    return inputs[1] + reset * (is_joint ? recalled[1] : product(hidden, 1));
  };
  return {cell.step(inputs[0] + recalled[0], hidden, candidate_sum).hidden};
}

namespace {

Arrays lstm(const NDArray& x, const NDArray& input_weights, const NDArray& recurrent_weights,
            const NDArray& bias, const NDArray& hidden, const NDArray& cell, const NDArray& lengths,
            bool time_major, bool reverse) {
  const Lstm layer(Precision({x, input_weights, recurrent_weights, bias, hidden, cell}),
                   {input_weights, recurrent_weights, bias});
  return layer.run({x, lengths, time_major, reverse}, {hidden, cell});
}

Arrays lstm_cell(const NDArray& x, const NDArray& hidden, const NDArray& cell,
                 const NDArray& input_weights, const NDArray& recurrent_weights,
                 const NDArray& bias) {
  const Lstm layer(Precision({x, input_weights, recurrent_weights, bias, hidden, cell}),
                   {input_weights, recurrent_weights, bias});
  return layer.run_once(x, {hidden, cell});
}

Arrays gru(const NDArray& x, const NDArray& input_weights, const NDArray& recurrent_weights,
           const NDArray& bias, const NDArray& recurrent_bias, bool reset_after,
           const NDArray& hidden, const NDArray& lengths, bool time_major, bool reverse) {
  const Gru layer(Precision({x, input_weights, recurrent_weights, bias, recurrent_bias, hidden}),
                  {input_weights, recurrent_weights, bias}, recurrent_bias,
                  reset_after ? Gru::Reset::kProduct : Gru::Reset::kState);
  return layer.run({x, lengths, time_major, reverse}, {hidden});
}

Arrays gru_cell(const NDArray& x, const NDArray& hidden, const NDArray& input_weights,
                const NDArray& recurrent_weights, const NDArray& bias,
                const NDArray& recurrent_bias, bool reset_after) {
  const Gru layer(Precision({x, input_weights, recurrent_weights, bias, recurrent_bias, hidden}),
                  {input_weights, recurrent_weights, bias}, recurrent_bias,
                  reset_after ? Gru::Reset::kProduct : Gru::Reset::kState);
  return layer.run_once(x, {hidden});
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
