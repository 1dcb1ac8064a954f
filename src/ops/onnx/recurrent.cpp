#include "ops/nn/recurrent.h"

#include <cctype>
#include <memory>

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/named_activations.h"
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
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

/// The positions of the parameters, which the op types share as far as they have them.
enum Position : uint8_t {
  kX,
  kW,
  kR,
  kB,
  kLengths,
  kHidden,
  kCell,
  kPeepholes,
  kWScale,
  kWZero,
  kRScale,
  kRZero
};
enum class Direction : uint8_t { kForward, kReverse, kBoth };

/// The node's activations, with its clip. `defaults` are those of one direction.
std::vector<Activation> activations_of(const Arguments& arguments, std::string_view defaults) {
  const std::optional<double> clip = arguments.named<double>("clip");
  if (clip && !(*clip >= 0)) {
    fail(ErrorCode::kArgument, "expected a clip of 0 or more, got ", *clip);
  }
  const std::string both = text(defaults, ",", defaults);
  std::string names(arguments.named<std::string_view>("activations").value_or(both));
  for (char& letter : names) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  using Reals = std::vector<double>;
  const Reals alphas = arguments.named<Reals>("activation_alpha").value_or(Reals());
  const Reals betas = arguments.named<Reals>("activation_beta").value_or(Reals());
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<Activation> activations;
  for (std::string_view name : split_outside_brackets(names, ',')) {
    const NamedActivation& named = activation_named(name);
    activations.push_back(
        {named.function, named.parameters > 0 && alpha != alphas.end() ? *alpha++ : named.alpha,
         named.parameters > 1 && beta != betas.end() ? *beta++ : named.beta, clip});
  }
  return activations;
}

/// DynamicQuantizeLSTM, whose matrices hold levels and are transposed.
bool is_quantized(const Arguments& arguments) {
  return arguments.schema().index_of("W_scale") == kWScale;
}

/// The checked inputs of one direction of a node.
struct Inputs {
  /// Null if it is absent. Its axis of directions has been taken from `shape`.
  NDArray at(size_t position, Shape shape, size_t axis = 0) const {
    NDArray x = arguments.array(position);
    shape.insert(axis, directions);
    require_shape_of(std::string(arguments.schema().parameters[position].name).c_str(), x, shape);
    if (!x) return x;
    return squeeze(narrow(astype(x, widen_half(x.dtype())), axis, direction, 1),
                   {static_cast<int64_t>(axis)});
  }

  /// The bias of the input's product and that of the state's, which may be null.
  Arrays biases() const {
    const NDArray both = at(kB, {multiply_sizes(2, width)});
    return both ? split_into(both, 0, {width, width}) : Arrays(2);
  }

  Recurrence::Weights weights(const NDArray& bias) const {
    if (is_quantized(arguments))
      return {at(kW, {kUnknown, width}), at(kR, {units, width}), bias, true};
    return {swap_axes(at(kW, {width, kUnknown}), 0, 1), swap_axes(at(kR, {width, units}), 0, 1),
            bias};
  }

  /// With the sum of both biases.
  Recurrence::Weights weights() const {
    const Arrays both = biases();
    return weights(both[0] ? both[0] + both[1] : NDArray());
  }

  Precision precision() const { return Precision({arguments.array(kX)}); }

  const Arguments& arguments;
  int64_t units;
  int64_t width;
  int64_t directions;
  int64_t direction;
  const Activation* activations;
};

struct Rnn final : Recurrence {
  explicit Rnn(const Inputs& inputs)
      : Recurrence(inputs.precision(), 1, inputs.weights()), activation(inputs.activations[0]) {}

  Arrays step(const NDArray& projected, const Arrays& state) const override {
    return {activation(projected + matmul(state[0], weights.recurrent))};
  }

  Activation activation;
};

std::unique_ptr<Recurrence> make_rnn(const Inputs& inputs) { return std::make_unique<Rnn>(inputs); }

std::unique_ptr<Recurrence> make_gru(const Inputs& inputs) {
  // Only a reset that follows the product keeps the two biases apart.
  const bool reset_after = inputs.arguments.flag("linear_before_reset");
  const Arrays biases = reset_after ? inputs.biases() : Arrays(2);
  auto gru = std::make_unique<Gru>(
      inputs.precision(), reset_after ? inputs.weights(biases[0]) : inputs.weights(), biases[1],
      reset_after ? Gru::Reset::kJointProduct : Gru::Reset::kState);
  gru->cell = {inputs.activations[0], inputs.activations[1]};
  return gru;
}

/// Quantises the whole input once, and the hidden state at each step.
struct QuantizedLstm final : Lstm {
  explicit QuantizedLstm(const Inputs& inputs) : Lstm(inputs.precision(), inputs.weights()) {
    for (size_t position = kWScale; position <= kRZero; ++position) {
      const bool by_column = inputs.arguments.array(position).ndim() > 1;
      ranges.push_back(inputs.at(position, by_column ? Shape{inputs.width} : Shape()));
    }
  }

  NDArray project(const NDArray& x) const override {
    const NDArray y = dynamic_quantized_matmul(x, weights.input, ranges[0], ranges[1]);
    return weights.bias ? y + weights.bias : y;
  }
  NDArray recall(const NDArray& hidden) const override {
    return dynamic_quantized_matmul(hidden, weights.recurrent, ranges[2], ranges[3]);
  }

  /// The scale and zero point of each matrix.
  Arrays ranges;
};

