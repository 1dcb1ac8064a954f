#include <cctype>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/layers.h"
#include "ops/nn/recurrence.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

struct Activation {
  std::string_view name;
  /// How many of alpha and beta it takes from the node's lists.
  int parameters;
  double alpha;
  double beta;
  NDArray (*function)(const NDArray& x, double alpha, double beta);

  NDArray operator()(const NDArray& x) const { return function(x, alpha, beta); }
};

constexpr Activation kActivations[] = {
    {"sigmoid", 0, 0, 0, [](const NDArray& x, double, double) { return sigmoid(x); }},
    {"tanh", 0, 0, 0, [](const NDArray& x, double, double) { return tanh(x); }},
    {"relu", 0, 0, 0, [](const NDArray& x, double, double) { return relu(x); }},
    {"softplus", 0, 0, 0, [](const NDArray& x, double, double) { return softplus(x); }},
    {"softsign", 0, 0, 0, [](const NDArray& x, double, double) { return call("softsign", {x}); }},
    {"elu", 1, 1, 0, [](const NDArray& x, double a, double) { return call("elu", {x, a}); }},
    {"leakyrelu", 1, 0.01, 0,
     [](const NDArray& x, double a, double) { return call("leaky_relu", {x, a}); }},
    {"thresholdedrelu", 1, 1, 0,
     [](const NDArray& x, double a, double) { return only_where(greater_equal(x, number(a)), x); }},
    {"affine", 2, 1, 0, [](const NDArray& x, double a, double b) { return x * a + b; }},
    {"scaledtanh", 2, 1, 1, [](const NDArray& x, double a, double b) { return tanh(x * b) * a; }},
    {"hardsigmoid", 2, 0.2, 0.5,
     [](const NDArray& x, double a, double b) { return saturate(x * a + b, 0, 1); }},
};

/// The positions of the parameters, which the three op types share as far as they have them.
enum Position : uint8_t { kX, kW, kR, kB, kLengths, kHidden, kCell, kPeepholes };
enum class Direction : uint8_t { kForward, kReverse, kBoth };

/// One direction of a node.
struct Layer : Recurrence {
  using Recurrence::Recurrence;

  NDArray activate(size_t which, const NDArray& x) const {
    return activations[which](clip ? saturate(x, -*clip, *clip) : x);
  }

  const Activation* activations = nullptr;
  std::optional<double> clip;
  /// LSTM's input_forget, or GRU's linear_before_reset.
  bool variant = false;
  NDArray recurrent_bias;
  Arrays peepholes;
};

struct Cell {
  int64_t gates;
  size_t states;
  const char* default_activations;
  Arrays (*step)(const Layer& layer, const NDArray& projected, const Arrays& state);
};

Arrays plain_step(const Layer& layer, const NDArray& projected, const Arrays& state) {
  return {layer.activate(0, projected + matmul(state[0], layer.recurrent_weights))};
}

/// Gates in the order update, reset, candidate.
Arrays gru_step(const Layer& layer, const NDArray& projected, const Arrays& state) {
  const NDArray& hidden = state[0];
  const Dims sizes{2 * layer.units, layer.units};
  const Arrays inputs = split_into(projected, 1, sizes);
  const Arrays weights = layer.variant ? Arrays() : split_into(layer.recurrent_weights, 1, sizes);
  const Arrays recalled =
      layer.variant
          ? split_into(linear(hidden, layer.recurrent_weights, layer.recurrent_bias), 1, sizes)
          : Arrays{matmul(hidden, weights[0])};
  const Arrays gates =
      split_into(layer.activate(0, inputs[0] + recalled[0]), 1, {layer.units, layer.units});
  const NDArray candidate = layer.activate(
      1,
      inputs[1] + (layer.variant ? gates[1] * recalled[1] : matmul(gates[1] * hidden, weights[1])));
  return {scale_and_offset(hidden - candidate, gates[0], candidate)};
}

/// Gates in the order input, output, forget, candidate. As in onnxruntime, the cell is not clipped.
Arrays lstm_step(const Layer& layer, const NDArray& projected, const Arrays& state) {
  const Arrays sums = split_into(projected + matmul(state[0], layer.recurrent_weights), 1,
                                 Dims::filled(4, layer.units));
  const auto gate = [&](size_t i, const NDArray& cell) {
    return layer.activate(
        0, layer.peepholes.empty() ? sums[i] : scale_and_offset(cell, layer.peepholes[i], sums[i]));
  };
  const NDArray input = gate(0, state[1]);
  const NDArray forget = layer.variant ? 1 - input : gate(2, state[1]);
  const NDArray cell = scale_and_offset(state[1], forget, input * layer.activate(1, sums[3]));
  return {gate(1, cell) * layer.activations[2](cell), cell};
}

constexpr Cell kPlain{1, 1, "tanh,", plain_step};
constexpr Cell kGru{3, 1, "sigmoid,tanh,", gru_step};
constexpr Cell kLstm{4, 2, "sigmoid,tanh,tanh,", lstm_step};

template <class T>
std::optional<T> attribute(const Arguments& arguments, std::string_view name) {
  const size_t index = arguments.schema().index_of(name);
  return index < arguments.values().size() ? arguments.get<std::optional<T>>(index) : std::nullopt;
}

