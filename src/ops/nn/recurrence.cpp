#include "ops/nn/recurrence.h"

#include "array/apply.h"
#include "ops/checks.h"
#include "ops/nn/layers.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {

Arrays Recurrence::unroll(const NDArray& projected, const NDArray& active, bool reverse,
                          Arrays& state) const {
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

Recurrence::Recurrence(const Precision& precision, int64_t gates, const Weights& given)
    : precision(precision), weights(given) {
  weights.bias = precision.widen(given.bias);
  if (!given.are_levels) {
    weights.input = precision.widen(given.input);
    weights.recurrent = precision.widen(given.recurrent);
  }
  require_axes_of("inputWeights", weights.input, 2, "[in, gates × units]");
  require_axes_of("recurrentWeights", weights.recurrent, 2, "[units, gates × units]");
  units = weights.recurrent.dim(0);
  const int64_t width = multiply_sizes(gates, units);
  require_shape_of("recurrentWeights", weights.recurrent, {units, width});
  require_shape_of("inputWeights", weights.input, {weights.input.dim(0), width});
  require_shape_of("a bias", weights.bias, {width});
}

NDArray Recurrence::project(const NDArray& x) const {
  return linear(x, weights.input, weights.bias);
}

/// Each array of the state checked, or zeros for one that is null.
Arrays Recurrence::start(Arrays state, int64_t batch) const {
  for (NDArray& part : state) {
    require_shape_of("a state", part, {batch, units});
    part = part ? precision.widen(part) : filled({batch, units}, 0.0, precision.working());
  }
  return state;
}

Arrays Recurrence::finish(Arrays results) const {
  for (NDArray& result : results) result = precision.finish(result);
  return results;
}

Arrays Recurrence::run_once(const NDArray& x, const Arrays& state) const {
  require_axes_of("x", x, 2, "[batch, in]");
  return finish(step(project(precision.widen(x)), start(state, x.dim(0))));
}

Arrays Recurrence::run(const Sequence& sequence, Arrays state) const {
  const size_t time_axis = sequence.time_major ? 0 : 1;
  require_axes_of("x", sequence.x, 3, time_axis == 0 ? "[time, batch, in]" : "[batch, time, in]");
  NDArray x = swap_axes(precision.widen(sequence.x), 0, time_axis);
  const int64_t steps = x.dim(0);
  require_shape_of("x", sequence.x, sequence.x.shape().first(2) + Shape{weights.input.dim(0)});
  require_shape_of("lengths", sequence.lengths, {x.dim(1)});
  state = start(std::move(state), x.dim(1));

  NDArray active;  // [time, batch, 1]
  if (sequence.lengths) {
    const NDArray lengths = as_indices_below(add_sizes(steps, 1), sequence.lengths, "lengths");
    active = less(expand_dims(iota(steps, DType::kInt64), {1, 2}), expand_dims(lengths, {1}));
    x = only_where(active, x);  // or NaN in the padding would reach the gradients
  }
  const NDArray projected = project(x);
  NDArray outputs;
  if (inferring() || projected.size() == 0) {
    outputs = filled(sequence.x.shape().first(2) + Shape{units}, 0.0, precision.working());
  } else {
    outputs = stack(unroll(projected, active, sequence.reverse, state), time_axis);
    if (active) outputs = only_where(swap_axes(active, 0, time_axis), outputs);
  }
  state.insert(state.begin(), outputs);
  return finish(std::move(state));
}

}  // namespace nd
