#include "ops/nn/recurrent.h"

#include "array/apply.h"
#include "array/elements.h"
#include "ops/checks.h"
#include "ops/nd4j/choice.h"
#include "ops/nd4j/row.h"
#include "ops/nn/block_cells.h"
#include "ops/nn/layers.h"
#include "ops/nn/named_activations.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// Where the axes of [time, batch, features] stand in a data format.
using Places = const int64_t[3];
constexpr Places kTimeFirst{0, 1, 2};
constexpr Places kBatchFirst{1, 0, 2};
constexpr Places kTimeLast{2, 0, 1};

NDArray to_time_first(const NDArray& x, const int64_t* places) {
  require_rank_of("x", x, 3);
  return permute(x, {places, places + 3});
}

NDArray from_time_first(const NDArray& y, const int64_t* places) {
  return move_axes(y, {0, 1, 2}, {places, places + 3});
}

/// A limit of 0 means none.
std::optional<Activation> cell_limit(double limit) {
  if (!(limit >= 0)) fail(ErrorCode::kArgument, "expected a cell clip of 0 or more, got ", limit);
  if (limit == 0) return {};
  return Activation{[](const NDArray& x, double most, double) { return saturate(x, -most, most); },
                    limit};
}

/// lstmLayer rounds its tArgs to float32, whatever the dtype.
double setting(OpCall& call, size_t index) { return static_cast<float>(call.t(index)); }

/// It takes its alpha and beta from the next tArgs, if it has any.
Activation activation_coded(OpCall& call, int64_t code, size_t& next_t) {
  constexpr const char* kNames[] = {
      "tanh",       "relu",        "sigmoid", "affine",   "leakyrelu", "thresholdedrelu",
      "scaledtanh", "hardsigmoid", "elu",     "softsign", "softplus"};
  const std::string_view name = kNames[choice("an activation", code, std::size(kNames))];
  const NamedActivation& named = activation_named(name);
  Activation activation{named.function, named.alpha, named.beta};
  if (name == "hardsigmoid") return activation;
  if (name == "thresholdedrelu") {
    activation.function = [](const NDArray& x, double threshold, double) {
      return only_where(greater(x, number(threshold)), x);
    };
  }
  if (named.parameters > 0) activation.alpha = setting(call, next_t++);
  if (named.parameters > 1) activation.beta = setting(call, next_t++);
  return activation;
}

enum class Direction : uint8_t { kForward, kBackward, kSum, kConcat, kStack };

/// bArgs 0 to 4 say which of the optional inputs are there.
struct LstmInputs {
  explicit LstmInputs(OpCall& call) : input_weights(call[1]), recurrent_weights(call[2]) {
    size_t input = 3;
    size_t flag = 0;
    for (NDArray* optional : {&bias, &lengths, &hidden, &cell, &peepholes}) {
      if (call.b(flag++)) *optional = call[input++];
    }
    if (lengths) lengths = astype(lengths, DType::kInt64);
  }

  /// The inputs of one of two directions.
  LstmInputs half(int64_t direction) const {
    LstmInputs part = *this;
    for (NDArray* both : {&part.input_weights, &part.recurrent_weights, &part.bias, &part.hidden,
                          &part.cell, &part.peepholes}) {
      if (!*both) continue;
      require_min_rank_of("the inputs of two directions", *both, 2);
      require_shape_of("the inputs of two directions", *both, Shape{2} + both->shape().from(1));
      *both = squeeze(narrow(*both, 0, direction, 1), {0});
    }
    return part;
  }