std::vector<Activation> parse_activations(const Arguments& arguments, std::string names) {
  for (char& letter : names) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  using Reals = std::vector<double>;
  const Reals alphas = attribute<Reals>(arguments, "activation_alpha").value_or(Reals());
  const Reals betas = attribute<Reals>(arguments, "activation_beta").value_or(Reals());
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<Activation> activations;
  for (std::string_view name : split_outside_brackets(names, ',')) {
    const Activation* found = std::ranges::find(kActivations, name, &Activation::name);
    if (found == std::end(kActivations)) fail(ErrorCode::kUnsupported, "activation '", name, "'");
    Activation& activation = activations.emplace_back(*found);
    if (found->parameters > 0 && alpha != alphas.end()) activation.alpha = *alpha++;
    if (found->parameters > 1 && beta != betas.end()) activation.beta = *beta++;
  }
  return activations;
}

/// The checked inputs of a node, as Recurrence takes them for one direction.
class Inputs {
 public:
  Inputs(const Arguments& arguments, int64_t directions)
      : arguments_(arguments), directions_(directions) {}

  /// Null if it is absent. Its axis of directions has been taken from `shape`.
  NDArray of(size_t position, int64_t direction, Shape shape, size_t axis = 0) const {
    NDArray x = arguments_.array(position);
    shape.insert(axis, directions_);
    require_shape_of(std::string(arguments_.schema().parameters[position].name).c_str(), x, shape);
    if (!x) return x;
    return squeeze(narrow(astype(x, widen_half(x.dtype())), axis, direction, 1),
                   {static_cast<int64_t>(axis)});
  }

 private:
  const Arguments& arguments_;
  int64_t directions_;
};

[[gnu::noinline]] void run(const Cell& cell, const Arguments& arguments, Arrays& results) {
  const NDArray x = arguments.array(kX);
  require_axes_of("R", arguments.array(kR), 3, "[directions, gates × hidden_size, hidden_size]");
  const int64_t units =
      known_size(attribute<int64_t>(arguments, "hidden_size").value_or(arguments.array(kR).dim(2)));
  const int64_t width = multiply_sizes(cell.gates, units);
  const bool batch_first = *attribute<bool>(arguments, "layout");
  const auto direction = *attribute<Direction>(arguments, "direction");
  const int64_t directions = direction == Direction::kBoth ? 2 : 1;
  const std::optional<double> clip = attribute<double>(arguments, "clip");
  if (clip && !(*clip >= 0))
    fail(ErrorCode::kArgument, "expected a clip of 0 or more, got ", *clip);

  const std::string defaults = text(cell.default_activations, cell.default_activations);
  const std::vector<Activation> activations = parse_activations(
      arguments,
      std::string(attribute<std::string_view>(arguments, "activations").value_or(defaults)));
  const int64_t each = std::ranges::count(defaults, ',') / 2;
  if (std::ssize(activations) < each * directions) {
    fail(ErrorCode::kArgument, "expected ", each * directions, " activations, got ",
         activations.size());
  }

  const Inputs inputs(arguments, directions);
  std::vector<Arrays> parts(1 + cell.states);
  for (int64_t d = 0; d < directions; ++d) {
    const bool variant = attribute<bool>(arguments, "input_forget") == true ||
                         attribute<bool>(arguments, "linear_before_reset") == true;
    const NDArray bias = inputs.of(kB, d, {multiply_sizes(2, width)});
    Arrays biases = bias ? split_into(bias, 0, {width, width}) : Arrays(2);
    // Only a reset that follows the product keeps the two biases apart.
    if (bias && !(variant && &cell == &kGru)) biases = {biases[0] + biases[1], {}};
    Layer layer(Precision({x}), cell.gates, swap_axes(inputs.of(kW, d, {width, kUnknown}), 0, 1),
                swap_axes(inputs.of(kR, d, {width, units}), 0, 1), biases[0]);
    layer.activations = &activations[d * each];
    layer.clip = clip;
    layer.variant = variant;
    layer.recurrent_bias = biases[1];
    if (&cell == &kLstm && arguments.has(kPeepholes)) {
      layer.peepholes =
          split_into(inputs.of(kPeepholes, d, {3 * units}), 0, Dims::filled(3, units));
    }
    Arrays state;
    for (size_t i = 0; i < cell.states; ++i) {
      state.push_back(inputs.of(kHidden + i, d, {kUnknown, units}, batch_first));
    }
    const Arrays outputs = layer.run(
        {x, arguments.array(kLengths), !batch_first, d == 1 || direction == Direction::kReverse},
        state, [&](const NDArray& projected, const Arrays& current) {
          return cell.step(layer, projected, current);
        });
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(outputs[i]);
  }
  for (size_t i = 0; i < parts.size(); ++i)
    results.push_back(stack(parts[i], batch_first + (i == 0)));
}

template <const Cell& kCellType>
void recurrent(const Arguments& arguments, Arrays& results) {
  run(kCellType, arguments, results);
}

// Opset 6's output_sequence only says whether Y may be left out.
#define ND_RECURRENT(type, inputs, options)                                                       \
  "onnx." type                                                                                    \
  "(X: array, W: array, R: array, B: array?, sequence_lens: indices?, initial_h: array?, " inputs \
  "*, " options                                                                                   \
  "hidden_size: int?, direction: 'forward'|'reverse'|'bidirectional' = 'forward', "               \
  "layout: bool = false, clip: float?, activations: string?, activation_alpha: floats?, "         \
  "activation_beta: floats?, output_sequence: bool?) -> Y: quotient(X), Y_h: quotient(X)"

constexpr Op kOps[] = {
    {ND_RECURRENT("RNN", "", ""), "", recurrent<kPlain>, kAnySizes},
    {ND_RECURRENT("GRU", "", "linear_before_reset: bool?, "), "", recurrent<kGru>, kAnySizes,
     "gru"},
    {ND_RECURRENT("LSTM", "initial_c: array?, P: array?, ",
                  "input_forget: bool?, ") ", Y_c: quotient(X)",
     "", recurrent<kLstm>, kAnySizes, "lstm"},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd::onnx
