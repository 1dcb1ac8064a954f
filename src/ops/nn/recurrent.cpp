#include "array/apply.h"
#include "ops/families.h"
#include "ops/nn/layers.h"
#include "ops/nn/operands.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// From one step's projected input and the state, the next state. Its first array is the output.
using Step = FunctionRef<Arrays(const NDArray& projected, const Arrays& state)>;

struct Sequence {
  NDArray x;
  NDArray lengths;
  bool time_major;
  bool reverse;
};

/// What LSTM and GRU share: checked weights with the gates side by side, and the loop over time.
struct Recurrence {
  Recurrence(const Precision& precision, int64_t gates, const NDArray& input_weights,
             const NDArray& recurrent_weights, const NDArray& bias)
      : precision(precision),
        input_weights(precision.widen(input_weights)),
        recurrent_weights(precision.widen(recurrent_weights)),
        bias(precision.widen(bias)) {
    require_axes_of("inputWeights", input_weights, 2, "[in, gates × units]");
    require_axes_of("recurrentWeights", recurrent_weights, 2, "[units, gates × units]");
    units = recurrent_weights.dim(0);
    const int64_t width = multiply_sizes(gates, units);
    require_shape_of("recurrentWeights", recurrent_weights, {units, width});
    require_shape_of("inputWeights", input_weights, {input_weights.dim(0), width});
    require_shape_of("a bias", bias, {width});
  }

  /// Each array of the state checked, or zeros for one that is null.
  Arrays start(Arrays state, int64_t batch) const {
    for (NDArray& part : state) {
      require_shape_of("a state", part, {batch, units});
      part = part ? precision.widen(part) : filled({batch, units}, 0.0, precision.working());
    }
    return state;
  }

  Arrays finish(Arrays results) const {
    for (NDArray& result : results) result = precision.finish(result);
    return results;
  }

  Arrays run_once(const NDArray& x, const Arrays& state, Step step) const {
    require_axes_of("x", x, 2, "[batch, in]");
    return finish(step(linear(precision.widen(x), input_weights, bias), start(state, x.dim(0))));
  }

  /// The outputs, followed by the final state.
  Arrays run(const Sequence& sequence, Arrays state, Step step) const {
    const size_t time_axis = sequence.time_major ? 0 : 1;
    require_axes_of("x", sequence.x, 3, time_axis == 0 ? "[time, batch, in]" : "[batch, time, in]");
    NDArray x = swap_axes(precision.widen(sequence.x), 0, time_axis);
    const int64_t steps = x.dim(0);
    require_shape_of("x", sequence.x, sequence.x.shape().first(2) + Shape{input_weights.dim(0)});
    require_shape_of("lengths", sequence.lengths, {x.dim(1)});
    state = start(std::move(state), x.dim(1));

    NDArray active;  // [time, batch, 1]
    if (sequence.lengths) {
      const NDArray lengths = as_indices_below(add_sizes(steps, 1), sequence.lengths, "lengths");
      active = less(expand_dims(iota(steps, DType::kInt64), {1, 2}), expand_dims(lengths, {1}));
      x = only_where(active, x);  // or NaN in the padding would reach the gradients
    }
    const NDArray projected = linear(x, input_weights, bias);
    NDArray outputs;
    if (inferring() || projected.size() == 0) {
      outputs = filled(sequence.x.shape().first(2) + Shape{units}, 0.0, precision.working());
    } else {
      outputs = stack(unroll(projected, active, sequence.reverse, state, step), time_axis);
      if (active) outputs = only_where(swap_axes(active, 0, time_axis), outputs);
    }
    state.insert(state.begin(), outputs);
    return finish(std::move(state));
  }

  /// Advances the state through every step, and gives the output of each.
  static Arrays unroll(const NDArray& projected, const NDArray& active, bool reverse, Arrays& state,
                       Step step) {
    Arrays slices = unstack(projected, 0);
    const Arrays masks = active ? unstack(active, 0) : Arrays();
    for (size_t i = 0; i < slices.size(); ++i) {
      const size_t t = reverse ? slices.size() - 1 - i : i;
      const Arrays next = step(slices[t], state);
      for (size_t part = 0; part < state.size(); ++part) {
        state[part] = active ? where(masks[t], next[part], state[part]) : next[part];
      }
      slices[t] = state[0];
    }
    return slices;
  }

  Precision precision;
  NDArray input_weights;
  NDArray recurrent_weights;
  NDArray bias;
  int64_t units;
};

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
