#pragma once

#include "ops/nn/cells.h"

// The cells that multiply [x, h] by one matrix and give every gate as a result, as TensorFlow and
// ND4J have them.
namespace nd {

struct BlockLstm {
  enum Result : uint8_t { kI, kCs, kF, kO, kCi, kCo, kH, kResults };

  Arrays step(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev) const;
  /// Over x [time, batch, inputs]. Steps from `length` on give zeros.
  Arrays run(const NDArray& x, NDArray cs, NDArray h, int64_t length) const;

  NDArray weights;
  NDArray bias;
  /// With one, the candidate's columns come before the forget gate's.
  std::optional<double> forget_bias;
  LstmCell cell;
};

/// The reset gate, the update gate, the candidate and the next state.
Arrays block_gru_cell(const NDArray& x, const NDArray& h, const NDArray& w_ru, const NDArray& w_c,
                      const NDArray& b_ru, const NDArray& b_c);

}  // namespace nd