  /// The outputs, and the last hidden and cell states, which are 0 for a sequence without steps.
  Arrays run(const NDArray& x, const LstmCell& equations, bool reverse) const {
    Lstm layer(Precision({x}), {input_weights, recurrent_weights, bias});
    layer.cell = equations;
    require_shape_of("peephole weights", peepholes, {multiply_sizes(3, layer.units)});
    if (peepholes) {
      const Arrays each =
          split_into(layer.precision.widen(peepholes), 0, Dims::filled(3, layer.units));
      layer.cell.peepholes = {.input = each[0], .forget = each[1], .output = each[2]};
    }
    Arrays results = layer.run({x, lengths, true, reverse}, {hidden, cell});
    for (size_t i = 1; lengths && i < 3; ++i) {
      results[i] = only_where(expand_dims(lengths, {1}), results[i]);
    }
    return results;
  }

  NDArray input_weights;
  NDArray recurrent_weights;
  NDArray bias;
  NDArray lengths;
  NDArray hidden;
  NDArray cell;
  NDArray peepholes;
};

/// The iArgs are the data format, the direction, and the activations of the gates, the candidate
/// and the output. bArgs 5 to 7 choose among the sequence, the last hidden state and the last cell.
Arrays lstm_layer(OpCall& call) {
  constexpr const int64_t* kFormats[] = {kTimeFirst, kBatchFirst, kTimeLast, kTimeFirst};
  const int64_t wanted = int64_t{call.b(5)} + call.b(6) + call.b(7);
  if (wanted == 0) fail(ErrorCode::kArgument, "expected bArgs 5 to 7 to ask for a result");
  call.gives(wanted, call.dtype_of(0));
  const int64_t* places = kFormats[choice("a data format", call.i(0), 4)];
  const auto direction = choice<Direction>("a direction", call.i(1), 5);
  if (direction == Direction::kStack ? places != kTimeFirst : call.i(0) == 3) {
    fail(ErrorCode::kArgument, "expected data format 3 to go with direction 4, got ", call.i(0),
         " and ", call.i(1));
  }
  size_t next_t = 1;
  const LstmCell equations{activation_coded(call, call.i(2), next_t),
                           activation_coded(call, call.i(3), next_t),
                           activation_coded(call, call.i(4), next_t), cell_limit(setting(call, 0))};
  const LstmInputs inputs(call);
  const NDArray x = to_time_first(call[0], places);
  Arrays all;
  if (direction == Direction::kForward) {
    all = inputs.run(x, equations, false);
  } else if (direction == Direction::kBackward) {
    // Alone, this direction takes a short sequence to lie at the end of the time axis.
    all = inputs.run(flip(x, {0}), equations, false);
    all[0] = flip(all[0], {0});
  } else {
    all = inputs.half(0).run(x, equations, false);
    const Arrays back = inputs.half(1).run(x, equations, true);
    all[0] = direction == Direction::kSum      ? all[0] + back[0]
             : direction == Direction::kConcat ? concat({all[0], back[0]}, 2)
                                               : stack({all[0], back[0]}, 1);
    for (size_t i = 1; i < 3; ++i) all[i] = stack({all[i], back[i]}, 0);
  }
  all[0] = from_time_first(all[0], places);
  Arrays results;
  for (size_t i = 0; i < 3; ++i) {
    if (call.b(5 + i)) results.push_back(all[i]);
  }
  return results;
}

/// `count` inputs from x on, in the dtype of x, which each of the op's results has too.
Arrays operands(OpCall& call, size_t x, size_t count, int64_t results) {
  const DType dtype = call.dtype_of(x);
  call.gives(results, dtype);
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected x to hold floats, got ", dtype);
  Arrays arrays;
  for (size_t i = 0; i < count; ++i) arrays.push_back(astype(call[x + i], dtype));
  return arrays;
}

/// The operands are x, the cell, the output, the weights, three peepholes and the bias.
BlockLstm block_lstm(OpCall& call, const Arrays& in) {
  BlockLstm lstm{in[3], in[7], call.t(0)};
  lstm.cell.cell_limit = cell_limit(std::max(call.t(1), 0.0));
  if (call.i(0) != 0) lstm.cell.peepholes = {.input = in[4], .forget = in[5], .output = in[6]};
  return lstm;
}

