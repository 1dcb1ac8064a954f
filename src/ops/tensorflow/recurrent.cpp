// The fused LSTM and GRU cells, which give every gate as a result.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/cells.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

/// [x, h]·weights + bias, for `count` gates as wide as h.
NDArray gate_sums(const NDArray& x, const NDArray& h, const NDArray& weights, const NDArray& bias,
                  int64_t count) {
  require_axes_of("x", x, 2, "[batch, inputs]");
  require_axes_of("h_prev", h, 2, "[batch, cells]");
  const int64_t width = multiply_sizes(count, h.dim(1));
  require_shape_of("weights", weights, {add_sizes(x.dim(1), h.dim(1)), width});
  require_shape_of("a bias", bias, {width});
  return matmul(concat({x, h}, 1), weights) + bias;
}

class Lstm {
 public:
  enum Result : uint8_t { kI, kCs, kF, kO, kCi, kCo, kH, kResults };

  explicit Lstm(const Arguments& arguments)
      : arguments_(arguments), forget_bias_(arguments.named<double>("forget_bias")) {
    if (const double limit = *arguments.named<double>("cell_clip"); limit > 0) {
      cell_.cell_limit = {clip_unseen, limit};
    }
    if (arguments.flag("use_peephole")) {
      cell_.peepholes = {.input = array("wci"), .forget = array("wcf"), .output = array("wco")};
    }
  }

  NDArray array(std::string_view name) const {
    return arguments_.array(arguments_.schema().index_of(name));
  }

  Arrays step(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev) const {
    require_shape_of("cs_prev", cs_prev, h_prev.shape());
    const NDArray all = gate_sums(x, h_prev, array("w"), array("b"), 4);
    require_shape_of("wci", cell_.peepholes.input, {cs_prev.dim(1)});
    require_shape_of("wcf", cell_.peepholes.forget, {cs_prev.dim(1)});
    require_shape_of("wco", cell_.peepholes.output, {cs_prev.dim(1)});
    const Arrays sums = split_into(all, 1, Dims::filled(4, h_prev.dim(1)));
    // The op types that have a forget_bias put the candidate before the forget gate.
    const auto [gates, cs, co, h] = cell_.step(
        forget_bias_ ? LstmCell::Gates{sums[0], sums[2] + *forget_bias_, sums[1], sums[3]}
                     : LstmCell::Gates{sums[0], sums[1], sums[2], sums[3]},
        cs_prev);
    return {gates.input, cs, gates.forget, gates.output, gates.candidate, co, h};
  }

 private:
  /// TensorFlow's gradient does not see the clipping.
  static NDArray clip_unseen(const NDArray& cs, double limit, double /*unused*/) {
    return straight_through(cs, saturate(cs, -limit, limit));
  }

  const Arguments& arguments_;
  std::optional<double> forget_bias_;
  LstmCell cell_;
};

Arrays lstm_cell(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev,
                 const Arguments& arguments) {
  return Lstm(arguments).step(x, cs_prev, h_prev);
}

/// Steps from seq_len_max on give zeros.
Arrays block_lstm(const Arguments& arguments) {
  const Lstm lstm(arguments);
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

Arrays gru_cell(const NDArray& x, const NDArray& h, const NDArray& w_ru, const NDArray& w_c,
                const NDArray& b_ru, const NDArray& b_c) {
  const GruCell::State next = GruCell{.has_reset_first = true}.step(
      gate_sums(x, h, w_ru, b_ru, 2), h,
      [&](const NDArray& r) { return gate_sums(x, h * r, w_c, b_c, 1); });
  return {next.reset, next.update, next.candidate, next.hidden};
}

#define ND_LSTM_INPUTS                                                                      \
  "x: array, cs_prev: array, h_prev: array, w: array, wci: array, wcf: array, wco: array, " \
  "b: array"

constexpr Op kOps[] = {
    {"tf.LSTMBlockCell(" ND_LSTM_INPUTS ", *, forget_bias: float = 1, cell_clip: float = 3, "
     "use_peephole: bool = false) -> i: x, cs: x, f: x, o: x, ci: x, co: x, h: x",
     "", bind<lstm_cell>, kAnySizes, "lstm_cell"},
    {"tf.BlockLSTM(seq_len_max: int, " ND_LSTM_INPUTS ", *, forget_bias: float = 1, "
     "cell_clip: float = 3, use_peephole: bool = false) -> i: x, cs: x, f: x, o: x, ci: x, co: x, "
     "h: x",
     "", bind<block_lstm>, kAnySizes, "lstm"},
    {"tf.BlockLSTMV2(seq_len_max: int, " ND_LSTM_INPUTS ", *, cell_clip: float = 0, "
     "use_peephole: bool = false) -> i: x, cs: x, f: x, o: x, ci: x, co: x, h: x",
     "", bind<block_lstm>, kAnySizes, "lstm"},
    {"tf.GRUBlockCell(x: array, h_prev: array, w_ru: array, w_c: array, b_ru: array, b_c: array) "
     "-> r: x, u: x, c: x, h: x",
     "", bind<gru_cell>, kAnySizes, "gru_cell"},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd::tensorflow
