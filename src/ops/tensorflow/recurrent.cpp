// The fused LSTM and GRU cells, which give every gate as a result.
#include "array/apply.h"
#include "ops/nn/block_cells.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/gradient_rules.h"
#include "primitives/nn/pointwise.h"

namespace nd::tensorflow {
namespace {

/// TensorFlow's gradient does not see the clipping.
NDArray clip_unseen(const NDArray& cs, double limit, double /*unused*/) {
  return straight_through(cs, saturate(cs, -limit, limit));
}

NDArray array_named(const Arguments& arguments, std::string_view name) {
  return arguments.array(arguments.schema().index_of(name));
}

BlockLstm lstm_of(const Arguments& arguments) {
  BlockLstm lstm{array_named(arguments, "w"), array_named(arguments, "b"),
                 arguments.named<double>("forget_bias")};
  if (const double limit = *arguments.named<double>("cell_clip"); limit > 0) {
    lstm.cell.cell_limit = {clip_unseen, limit};
  }
  if (arguments.flag("use_peephole")) {
    lstm.cell.peepholes = {.input = array_named(arguments, "wci"),
                           .forget = array_named(arguments, "wcf"),
                           .output = array_named(arguments, "wco")};
  }
  return lstm;
}

Arrays lstm_cell(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev,
                 const Arguments& arguments) {
  return lstm_of(arguments).step(x, cs_prev, h_prev);
}

Arrays block_lstm(const Arguments& arguments) {
  return lstm_of(arguments).run(array_named(arguments, "x"), array_named(arguments, "cs_prev"),
                                array_named(arguments, "h_prev"),
                                inferring() ? 0 : arguments.integer(0));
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
     "", bind<block_gru_cell>, kAnySizes, "gru_cell"},
};

}  // namespace

std::span<const Op> recurrent_ops() { return kOps; }

}  // namespace nd::tensorflow
