#include "ops/nn/cells.h"

#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/nn/pointwise.h"
#include "primitives/shape/join.h"

namespace nd {

Activation Activation::sigmoid() {
  return {[](const NDArray& x, double, double) { return nd::sigmoid(x); }};
}

Activation Activation::tanh() {
  return {[](const NDArray& x, double, double) { return nd::tanh(x); }};
}

NDArray Activation::operator()(const NDArray& x) const {
  return function(clip ? saturate(x, -*clip, *clip) : x, alpha, beta);
}

LstmCell::State LstmCell::step(const Gates& sums, const NDArray& cell) const {
  const auto gate = [&](const NDArray& sum, const NDArray& peephole, const NDArray& seen) {
    return gate_activation(peephole ? scale_and_offset(seen, peephole, sum) : sum);
  };
  State next;
  Gates& gates = next.gates;
  gates.input = gate(sums.input, peepholes.input, cell);
  gates.forget = couples_gates ? 1 - gates.input : gate(sums.forget, peepholes.forget, cell);
  gates.candidate = candidate_activation(sums.candidate);
  next.cell = scale_and_offset(cell, gates.forget, gates.input * gates.candidate);
  if (cell_limit) next.cell = (*cell_limit)(next.cell);
  gates.output = gate(sums.output, peepholes.output, next.cell);
  next.activated_cell = cell_activation(next.cell);
  next.hidden = gates.output * next.activated_cell;
  return next;
}

GruCell::State GruCell::step(const NDArray& sums, const NDArray& hidden,
                             FunctionRef<NDArray(const NDArray&)> candidate_sum) const {
  const Arrays gates = split_into(gate_activation(sums), 1, Dims::filled(2, hidden.dim(1)));
  const NDArray& update = gates[has_reset_first ? 1 : 0];
  const NDArray& reset = gates[has_reset_first ? 0 : 1];
  const NDArray candidate = candidate_activation(candidate_sum(reset));
  return {update, reset, candidate, scale_and_offset(hidden - candidate, update, candidate)};
}

}  // namespace nd