/// The gates are in the order input, output, forget, candidate.
std::unique_ptr<Recurrence> make_lstm(const Inputs& inputs) {
  std::unique_ptr<Lstm> lstm = is_quantized(inputs.arguments)
                                   ? std::make_unique<QuantizedLstm>(inputs)
                                   : std::make_unique<Lstm>(inputs.precision(), inputs.weights());
  lstm->places = {0, 2, 3, 1};
  LstmCell& cell = lstm->cell;
  cell = {inputs.activations[0], inputs.activations[1], inputs.activations[2]};
  cell.cell_activation.clip.reset();  // as in onnxruntime
  cell.couples_gates = inputs.arguments.flag("input_forget");
  if (const NDArray all = inputs.at(kPeepholes, {multiply_sizes(3, inputs.units)})) {
    const Arrays parts = split_into(all, 0, Dims::filled(3, inputs.units));
    cell.peepholes = {.input = parts[0], .forget = parts[2], .output = parts[1]};
  }
  return lstm;
}

struct LayerType {
  int64_t gates;
  size_t states;
  std::string_view default_activations;
  std::unique_ptr<Recurrence> (*make)(const Inputs& inputs);
};

constexpr LayerType kRnn{1, 1, "tanh", make_rnn};
constexpr LayerType kGru{3, 1, "sigmoid,tanh", make_gru};
constexpr LayerType kLstm{4, 2, "sigmoid,tanh,tanh", make_lstm};

[[gnu::noinline]] Arrays run(const LayerType& type, const Arguments& arguments) {
  const NDArray recurrent_weights = arguments.array(kR);
  require_axes_of("R", recurrent_weights, 3, "[directions, gates × hidden_size, hidden_size]");
  const int64_t units =
      known_size(arguments.named<int64_t>("hidden_size")
                     .value_or(recurrent_weights.dim(is_quantized(arguments) ? 1 : 2)));
  const bool batch_first = arguments.flag("layout");
  const Direction direction = *arguments.named<Direction>("direction");
  const int64_t directions = direction == Direction::kBoth ? 2 : 1;
  const std::vector<Activation> activations = activations_of(arguments, type.default_activations);
  const int64_t each = std::ranges::count(type.default_activations, ',') + 1;
  if (std::ssize(activations) < each * directions) {
    fail(ErrorCode::kArgument, "expected ", each * directions, " activations, got ",
         activations.size());
  }

  std::vector<Arrays> parts(1 + type.states);
  for (int64_t d = 0; d < directions; ++d) {
    const Inputs inputs{arguments,  units, multiply_sizes(type.gates, units),
                        directions, d,     &activations[d * each]};
    const std::unique_ptr<Recurrence> layer = type.make(inputs);
    Arrays state;
    for (size_t i = 0; i < type.states; ++i) {
      state.push_back(inputs.at(kHidden + i, {kUnknown, units}, batch_first));
    }
    const bool reverse = d == 1 || direction == Direction::kReverse;
    const Arrays outputs =
        layer->run({arguments.array(kX), arguments.array(kLengths), !batch_first, reverse}, state);
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(outputs[i]);
  }
  Arrays results;
  for (size_t i = 0; i < parts.size(); ++i) {
    results.push_back(stack(parts[i], batch_first + (i == 0)));
  }
  return results;
}

template <const LayerType& kType>
Arrays recurrent(const Arguments& arguments) {
  return run(kType, arguments);
}

// Opset 6's output_sequence only says whether Y may be left out.
#define ND_RECURRENT_OPTIONS                                                              \
  "hidden_size: int?, direction: 'forward'|'reverse'|'bidirectional' = 'forward', "       \
  "layout: bool = false, clip: float?, activations: string?, activation_alpha: floats?, " \
  "activation_beta: floats?, output_sequence: bool?"

constexpr Op kOps[] = {
    {"onnx.RNN(X: array, W: array, R: array, B: array?, sequence_lens: indices?, "
     "initial_h: array?, *, " ND_RECURRENT_OPTIONS ") -> Y: quotient(X), Y_h: quotient(X)",
     "", bind<recurrent<kRnn>>, kAnySizes},
    {"onnx.GRU(X: array, W: array, R: array, B: array?, sequence_lens: indices?, "
     "initial_h: array?, *, linear_before_reset: bool?, " ND_RECURRENT_OPTIONS ") "
     "-> Y: quotient(X), Y_h: quotient(X)",
     "", bind<recurrent<kGru>>, kAnySizes, "gru"},
    {"onnx.LSTM(X: array, W: array, R: array, B: array?, sequence_lens: indices?, "
     "initial_h: array?, initial_c: array?, P: array?, *, "
     "input_forget: bool?, " ND_RECURRENT_OPTIONS
     ") -> Y: quotient(X), Y_h: quotient(X), Y_c: quotient(X)",
     "", bind<recurrent<kLstm>>, kAnySizes, "lstm"},
    {"onnx.com.microsoft.DynamicQuantizeLSTM(X: array, W: array, R: array, B: array?, "
     "sequence_lens: indices?, initial_h: array?, initial_c: array?, P: array?, "
     "fixed W_scale: array, fixed W_zero_point: array, fixed R_scale: array, "
     "fixed R_zero_point: array, *, input_forget: bool?, " ND_RECURRENT_OPTIONS
     ") -> Y: quotient(X), Y_h: quotient(X), Y_c: quotient(X)",
     "", bind<recurrent<kLstm>>, kAnySizes, "lstm"},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd::onnx
