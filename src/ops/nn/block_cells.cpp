#include "ops/nn/block_cells.h"

#include "array/apply.h"
#include "core/error.h"
#include "ops/checks.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/join.h"

namespace nd {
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

}  // namespace

Arrays BlockLstm::step(const NDArray& x, const NDArray& cs_prev, const NDArray& h_prev) const {
  require_shape_of("cs_prev", cs_prev, h_prev.shape());
  const NDArray all = gate_sums(x, h_prev, weights, bias, 4);
  require_shape_of("wci", cell.peepholes.input, {cs_prev.dim(1)});
  require_shape_of("wcf", cell.peepholes.forget, {cs_prev.dim(1)});
  require_shape_of("wco", cell.peepholes.output, {cs_prev.dim(1)});
  const Arrays sums = split_into(all, 1, Dims::filled(4, h_prev.dim(1)));
  const auto [gates, cs, co, h] =
      cell.step(forget_bias ? LstmCell::Gates{sums[0], sums[2] + *forget_bias, sums[1], sums[3]}
                            : LstmCell::Gates{sums[0], sums[1], sums[2], sums[3]},
                cs_prev);
  return {gates.input, cs, gates.forget, gates.output, gates.candidate, co, h};
}

Arrays BlockLstm::run(const NDArray& x, NDArray cs, NDArray h, int64_t length) const {
  require_axes_of("x", x, 3, "[time, batch, inputs]");
  require_axes_of("h_prev", h, 2, "[batch, cells]");
  const Shape shape{x.dim(0), x.dim(1), h.dim(1)};
  if (inferring() || shape.contains(0)) return Arrays(kResults, filled(shape, 0.0, x.dtype()));
  if (length < 0 || length > x.dim(0)) {
    fail(ErrorCode::kArgument, "expected seq_len_max from 0 to ", x.dim(0), ", got ", length);
  }
  Arrays histories[kResults];
  const Arrays zeros(kResults, filled(shape.from(1), 0.0, x.dtype()));
  int64_t time = 0;
  for (const NDArray& input : unstack(x, 0)) {
    const Arrays next = time++ < length ? step(input, cs, h) : zeros;
    cs = next[kCs];
    h = next[kH];
    for (size_t i = 0; i < kResults; ++i) histories[i].push_back(next[i]);
  }
  Arrays results;
  for (const Arrays& history : histories) results.push_back(stack(history, 0));
  return results;
}

Arrays block_gru_cell(const NDArray& x, const NDArray& h, const NDArray& w_ru, const NDArray& w_c,
                      const NDArray& b_ru, const NDArray& b_c) {
  const GruCell::State next = GruCell{.has_reset_first = true}.step(
      gate_sums(x, h, w_ru, b_ru, 2), h,
      [&](const NDArray& r) { return gate_sums(x, h * r, w_c, b_c, 1); });
  return {next.reset, next.update, next.candidate, next.hidden};
}

}  // namespace nd
