// The fused LSTM and GRU cells, which give every gate as a result.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// [x, h]·weights + bias, cut into gates as wide as h.
Arrays gates_of(const NDArray& x, const NDArray& h, const NDArray& weights, const NDArray& bias,
                int64_t count) {
  require_axes_of("x", x, 2, "[batch, inputs]");
  require_axes_of("h_prev", h, 2, "[batch, cells]");
  const int64_t width = multiply_sizes(count, h.dim(1));
  require_shape_of("weights", weights, {add_sizes(x.dim(1), h.dim(1)), width});
  require_shape_of("a bias", bias, {width});
  return split_into(matmul(concat({x, h}, 1), weights) + bias, 1, Dims::filled(count, h.dim(1)));
}

/// The columns of the weights are the gates i, ci, f, o; in the second version, i, f, ci, o.
enum class Version : uint8_t { kFirst, kSecond };

class Lstm {
 public:
  enum Result : uint8_t { kI, kCs, kF, kO, kCi, kCo, kH, kResults };

  Lstm(const Arguments& arguments, Version version) : arguments_(arguments), version_(version) {}

  NDArray array(std::string_view name) const { return arguments_.array(index_of(name)); }

  Arrays step(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev) const {
    require_shape_of("cs_prev", cs_prev, h_prev.shape());
    Arrays gates = gates_of(x, h_prev, array("w"), array("b"), 4);
    if (version_ == Version::kFirst) {
      std::swap(gates[1], gates[2]);
      gates[1] = gates[1] + arguments_.real(index_of("forget_bias"));
    }
    const NDArray i = gate(gates[0], cs_prev, "wci");
    const NDArray f = gate(gates[1], cs_prev, "wcf");
    const NDArray ci = tanh(gates[2]);
    NDArray cs = scale_and_offset(ci, i, cs_prev * f);
    // TensorFlow's gradient does not see the clipping.
    const double limit = arguments_.real(index_of("cell_clip"));
    if (limit > 0) cs = straight_through(cs, saturate(cs, -limit, limit));
    const NDArray o = gate(gates[3], cs, "wco");
    const NDArray co = tanh(cs);
    return {i, cs, f, o, ci, co, co * o};
  }

 private:
  size_t index_of(std::string_view name) const { return arguments_.schema().index_of(name); }

  NDArray gate(const NDArray& input, const NDArray& cs, const char* peephole) const {
    if (!arguments_.boolean(index_of("use_peephole"))) return sigmoid(input);
    const NDArray weights = array(peephole);
    require_shape_of(peephole, weights, {cs.dim(1)});
    return sigmoid(scale_and_offset(cs, weights, input));
  }

  const Arguments& arguments_;
  Version version_;
};

void lstm_cell(const Arguments& arguments, Arrays& results) {
  const Lstm lstm(arguments, Version::kFirst);
  results = lstm.step(lstm.array("x"), lstm.array("cs_prev"), lstm.array("h_prev"));
}

/// Steps from seq_len_max on give zeros.
[[gnu::noinline]] Arrays unroll(const Arguments& arguments, Version version) {
  const Lstm lstm(arguments, version);
  const NDArray x = lstm.array("x");
  NDArray cs = lstm.array("cs_prev");
  NDArray h = lstm.array("h_prev");
  require_axes_of("x", x, 3, "[time, batch, inputs]");
  require_axes_of("h_prev", h, 2, "[batch, cells]");
  const Shape shape{x.dim(0), x.dim(1), h.dim(1)};
  if (inferring() || shape.contains(0))
    return Arrays(Lstm::kResults, filled(shape, 0.0, x.dtype()));
  const int64_t length = arguments.integer(0);
  if (length < 0 || length > x.dim(0)) {
    fail(ErrorCode::kArgument, "expected seq_len_max from 0 to ", x.dim(0), ", got ", length);
  }
  Arrays histories[Lstm::kResults];
  const Arrays zeros(Lstm::kResults, filled(shape.from(1), 0.0, x.dtype()));
  int64_t time = 0;
  for (const NDArray& input : unstack(x, 0)) {
    const Arrays step = time++ < length ? lstm.step(input, cs, h) : zeros;
    cs = step[Lstm::kCs];
    h = step[Lstm::kH];
    for (size_t i = 0; i < Lstm::kResults; ++i) histories[i].push_back(step[i]);
  }
  Arrays results;
  for (const Arrays& history : histories) results.push_back(stack(history, 0));
  return results;
}

template <Version kVersion>
void block_lstm(const Arguments& arguments, Arrays& results) {
  results = unroll(arguments, kVersion);
}

Arrays gru_cell(const NDArray& x, const NDArray& h, const NDArray& w_ru, const NDArray& w_c,
                const NDArray& b_ru, const NDArray& b_c) {
  const Arrays gates = gates_of(x, h, w_ru, b_ru, 2);
  const NDArray r = sigmoid(gates[0]);
  const NDArray u = sigmoid(gates[1]);
  const NDArray c = tanh(gates_of(x, h * r, w_c, b_c, 1)[0]);
  return {r, u, c, scale_and_offset(h - c, u, c)};
}

#define ND_LSTM(options)                                                                    \
  "x: array, cs_prev: array, h_prev: array, w: array, wci: array, wcf: array, wco: array, " \
  "b: array, *, " options                                                                   \
  ", use_peephole: bool = false) -> i: x, cs: x, f: x, o: x, ci: x, co: x, h: x"
#define ND_FIRST_LSTM ND_LSTM("forget_bias: float = 1, cell_clip: float = 3")

constexpr Op kOps[] = {
    {"tf.LSTMBlockCell(" ND_FIRST_LSTM, "", lstm_cell, kAnySizes, "lstm_cell"},
    {"tf.BlockLSTM(seq_len_max: int, " ND_FIRST_LSTM, "", block_lstm<Version::kFirst>, kAnySizes,
     "lstm"},
    {"tf.BlockLSTMV2(seq_len_max: int, " ND_LSTM("cell_clip: float = 0"), "",
     block_lstm<Version::kSecond>, kAnySizes, "lstm"},
    {"tf.GRUBlockCell(x: array, h_prev: array, w_ru: array, w_c: array, b_ru: array, b_c: array) "
     "-> r: x, u: x, c: x, h: x",
     "", bind<gru_cell>, kAnySizes, "gru_cell"},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd::tensorflow
