#include "primitives/backward.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Undoes broadcasting and promotion, for every gradient rule.
NDArray fit_to(NDArray gradient, const NDArray& x) {
  if (gradient.shape() != x.shape()) {
    const Shape shape = broadcast_shapes(gradient.shape(), x.shape());
    const size_t leading = shape.size() - x.ndim();
    Dims axes;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis < leading || shape[axis] != x.shape()[axis - leading]) axes.push_back(axis);
    }
    gradient = broadcast_to(gradient, shape);
    if (!axes.empty()) gradient = reshape(sum(gradient, axes), x.shape());
  }
  return astype(gradient, x.dtype());
}

class BackwardPass {
 public:
  explicit BackwardPass(ArraySpan targets) {
    for (const NDArray& target : targets) targets_.insert(&target.header());
  }

  void accumulate(const NDArray& x, const NDArray& gradient) {
    NDArray& total = gradients_[&x.header()];
    total = total ? add(total, fit_to(gradient, x)) : fit_to(gradient, x);
  }

  void step(const TapeEntry& entry) try {
    Arrays incoming;
    for (const NDArray& output : entry.outputs) incoming.push_back(take(output));
    if (std::ranges::none_of(incoming, &NDArray::operator bool)) return;

    const Primitive& primitive = *entry.primitive;
    if (!primitive.gradient) fail(ErrorCode::kUnsupported, primitive.name, " has no gradient");
    if (entry.was_overwritten()) {
      fail(ErrorCode::kGradient, "an array that ", primitive.name,
           " read or made has been overwritten since, so its gradient is lost");
    }
    Arrays memo;
    for (size_t i = 0; i < entry.inputs.size(); ++i) {
      if (!entry.followed[i]) continue;
      const NDArray gradient = primitive.gradient(Backward(entry, incoming, i, memo));
      if (gradient) accumulate(entry.inputs[i], gradient);
    }
  } catch (...) {
    if (entry.node) rethrow_in(text("node '", *entry.node, "'"));
    throw;
  }

  /// The gradient of x so far. It is dropped here unless x is a target.
  NDArray take(const NDArray& x) {
    const auto found = gradients_.find(&x.header());
    if (found == gradients_.end()) return {};
    NDArray gradient = found->second;
    if (!targets_.contains(found->first)) gradients_.erase(found);
    return gradient;
  }

 private:
  std::unordered_set<const void*> targets_;
  std::unordered_map<const void*, NDArray> gradients_;
};

}  // namespace

Arrays reached_gradients(Tape& tape, const NDArray& output, const NDArray& seed,
                         ArraySpan targets) {
  tape.stop();
  BackwardPass pass(targets);
  if (is_float(output.dtype())) pass.accumulate(output, seed);
  for (const TapeEntry& entry : std::views::reverse(tape.entries())) pass.step(entry);

  Arrays gradients;
  for (const NDArray& target : targets) gradients.push_back(pass.take(target));
  return gradients;
}

Arrays backward(Tape& tape, const NDArray& output, const NDArray& seed, ArraySpan targets) {
  Arrays gradients = reached_gradients(tape, output, seed, targets);
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!gradients[i]) gradients[i] = filled(targets[i].shape(), 0.0, targets[i].dtype());
  }
  return gradients;
}

}  // namespace nd