Arrays lstm_block_cell(OpCall& call) {
  const Arrays in = operands(call, 0, 8, BlockLstm::kResults);
  return block_lstm(call, in).step(in[0], in[1], in[2]);
}

/// As in ND4J, every step runs, whatever the longest length in input 0.
Arrays lstm_block(OpCall& call) {
  constexpr const int64_t* kFormats[] = {kTimeFirst, kTimeLast, kBatchFirst};
  const Arrays in = operands(call, 1, 8, BlockLstm::kResults);
  require_broadcast_of("the longest length", call[0], {1});
  const int64_t* places = kFormats[choice("a data format", call.i(1), 3)];
  const NDArray x = to_time_first(in[0], places);
  Arrays results = block_lstm(call, in).run(x, in[1], in[2], x.dim(0));
  for (NDArray& result : results) result = from_time_first(result, places);
  return results;
}

NDArray gru(OpCall& call) {
  Gru layer(Precision({call[0]}), {call[2], call[3], call[4]}, {}, Gru::Reset::kJointProduct);
  layer.cell.has_reset_first = true;
  return layer.run({call[0], {}, true, false}, {call[1]})[0];
}

Arrays gru_cell(OpCall& call) {
  const Arrays in = operands(call, 0, 6, 4);
  return block_gru_cell(in[0], in[1], in[2], in[3], in[4], in[5]);
}

/// A simple recurrent unit's outputs and cells, over x [time, batch, units]. Only the cell recurs,
/// so the gates of all steps are computed together.
Arrays simple_units(const NDArray& x, NDArray cell, const NDArray& weights, const NDArray& bias) {
  const int64_t units = x.dim(2);
  require_shape_of("a cell", cell, x.shape().from(1));
  require_shape_of("weights", weights, {units, multiply_sizes(3, units)});
  require_shape_of("a bias", bias, {multiply_sizes(2, units)});
  if (inferring() || x.size() == 0) return {identity(x), identity(x)};
  const Arrays sums = split_into(linear(x, weights, {}), 2, {units, 2 * units});
  const Arrays gates = split_into(sigmoid(sums[1] + bias), 2, {units, units});
  const Arrays forgets = unstack(gates[0], 0);
  Arrays history = unstack((1 - gates[0]) * sums[0], 0);
  for (size_t t = 0; t < history.size(); ++t) {
    history[t] = cell = scale_and_offset(cell, forgets[t], history[t]);
  }
  const NDArray cells = stack(history, 0);
  return {scale_and_offset(tanh(cells) - x, gates[1], x), cells};
}

Arrays sru_cell(OpCall& call) {
  const Arrays in = operands(call, 0, 4, 2);
  require_axes_of("x", in[0], 2, "[batch, units]");
  Arrays results = simple_units(expand_dims(in[0], {0}), in[1], in[2], in[3]);
  for (NDArray& result : results) result = squeeze(result, {0});
  return results;
}

/// The inputs are x [batch, units, time], the transposed weights, the bias, the cell and a mask.
Arrays sru(OpCall& call) {
  const Arrays in = operands(call, 0, call.has(4) ? 5 : 4, 2);
  NDArray x = to_time_first(in[0], kTimeLast);
  require_axes_of("weights", in[1], 2, "[3 × units, units]");
  if (call.has(4)) {
    require_shape_of("a mask", in[4], x.shape().from(1));
    x = x * in[4];
  }
  Arrays results = simple_units(x, in[3], swap_axes(in[1], 0, 1), in[2]);
  for (NDArray& result : results) result = from_time_first(result, kTimeLast);
  return results;
}

constexpr Row kRows[] = {
    {"lstmLayer", lstm_layer, kFloats},
    {"lstmBlock", lstm_block},
    {"lstmBlockCell", lstm_block_cell},
    {"gru", gru, kFloats},
    {"gruCell", gru_cell},
    {"sru", sru},
    {"sruCell", sru_cell},
};

}  // namespace

Rows recurrent_rows() { return kRows; }

}  // namespace nd::nd4j
